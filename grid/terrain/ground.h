/* grid/terrain/ground.h: the ground's height under all that has points, once it is known which blocks are
 * ground. Cells keep their own height if it agrees with that. */
#pragma once

#include "grid/terrain/blocks.h"
#include "grid/terrain/nearby.h"

/* The ground's height in every block that has points, ghosts included. */
typedef struct {
    gm_scatter ground;
    const double *least;     /* The widest erosion, for where no ground is in sight. */
    const double *unghosted; /* Nothing is seen through the ground, so these limit it. */
    double *levels;
} gm_level_blocks_args;

GM_INLINE void gm_level_blocks(const gm_level_blocks_args *args, uint32_t x, uint32_t y)
{
    size_t block = (size_t)y * args->ground.heights.width + x;
    double level = args->ground.heights.values[block];
    if (!gm_is_null(level) && !gm_mask_has(args->ground.mask, args->ground.heights.width, x, y)) {
        double between = gm_surface_at(&args->ground, x, y).z;
        level = !gm_is_null(between) ? between : args->least[block] < HUGE_VAL ? args->least[block] : level;
        level = gm_lesser(level, args->unghosted[block]);
    }
    args->levels[block] = level;
}

/* The ground's height in every cell that has points. */
typedef struct {
    gm_sheet lows, levels;
    gm_blocks blocks;
    const uint8_t *is_face; /* May be NULL. */
    bool has_flights;       /* A rise then goes on into the unseen. */
    double *ground;
} gm_settle_ground_args;

/* The rise from block to block along an axis: the gentler side's, as the other may be a drop. */
GM_INLINE double gm_gentler_rise(gm_sheet levels, int64_t col, int64_t row, int east, int north, bool goes_on)
{
    double here = gm_sheet_at(levels, col, row);
    double before = here - gm_sheet_at(levels, col - east, row - north);
    double after = gm_sheet_at(levels, col + east, row + north) - here;
    if (goes_on && (gm_is_null(after) ? before > 0 : gm_is_null(before) && after < 0))
        return gm_is_null(after) ? before : after;
    return before * after > 0 ? (fabs(before) < fabs(after) ? before : after) : 0;
}

GM_INLINE double gm_ground_of_cell(const gm_settle_ground_args *args, uint32_t x, uint32_t y, double low)
{
    const double tolerance = 0.08;
    uint32_t size = (uint32_t)args->blocks.cells;
    x += (uint32_t)args->blocks.skip_col;
    y += (uint32_t)args->blocks.skip_row;
    int64_t col = x / size, row = y / size;
    double level = args->levels.values[row * args->levels.width + col], least = level, most = level;
    bool may_be_a_foot = args->is_face && args->is_face[row * args->levels.width + col] && low > level;
    if (!may_be_a_foot && fabs(low - level) <= tolerance)
        return low;
    if (size == 1)
        return level;
    /* On a slope or at the top of a drop, a cell is level with the next block, not with its own. */
    for (int i = 0; i < 9; i++) {
        double other = gm_sheet_at(args->levels, col + i % 3 - 1, row + i / 3 - 1);
        least = gm_lesser(least, other);
        most = gm_greater(most, other);
    }
    /* A block's level is that of its lowest corner. */
    double east = gm_gentler_rise(args->levels, col, row, 1, 0, args->has_flights),
           north = gm_gentler_rise(args->levels, col, row, 0, 1, args->has_flights);
    double expected = level + (east * ((double)(x % size) - (east < 0 ? size - 1 : 0)) +
                               north * ((double)(y % size) - (north < 0 ? size - 1 : 0))) /
                                  size;
    if (may_be_a_foot)
        return gm_lesser(low, expected);
    return low >= least - tolerance && low <= gm_greater(most, expected) + tolerance ? low : expected;
}

GM_INLINE void gm_settle_ground(const gm_settle_ground_args *args, uint32_t x, uint32_t y)
{
    size_t cell = (size_t)y * args->lows.width + x;
    double low = args->lows.values[cell];
    args->ground[cell] = gm_is_null(low) ? low : gm_ground_of_cell(args, x, y, low);
}
