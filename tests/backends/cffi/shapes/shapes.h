/* A library with one of each shape that a C API can have. */
#ifndef SHAPES_H
#define SHAPES_H

#include <stdbool.h>

#define SH_VERSION 3
#define SH_NAME "sha\"pes\n"
#define SH_HALF 0.5f
#define SH_ALL 0xFFFFFFFFFFFFFFFFull
#define SH_NEGATIVE (-7)
#define SH_INFINITY __builtin_inf()
#define SH_TICKET (sh_next_ticket())
#define SH_ORIGIN ((sh_point){0, 0})
#define SH_EMPTY
#define SH_ERROR(code) (-(code))
#ifdef SH_USE_CPP
#include <complex>
#endif
#define SH_MAX(a, b) ((a) > (b) ? (a) : (b))
#define SH_X_OF(p) ((p)->x)
#define SH_CLEAR(p) do { (p)->x = (p)->y = 0; } while (0)
#define SH_BROKEN(a) ((a).nothing)
#define sh_plus sh_add
#ifdef SH_EXTRA
#define SH_FROM_DEFINE (SH_EXTRA + 1)
#endif

typedef enum { SH_RED, SH_GREEN = 5, SH_BLUE } sh_color;
typedef struct { double x, y; } sh_point;
typedef union { int i; float f; unsigned char bytes[4]; } sh_number;
struct sh_flags { unsigned ready : 1; int level : 4; sh_color color : 3; unsigned long long wide : 40; bool on; };
struct __attribute__((packed)) sh_packed { char tag; long long count; };
typedef struct { int length; short items[]; } sh_run;
typedef struct {
#define SH_ROWS 2
    float cells[SH_ROWS][3];
    sh_point corners[2];
    char label[8];
    struct { int id; double weight; } slots[3];
    union { int as_int; double as_double; } u;
    struct { int hidden; };
    int position, lambda, zero;
    const int fixed;
} sh_grid;
typedef struct sh_node { int value; struct sh_node *next; struct sh_node **children; const char *name; } sh_node;
typedef struct { int (*apply)(int x, void *data); void *data; } sh_ops;
typedef struct sh_context_s sh_context;
typedef void *sh_token;
struct __sh_inner { int deep; };
typedef struct { struct __sh_inner __inner; } sh_outer;
#define shallow __inner.deep
struct sh_stat { int size; };
typedef double (*sh_measure)(sh_point p);
typedef void (*sh_listener)(const char *message, sh_color color);

extern int sh_counter;
extern const double sh_table[3];
extern const sh_point *sh_unit;
extern int (*sh_loaded)(int x);

int sh_add(int a, int b);
int sh_next_ticket(void);
int sh_stat(struct sh_stat *sh_stat);
int sh_real_name(int from, int in);
int sh_grown(int a, int b);
long long sh_wide(long long x);
bool sh_is_even(int l);
sh_color sh_next_color(sh_color color);
long double sh_halve(long double x);
double sh_sum(const double *values, size_t count);
void sh_scale(float *values, size_t count, float by);
void sh_divide(int a, int b, int *quotient, int *remainder);
void sh_fill_rows(double **rows, int count);
size_t sh_length(const char *text);
const char *sh_greeting(void);
size_t sh_total_length(const char **texts);
sh_point sh_middle(sh_point a, sh_point b);
sh_number sh_negate(sh_number number);
int sh_level(const struct sh_flags *flags);
int sh_run_sum(const sh_run *run);
double sh_grid_sum(const sh_grid *grid);
int sh_list_sum(const sh_node *node);
int sh_run_ops(const sh_ops *ops, int x);
void sh_default_ops(sh_ops *ops);
int sh_open(sh_context **context, const int *kept);
void sh_use(sh_context *context, const int *kept);
int sh_kept(const sh_context *context);
void sh_close(sh_context *context);
sh_token sh_make_token(int number);
int sh_token_number(sh_token token);
double sh_measure_point(sh_measure measure, double x, double y);
sh_listener sh_listen(sh_listener listener);
int sh_notify(int color);
int sh_notify_from_thread(void);
int sh_format(char *out, size_t size, const char *format, ...);
int sh_wait(volatile int *flags);
int sh_not_exported(void);
__int128 sh_huge(void);

static inline int sh_twice(int x) { return sh_add(x, x); }
static inline int sh_needs_missing(void) { return sh_not_exported(); }

#endif
