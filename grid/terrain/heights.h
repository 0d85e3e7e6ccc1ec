/* grid/terrain/heights.h: the heights that terrain is made from, read off the cells. Lengths are in metres.
 */
#pragma once

#include "grid/fusion/kalman.h"
#include "grid/terrain/columns.h"

typedef struct {
    gm_cells cells;
    gm_eye eye;
    const gm_feet *feet;  /* NULL if the sensor is no robot's. */
    double *highs, *lows; /* The top surface, and the lowest, which may be ground. */

    /* A map's cells lie far apart in memory, so this pass copies out what the later ones read most. */
    gm_column *columns;  /* NULL for a scan. */
    float *passes;       /* The height of each cell's lowest ray. NULL if there are no rays... */
    uint8_t *is_vouched; /* ...as is this. */
} gm_read_heights_args;

/* A reflection: a small share of the points, alone far under the one surface that the others lie on. A floor
 * under a ceiling can look the same, but a ceiling is above the sensor. */
GM_INLINE bool gm_bottom_is_a_ghost(const gm_read_heights_args *args, uint32_t col, uint32_t row,
                                    const gm_column *column)
{
    double bottom = column->bottom, top = column->top;
    if (top > args->eye.z + 0.5 || gm_slabs_between(column, gm_slab_of(bottom) + 2, gm_slab_of(top) - 3))
        return false;
    const gm_stats *stats = GM_GET(gm_cell_at(&args->cells, col, row), stats);
    return gm_stats_min(stats) == bottom && top - gm_stats_mean(stats, GM_TICKS) < 0.15 * (top - bottom) &&
           !gm_has_company(&args->cells, col, row, bottom);
}

GM_INLINE void gm_read_heights(const gm_read_heights_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->cells.grid.width + col;
    gm_column column = gm_column_at(&args->cells, col, row);
    gm_sight sight = gm_sight_at(&args->cells, col, row);
    if (args->columns)
        args->columns[cell] = column;
    if (args->passes) {
        args->passes[cell] = (float)(sight.topside == GM_ERASED ? -HUGE_VAL : gm_pass_height(sight.lowest));
        args->is_vouched[cell] = sight.latest && !(sight.latest & GM_UNVOUCHED);
    }
    if (args->feet && column.bottom < args->feet->z - GM_STOREY)
        gm_leave_storey_below(&column, args->feet->z, args->eye.z, sight.topside);
    double top = column.top, low = column.bottom;
    if (top - low > GM_FLAT_SPAN ? gm_bottom_is_a_ghost(args, col, row, &column) : args->cells.tiles != NULL)
        low = top;
    else if (top - low <= GM_NOISE_SPAN + 0.2 * args->cells.grid.resolution)
        low = (low + top) / 2;
    args->highs[cell] = top;
    args->lows[cell] = low;
}

/* Leaves out a ceiling, or a storey above: what hangs over the sensor with room to walk under it. */
typedef struct {
    gm_cells cells;
    const double *highs, *ground;
    double eye, headroom;
    double *tops;
} gm_leave_ceilings_args;

/* At a step, the fused height is a mean of the riser's face, or keeps the few returns that noise has carried
 * off the edge, over the many on the tread below. */
GM_INLINE double gm_sharpen_step(const gm_cells *cells, uint32_t col, uint32_t row, double top)
{
    gm_column column = gm_column_at(cells, col, row);
    double bottom = column.bottom, highest = gm_from_key(gm_details_at(cells, col, row)->top);
    int64_t face = gm_slab_of(highest) - 2 - column.base;
    if (highest - bottom > 1.25 * GM_NOISE_SPAN &&
        highest - top < gm_lesser(GM_NOISE_SPAN, (highest - bottom) / 2) && face >= 0 && face < 62 &&
        (column.slabs >> face & 7) == 7)
        return gm_greater(top, highest - 0.02);
    if (!(top - bottom > GM_NOISE_SPAN && top - bottom < GM_FLAT_SPAN))
        return top;
    double mean = gm_mean_at(cells, col, row);
    if (!(mean - bottom < (top - bottom) / 2))
        return top;
    for (int i = 1; i < 9; i += 2)
        if (fabs(gm_mean_at(cells, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1) - top) <
            GM_NOISE_SPAN / 2)
            return mean - bottom < (top - bottom) / 5 ? mean : bottom;
    return top;
}

GM_INLINE void gm_leave_ceilings(const gm_leave_ceilings_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->cells.grid.width + col;
    double top = args->highs[cell], ground = args->ground[cell],
           ceiling = gm_greater(ground + args->headroom, args->eye);
    if (top > ceiling) {
        gm_column column = gm_column_at(&args->cells, col, row);
        uint64_t under = gm_slabs_between(&column, gm_slab_of(ground) - 3, gm_slab_of(ceiling));
        double highest = under ? gm_middle_of_slab(column.base + gm_highest_bit(under)) : gm_null();
        /* With no gap, it is a wall. */
        if (!under || (highest < ceiling - 0.5 && gm_slab_of(ceiling) - column.base < 64))
            top = highest - ground < GM_NOISE_SPAN ? ground : highest;
    }
    args->tops[cell] =
        args->cells.tiles && !gm_is_null(top) ? gm_sharpen_step(&args->cells, col, row, top) : top;
}
