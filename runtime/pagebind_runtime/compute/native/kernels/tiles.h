/* Cuts a dense array of the shape (outer, length, inner), which is reduced along its middle axis, into tiles.
 * They depend on the shape alone, so no result depends on the thread count. */
#include <stdlib.h>

#include "pagebind/kernel.h"

#define TILE_COLUMNS 1024
#define TILE_ELEMENTS 65536

typedef struct {
    int64_t outer, length, inner;
    int64_t strips, parts, part_length;
} Tiling;

typedef struct {
    int64_t start;  /* its first element */
    int64_t result; /* its first among results of the shape (outer, parts, inner) */
    int64_t line;   /* the same among those of the shape (outer, inner) */
    int64_t first_row, rows, columns;
} Tile;

/* With `whole` a tile spans the middle axis. */
static inline Tiling tiling(int64_t outer, int64_t length, int64_t inner, bool whole) {
    const int64_t part_length = whole ? i_max(length, 1) : TILE_ELEMENTS / i_max(i_min(inner, TILE_COLUMNS), 1);
    return (Tiling){outer, length, inner, i_ceil_div(inner, TILE_COLUMNS), i_max(i_ceil_div(length, part_length), 1), part_length};
}

static inline Tile tile_at(const Tiling *t, int64_t index) {
    int64_t column = 0, part = 0;
    if (t->strips > 1) column = index % t->strips * TILE_COLUMNS, index /= t->strips;
    if (t->parts > 1) part = index % t->parts, index /= t->parts;
    const int64_t row = part * t->part_length;
    return (Tile){(index * t->length + row) * t->inner + column, (index * t->parts + part) * t->inner + column,
                  index * t->inner + column, row, i_min(t->part_length, t->length - row), i_min(TILE_COLUMNS, t->inner - column)};
}

static inline int split_tiles(pb_task task, void *context, const Tiling *t) {
    const int64_t elements = i_min(t->length, t->part_length) * i_min(t->inner, TILE_COLUMNS);
    return pb_split(task, context, t->outer * t->parts * t->strips, elements + 4);
}
