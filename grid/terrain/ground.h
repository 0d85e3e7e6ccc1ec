/* grid/terrain/ground.h: telling the ground from what stands on it. Lengths are in metres.
 *
 * The work is done on blocks of cells, about half a metre wide, each of which has its lowest height. Ghosts
 * are dropped; openings of growing width take away what stands out; the ground grows back along smooth
 * surfaces, such as a ramp; and it is interpolated under the rest. Cells then keep their own height if it
 * agrees with that. */
#pragma once

#include "grid/terrain/shape.h"

/* Blocks lie on the lattice, so that a map's ground stays the same while its window moves. */
typedef struct {
    int cells;              /* Along a side. */
    int skip_col, skip_row; /* The cells of block 0,0 that lie before the grid. */
    double side;
} gm_blocks;

typedef struct {
    gm_sheet cells;
    gm_blocks blocks;
    uint32_t width;
    double *lows;
} gm_pool_blocks_args;

GM_INLINE void gm_pool_blocks(const gm_pool_blocks_args *args, uint32_t x, uint32_t y)
{
    int64_t size = args->blocks.cells, west = x * size - args->blocks.skip_col,
            south = y * size - args->blocks.skip_row;
    int64_t east = GM_MIN(west + size, (int64_t)args->cells.width),
            north = GM_MIN(south + size, (int64_t)args->cells.height);
    double low = HUGE_VAL;
    for (int64_t row = GM_MAX(south, (int64_t)0); row < north; row++)
        for (int64_t col = GM_MAX(west, (int64_t)0); col < east; col++)
            low = gm_lesser(low, args->cells.values[row * args->cells.width + col]);
    args->lows[(size_t)y * args->width + x] = low < HUGE_VAL ? low : gm_null();
}

enum { GM_GHOST_REACH = 4 };

/* A block far below nearly all around it holds a ghost. Reflections come in small groups, so a few may. */
typedef struct {
    gm_near_job job;
    double side;
} gm_drop_ghosts_args;

/* On a slope, blocks further down are as low as a shallow ghost. It still makes a pit in a smooth surface. */
GM_INLINE bool gm_is_pit(gm_near near, double limit)
{
    double least = HUGE_VAL, most = -HUGE_VAL;
    int known = 0;
    for (int i = 0; i < 9; i++) {
        double other = i == 4 ? gm_null() : gm_near_at(near, i % 3 - 1, i / 3 - 1);
        known += !gm_is_null(other);
        least = gm_lesser(least, other);
        most = gm_greater(most, other);
    }
    return known >= 5 && least > limit && most - least < gm_lesser(0.5, least - gm_near_at(near, 0, 0));
}

GM_INLINE double gm_drop_ghosts(const gm_drop_ghosts_args *args, gm_near near, GM_UNUSED size_t block)
{
    double low = gm_near_at(near, 0, 0), limit = low + 0.15 + 0.3 * args->side;
    int level = 0, higher = 0;
    for (int y = -GM_GHOST_REACH; y <= GM_GHOST_REACH; y++) {
        for (int x = -GM_GHOST_REACH; x <= GM_GHOST_REACH; x++) {
            level += gm_near_at(near, x, y) <= limit;
            higher += gm_near_at(near, x, y) > limit;
        }
    }
    return (level <= 4 && higher >= 3 * level) || gm_is_pit(near, limit) ? gm_null() : low;
}

/* From the least height within `reach` blocks of each block, or from the heights for a reach of 0, makes the
 * least within twice that, or within 1. */
typedef struct {
    gm_sheet least;
    int reach;
    double *wider;
} gm_erode_args;

GM_INLINE void gm_erode(const gm_erode_args *args, uint32_t x, uint32_t y)
{
    int64_t step = GM_MAX(args->reach, 1), width = args->least.width, height = args->least.height;
    int64_t cols[3] = {GM_MAX(x - step, (int64_t)0), x, GM_MIN(x + step, width - 1)};
    int64_t rows[3] = {GM_MAX(y - step, (int64_t)0), y, GM_MIN(y + step, height - 1)};
    double least = HUGE_VAL;
    GM_UNROLL(9)
    for (int i = 0; i < 9; i++)
        least = gm_lesser(least, args->least.values[rows[i / 3] * width + cols[i % 3]]);
    args->wider[y * width + x] = least;
}

