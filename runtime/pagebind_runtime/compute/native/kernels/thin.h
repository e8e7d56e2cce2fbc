/* Contractions with so few rows or columns that packing would cost more than the products: a matrix times a
 * vector, and depthwise convolutions. */
#ifndef PAGEBIND_THIN_H
#define PAGEBIND_THIN_H

#include "axes.h"

#define CHAINS 4 /* independent sums, which hide a multiply-add's latency */
#define EACH_CHAIN _Pragma("GCC unroll 4") for (int i = 0; i < CHAINS; i++)
#define RUNS_AT_ONCE 32

/* Adds the dot products of `length` contiguous elements of each row with those of b. */
PB_INLINE void add_dots(const real *a, const int64_t *rows, const real *b, int64_t length, vec *totals) {
    for (int64_t k = 0; k < length;) {
        vec sums[CHAINS] = {0};
        int64_t stop = i_min(length, k + MOST_DEPTH * LANES);
        for (; k + LANES <= stop; k += LANES)
            EACH_CHAIN sums[i] = v_fma(v_load(a + rows[i] + k), v_load(b + k), sums[i]);
        if (k < stop)
            EACH_CHAIN sums[i] = v_fma(v_load_n(a + rows[i] + k, stop - k, 0), v_load_n(b + k, stop - k, 0), sums[i]);
        EACH_CHAIN totals[i] += sums[i];
        k = stop;
    }
}

/* An item is CHAINS rows. The depth's last axis is contiguous in both operands, and the columns are one axis. */
static int dots(void *context, int64_t begin, int64_t end) {
    const problem *p = context;
    group runs = outer_of(&p->depth);
    int64_t length = inner_of(&p->depth).size, strips = i_ceil_div(p->rows.size, CHAINS);
    int64_t at[OPERANDS] = {0}, rows[OPERANDS][CHAINS], a_runs[RUNS_AT_ONCE] = {0}, b_runs[RUNS_AT_ONCE] = {0};
    const int64_t *across = p->columns.axes->strides;
    for (int64_t item = begin; item < end; item++) {
        int64_t top = item % strips * CHAINS, count = i_min(CHAINS, p->rows.size - top);
        for (int operand = 0; operand < OPERANDS; operand++) {
            if (item == begin || top == 0) at[operand] = offset_at(&p->batch, operand, item / strips);
            if (operand != OF_B) fill_offsets(&p->rows, operand, top, count, rows[operand]);
        }
        for (int64_t i = count; i < CHAINS; i++) rows[OF_A][i] = rows[OF_A][0];
        for (int64_t column = 0; column < p->columns.size; column++) {
            const real *a = p->a + at[OF_A], *b = p->b + at[OF_B] + column * across[OF_B];
            vec totals[CHAINS] = {0};
            for (int64_t done = 0; done < runs.size; done += RUNS_AT_ONCE) {
                int64_t some = i_min(RUNS_AT_ONCE, runs.size - done);
                if (runs.size > 1) {
                    fill_offsets(&runs, OF_A, done, some, a_runs);
                    fill_offsets(&runs, OF_B, done, some, b_runs);
                }
                vec sums[CHAINS] = {0};
                for (int64_t run = 0; run < some; run++)
                    add_dots(a + a_runs[run], rows[OF_A], b + b_runs[run], length, sums);
                EACH_CHAIN totals[i] += sums[i];
            }
            for (int64_t i = 0; i < count; i++) {
                real bias = p->bias ? p->bias[at[OF_BIAS] + rows[OF_BIAS][i] + column * across[OF_BIAS]] : 0;
                p->out[at[OF_OUT] + rows[OF_OUT][i] + column * across[OF_OUT]] = v_sum(totals[i]) + bias;
            }
        }
    }
    return 0;
}

static int multiply_by_dots(problem *p) {
    return pb_split(dots, p, p->batch.size * i_ceil_div(p->rows.size, CHAINS), p->depth.size * p->columns.size + 16);
}

/* CHAINS vectors of the output at a time, taken in order from consecutive lines. `step` is a constant. */
PB_INLINE void sum_lines(const real *factors, const int64_t *depths, int64_t depth, const real *b,
                         const int64_t *b_lines, real *out, const int64_t *out_lines, int64_t lines, int64_t length,
                         real bias, int step) {
    for (int64_t line = 0, x = 0; line < lines;) {
        const real *from[CHAINS];
        real *to[CHAINS];
        vec sums[CHAINS] = {0};
        EACH_CHAIN {
            /* A line's last vector overlaps the one before it, and spare chains repeat the last line. */
            int64_t y = i_min(line, lines - 1), start = i_min(x, length - LANES);
            from[i] = b + b_lines[y] + start * step, to[i] = out + out_lines[y] + start;
            if ((x += LANES) >= length) x = 0, line++;
        }
        for (int64_t k = 0; k < depth; k++) EACH_CHAIN {
            const real *at = from[i] + depths[k];
            sums[i] = v_fma(v_set(factors[k]), step == 1 ? v_load(at) : load_evens(at), sums[i]);
        }
        EACH_CHAIN v_store(to[i], sums[i] + v_set(bias));
    }
}

/* An item is RUNS_AT_ONCE lines: runs of the columns' last axis, which is at least a vector long, contiguous in
 * out, and has a stride of 1 or 2 in b. There is one row, one bias for it, and a depth of at most MOST_DEPTH. */
static int lines(void *context, int64_t begin, int64_t end) {
    const problem *p = context;
    group all = outer_of(&p->columns);
    axis along = inner_of(&p->columns);
    int64_t depth = p->depth.size, bundles = i_ceil_div(all.size, RUNS_AT_ONCE);
    int64_t a_depths[MOST_DEPTH], b_depths[MOST_DEPTH], b_lines[RUNS_AT_ONCE], out_lines[RUNS_AT_ONCE];
    real factors[MOST_DEPTH];
    fill_offsets(&p->depth, OF_A, 0, depth, a_depths);
    fill_offsets(&p->depth, OF_B, 0, depth, b_depths);
    for (int64_t item = begin; item < end; item++) {
        int64_t batch = item / bundles, first = item % bundles * RUNS_AT_ONCE;
        int64_t count = i_min(RUNS_AT_ONCE, all.size - first);
        const real *a = p->a + offset_at(&p->batch, OF_A, batch), *b = p->b + offset_at(&p->batch, OF_B, batch);
        real *out = p->out + offset_at(&p->batch, OF_OUT, batch);
        real bias = p->bias ? p->bias[offset_at(&p->batch, OF_BIAS, batch)] : 0;
        for (int64_t k = 0; k < depth; k++) factors[k] = a[a_depths[k]];
        fill_offsets(&all, OF_B, first, count, b_lines);
        fill_offsets(&all, OF_OUT, first, count, out_lines);
        if (along.strides[OF_B] == 1)
            sum_lines(factors, b_depths, depth, b, b_lines, out, out_lines, count, along.size, bias, 1);
        else
            sum_lines(factors, b_depths, depth, b, b_lines, out, out_lines, count, along.size, bias, 2);
    }
    return 0;
}

static int multiply_by_lines(problem *p) {
    int64_t count = outer_of(&p->columns).size;
    int64_t cost = i_min(count, RUNS_AT_ONCE) * inner_of(&p->columns).size * (1 + p->depth.size / 4);
    return pb_split(lines, p, p->batch.size * i_ceil_div(count, RUNS_AT_ONCE), cost);
}

#endif
