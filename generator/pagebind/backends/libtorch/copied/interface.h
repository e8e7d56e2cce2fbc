// pagebind copies this file into the packages that it generates. Do not edit a copy.
// The shim's C interface. Arguments and results are trees of tagged values, so it is the same for any pages.

typedef struct pb_value pb_value;

enum pb_kind {
    PB_NONE,
    PB_BOOL,
    PB_INT,
    PB_FLOAT,
    PB_TEXT,
    PB_LIST,
    PB_TAG,      // text: its C++ name
    PB_DTYPE,    // text: NumPy's name for it
    PB_TENSOR,   // integer: its identity; items: dtype, shape, version, requires_grad
    PB_OPTIONS,  // text: its class; items: (name, value) for each field
    PB_MODULE,   // integer: its identity; text: its class, if that is bound
    PB_FUNCTION, // integer: the loan of a Python callable
    PB_ERROR     // text: the message; items: the name of a Python exception
};

// The caller owns each value that it is given, and frees it.
pb_value *pb_new(enum pb_kind kind, int64_t integer, double number, const char *text, size_t length);
void pb_append(pb_value *list, const pb_value *item);
void pb_free(pb_value *value);

enum pb_kind pb_kind_of(const pb_value *value);
int64_t pb_integer(const pb_value *value);
double pb_number(const pb_value *value);
const char *pb_text(const pb_value *value, size_t *length);
size_t pb_count(const pb_value *value);
pb_value *pb_item(const pb_value *value, size_t index);

// Runs the function `name`, and gives (result or error, warnings). No exception leaves it.
// A `seed` that is not negative stands in for the state of libtorch's generator during the call.
pb_value *pb_call(const char *name, const pb_value *arguments, _Bool recording, int64_t seed);

// Python lends memory and callables under numbers. This gives one that C++ has finished with, or 0.
int64_t pb_returned_loan(void);

// How C++ calls a lent callable. The callback appends a result or an error to `results`.
void pb_set_callback(void (*callback)(int64_t loan, const pb_value *arguments, pb_value *results));
