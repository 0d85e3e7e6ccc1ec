/* grid/terrain/openings.h: finds the blocks that are surely ground, by taking away what stands out. */
#pragma once

#include "base/team.h"
#include "grid/terrain/nearby.h"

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

/* An empty block with points all around it was missed by thin sampling. A shadow is open to one side. */
typedef struct {
    gm_outlook lows; /* With no reach, only blocks with points count. */
    uint8_t *is_sampled;
} gm_find_sampled_args;

GM_INLINE void gm_find_sampled(const gm_find_sampled_args *args, uint32_t x, uint32_t y)
{
    const gm_scatter *lows = &args->lows.scatter;
    size_t block = (size_t)y * lows->heights.width + x;
    args->is_sampled[block] = !gm_is_null(lows->heights.values[block]) ||
                              (lows->reach && !gm_is_null(gm_height_amid(&args->lows, x, y)));
}

/* A block stays ground if some window that holds it has nothing much lower. So the top of a drop stays. Only
 * windows around sampled blocks count, or a car would pass for the edge of whatever its shadow hides. */
typedef struct {
    gm_sheet lows;
    const double *least;
    const uint8_t *is_sampled;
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
    for (int first = 0; first < 25; first += GM_AHEAD) {
        bool stays = false;
        GM_UNROLL(8)
        for (int i = first; i < first + GM_AHEAD; i++) {
            int64_t col = (int64_t)x + (i % 5 - 2) * args->reach / 2,
                    row = (int64_t)y + (i / 5 - 2) * args->reach / 2;
            size_t other = i < 25 && gm_within(col, row, args->lows.width, args->lows.height)
                               ? (size_t)(row * args->lows.width + col)
                               : block;
            stays |= (args->is_sampled[other] != 0) & (args->least[other] >= limit);
        }
        if (stays)
            return;
    }
    args->raised[block] = 1;
}

/* Marks the ground to grow from: what the openings left, what the sensor stands over, and terraces. */
typedef struct {
    gm_sheet lows;
    const uint8_t *raised;
    const uint8_t *is_face;                  /* May be NULL. */
    double sensor_col, sensor_row, sensor_z; /* The first two are a block's. */
    int farthest;
    uint64_t *ground; /* A mask, all zeros at first. */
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
    if (gm_is_null(low) || (args->is_face && args->is_face[block]))
        return;
    if (!args->raised[block] || underfoot || gm_is_terrace(args, x, y))
        gm_mask_set(args->ground, args->lows.width, x, y);
}
