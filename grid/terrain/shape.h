/* grid/terrain/shape.h: the plane that fits a surface around each cell, and the ledges in it. */
#pragma once

#include "grid/terrain/elementary.h"
#include "grid/terrain/neighbourhood.h"

/* Weighted sums over points. */
typedef struct {
    double w, x, y, z, xx, xy, yy, xz, yz, zz;
} gm_moments;

GM_INLINE void gm_moments_add(gm_moments *sums, double weight, double x, double y, double z)
{
    double wz = weight * z;
    sums->w += weight;
    sums->x += weight * x;
    sums->y += weight * y;
    sums->z += wz;
    sums->xx += weight * (x * x);
    sums->xy += weight * (x * y);
    sums->yy += weight * (y * y);
    sums->xz += wz * x;
    sums->yz += wz * y;
    sums->zz += wz * z;
}

typedef struct {
    double z, east, north; /* The height at 0,0, and the rise for each unit of x and of y. */
    double variance;       /* Of the heights about the plane. */
} gm_fit;

/* Least squares. All NaN if the points lie in a line, which is an exact test for whole x, y and weights. */
GM_INLINE gm_fit gm_fit_of(const gm_moments *s)
{
    double xx = s->w * s->xx - s->x * s->x, xy = s->w * s->xy - s->x * s->y, yy = s->w * s->yy - s->y * s->y;
    double xz = s->w * s->xz - s->x * s->z, yz = s->w * s->yz - s->y * s->z, zz = s->w * s->zz - s->z * s->z;
    double determinant = xx * yy - xy * xy, share = 1 / s->w;
    double inverse = 1 / (determinant > 1e-9 * xx * yy ? determinant : gm_null());
    gm_fit fit;
    fit.east = (xz * yy - yz * xy) * inverse;
    fit.north = (yz * xx - xz * xy) * inverse;
    fit.z = (s->z - fit.east * s->x - fit.north * s->y) * share;
    fit.variance = (zz - fit.east * xz - fit.north * yz) * share * share;
    return fit;
}

/* Adds two mirrored cells of a row, `x` each way from its middle. Only w, x, z, xx, xz and zz are summed. */
GM_INLINE void gm_add_pair(gm_moments *row, double weight, double x, double west, double east)
{
    double has_west = gm_is_null(west) ? 0 : weight, has_east = gm_is_null(east) ? 0 : weight;
    west = gm_is_null(west) ? 0 : west;
    east = gm_is_null(east) ? 0 : east;
    row->w += has_west + has_east;
    row->x += (has_east - has_west) * x;
    row->xx += (has_west + has_east) * (x * x);
    row->z += weight * (west + east);
    row->xz += weight * x * (east - west);
    row->zz += weight * (west * west + east * east);
}

/* Sums start at -0, since a compiler may drop the addition of that, and not of 0. */
GM_INLINE gm_moments gm_sum_row(gm_near near, int y)
{
    double center = gm_near_at(near, 0, 0), z = gm_near_at(near, 0, y) - center;
    double weight = gm_is_null(z) ? 0 : near.reach + 1;
    z = gm_is_null(z) ? 0 : z;
    gm_moments row = {weight, -0.0, 0, weight * z, -0.0, 0, 0, -0.0, 0, weight * z * z};
    for (int x = 1; x <= near.reach; x++)
        gm_add_pair(&row, near.reach + 1 - x, x, gm_near_at(near, -x, y) - center,
                    gm_near_at(near, x, y) - center);
    return row;
}

/* The plane around a cell: its rise for each unit of x and y, and the RMS distance from it. */
typedef struct {
    double east, north, roughness;
} gm_relief;

/* Weights fall off in a straight line along each axis. For a reach of 1 that is Horn's method. */
GM_INLINE gm_relief gm_relief_of(gm_near near, double inverse)
{
    gm_moments middle = gm_sum_row(near, 0);
    double most = near.reach + 1;
    gm_moments sums = {most * middle.w,
                       most * middle.x,
                       -0.0,
                       most * middle.z,
                       most * middle.xx,
                       -0.0,
                       -0.0,
                       most * middle.xz,
                       -0.0,
                       most * middle.zz};
    for (int y = 1; y <= near.reach; y++) {
        gm_moments south = gm_sum_row(near, -y), north = gm_sum_row(near, y);
        double weight = most - y;
        sums.w += weight * (south.w + north.w);
        sums.x += weight * (south.x + north.x);
        sums.z += weight * (south.z + north.z);
        sums.xx += weight * (south.xx + north.xx);
        sums.xz += weight * (south.xz + north.xz);
        sums.zz += weight * (south.zz + north.zz);
        sums.y += weight * y * (north.w - south.w);
        sums.xy += weight * y * (north.x - south.x);
        sums.yz += weight * y * (north.z - south.z);
        sums.yy += weight * y * y * (south.w + north.w);
    }
    gm_fit fit = gm_fit_of(&sums);
    double east = fit.east * inverse, north = fit.north * inverse;
    gm_relief relief = {east, north, sqrt(gm_greater(0, fit.variance) / (1 + east * east + north * north))};
    return relief;
}

