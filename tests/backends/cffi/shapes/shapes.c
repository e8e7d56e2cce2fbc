#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shapes.h"

struct sh_context_s { const int *kept; };

static sh_listener current;
static int negated(int x) { return -x; }
static int squared(int x, void *data) { return x * x; }
static void *notify(void *unused) { sh_notify(SH_BLUE); return NULL; }

int sh_counter = 4;
const double sh_table[3] = {1.5, 2.5, 3.5};
const sh_point *sh_unit = &(sh_point){1, 1};
int (*sh_loaded)(int x) = negated;

int sh_add(int a, int b) { return a + b; }
int sh_next_ticket(void) { return ++sh_counter; }
int sh_stat(struct sh_stat *sh_stat) { return sh_stat->size = 12; }
int sh_real_name(int from, int in) { return from - in; }
int sh_grown(int a, int b) { return a * b; }
long long sh_wide(long long x) { return x + 1; }
bool sh_is_even(int l) { return l % 2 == 0; }
sh_color sh_next_color(sh_color color) { return color + 1; }
long double sh_halve(long double x) { return x / 2; }
double sh_sum(const double *values, size_t count) { return count ? *values + sh_sum(values + 1, count - 1) : 0; }
void sh_scale(float *values, size_t count, float by) { while (count--) values[count] *= by; }
void sh_divide(int a, int b, int *quotient, int *remainder) { *quotient = a / b, *remainder = a % b; }
void sh_fill_rows(double **rows, int count) { while (count--) *rows[count] = count; }
size_t sh_length(const char *text) { return strlen(text); }
const char *sh_greeting(void) { return "h\xc3\xa9llo"; }
size_t sh_total_length(const char **texts) { return *texts ? strlen(*texts) + sh_total_length(texts + 1) : 0; }
sh_point sh_middle(sh_point a, sh_point b) { return (sh_point){(a.x + b.x) / 2, (a.y + b.y) / 2}; }
sh_number sh_negate(sh_number number) { return (sh_number){.f = -number.f}; }
int sh_level(const struct sh_flags *flags) { return flags->level; }
int sh_run_sum(const sh_run *run) { int sum = 0; for (int i = 0; i < run->length; i++) sum += run->items[i]; return sum; }
double sh_grid_sum(const sh_grid *g) { return g->cells[1][2] + g->corners[1].y + g->slots[2].weight + g->hidden; }
int sh_list_sum(const sh_node *node) { return node ? node->value + sh_list_sum(node->next) : 0; }
int sh_run_ops(const sh_ops *ops, int x) { return ops->apply(x, ops->data); }
void sh_default_ops(sh_ops *ops) { ops->apply = squared; }
int sh_open(sh_context **context, const int *kept) { sh_use(*context = malloc(sizeof **context), kept); return 0; }
void sh_use(sh_context *context, const int *kept) { context->kept = kept; }
int sh_kept(const sh_context *context) { return *context->kept; }
void sh_close(sh_context *context) { free(context); }
sh_token sh_make_token(int number) { return (sh_token)(intptr_t)number; }
int sh_token_number(sh_token token) { return (int)(intptr_t)token; }
double sh_measure_point(sh_measure measure, double x, double y) { return measure((sh_point){x, y}); }
sh_listener sh_listen(sh_listener listener) { sh_listener old = current; current = listener; return old; }
int sh_notify(int color) { current("once", color), current("twice", color); return 1; }
int sh_notify_from_thread(void) { pthread_t thread; pthread_create(&thread, NULL, notify, NULL); return pthread_join(thread, NULL); }

int sh_format(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, size, format, arguments);
    va_end(arguments);
    return length;
}

/* Sets flags[0], and gives another thread ten seconds to set flags[1]. */
int sh_wait(volatile int *flags) {
    flags[0] = 1;
    for (int i = 0; i < 10000 && !flags[1]; i++) usleep(1000);
    return flags[1];
}

__int128 sh_huge(void) { return 1; }
