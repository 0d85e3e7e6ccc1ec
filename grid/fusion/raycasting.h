/* grid/fusion/raycasting.h: whether a scan's rays pass through what a cell holds.
 *
 * A cell looks up the few pixels of the range image that cover it, so the cost is points plus cells, not
 * points times the length of a ray. Distances here are horizontal. */
#pragma once

#include "grid/cells/details.h"
#include "grid/sensors/motion.h"

typedef struct {
    const gm_range_image *image;
    gm_track track;
    float reach; /* Cells farther than this are left alone. */
} gm_rays;

typedef enum {
    GM_UNSEEN,   /* No ray came near. */
    GM_OCCLUDED, /* Rays end at the cell or before it. */
    GM_PASSED,   /* Rays go through where its points were. */
} gm_visibility;

/* A cell with points, as the sensor sees it. Heights are above the sensor. */
typedef struct {
    uint64_t slabs;
    float bottom, top, base; /* The last is the middle of the lowest slab. */
    int top_slab;            /* Past 63 if it has no bit. */
    float distance, radius;  /* To the cell's centre, and from there to beyond its corners. */
    int col, half_width;     /* In pixels. */
} gm_target;

/* Some of its heights. */
typedef struct {
    float low, high;
    float beyond; /* A ray that ends past this has gone through. */
} gm_band_of_heights;

enum {
    GM_FLANK_SEARCH = 6,  /* Pixels past a cell's edge within which the next ray is looked for... */
    GM_BELOW_SEARCH = 12, /* ...and rows below a thin band. Enough for beams 1 and 2.5 degrees apart. */
    GM_WIDEST_TARGET = 24,
    GM_RAY_ENDED = 1,
    GM_RAY_THROUGH = 2,
    GM_RAY_BELOW = 4,
};

/* What one row's rays do, from the cell's middle to the first ray past one of its edges. */
GM_INLINE unsigned gm_cast_flank(const gm_range_image *image, const gm_target *target,
                                 gm_band_of_heights band, int row, int side)
{
    const int last = target->half_width + GM_FLANK_SEARCH;
    for (int first = 0; first <= last; first += GM_AHEAD) {
        gm_ray rays[GM_AHEAD];
        GM_UNROLL(8)
        for (int i = 0; i < GM_AHEAD; i++)
            rays[i] = gm_ray_at(image, target->col + side * GM_MIN(first + i, last), row);
        GM_UNROLL(8)
        for (int i = 0; i < GM_AHEAD; i++) {
            float reach = rays[i].distance, z = rays[i].slope * target->distance;
            if (reach < 0)
                continue;
            if (reach < target->distance + target->radius + 0.1F &&
                (z <= band.high || reach > target->distance - 1))
                return GM_RAY_ENDED;
            if (first + i >= target->half_width)
                return z < band.low                            ? GM_RAY_BELOW
                       : z <= band.high && reach > band.beyond ? GM_RAY_THROUGH
                                                               : 0;
        }
    }
    return 0;
}

/* Rays must pass on both sides of the cell. A wall seen at a grazing angle has rays through the free part of
 * its cells, but on its inner side they end. A thin band also needs the rays below it to go on: under the
 * edge of a step or a crest, they end. The rows count from the top down, until both sides have shown that. */
GM_INLINE gm_visibility gm_cast_band(const gm_range_image *image, const gm_target *target,
                                     gm_band_of_heights band, bool thin)
{
    int first = GM_MIN((int)gm_row_towards(target->distance, band.high) + thin, GM_IMAGE_ROWS - 1);
    int last = GM_MAX((int)gm_row_towards(target->distance, band.low) - (thin ? GM_BELOW_SEARCH : 0), 0);
    const unsigned enough = thin ? GM_RAY_BELOW : GM_RAY_THROUGH;
    uint32_t left_done = 0, right_done = 0, left_through = 0, right_through = 0;
    for (int top = first; top >= last && !(left_done && right_done); top -= GM_TEAM) {
        int row = top - gm_member();
        unsigned left = row >= last ? gm_cast_flank(image, target, band, row, 1) : 0;
        unsigned right = row >= last ? gm_cast_flank(image, target, band, row, -1) : 0;
        left_done = left_done ? UINT32_MAX : gm_from_first_voter(gm_votes(left & enough));
        right_done = right_done ? UINT32_MAX : gm_from_first_voter(gm_votes(right & enough));
        uint32_t counted = ~((left_done & right_done) << 1);
        if (gm_votes((left | right) & GM_RAY_ENDED) & counted)
            return GM_OCCLUDED;
        left_through |= gm_votes(left & GM_RAY_THROUGH) & counted;
        right_through |= gm_votes(right & GM_RAY_THROUGH) & counted;
    }
    return left_through && right_through ? GM_PASSED : GM_UNSEEN;
}

