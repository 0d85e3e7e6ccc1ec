/* grid/terrain/growing.h: from the blocks that are surely ground to all that go on smoothly from them. Each
 * round reads one mask and sets the next, which is all zeros at first. */
#pragma once

#include "grid/terrain/nearby.h"
#include "grid/terrain/shape.h"

/* Keeps or takes in the blocks that lie on the surface through the ground around them. The farther that
 * ground is, and the steeper, the less is known of the surface. */
typedef struct {
    gm_scatter ground;
    bool prunes; /* It judges the ground, and not the rest. */
    double side;
    double noise, bend_of_slope;
    const double *unghosted;
    const uint8_t *is_face; /* May be NULL. */
    uint64_t *next;
} gm_review_ground_args;

GM_INLINE void gm_review_ground(const gm_review_ground_args *args, uint32_t x, uint32_t y)
{
    const double farthest = 4, bend = 0.09, deepest = 1.5;
    uint32_t width = args->ground.heights.width;
    size_t block = (size_t)y * width + x;
    double low = args->ground.heights.values[block];
    if (gm_is_null(low))
        return;
    bool is_ground = gm_mask_has(args->ground.mask, width, x, y);
    if (is_ground == args->prunes) {
        gm_surface surface = gm_surface_at(&args->ground, x, y);
        double above = low - surface.z, slope = gm_lesser(surface.rise / args->side, 1);
        double away = gm_lesser(surface.nearest * args->side, farthest);
        double most = args->is_face && args->is_face[block]
                          ? 0
                          : args->noise + (bend + args->bend_of_slope * slope) * away;
        double depth = gm_is_null(args->unghosted[block]) ? most : deepest;
        is_ground = args->prunes ? !(above > most) : above < most && above > -depth;
    }
    if (is_ground)
        gm_mask_set(args->next, width, x, y);
}

/* From each block of ground, walks along the axes for as long as the surface has no ledge. */
typedef struct {
    gm_sheet lows;
    const uint64_t *ground;
    const uint8_t *is_face; /* May be NULL. */
    double side;
    double max_step, max_rise; /* For each block, of a robot that takes stairs; else 0. */
    uint64_t *next;
} gm_grow_ground_args;

GM_INLINE void gm_grow_along(const gm_grow_ground_args *args, int64_t col, int64_t row, int east, int north)
{
    double here = gm_sheet_at(args->lows, col, row);
    double before = here - gm_sheet_at(args->lows, col - east, row - north);
    for (;;) {
        col += east;
        row += north;
        double next = gm_sheet_at(args->lows, col, row), rise = next - here;
        if (!(fabs(rise) <= 0.9 * args->side) || gm_mask_has(args->ground, args->lows.width, col, row) ||
            (args->is_face && args->is_face[row * args->lows.width + col]))
            return;
        double after = gm_sheet_at(args->lows, col + east, row + north) - next;
        /* A flight of stairs rises by one step or by two from block to block. */
        bool is_flight = fabs(rise) > args->max_step / 2 && args->max_rise > args->max_step &&
                         ((rise * before > 0 && fabs(rise - before) <= args->max_step &&
                           fabs(rise + before) <= 2 * args->max_rise) ||
                          (rise * after > 0 && fabs(after) > args->max_step / 2 &&
                           fabs(rise - after) <= args->max_step && fabs(rise + after) <= 2 * args->max_rise));
        /* The side of a car also goes on rising, but more steeply than its foot. */
        if (!is_flight && gm_unexplained(rise, before,
                                         after < rise + 0.05       ? after
                                         : rise < 0.3 * args->side ? rise
                                                                   : 0) > 0.05)
            return;
        gm_mask_set(args->next, args->lows.width, col, row);
        before = rise;
        here = next;
    }
}

GM_INLINE void gm_grow_ground(const gm_grow_ground_args *args, uint32_t x, uint32_t y)
{
    if (!gm_mask_has(args->ground, args->lows.width, x, y))
        return;
    gm_mask_set(args->next, args->lows.width, x, y);
    gm_grow_along(args, x, y, 1, 0);
    gm_grow_along(args, x, y, -1, 0);
    gm_grow_along(args, x, y, 0, 1);
    gm_grow_along(args, x, y, 0, -1);
}
