/* grid/terrain/blocks.h: the lowest height in each block of cells, about half a metre wide, less ghosts. */
#pragma once

#include "base/team.h"
#include "grid/terrain/columns.h"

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

    /* For a sensor on the ground, which sees the sides of things. Else `is_face` is NULL. */
    gm_cells source;
    gm_sheet highs;
    double tallest_step;
    uint8_t *is_face; /* The lowest points are of something upright, and the ground may lie under them. */
} gm_pool_blocks_args;

GM_INLINE bool gm_is_at_a_face(const gm_pool_blocks_args *args, int64_t col, int64_t row, double low)
{
    const double headroom = 1.5;
    for (int i = 0; i < 9; i++) {
        int64_t x = col + (i + 1) % 3 - 1, y = row + (i / 3 + 1) % 3 - 1;
        if (!(gm_sheet_at(args->highs, x, y) > low + args->tallest_step))
            continue;
        gm_column column = gm_column_at(&args->source, x, y);
        if (gm_slabs_between(&column, gm_slab_of(low + args->tallest_step), gm_slab_of(low + headroom)))
            return true;
    }
    return false;
}

/* The part of a block that lies in the grid. */
typedef struct {
    uint32_t block, west, south;
    int width, height;
    double low;
} gm_pool_blocks_case;

GM_INLINE bool gm_pool_blocks_sift(const gm_pool_blocks_args *args, uint32_t x, uint32_t y,
                                   gm_pool_blocks_case *found)
{
    int64_t size = args->blocks.cells, west = x * size - args->blocks.skip_col,
            south = y * size - args->blocks.skip_row;
    found->block = y * args->width + x;
    found->west = (uint32_t)GM_MAX(west, (int64_t)0), found->south = (uint32_t)GM_MAX(south, (int64_t)0);
    found->width = (int)(GM_MIN(west + size, (int64_t)args->cells.width) - found->west);
    found->height = (int)(GM_MIN(south + size, (int64_t)args->cells.height) - found->south);
    double low = HUGE_VAL;
    for (int row = 0; row < found->height; row++) {
        const double *line =
            &args->cells.values[(size_t)(found->south + row) * args->cells.width + found->west];
        for (int first = 0; first < found->width; first += GM_AHEAD) {
            GM_UNROLL(8)
            for (int i = 0; i < GM_AHEAD; i++)
                low = gm_lesser(low, line[GM_MIN(first + i, found->width - 1)]);
        }
    }
    found->low = low;
    args->lows[found->block] = low < HUGE_VAL ? low : gm_null();
    if (args->is_face && !(low < HUGE_VAL))
        args->is_face[found->block] = false;
    return args->is_face && low < HUGE_VAL;
}

GM_INLINE void gm_pool_blocks(const gm_pool_blocks_args *args, const gm_pool_blocks_case *block)
{
    bool is_face = true;
    for (gm_stroll at = gm_stroll_start(block->width); is_face && gm_strolls_within(at, block->height);
         gm_stroll_on(&at, block->width)) {
        int64_t col = block->west + at.x, row = block->south + at.y;
        double own = at.y < block->height ? args->cells.values[row * args->cells.width + col] : gm_null();
        is_face = !gm_votes(own < block->low + GM_NOISE_SPAN && !gm_is_at_a_face(args, col, row, own));
    }
    if (gm_leads())
        args->is_face[block->block] = is_face;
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
