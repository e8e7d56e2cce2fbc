/* Every dropout, forward and backward. */
#include "pagebind/kernel.h"

/* SplitMix64 at any position: a draw depends on neither the thread nor the order, and the backward pass
 * repeats it in place of keeping a mask. */
PB_INLINE uint64_t draw(uint64_t seed, uint64_t position) {
    uint64_t bits = seed + position * 0x9E3779B97F4A7C15u;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}

/* An item is a run of `width` elements, dropped together with probability `p`.
 * A dropped element is multiplied by zero, as in PyTorch, so that NaN is not hidden. */
KERNEL void drop(const real *input, real *output, int64_t seed, double p, real scale, real kept_shift,
                 real dropped_value, int64_t width, int64_t begin, int64_t end) {
    const uint64_t threshold = (uint64_t)(p * 0x1p53);
    const real scales[] = {0, scale}, shifts[] = {dropped_value, kept_shift};
    for (int64_t run = begin; run < end; run++) {
        const bool kept = draw((uint64_t)seed, (uint64_t)run) >> 11 >= threshold;
        if (width == 1) {
            output[run] = input[run] * scales[kept] + shifts[kept];
            continue;
        }
        for (int64_t i = run * width, stop = i + width; i < stop; i += LANES) {
            v_store_n(output + i, v_load_n(input + i, stop - i, 0) * v_set(scales[kept]) + v_set(shifts[kept]), stop - i);
        }
    }
}