/* The lowest slab of the upright thing whose highest is `top`. Beams leave gaps, so short ones are bridged.
 */
GM_INLINE int gm_run_bottom(uint64_t slabs, int top)
{
    const int widest_gap = 6;
    int bottom = top;
    for (int slab = top - 1; slab >= 0 && bottom - slab <= widest_gap + 1; slab--)
        bottom = slabs >> slab & 1 ? slab : bottom;
    return bottom;
}

GM_INLINE gm_visibility gm_cast_run(const gm_range_image *image, const gm_target *target, float low,
                                    float high)
{
    bool thin = high - low < 0.2F;
    /* Inside an upright thing, clear of its noisy ends. For a thin one, rays that would have hit it squarely
     * and go on well beyond it, as rays skim a floor for a long way. */
    gm_band_of_heights band = {thin ? (low + high) / 2 - 0.04F : low + 0.05F,
                               thin ? (low + high) / 2 + 0.03F : high - 0.06F,
                               thin ? target->distance * 1.15F + 0.3F : 0};
    return gm_cast_band(image, target, band, thin);
}

/* For a cell with points, whose centre is x,y. False if rays say nothing of it. */
GM_INLINE bool gm_aim_at(const gm_rays *rays, const gm_details *cell, double x, double y, double side,
                         gm_target *target)
{
    double eye[3];
    gm_eye_towards(&rays->track, x, y, eye);
    gm_bearing bearing = gm_bearing_of((float)(x - eye[0]), (float)(y - eye[1]));
    target->distance = bearing.distance;
    target->radius = 0.75F * (float)side;
    if (!(target->distance > 2 * target->radius && target->distance <= rays->reach &&
          fabs(eye[2]) < GM_VALUE_LIMIT))
        return false;
    target->col = bearing.col;
    target->half_width = (int)GM_MIN(target->radius * bearing.pixels_per_unit + 1, (float)GM_WIDEST_TARGET);
    double bottom = gm_from_key(~cell->bottom), top = gm_from_key(cell->top);
    int64_t base = gm_slab_of(bottom);
    target->slabs = cell->slabs;
    target->bottom = (float)(bottom - eye[2]);
    target->top = (float)(top - eye[2]);
    target->base = (float)(((double)base + 0.5) / GM_SLABS_PER_UNIT - eye[2]);
    target->top_slab = (int)(gm_slab_of(top) - base);
    return true;
}

GM_INLINE float gm_height_of_slab(const gm_target *target, int slab)
{
    return slab == target->top_slab ? target->top : target->base + (float)slab / GM_SLABS_PER_UNIT;
}

/* By a team. Rays to the sky bring no return, so if nothing is known of the highest thing in the cell, those
 * below it are tried. Rays under a table touch none of them. */
GM_INLINE gm_visibility gm_cast_cell(const gm_range_image *image, const gm_target *target)
{
    if (target->top_slab > 63 && gm_cast_run(image, target, target->top, target->top) == GM_OCCLUDED)
        return GM_OCCLUDED;
    bool highest = true;
    for (uint64_t left = target->slabs & ~0ULL >> (63 - GM_MIN(target->top_slab, 63)); left;
         highest = false) {
        int slab = gm_highest_bit(left), lowest = gm_run_bottom(left, slab);
        gm_visibility visibility =
            gm_cast_run(image, target, lowest ? gm_height_of_slab(target, lowest) : target->bottom,
                        gm_height_of_slab(target, slab));
        if (visibility != GM_UNSEEN)
            return visibility == GM_OCCLUDED && !highest ? GM_UNSEEN : visibility;
        left &= (1ULL << lowest) - 1;
    }
    return GM_UNSEEN;
}
