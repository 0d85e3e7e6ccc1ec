/* grid/terrain/blind_spot.h: the ground under the sensor where the map began, which it could not see. */
#pragma once

#include "grid/terrain/columns.h"
#include "grid/terrain/gaps.h"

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

/* Picks the heights in a disc that its plane is fitted to, and then sums each column of them, with x and y
 * counted from the corner of its part of the grid. */
typedef struct {
    gm_sheet ground;
    gm_disc disc;
    const gm_feet *feet; /* Ground that is far off their level, for its distance, is beyond a drop. */
    double resolution;
    double *picked; /* For the disc's part of the grid. */
    gm_moments *columns;
    gm_fit *plane; /* In the grid's columns and rows. */
} gm_pick_disc_args, gm_sum_disc_args, gm_fit_disc_args;

GM_INLINE void gm_pick_disc(const gm_pick_disc_args *args, uint32_t x, uint32_t y)
{
    uint32_t col = args->disc.col + x, row = args->disc.row + y;
    double z = args->ground.values[(size_t)row * args->ground.width + col];
    double dx = col - args->disc.x, dy = row - args->disc.y;
    bool is_off = fabs(z - args->feet->z) >
                  0.1 + (args->feet->is_level ? 0.02 : 0.1) * sqrt(dx * dx + dy * dy) * args->resolution;
    args->picked[(size_t)y * args->disc.width + x] =
        gm_disc_has(&args->disc, col, row) && !is_off ? z : gm_null();
}

GM_INLINE void gm_sum_disc(const gm_sum_disc_args *args, uint32_t x, GM_UNUSED uint32_t unused)
{
    gm_moments sums = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0};
    GM_UNROLL(16)
    for (uint32_t y = 0; y < args->disc.height; y++) {
        double z = args->picked[(size_t)y * args->disc.width + x];
        gm_moments_add(&sums, !gm_is_null(z), x, y, gm_is_null(z) ? 0 : z);
    }
    args->columns[x] = sums;
}

typedef int gm_fit_disc_case;

GM_INLINE bool gm_fit_disc_sift(GM_UNUSED const gm_fit_disc_args *args, GM_UNUSED uint32_t col,
                                GM_UNUSED uint32_t row, gm_fit_disc_case *found)
{
    *found = 0;
    return true;
}

/* One place, so that the sums have one order. Each member takes one of them. */
GM_INLINE void gm_fit_disc(const gm_fit_disc_args *args, GM_UNUSED const gm_fit_disc_case *found)
{
    enum { SUMS = sizeof(gm_moments) / sizeof(double) };
    GM_TEAM_ARRAY(double, totals, SUMS);
    for (int sum = gm_member(); sum < SUMS; sum += GM_TEAM) {
        double total = 0;
        GM_UNROLL(16)
        for (size_t i = 0; i < args->disc.width; i++)
            total += ((const double *)args->columns)[i * SUMS + sum];
        totals[sum] = total;
    }
    gm_team_meet();
    gm_moments sums;
    memcpy(&sums, totals, sizeof sums);
    gm_fit plane = gm_fit_of(&sums);
    plane.z -= plane.east * args->disc.col + plane.north * args->disc.row;
    if (gm_leads())
        *args->plane = plane;
}

GM_INLINE double gm_plane_at(const gm_fit *plane, int64_t col, int64_t row)
{
    return plane->z + plane->east * (double)col + plane->north * (double)row;
}

/* Flags the cells of a disc that may be taken for the plane: from the middle outwards, the first thing past
 * them is ground that was seen, and no hole. */
typedef struct {
    gm_cells cells;
    gm_disc disc;
    const gm_fit *plane;
    gm_sheet floors;
    const uint8_t *voids;
    double underfoot, farthest; /* In cells. */
    double max_step;
    uint8_t *assumed; /* For the disc's part of the grid. */
} gm_vouch_disc_args;

GM_INLINE bool gm_leads_to_ground(const gm_vouch_disc_args *args, uint32_t start_col, uint32_t start_row)
{
    double dx = start_col - args->disc.x, dy = start_row - args->disc.y, away = sqrt(dx * dx + dy * dy);
    for (int step = 0; away + step <= args->farthest; step++) {
        double share = away > 0 ? step / away : 0;
        int64_t col = (int64_t)floor(start_col + 0.5 + dx * share),
                row = (int64_t)floor(start_row + 0.5 + dy * share);
        /* The grid may end before the blind spot does. */
        if (!gm_within(col, row, args->floors.width, args->floors.height))
            return gm_sight_at(&args->cells, start_col, start_row).lowest;
        size_t cell = (size_t)row * args->floors.width + (size_t)col;
        double z = gm_plane_at(args->plane, col, row), seen = args->floors.values[cell];
        if (!gm_is_null(seen))
            return away <= args->underfoot || seen > z - args->max_step - GM_UNDERCUT;
        gm_sight sight = gm_sight_at(&args->cells, (uint32_t)col, (uint32_t)row);
        if ((args->voids && args->voids[cell]) || gm_is_undercut(&sight, z, GM_UNDERCUT + args->max_step))
            return false;
        if (away <= args->underfoot)
            return true;
    }
    return false;
}

GM_INLINE void gm_vouch_disc(const gm_vouch_disc_args *args, uint32_t x, uint32_t y)
{
    uint32_t col = args->disc.col + x, row = args->disc.row + y;
    args->assumed[(size_t)y * args->disc.width + x] =
        gm_disc_has(&args->disc, col, row) && gm_leads_to_ground(args, col, row);
}

/* Gives the plane's height to the assumed cells that have none, or with a `max_rise` for each cell, its risk.
 * The seam around it is no real ledge. */
typedef struct {
    gm_disc disc;
    const gm_fit *plane;
    const uint8_t *assumed;
    uint32_t width;
    double max_rise;
    double *values;
} gm_fill_disc_args;

GM_INLINE void gm_fill_disc(const gm_fill_disc_args *args, uint32_t x, uint32_t y)
{
    uint32_t col = args->disc.col + x, row = args->disc.row + y;
    double *value = &args->values[(size_t)row * args->width + col], east = args->plane->east,
           north = args->plane->north;
    if (gm_is_null(*value) && args->assumed[(size_t)y * args->disc.width + x])
        *value = gm_tidy(args->max_rise > 0 ? sqrt(east * east + north * north) / args->max_rise
                                            : gm_plane_at(args->plane, col, row));
}
