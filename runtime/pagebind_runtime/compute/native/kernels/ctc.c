/* Connectionist temporal classification, in logarithms. An item is a sample. Its states are its labels
 * with a blank before, between and after them; each step of a path stays, moves on, or skips a blank.
 */
#include "pagebind/kernel.h"

/* Rows of states are read a whole vector at a time, and up to two states to either side. */
enum { MARGIN = 2 };

/* A sample's row in `samples`: where its labels start, how many it has, and its number of steps. */
enum { START, LENGTH, DURATION, FIELDS };
enum { NONE, MEAN, SUM };

typedef struct {
    const int64_t *labels;
    int64_t blank, states;
    real *skips;   /* 0 for a state that a path may reach by a skip, and otherwise -infinity */
    real *emitted; /* each state's log-probability at one time */
    real *now, *next;
} Lattice;

PB_INLINE int64_t class_of(const Lattice *l, int64_t state) { return state % 2 ? l->labels[state / 2] : l->blank; }

PB_INLINE bool start_lattice(Lattice *l, const int64_t *labels, const int64_t *sample, int64_t blank) {
    labels += sample[START];
    const int64_t length = sample[LENGTH], states = 2 * length + 1, row = states + 2 * MARGIN + LANES;
    real *memory = pb_scratch((size_t)(4 * row) * sizeof(real));
    if (!memory) return false;
    for (int64_t i = 0; i < 4 * row; i++) memory[i] = -INFINITY;
    memory += MARGIN;
    *l = (Lattice){labels, blank, states, memory, memory + row, memory + 2 * row, memory + 3 * row};
    for (int64_t i = 1; i < length; i++)
        if (labels[i] != labels[i - 1]) l->skips[2 * i + 1] = 0;
    return true;
}

PB_INLINE void emit(Lattice *l, const real *log_probs) {
    l->emitted[0] = log_probs[l->blank];
    for (int64_t s = 1; s < l->states; s += 2) l->emitted[s] = log_probs[l->labels[s / 2]], l->emitted[s + 1] = l->emitted[0];
}

PB_INLINE vec log_sum_exp(vec a, vec b, vec c) {
    const vec high = v_max(a, b), low = v_min(b, a), peak = v_max(high, c), middle = v_min(c, high);
    const vec shift = v_keep(v_gt(peak, v_set(-INFINITY)), peak);
    return peak + v_log(v_set(1) + v_exp(middle - shift) + v_exp(low - shift));
}

/* Moves `now` one step in time: forward for a `direction` of -1, which is where a state's sources lie. */
PB_INLINE void advance(Lattice *l, int direction) {
    for (int64_t s = 0; s < l->states; s += LANES) {
        const vec allowed = v_load(l->skips + s + (direction > 0 ? 2 : 0));
        const vec skipped = v_select(v_eq(allowed, v_zero()), v_load(l->now + s + 2 * direction), allowed);
        const vec sum = log_sum_exp(v_load(l->now + s), v_load(l->now + s + direction), skipped);
        v_store(l->next + s, v_select(v_first(l->states - s), sum, v_set(-INFINITY)));
    }
    real *old = l->now;
    l->now = l->next, l->next = old;
}

PB_INLINE void add_emitted(Lattice *l) {
    for (int64_t s = 0; s < l->states; s += LANES) v_store(l->now + s, v_load(l->now + s) + v_load(l->emitted + s));
}

/* Returns 1 for a length or a label out of range. It copies what it checks, so that a later change to the
 * arguments cannot lead the backward pass astray.
 * `targets` has `given` labels: rows of `padded` each, or if that is negative one sample's after another. */
KERNEL int ctc_samples(const int64_t *targets, const int64_t *input_lengths, const int64_t *target_lengths,
                       int64_t *samples, int64_t *labels, int64_t *longest, int64_t times, int64_t batch,
                       int64_t classes, int64_t given, int64_t padded, int64_t begin, int64_t end) {
    int64_t used = 0;
    bool outside = false;
    *longest = 0;
    for (int64_t *sample = samples, i = 0; i < batch; i++, sample += FIELDS) {
        const int64_t length = sample[LENGTH] = target_lengths[i], duration = sample[DURATION] = input_lengths[i];
        if (duration < 0 || duration > times || length < 0 || length > (padded < 0 ? given - used : padded)) return 1;
        const int64_t from = padded < 0 ? used : i * padded;
        for (int64_t j = 0; j < length; j++)
            outside |= (uint64_t)(labels[used + j] = targets[from + j]) >= (uint64_t)classes;
        sample[START] = used, used += length, *longest = i_max(*longest, length);
    }
    return outside || (padded < 0 && used != given);
}