typedef struct {
    gm_near_job job;
    double inverse; /* 1 / resolution. */
    int axis;       /* Of a normal: 0 to 2. */
} gm_find_slope_args, gm_find_normal_args, gm_find_roughness_args;

GM_INLINE double gm_find_slope(const gm_find_slope_args *args, gm_near near, GM_UNUSED size_t cell)
{
    gm_relief relief = gm_relief_of(near, args->inverse);
    return gm_atan_degrees(sqrt(relief.east * relief.east + relief.north * relief.north));
}

GM_INLINE double gm_find_normal(const gm_find_normal_args *args, gm_near near, GM_UNUSED size_t cell)
{
    gm_relief relief = gm_relief_of(near, args->inverse);
    double part = args->axis == 0 ? -relief.east : args->axis == 1 ? -relief.north : 1;
    return part / sqrt(1 + relief.east * relief.east + relief.north * relief.north);
}

GM_INLINE double gm_find_roughness(const gm_find_roughness_args *args, gm_near near, GM_UNUSED size_t cell)
{
    return gm_relief_of(near, args->inverse).roughness;
}

/* The part of a rise that is left after taking off the rise before it or the one after, whichever explains
 * more. So a ramp has none, nor has its foot. 0 for a null rise. */
GM_INLINE double gm_unexplained(double rise, double before, double after)
{
    double up = gm_greater(gm_greater(0, before), after), down = gm_lesser(gm_lesser(0, before), after);
    return gm_greater(gm_greater(0, rise - up), down - rise);
}

enum { GM_LEDGE_REACH = 3 };

/* The rise over two cells counts too, as a kerb's face can leave the cell between at half its height. */
GM_INLINE double gm_ledge_along(gm_near near, int x, int y)
{
    double back = gm_near_at(near, -x, -y), here = gm_near_at(near, 0, 0), ahead = gm_near_at(near, x, y);
    double before = back - gm_near_at(near, -3 * x, -3 * y), after = gm_near_at(near, 3 * x, 3 * y) - ahead;
    double single = gm_greater(gm_unexplained(here - back, before / 2, after / 2),
                               gm_unexplained(ahead - here, before / 2, after / 2));
    return gm_greater(single, gm_unexplained(ahead - back, before, after));
}

GM_INLINE double gm_ledge(gm_near near)
{
    return gm_greater(gm_ledge_along(near, 1, 0), gm_ledge_along(near, 0, 1));
}

typedef struct {
    gm_near_job job;
} gm_find_ledges_args, gm_find_greatest_args;

GM_INLINE double gm_find_ledges(GM_UNUSED const gm_find_ledges_args *args, gm_near near,
                                GM_UNUSED size_t cell)
{
    int gaps = gm_is_null(gm_near_at(near, -1, 0)) + gm_is_null(gm_near_at(near, 1, 0)) +
               gm_is_null(gm_near_at(near, 0, -1)) + gm_is_null(gm_near_at(near, 0, 1));
    double ledge = gm_ledge(near);
    return gaps == 4 ? gm_null() : ledge;
}

GM_INLINE double gm_find_greatest(GM_UNUSED const gm_find_greatest_args *args, gm_near near,
                                  GM_UNUSED size_t cell)
{
    double greatest = gm_near_at(near, 0, 0);
    for (int y = -near.reach; y <= near.reach; y++)
        for (int x = -near.reach; x <= near.reach; x++)
            greatest = gm_greater(greatest, gm_near_at(near, x, y));
    return greatest;
}

typedef struct {
    const double *from, *less;
    double *values;
} gm_subtract_args;

GM_INLINE void gm_subtract(const gm_subtract_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->values[i] = gm_tidy(args->from[i] - args->less[i]);
}
