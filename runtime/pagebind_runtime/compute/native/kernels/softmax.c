/* Softmax, softmin and log-softmax. Each kernel is called with one item, and splits its lines itself.
 */
#include "lines.h"
#include "pagebind/kernel.h"

enum { SOFTMAX, SOFTMIN, LOG_SOFTMAX };

typedef struct {
    const real *values, *grad;
    real *result;
    int64_t kind, width, inner;
} Call;

PB_INLINE void softmax_line(Line line, const real *x, real *y, real sign) {
    const vec peak = line_peak(line, x, sign);
    SUM_STEPS(sum, line,
              vec term = v_exp(v_set(sign) * v_load_n(x + at, n, sign * peak[0]) - peak);
              v_store_n(y + at, term, n));
    const vec scale = v_set(1) / sum;
    EACH_STEP(line, v_store_n(y + at, v_load_n(y + at, n, 0) * scale, n));
}

PB_INLINE void log_softmax_line(Line line, const real *x, real *y) {
    const vec peak = line_peak(line, x, 1), log_sum = line_log_sum(line, x, peak);
    EACH_STEP(line, v_store_n(y + at, v_load_n(x + at, n, 0) - peak - log_sum, n));
}

PB_INLINE void softmax_line_gradient(Line line, const real *y, const real *grad, real *result, vec sign) {
    ACCUMULATE(dot, line, part = v_fma(v_load_n(grad + at, n, 0), v_load_n(y + at, n, 0), part));
    EACH_STEP(line, v_store_n(result + at, sign * v_load_n(y + at, n, 0) * (v_load_n(grad + at, n, 0) - dot), n));
}

PB_INLINE void log_softmax_line_gradient(Line line, const real *y, const real *grad, real *result) {
    SUM_STEPS(sum, line, vec term = v_load_n(grad + at, n, 0));
    EACH_STEP(line, v_store_n(result + at, v_load_n(grad + at, n, 0) - v_exp(v_load_n(y + at, n, 0)) * sum, n));
}

static int forward_lines(void *context, int64_t begin, int64_t end) {
    const Call c = *(const Call *)context;
    if (c.kind == SOFTMAX) {
        EACH_LINE(c.width, c.inner, begin, end, softmax_line(line, c.values + line.start, c.result + line.start, 1))
    } else if (c.kind == SOFTMIN) {
        EACH_LINE(c.width, c.inner, begin, end, softmax_line(line, c.values + line.start, c.result + line.start, -1))
    } else {
        EACH_LINE(c.width, c.inner, begin, end, log_softmax_line(line, c.values + line.start, c.result + line.start))
    }
    return 0;
}

static int backward_lines(void *context, int64_t begin, int64_t end) {
    const Call c = *(const Call *)context;
    const vec sign = v_set(c.kind == SOFTMIN ? -1 : 1);
    EACH_LINE(c.width, c.inner, begin, end, {
        const real *y = c.values + line.start, *grad = c.grad + line.start;
        if (c.kind == LOG_SOFTMAX) log_softmax_line_gradient(line, y, grad, c.result + line.start);
        else softmax_line_gradient(line, y, grad, c.result + line.start, sign);
    })
    return 0;
}

static void split_lines(pb_task task, Call call, int64_t size) {
    if (size == 0) return;
    const int64_t lines = line_count(size / (call.width * call.inner), call.inner);
    pb_split(task, &call, lines, 3 * (size / lines));
}

KERNEL void softmax(const real *input, real *output, int64_t kind, int64_t size, int64_t width, int64_t inner,
                    int64_t begin, int64_t end) {
    split_lines(forward_lines, (Call){input, NULL, output, kind, width, inner}, size);
}

KERNEL void softmax_gradient(const real *output, const real *grad, real *result, int64_t kind, int64_t size,
                             int64_t width, int64_t inner, int64_t begin, int64_t end) {
    split_lines(backward_lines, (Call){output, grad, result, kind, width, inner}, size);
}
