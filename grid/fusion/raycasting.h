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
    double reach; /* Cells farther than this are left alone. */
} gm_rays;

typedef enum {
    GM_UNSEEN,   /* No ray came near. */
    GM_OCCLUDED, /* Rays end at the cell or before it. */
    GM_PASSED,   /* Rays go through where its points were. */
} gm_visibility;

/* A band of heights in a cell, as the sensor sees it. */
typedef struct {
    double eye[3];
    double distance, radius; /* To the cell's centre, and from there to beyond its corners. */
    int col, half_width;     /* In pixels. */
    double low, high;        /* Above the sensor. */
    double beyond;           /* A ray that ends past this has gone through. */
} gm_target;

enum {
    GM_FLANK_SEARCH = 6,  /* Pixels past a cell's edge within which the next ray is looked for... */
    GM_BELOW_SEARCH = 12, /* ...and rows below a thin band. Enough for beams 1 and 2.5 degrees apart. */
    GM_WIDEST_TARGET = 24,
    GM_RAY_ENDED = 1,
    GM_RAY_THROUGH = 2,
    GM_RAY_BELOW = 4,
};

/* What one row's rays do, from the cell's middle to the first ray past one of its edges. */
GM_INLINE unsigned gm_cast_flank(const gm_rays *rays, const gm_target *target, int row, int side)
{
    unsigned found = 0;
    for (int step = 0; step <= target->half_width + GM_FLANK_SEARCH; step++) {
        gm_ray ray = gm_ray_at(rays->image, target->col + side * step, row);
        if (ray.distance < 0)
            continue;
        double z = ray.slope * target->distance;
        if (ray.distance < target->distance + target->radius + 0.1 &&
            (z <= target->high || ray.distance > target->distance - 1))
            return GM_RAY_ENDED;
        if (step < target->half_width)
            continue;
        if (z < target->low)
            found |= GM_RAY_BELOW;
        else if (z <= target->high && ray.distance > target->beyond)
            found |= GM_RAY_THROUGH;
        break;
    }
    return found;
}

/* Rays must pass on both sides of the cell. A wall seen at a grazing angle has rays through the free part of
 * its cells, but on its inner side they end. A thin band also needs the rays below it to go on: under the
 * edge of a step or a crest, they end. */
GM_INLINE gm_visibility gm_cast_band(const gm_rays *rays, const gm_target *target, bool thin)
{
    int first = GM_MIN((int)gm_image_row(target->distance, target->high) + thin, GM_IMAGE_ROWS - 1);
    int last = GM_MAX((int)gm_image_row(target->distance, target->low) - (thin ? GM_BELOW_SEARCH : 0), 0);
    unsigned left = 0, right = 0;
    for (int row = first; row >= last; row--) {
        left |= gm_cast_flank(rays, target, row, 1);
        right |= gm_cast_flank(rays, target, row, -1);
        if ((left | right) & GM_RAY_ENDED)
            return GM_OCCLUDED;
        if (left & right & (thin ? GM_RAY_BELOW : GM_RAY_THROUGH))
            break;
    }
    return left & right & GM_RAY_THROUGH ? GM_PASSED : GM_UNSEEN;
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

GM_INLINE gm_visibility gm_cast_run(const gm_rays *rays, gm_target *target, double low, double high)
{
    bool thin = high - low < 0.2;
    /* Inside an upright thing, clear of its noisy ends. For a thin one, rays that would have hit it squarely
     * and go on well beyond it, as rays skim a floor for a long way. */
    target->low = (thin ? (low + high) / 2 - 0.04 : low + 0.05) - target->eye[2];
    target->high = (thin ? (low + high) / 2 + 0.03 : high - 0.06) - target->eye[2];
    target->beyond = thin ? target->distance * 1.15 + 0.3 : 0;
    return gm_cast_band(rays, target, thin);
}

/* For a cell with points, whose centre is x,y. Rays to the sky bring no return, so if nothing is known of the
 * highest thing in the cell, those below it are tried. Rays under a table touch none of them. */
GM_INLINE gm_visibility gm_cast_cell(const gm_rays *rays, const gm_details *cell, double x, double y,
                                     double side)
{
    gm_target target;
    gm_eye_towards(&rays->track, x, y, target.eye);
    double dx = x - target.eye[0], dy = y - target.eye[1];
    target.distance = sqrt(dx * dx + dy * dy);
    target.radius = 0.75 * side;
    if (!(target.distance > 2 * target.radius && target.distance <= rays->reach))
        return GM_UNSEEN;
    target.col = (int)gm_image_col(dx, dy);
    target.half_width = (int)GM_MIN(target.radius / target.distance * gm_pixels_per_radian(dx, dy) + 1,
                                    (double)GM_WIDEST_TARGET);

    double bottom = gm_from_key(~cell->bottom), top = gm_from_key(cell->top);
    int64_t base = gm_slab_of(bottom), top_slab = gm_slab_of(top) - base;
    bool highest = true;
    if (top_slab > 63 && gm_cast_run(rays, &target, top, top) == GM_OCCLUDED)
        return GM_OCCLUDED;
    for (int slab = (int)GM_MIN(top_slab, (int64_t)63); slab >= 0; slab--) {
        if (!(cell->slabs >> slab & 1))
            continue;
        int lowest = gm_run_bottom(cell->slabs, slab);
        double high = slab == top_slab ? top : ((double)(base + slab) + 0.5) / GM_SLABS_PER_UNIT;
        double low = lowest == 0 ? bottom : ((double)(base + lowest) + 0.5) / GM_SLABS_PER_UNIT;
        gm_visibility visibility = gm_cast_run(rays, &target, lowest == top_slab && lowest ? top : low, high);
        if (visibility != GM_UNSEEN)
            return visibility == GM_OCCLUDED && !highest ? GM_UNSEEN : visibility;
        highest = false;
        slab = lowest;
    }
    return GM_UNSEEN;
}