/* A sample's weight in the reduced loss. */
PB_INLINE double share_of(const int64_t *sample, int64_t batch, int64_t reduction) {
    return reduction == MEAN ? 1 / ((double)batch * (double)i_max(sample[LENGTH], 1)) : 1;
}

KERNEL void ctc_reduce(const real *losses, const int64_t *samples, real *output, int64_t batch, int64_t reduction,
                       bool zero_infinity, int64_t begin, int64_t end) {
    double total = 0;
    for (int64_t i = 0; i < batch; i++) {
        const real loss = zero_infinity && losses[i] == INFINITY ? 0 : losses[i];
        if (reduction == NONE) output[i] = loss;
        total += loss * share_of(samples + i * FIELDS, batch, reduction);
    }
    if (reduction != NONE) *output = (real)total;
}

/* `log_probs` is (times, batch, classes). If it is not NULL, `paths` (batch, times, width) gets the
 * log-probability of reaching each state at each time. */
KERNEL int ctc(const real *log_probs, const int64_t *labels, const int64_t *samples, real *losses, real *paths,
               int64_t times, int64_t batch, int64_t classes, int64_t width, int64_t blank, int64_t begin, int64_t end) {
    for (int64_t sample = begin; sample < end; sample++) {
        const int64_t *fields = samples + sample * FIELDS;
        Lattice l;
        if (!start_lattice(&l, labels, fields, blank)) return PB_NO_MEMORY;
        l.now[0] = 0;
        for (int64_t t = 0; t < fields[DURATION]; t++) {
            emit(&l, log_probs + (t * batch + sample) * classes);
            advance(&l, -1);
            add_emitted(&l);
            if (paths) memcpy(paths + (sample * times + t) * width, l.now, (size_t)l.states * sizeof(real));
        }
        losses[sample] = -log_sum_exp(v_set(l.now[l.states - 1]), v_set(l.now[l.states - 2]), v_set(-INFINITY))[0];
    }
    return 0;
}

/* Like PyTorch's, this is the gradient for the scores under a log-softmax, which that passes on unchanged. */
KERNEL int ctc_gradient(const real *log_probs, const int64_t *labels, const int64_t *samples, const real *losses,
                        const real *paths, const real *grad, real *result, int64_t times, int64_t batch,
                        int64_t classes, int64_t width, int64_t blank, int64_t reduction, bool zero_infinity,
                        int64_t begin, int64_t end) {
    for (int64_t sample = begin; sample < end; sample++) {
        const int64_t *fields = samples + sample * FIELDS;
        Lattice l;
        if (!start_lattice(&l, labels, fields, blank)) return PB_NO_MEMORY;
        const real loss = losses[sample];
        const int64_t length = zero_infinity && loss == INFINITY ? 0 : fields[DURATION];
        const double upstream = grad[reduction == NONE ? sample : 0] * share_of(fields, batch, reduction);
        const vec scale = v_set(loss < INFINITY ? (real)upstream : NAN);
        for (int64_t t = length; t < times; t++)
            memset(result + (t * batch + sample) * classes, 0, (size_t)classes * sizeof(real));
        l.now[l.states - 1] = 0;
        for (int64_t t = length - 1; t >= 0; t--) {
            const real *x = log_probs + (t * batch + sample) * classes, *reached = paths + (sample * times + t) * width;
            real *row = result + (t * batch + sample) * classes;
            for (int64_t i = 0; i < classes; i += LANES)
                v_store_n(row + i, v_exp(v_load_n(x + i, classes - i, 0)) * scale, classes - i);
            advance(&l, 1);
            for (int64_t s = 0; s < l.states; s += LANES) {
                const vec share = v_exp(v_load_n(reached + s, l.states - s, 0) + v_load(l.now + s) + v_set(loss)) * scale;
                for (int64_t j = 0; j < i_min(LANES, l.states - s); j++) row[class_of(&l, s + j)] -= share[j];
            }
            emit(&l, x);
            add_emitted(&l);
        }
    }
    return 0;
}