/* A block stays ground if some window that holds it has nothing much lower. So the top of a drop stays. Only
 * windows around blocks with points count, or a car would pass for the edge of whatever its shadow hides. */
typedef struct {
    gm_sheet lows;
    const double *least;
    int reach;
    double tolerance;
    uint8_t *raised;
} gm_open_blocks_args;

GM_INLINE void gm_open_blocks(const gm_open_blocks_args *args, uint32_t x, uint32_t y)
{
    size_t block = (size_t)y * args->lows.width + x;
    double limit = args->lows.values[block] - args->tolerance;
    if (!(args->least[block] < limit) || args->raised[block])
        return;
    for (int i = 0; i < 25; i++) {
        int64_t col = (int64_t)x + (i % 5 - 2) * args->reach / 2,
                row = (int64_t)y + (i / 5 - 2) * args->reach / 2;
        if (!gm_is_null(gm_sheet_at(args->lows, col, row)) &&
            args->least[row * args->lows.width + col] >= limit)
            return;
    }
    args->raised[block] = 1;
}

/* Marks the ground to grow from: what the openings left, what the sensor stands over, and terraces. */
typedef struct {
    gm_sheet lows;
    const uint8_t *raised;
    double sensor_col, sensor_row, sensor_z; /* The first two are a block's. */
    int farthest;
    uint8_t *is_ground;
} gm_seed_ground_args;

GM_INLINE bool gm_falls_away(const gm_seed_ground_args *args, int64_t col, int64_t row, int east, int north)
{
    double limit = gm_sheet_at(args->lows, col, row) - 0.2;
    for (int step = 1; step <= args->farthest; step++)
        if (gm_sheet_at(args->lows, col + step * east, row + step * north) < limit)
            return true;
    return false;
}

/* Level, fully seen, wider than a car's roof, and not known to fall away on opposite sides. */
GM_INLINE bool gm_is_terrace(const gm_seed_ground_args *args, int64_t col, int64_t row)
{
    double low = gm_sheet_at(args->lows, col, row);
    for (int i = 0; i < 25; i++)
        if (!(fabs(gm_sheet_at(args->lows, col + i % 5 - 2, row + i / 5 - 2) - low) <= 0.08))
            return false;
    return !(gm_falls_away(args, col, row, 1, 0) && gm_falls_away(args, col, row, -1, 0)) &&
           !(gm_falls_away(args, col, row, 0, 1) && gm_falls_away(args, col, row, 0, -1));
}

GM_INLINE void gm_seed_ground(const gm_seed_ground_args *args, uint32_t x, uint32_t y)
{
    size_t block = (size_t)y * args->lows.width + x;
    double low = args->lows.values[block];
    bool underfoot = x == args->sensor_col && y == args->sensor_row && low < args->sensor_z;
    args->is_ground[block] =
        !gm_is_null(low) && (!args->raised[block] || underfoot || gm_is_terrace(args, x, y));
}

/* From each block of ground, walks along the axes for as long as the surface has no ledge. */
typedef struct {
    gm_sheet lows;
    const uint8_t *is_ground;
    double side;
    double max_step, max_rise; /* For each block, of a robot that takes stairs; else 0. */
    uint8_t *grown;            /* A copy of is_ground at first. */
} gm_grow_ground_args;

GM_INLINE void gm_grow_along(const gm_grow_ground_args *args, int64_t col, int64_t row, int east, int north)
{
    double here = gm_sheet_at(args->lows, col, row);
    double before = here - gm_sheet_at(args->lows, col - east, row - north);
    for (;;) {
        col += east;
        row += north;
        double next = gm_sheet_at(args->lows, col, row), rise = next - here;
        if (!(fabs(rise) <= 0.9 * args->side) || args->is_ground[row * args->lows.width + col])
            return;
        double after = gm_sheet_at(args->lows, col + east, row + north) - next;
        /* The side of a car also goes on rising, but more steeply than its foot. */
        /* A flight of stairs rises by one step or by two from block to block. */
        bool is_flight = fabs(rise) > args->max_step / 2 && args->max_rise > args->max_step &&
                         ((rise * before > 0 && fabs(rise - before) <= args->max_step &&
                           fabs(rise + before) <= 2 * args->max_rise) ||
                          (rise * after > 0 && fabs(after) > args->max_step / 2 &&
                           fabs(rise - after) <= args->max_step && fabs(rise + after) <= 2 * args->max_rise));
        if (!is_flight && gm_unexplained(rise, before,
                                         after < rise + 0.05       ? after
                                         : rise < 0.3 * args->side ? rise
                                                                   : 0) > 0.05)
            return;
        gm_raise_flag(&args->grown[row * args->lows.width + col]);
        before = rise;
        here = next;
    }
}

