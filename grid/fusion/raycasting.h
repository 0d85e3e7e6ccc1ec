/* grid/fusion/raycasting.h: a batch as its sensor saw it, and whether its rays pass through what a cell
 * holds.
 *
 * The points are binned a second time, by direction, and each pixel keeps its nearest return. A cell then
 * looks up the few pixels that cover it, so the cost is points plus cells, not points times the length of a
 * ray. Directions are measured along a diamond, not a circle, which takes only a division: a pixel is 0.22 to
 * 0.45 degrees. Distances here are horizontal. */
#pragma once

#include "grid/cells/cell.h"

enum { GM_SIGHT_COLS = 1024, GM_SIGHT_ROWS = 512, GM_SIGHT_STEPS_PER_UNIT = 256 };

GM_INLINE double gm_sight_col(double dx, double dy)
{
    double share = dy / (fabs(dx) + fabs(dy));
    return (dx < 0 ? 2 - share : share < 0 ? 4 + share : share) * (GM_SIGHT_COLS / 4.0);
}

GM_INLINE double gm_sight_row(double distance, double dz)
{
    return (dz / (fabs(dz) + distance) + 1) * (GM_SIGHT_ROWS / 2.0);
}

/* Turns a point into its pixel, and a value whose whole part is the distance and whose fraction is the exact
 * place within the row. So a pixel's minimum is its nearest return, and tells that ray's slope. */
GM_INLINE void gm_sight_project(const double origin[3], double *x, double *y, double *z, double *value)
{
    double dx = *x - origin[0], dy = *y - origin[1], distance = sqrt(dx * dx + dy * dy);
    double row = gm_sight_row(distance, *z - origin[2]);
    *x = floor(gm_sight_col(dx, dy)) + 0.5;
    *y = floor(row) + 0.5;
    *z = 0;
    *value = floor(distance * GM_SIGHT_STEPS_PER_UNIT) + (row - floor(row)) / 2;
}

typedef struct {
    float distance; /* Negative where nothing returned. */
    float slope;
} gm_ray;

GM_INLINE gm_ray gm_ray_of(const gm_stats *pixel, uint32_t row)
{
    gm_ray ray = {-1, 0};
    if (pixel->count) {
        double value = gm_stats_min(pixel), steps = floor(value);
        double share = (row + 2 * (value - steps)) / (GM_SIGHT_ROWS / 2.0) - 1;
        ray.distance = (float)(steps / GM_SIGHT_STEPS_PER_UNIT);
        ray.slope = (float)(share / GM_MAX(1 - fabs(share), 1e-9));
    }
    return ray;
}

typedef struct {
    const gm_ray *rays; /* By row and then column; NULL if rays clear nothing. */
    double origin[3];
    double reach; /* Cells farther than this are left alone. */
} gm_sight;

typedef enum {
    GM_UNSEEN,  /* No ray came near. */
    GM_BLOCKED, /* Rays end at the cell or before it. */
    GM_PASSED,  /* Rays go through where its points were. */
} gm_verdict;

/* A band of heights in a cell, as the sensor sees it. */
typedef struct {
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
GM_INLINE unsigned gm_sight_flank(const gm_sight *sight, const gm_target *target, int row, int side)
{
    unsigned found = 0;
    for (int step = 0; step <= target->half_width + GM_FLANK_SEARCH; step++) {
        int col = (target->col + side * step) & (GM_SIGHT_COLS - 1);
        gm_ray ray = sight->rays[row * GM_SIGHT_COLS + col];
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
GM_INLINE gm_verdict gm_sight_band(const gm_sight *sight, const gm_target *target, bool thin)
{
    int first = GM_MIN((int)gm_sight_row(target->distance, target->high) + thin, GM_SIGHT_ROWS - 1);
    int last = GM_MAX((int)gm_sight_row(target->distance, target->low) - (thin ? GM_BELOW_SEARCH : 0), 0);
    unsigned left = 0, right = 0;
    for (int row = first; row >= last; row--) {
        left |= gm_sight_flank(sight, target, row, 1);
        right |= gm_sight_flank(sight, target, row, -1);
        if ((left | right) & GM_RAY_ENDED)
            return GM_BLOCKED;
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

GM_INLINE gm_verdict gm_sight_run(const gm_sight *sight, gm_target *target, double low, double high)
{
    bool thin = high - low < 0.2;
    /* Inside an upright thing, clear of its noisy ends. For a thin one, rays that would have hit it squarely
     * and go on well beyond it, as rays skim a floor for a long way. */
    target->low = (thin ? (low + high) / 2 - 0.04 : low + 0.05) - sight->origin[2];
    target->high = (thin ? (low + high) / 2 + 0.03 : high - 0.06) - sight->origin[2];
    target->beyond = thin ? target->distance * 1.15 + 0.3 : 0;
    return gm_sight_band(sight, target, thin);
}

/* For a cell with points, whose centre is x,y. Rays to the sky bring no return, so if nothing is known of the
 * highest thing in the cell, those below it are tried. Rays under a table touch none of them. */
GM_INLINE gm_verdict gm_sight_cell(const gm_sight *sight, const gm_details *cell, double x, double y,
                                   double side)
{
    gm_target target;
    double dx = x - sight->origin[0], dy = y - sight->origin[1];
    target.distance = sqrt(dx * dx + dy * dy);
    target.radius = 0.75 * side;
    if (!(target.distance > 2 * target.radius && target.distance <= sight->reach))
        return GM_UNSEEN;
    double pixels_per_radian =
        (GM_SIGHT_COLS / 4.0) * (dx * dx + dy * dy) / ((fabs(dx) + fabs(dy)) * (fabs(dx) + fabs(dy)));
    target.col = (int)gm_sight_col(dx, dy);
    target.half_width =
        (int)GM_MIN(target.radius / target.distance * pixels_per_radian + 1, (double)GM_WIDEST_TARGET);

    double bottom = gm_from_key(~cell->bottom), top = gm_from_key(cell->top);
    int64_t base = gm_slab_of(bottom), top_slab = gm_slab_of(top) - base;
    bool highest = true;
    if (top_slab > 63 && gm_sight_run(sight, &target, top, top) == GM_BLOCKED)
        return GM_BLOCKED;
    for (int slab = (int)GM_MIN(top_slab, (int64_t)63); slab >= 0; slab--) {
        if (!(cell->slabs >> slab & 1))
            continue;
        int lowest = gm_run_bottom(cell->slabs, slab);
        double high = slab == top_slab ? top : ((double)(base + slab) + 0.5) / GM_SLABS_PER_UNIT;
        double low = lowest == 0 ? bottom : ((double)(base + lowest) + 0.5) / GM_SLABS_PER_UNIT;
        gm_verdict verdict = gm_sight_run(sight, &target, lowest == top_slab && lowest ? top : low, high);
        if (verdict != GM_UNSEEN)
            return verdict == GM_BLOCKED && !highest ? GM_UNSEEN : verdict;
        highest = false;
        slab = lowest;
    }
    return GM_UNSEEN;
}
