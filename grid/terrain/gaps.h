/* grid/terrain/gaps.h: the two ways in which cells with no points get a height. */
#pragma once

#include "grid/terrain/shape.h"

enum { GM_LONGEST_WALK = 1000 }; /* In cells. */

typedef struct {
    const double *seen;
    double *filled;
    uint8_t *has_points;
} gm_start_filling_args;

GM_INLINE void gm_start_filling(const gm_start_filling_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    double z = args->seen[i];
    args->filled[i] = z;
    args->has_points[i] = !gm_is_null(z);
}

/* Closes the gaps along one direction. The cell before a gap writes all of it, so no two threads meet. */
typedef struct {
    gm_sheet seen;
    const uint8_t *has_points;
    const uint32_t *starts; /* The cells that have. */
    int east, north;
    int longest;   /* In steps. */
    int step_cost; /* A step's length in whole units, to compare directions by. */
    double max_step;
    double *filled;
    uint16_t *merits; /* Of the bridge that each cell has so far; 0 for none. */
    float *standing;  /* May be NULL. A bridge between two things that stand on the ground stands too. */
} gm_bridge_gaps_args;

enum { GM_STRAIGHT_COST = 12, GM_DIAGONAL_COST = 17, GM_MERIT = GM_STRAIGHT_COST * (GM_LONGEST_WALK + 4) };

/* The rise for each step, from a cell to the first with points that lies `least` steps or more beyond it. */
GM_INLINE double gm_trend_beyond(const gm_bridge_gaps_args *args, int64_t col, int64_t row, int sense,
                                 int least)
{
    for (int step = least; step <= least + args->longest; step++) {
        double z = gm_sheet_at(args->seen, col + sense * step * args->east, row + sense * step * args->north);
        if (!gm_is_null(z))
            return (z - gm_sheet_at(args->seen, col, row)) / (sense * step);
    }
    return gm_null();
}

/* A gap that climbs while the surface at both ends does not is the shadow of a drop, or the ground before a
 * wall. A straight bridge would make a ramp of it. */
GM_INLINE bool gm_is_cliff(const gm_bridge_gaps_args *args, int64_t col, int64_t row, int steps, double rise)
{
    if (fabs(rise) <= args->max_step)
        return false;
    int least = (steps + 1) / 2;
    double before = gm_trend_beyond(args, col, row, -1, least) * steps;
    double after =
        gm_trend_beyond(args, col + steps * args->east, row + steps * args->north, 1, least) * steps;
    return !(gm_is_null(before) && gm_is_null(after)) &&
           gm_unexplained(rise, before, after) > gm_greater(args->max_step, fabs(rise) / 2);
}

GM_INLINE void gm_bridge_gaps(const gm_bridge_gaps_args *args, uint32_t i, GM_UNUSED uint32_t unused)
{
    uint32_t index = args->starts[i], width = args->seen.width;
    int64_t first = index, col = index % width, row = index / width, most = args->longest + 1;
    int64_t stride = (int64_t)args->north * width + args->east;
    if (args->east)
        most = GM_MIN(most, args->east > 0 ? width - 1 - col : col);
    if (args->north)
        most = GM_MIN(most, args->seen.height - 1 - row);
    int steps = 1;
    while (steps <= most && !args->has_points[first + steps * stride])
        steps++;
    if (steps == 1 || steps > most)
        return;

    double from = args->seen.values[first], to = args->seen.values[first + steps * stride];
    float standing =
        args->standing ? GM_MIN(args->standing[first], args->standing[first + steps * stride]) : 0;
    bool cliff = gm_is_cliff(args, col, row, steps, to - from);
    /* The shortest bridge wins, but any from ground to ground comes first. */
    int merit = (cliff || standing > args->max_step ? 1 : 2) * GM_MERIT - steps * args->step_cost;
    double start = cliff ? gm_lesser(from, to) : from, rise = cliff ? 0 : (to - from) / steps;
    for (int step = 1; step < steps; step++) {
        int64_t cell = first + step * stride;
        if (merit <= args->merits[cell])
            continue;
        args->merits[cell] = (uint16_t)merit;
        args->filled[cell] = start + rise * step;
        if (args->standing)
            args->standing[cell] = standing;
    }
}

/* A circle, in cells, with the centre of cell 0,0 at 0,0; and the part of the grid that holds it. */
typedef struct {
    double x, y, radius;
    uint32_t col, row, width, height;
} gm_disc;

GM_INLINE bool gm_disc_has(const gm_disc *disc, uint32_t col, uint32_t row)
{
    double x = col - disc->x, y = row - disc->y;
    return x * x + y * y <= disc->radius * disc->radius;
}

/* Sums each column of a disc, with x and y counted from the corner of its part of the grid. */
typedef struct {
    gm_sheet ground;
    gm_disc disc;
    gm_moments *columns;
} gm_sum_disc_args;

GM_INLINE void gm_sum_disc(const gm_sum_disc_args *args, uint32_t x, GM_UNUSED uint32_t unused)
{
    gm_moments sums = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    GM_UNROLL(8)
    for (uint32_t y = 0; y < args->disc.height; y++) {
        uint32_t col = args->disc.col + x, row = args->disc.row + y;
        double z = args->ground.values[(size_t)row * args->ground.width + col];
        bool counts = gm_disc_has(&args->disc, col, row) && !gm_is_null(z);
        gm_moments_add(&sums, counts, x, y, counts ? z : 0);
    }
    args->columns[x] = sums;
}

/* One place, so that the sums have one order. The plane comes out in the grid's columns and rows. */
typedef struct {
    gm_disc disc;
    const gm_moments *columns;
    gm_fit *plane;
} gm_fit_disc_args;

GM_INLINE void gm_fit_disc(const gm_fit_disc_args *args, GM_UNUSED uint32_t col, GM_UNUSED uint32_t row)
{
    gm_moments sums = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    GM_UNROLL(8)
    for (uint32_t i = 0; i < args->disc.width; i++) {
        gm_moments a = sums, b = args->columns[i];
        gm_moments both = {a.w + b.w,   a.x + b.x,   a.y + b.y,   a.z + b.z,   a.xx + b.xx,
                           a.xy + b.xy, a.yy + b.yy, a.xz + b.xz, a.yz + b.yz, a.zz + b.zz};
        sums = both;
    }
    gm_fit plane = gm_fit_of(&sums);
    plane.z -= plane.east * args->disc.col + plane.north * args->disc.row;
    *args->plane = plane;
}

/* Gives the plane's height to the cells of a disc that have none. */
typedef struct {
    gm_disc disc;
    const gm_fit *plane;
    uint32_t width;
    double *surface;
} gm_fill_disc_args;

GM_INLINE void gm_fill_disc(const gm_fill_disc_args *args, uint32_t x, uint32_t y)
{
    uint32_t col = args->disc.col + x, row = args->disc.row + y;
    double *z = &args->surface[(size_t)row * args->width + col];
    if (gm_is_null(*z) && gm_disc_has(&args->disc, col, row))
        *z = gm_tidy(args->plane->z + args->plane->east * col + args->plane->north * row);
}