GM_INLINE void gm_grow_ground(const gm_grow_ground_args *args, uint32_t x, uint32_t y)
{
    if (!args->is_ground[(size_t)y * args->lows.width + x])
        return;
    gm_grow_along(args, x, y, 1, 0);
    gm_grow_along(args, x, y, -1, 0);
    gm_grow_along(args, x, y, 0, 1);
    gm_grow_along(args, x, y, 0, -1);
}

/* The ground's height in every block that has points, ghosts included. */
typedef struct {
    gm_sheet lows;
    const uint8_t *is_ground;
    const double *least; /* The widest erosion, for where no ground is in sight. */
    int farthest;
    double *levels;
} gm_level_blocks_args;

/* The steps to the nearest ground in a direction, and its height; 0 if there is none. */
GM_INLINE int gm_steps_to_ground(const gm_level_blocks_args *args, int64_t col, int64_t row, int east,
                                 int north, double *z)
{
    for (int step = 1; step <= args->farthest; step++) {
        col += east;
        row += north;
        if (!gm_within(col, row, args->lows.width, args->lows.height))
            break;
        if (args->is_ground[row * args->lows.width + col]) {
            *z = args->lows.values[row * args->lows.width + col];
            return step;
        }
    }
    return 0;
}

/* Straight lines between ground on opposite sides are exact on a plane. One side alone counts for little. */
GM_INLINE double gm_ground_between(const gm_level_blocks_args *args, uint32_t x, uint32_t y)
{
    double sum = 0, total = 0;
    for (int line = 0; line < 4; line++) {
        int east = line < 3 ? line - 1 : 1, north = line < 3;
        double z_ahead = 0, z_back = 0, squared_step = east * east + north * north;
        double ahead = gm_steps_to_ground(args, x, y, east, north, &z_ahead);
        double back = gm_steps_to_ground(args, x, y, -east, -north, &z_back), span = ahead + back;
        if (span == 0)
            continue;
        bool both = ahead > 0 && back > 0;
        double spread = (both ? ahead * back : 100 * span * span) * squared_step,
               weight = 1 / (spread * spread);
        sum += weight * (both ? (z_ahead * back + z_back * ahead) / span : z_ahead + z_back);
        total += weight;
    }
    return total > 0 ? sum / total : gm_null();
}

GM_INLINE void gm_level_blocks(const gm_level_blocks_args *args, uint32_t x, uint32_t y)
{
    size_t block = (size_t)y * args->lows.width + x;
    double level = args->lows.values[block];
    if (!gm_is_null(level) && !args->is_ground[block]) {
        double between = gm_ground_between(args, x, y);
        level = !gm_is_null(between) ? between : args->least[block] < HUGE_VAL ? args->least[block] : level;
    }
    args->levels[block] = level;
}

/* The ground's height in every cell that has points. */
typedef struct {
    gm_sheet lows, levels;
    gm_blocks blocks;
    bool has_flights; /* A rise then goes on into the unseen. */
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
    if (fabs(low - level) <= tolerance)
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
    return low >= least - tolerance && low <= gm_greater(most, expected) + tolerance ? low : expected;
}

GM_INLINE void gm_settle_ground(const gm_settle_ground_args *args, uint32_t x, uint32_t y)
{
    size_t cell = (size_t)y * args->lows.width + x;
    double low = args->lows.values[cell];
    args->ground[cell] = gm_is_null(low) ? low : gm_ground_of_cell(args, x, y, low);
}
