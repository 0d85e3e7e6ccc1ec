/* grid/terrain/shape.h: the plane that fits a surface around each cell, and the ledges in it. */
#pragma once

#include "grid/elementary.h"
#include "grid/near.h"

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

typedef struct {
    gm_near_source source;
    double inverse; /* 1 / resolution. */
    double *east, *north, *roughness;
} gm_fit_planes_args;

/* Weights fall off in a straight line along each axis. For a reach of 1 that is Horn's method. */
GM_INLINE void gm_fit_planes(const gm_fit_planes_args *args, gm_near near, size_t cell)
{
    gm_moments sums = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    double center = gm_near_at(near, 0, 0);
    if (near.reach == 1 || !gm_is_null(center)) {
        GM_UNROLL(3)
        for (int y = -near.reach; y <= near.reach; y++) {
            GM_UNROLL(3)
            for (int x = -near.reach; x <= near.reach; x++) {
                double z = gm_near_at(near, x, y) - center;
                double weight = (near.reach + 1 - GM_MAX(x, -x)) * (near.reach + 1 - GM_MAX(y, -y));
                gm_moments_add(&sums, gm_is_null(z) ? 0 : weight, x, y, gm_is_null(z) ? 0 : z);
            }
        }
    }
    gm_fit fit = gm_fit_of(&sums);
    double east = fit.east * args->inverse, north = fit.north * args->inverse;
    args->east[cell] = east;
    args->north[cell] = north;
    args->roughness[cell] = gm_tidy(sqrt(gm_greater(0, fit.variance) / (1 + east * east + north * north)));
}

typedef enum { GM_SLOPE, GM_NORMAL_X, GM_NORMAL_Y, GM_NORMAL_Z } gm_tilt;

typedef struct {
    const double *east, *north;
    int tilt;
    double *values;
} gm_read_tilt_args;

GM_INLINE void gm_read_tilt(const gm_read_tilt_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    double east = args->east[i], north = args->north[i], squared = east * east + north * north;
    double part = args->tilt == GM_NORMAL_X ? -east : args->tilt == GM_NORMAL_Y ? -north : 1;
    args->values[i] = gm_is_null(squared)      ? gm_null()
                      : args->tilt == GM_SLOPE ? gm_atan_degrees(sqrt(squared))
                                               : part / sqrt(1 + squared) + 0.0;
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
    gm_near_source source;
    double *ledges;
} gm_find_ledges_args;

GM_INLINE void gm_find_ledges(const gm_find_ledges_args *args, gm_near near, size_t cell)
{
    bool alone = gm_is_null(gm_near_at(near, -1, 0)) & gm_is_null(gm_near_at(near, 1, 0)) &
                 gm_is_null(gm_near_at(near, 0, -1)) & gm_is_null(gm_near_at(near, 0, 1));
    double ledge = gm_ledge(near);
    args->ledges[cell] = alone | gm_is_null(gm_near_at(near, 0, 0)) ? gm_null() : ledge;
}

/* The greatest value within reach of each cell that has one. */
typedef struct {
    gm_near_source source;
    double *greatest;
} gm_find_greatest_args;

GM_INLINE void gm_find_greatest(const gm_find_greatest_args *args, gm_near near, size_t cell)
{
    double greatest = gm_near_at(near, 0, 0);
    for (int y = -near.reach; y <= near.reach; y++)
        for (int x = -near.reach; x <= near.reach; x++)
            greatest = gm_greater(greatest, gm_near_at(near, x, y));
    args->greatest[cell] = greatest;
}

typedef struct {
    const double *from, *less;
    double *values;
} gm_subtract_args;

GM_INLINE void gm_subtract(const gm_subtract_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->values[i] = gm_tidy(args->from[i] - args->less[i]);
}
