/* The first `count` elements of each row in order, with their places. NaN is the largest; equals keep their order. */
#include "pagebind/kernel.h"

#define FEW 24 /* up to here, insertion beats passes over the bytes */

typedef struct {
    real_bits key;
    uint32_t place;
} Item;

/* Keys compare as unsigned integers in the order that is wanted. */
static inline real_bits key_of(real value, bool descending) {
    const real_bits top = (real_bits)1 << (8 * sizeof(real) - 1);
    real_bits word;
    value += 0; /* -0 equals 0 */
    memcpy(&word, &value, sizeof word);
    const real_bits key = value != value ? ~(real_bits)0 : word ^ (word & top ? ~(real_bits)0 : top);
    return descending ? ~key : key;
}

/* Puts `item` in its place among the first `held`, which are in order, and moves the later ones up. */
static inline void insert(Item *items, int64_t held, Item item) {
    for (; held > 0 && items[held - 1].key > item.key; held--) items[held] = items[held - 1];
    items[held] = item;
}

/* A counting sort on each byte, from the lowest. The result is in one of the two arrays. */
static Item *sort_by_bytes(Item *items, Item *spare, int64_t length) {
    uint32_t starts[sizeof(real)][256] = {{0}};
    for (int64_t i = 0; i < length; i++)
#pragma GCC unroll 8
        for (size_t byte = 0; byte < sizeof(real); byte++) starts[byte][items[i].key >> 8 * byte & 255]++;
    for (size_t byte = 0; byte < sizeof(real); byte++) {
        uint32_t *start = starts[byte];
        if (start[items[0].key >> 8 * byte & 255] == length) continue;
        for (uint32_t digit = 0, before = 0; digit < 256; digit++) before += start[digit], start[digit] = before - start[digit];
        for (int64_t i = 0; i < length; i++) spare[start[items[i].key >> 8 * byte & 255]++] = items[i];
        Item *sorted = spare;
        spare = items, items = sorted;
    }
    return items;
}

static Item *sort_row(const real *x, int64_t length, bool descending, Item *items, Item *spare) {
    for (int64_t i = 0; i < length; i++) {
        const Item item = {key_of(x[i], descending), (uint32_t)i};
        if (length <= FEW)
            insert(items, i, item);
        else
            items[i] = item;
    }
    return length <= FEW ? items : sort_by_bytes(items, spare, length);
}

/* Keeps the best so far in order, and skips each vector that holds nothing to beat the last of them. */
static Item *select_in_row(const real *x, int64_t length, int64_t count, bool descending, Item *items, Item *spare) {
    Item *best = sort_row(x, count, descending, items, spare);
    for (int64_t i = count; i < length;) {
        const vec last = v_set(x[best[count - 1].place]);
        for (; i + LANES <= length && m_all(descending ? v_le(v_load(x + i), last) : v_ge(v_load(x + i), last));) i += LANES;
        for (const int64_t stop = i_min(i + LANES, length); i < stop; i++) {
            const real_bits key = key_of(x[i], descending);
            if (key < best[count - 1].key) insert(best, count - 1, (Item){key, (uint32_t)i});
        }
    }
    return best;
}

/* `count` is at least 1, and `length` below 2^32. An item is a row. */
KERNEL int sort_rows(const real *input, real *values, int64_t *indices, int64_t length, int64_t count, bool descending,
                     int64_t begin, int64_t end) {
    const bool selects = count <= 256 && count * count <= 2 * length && count < length;
    const int64_t held = selects ? count : length;
    Item *items = pb_scratch(2 * (size_t)held * sizeof *items);
    if (!items) return PB_NO_MEMORY;
    for (int64_t row = begin; row < end; row++) {
        const real *x = input + row * length;
        const Item *sorted = selects ? select_in_row(x, length, count, descending, items, items + held)
                                     : sort_row(x, length, descending, items, items + held);
        for (int64_t i = 0; i < count; i++) values[row * count + i] = x[sorted[i].place], indices[row * count + i] = sorted[i].place;
    }
    return 0;
}
