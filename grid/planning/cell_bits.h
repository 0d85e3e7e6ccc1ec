/* grid/planning/cell_bits.h: occupancy as bits, and what a shape touches in it. Positions are in cells from
 * the grid's corner. A shape may reach outside the grid, where it touches nothing. */
#pragma once

#include "grid/terrain/driving.h"

/* 64 cells of a row, the first in the lowest bit. */
typedef struct {
    uint64_t blocked, unknown;
} gm_cell_bits;

typedef struct {
    gm_cell_bits *words;
    int32_t width, height, stride; /* The last in words. */
} gm_bit_grid;

typedef struct {
    const double *occupancy;
    gm_bit_grid grid;
} gm_pack_occupancy_args;

GM_INLINE void gm_pack_occupancy(const gm_pack_occupancy_args *args, uint32_t word, uint32_t row)
{
    const double *cells = &args->occupancy[(size_t)row * (size_t)args->grid.width + 64 * (size_t)word];
    uint64_t count = GM_MIN((uint64_t)args->grid.width - 64 * (uint64_t)word, (uint64_t)64);
    gm_cell_bits bits = {0, 0};
    for (uint64_t i = 0; i < count; i++) {
        bits.blocked |= (uint64_t)(cells[i] == GM_OCCUPIED) << i;
        bits.unknown |= (uint64_t)((cells[i] != GM_OCCUPIED) & (cells[i] != GM_FREE)) << i;
    }
    args->grid.words[(size_t)row * (size_t)args->grid.stride + word] = bits;
}

/* What is touched is a set of these. */
enum { GM_TOUCHES_UNKNOWN = 1, GM_TOUCHES_BLOCKED = 2 };

typedef struct {
    double x, y;
} gm_xy;

/* Both ends included. Empty if `last` is the less. */
typedef struct {
    int32_t first, last;
} gm_cell_run;

/* Of `count` cells in a line, those that a stretch touches. */
GM_INLINE gm_cell_run gm_run_over(double low, double high, int32_t count)
{
    gm_cell_run run = {(int32_t)gm_lesser(gm_greater(0, low), count),
                       high < 0 ? -1 : (int32_t)gm_lesser(high, count - 1)};
    return run;
}

GM_INLINE unsigned gm_touch_bits(gm_cell_bits bits, uint64_t mask)
{
    return (bits.blocked & mask ? (unsigned)GM_TOUCHES_BLOCKED : 0U) |
           (bits.unknown & mask ? (unsigned)GM_TOUCHES_UNKNOWN : 0U);
}

GM_INLINE unsigned gm_touch_cells(gm_bit_grid grid, gm_cell_run cols, gm_cell_run rows)
{
    unsigned touched = 0;
    for (int32_t word = cols.first >> 6; cols.first <= cols.last && word <= cols.last >> 6; word++) {
        uint64_t mask = (UINT64_MAX << GM_MAX(cols.first - 64 * word, 0)) &
                        (UINT64_MAX >> (63 - GM_MIN(cols.last - 64 * word, 63)));
        gm_cell_bits any = {0, 0};
        for (int64_t row = rows.first; row <= rows.last; row++) {
            gm_cell_bits bits = grid.words[row * grid.stride + word];
            any.blocked |= bits.blocked;
            any.unknown |= bits.unknown;
        }
        touched |= gm_touch_bits(any, mask);
    }
    return touched;
}

GM_INLINE unsigned gm_touch_box(gm_bit_grid grid, gm_box box)
{
    return gm_touch_cells(grid, gm_run_over(box.xmin, box.xmax, grid.width),
                          gm_run_over(box.ymin, box.ymax, grid.height));
}

GM_INLINE gm_box gm_box_of_pair(gm_xy a, gm_xy b, double margin)
{
    gm_box box = {gm_lesser(a.x, b.x) - margin, gm_lesser(a.y, b.y) - margin, gm_greater(a.x, b.x) + margin,
                  gm_greater(a.y, b.y) + margin};
    return box;
}

GM_INLINE bool gm_box_holds(gm_box outer, gm_box inner)
{
    return inner.xmin >= outer.xmin && inner.ymin >= outer.ymin && inner.xmax < outer.xmax &&
           inner.ymax < outer.ymax;
}

/* Of two points on opposite sides of y. */
GM_INLINE double gm_crossing_x(gm_xy a, gm_xy b, double y)
{
    return a.x + (y - a.y) / (b.y - a.y) * (b.x - a.x);
}

GM_INLINE gm_box gm_box_of_four(const gm_xy points[4], double margin)
{
    gm_box a = gm_box_of_pair(points[0], points[1], margin), b = gm_box_of_pair(points[2], points[3], margin);
    gm_box both = {gm_lesser(a.xmin, b.xmin), gm_lesser(a.ymin, b.ymin), gm_greater(a.xmax, b.xmax),
                   gm_greater(a.ymax, b.ymax)};
    return both;
}

/* The columns of the convex hull of four points in a row. Its sides are among the six lines between them. */
GM_INLINE gm_cell_run gm_hull_columns(const gm_xy points[4], double margin, int32_t row, int32_t width)
{
    double lines[2] = {row - margin, row + 1 + margin}, low = HUGE_VAL, high = -HUGE_VAL;
    GM_UNROLL(4)
    for (int i = 0; i < 4; i++) {
        if (points[i].y >= lines[0] && points[i].y <= lines[1]) {
            low = gm_lesser(low, points[i].x);
            high = gm_greater(high, points[i].x);
        }
        for (int k = 0; k < 2 * i; k++) {
            if ((points[i].y < lines[k % 2]) == (points[k / 2].y < lines[k % 2]))
                continue;
            double x = gm_crossing_x(points[i], points[k / 2], lines[k % 2]);
            low = gm_lesser(low, x);
            high = gm_greater(high, x);
        }
    }
    return gm_run_over(low - margin, high + margin, width);
}

/* Adds to `touched` what that hull touches with a margin around it. It stops at a blocked cell. */
GM_INLINE unsigned gm_touch_hull(gm_bit_grid grid, const gm_xy points[4], double margin, unsigned touched)
{
    gm_box box = gm_box_of_four(points, margin);
    gm_cell_run cols = gm_run_over(box.xmin, box.xmax, grid.width),
                rows = gm_run_over(box.ymin, box.ymax, grid.height);
    if (!(gm_touch_cells(grid, cols, rows) & ~touched))
        return touched;
    for (int32_t row = rows.first; row <= rows.last && touched < GM_TOUCHES_BLOCKED; row++) {
        gm_cell_run one = {row, row};
        if (gm_touch_cells(grid, cols, one) & ~touched)
            touched |= gm_touch_cells(grid, gm_hull_columns(points, margin, row, grid.width), one);
    }
    return touched;
}
