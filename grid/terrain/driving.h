/* grid/terrain/driving.h: where a robot can drive. */
#pragma once

#include "grid/terrain/gaps.h"

enum { GM_FREE = 0, GM_OCCUPIED = 100, GM_UNKNOWN = -1 };

/* A cell's risk is the greatest share of any of the robot's limits that it takes. From 1 it is blocked. */
typedef struct {
    gm_near_job job; /* From the floor. */
    const float *standing;
    int baseline; /* Over this many cells each way, ledges that the robot gets over are no steep slope. */
    bool takes_stairs;
    double resolution, max_gradient, max_step, max_roughness;
    const double *first_risks; /* For the second look. */
} gm_find_risk_args, gm_review_risk_args;

/* The rise for each cell of the line that fits along an axis, as far as the robot could go on it. */
GM_INLINE double gm_rise_along(const gm_find_risk_args *args, gm_near near, int east, int north)
{
    double here = gm_near_at(near, 0, 0), count = 1, x = 0, z = 0, xx = 0, xz = 0;
    double limit = args->max_step + args->max_gradient * args->resolution;
    for (int sense = -1; sense <= 1; sense += 2) {
        double last = 0;
        for (int step = 1; step <= args->baseline; step++) {
            double at = sense * step,
                   rise = gm_near_at(near, sense * step * east, sense * step * north) - here;
            if (!(fabs(rise - last) <= limit))
                break;
            count++, x += at, z += rise, xx += at * at, xz += at * rise;
            last = rise;
        }
    }
    return count > args->baseline ? (count * xz - x * z) / (count * xx - x * x) : gm_null();
}

GM_INLINE double gm_risk_of(const gm_find_risk_args *args, gm_near near, size_t cell, bool widely)
{
    gm_relief relief = gm_relief_of(near, 1 / args->resolution);
    double east = fabs(relief.east), north = fabs(relief.north);
    if (widely && east * east + north * north > 0.25 * args->max_gradient * args->max_gradient) {
        double wide_east = fabs(gm_rise_along(args, near, 1, 0)) / args->resolution;
        double wide_north = fabs(gm_rise_along(args, near, 0, 1)) / args->resolution;
        /* Along a flight's side, only the wide line is steep, and across its steps only the narrow plane. */
        if (args->takes_stairs ||
            wide_east * wide_east + wide_north * wide_north < east * east + north * north) {
            east = args->takes_stairs ? gm_lesser(east, wide_east) : wide_east;
            north = args->takes_stairs ? gm_lesser(north, wide_north) : wide_north;
        }
    }
    double gradient = sqrt(east * east + north * north);
    /* On a slope, the points of a cell span some height with nothing standing there. */
    double span = gm_lesser(args->max_gradient, gm_greater(0, gradient)) * GM_SQRT2 * args->resolution;
    double step = gm_greater(gm_ledge(near), args->standing[cell] - span) * (1 / args->max_step);
    double risk = gm_greater(gm_greater(step, gradient * (1 / args->max_gradient)),
                             relief.roughness * (1 / args->max_roughness));
    /* One limit is enough to block a cell, but all must be known to call it free. */
    return gm_is_null(relief.east) && step < 1 ? gm_null() : risk;
}

/* Whether the cell is part of a level floor that goes on to one side at least. */
GM_INLINE bool gm_is_level(const gm_find_risk_args *args, gm_near near, size_t cell)
{
    double tolerance = gm_lesser(args->max_step / 2, GM_UNDERCUT);
    int level = 0;
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++)
            level += fabs(gm_near_at(near, x, y) - *near.center) <= tolerance;
    return args->standing[cell] <= tolerance && level >= 12;
}

/* By the nearest cells alone, with no branch, so that it vectorises. */
GM_INLINE double gm_find_risk(const gm_find_risk_args *args, gm_near near, size_t cell)
{
    return gm_risk_of(args, near, cell, false);
}

/* A second look, at the few cells for which what lies farther off may speak. */
GM_INLINE double gm_review_risk(const gm_review_risk_args *args, gm_near near, size_t cell)
{
    double risk = args->first_risks[cell];
    if (!(risk > 0.5) ||
        args->standing[cell] >= args->max_step + args->max_gradient * GM_SQRT2 * args->resolution)
        return risk;
    risk = gm_risk_of(args, near, cell, true);
    if (!(risk >= 1) || !gm_is_level(args, near, cell))
        return risk;
    /* A wall blocks its own cells. The level ones at its foot are judged without it. */
    near.has_ceiling = true;
    near.rise = args->max_gradient * args->resolution;
    near.ceiling = *near.center + args->max_step - near.rise;
    return gm_lesser(risk, gm_risk_of(args, near, cell, true));
}

/* A cell with no points is blocked only amid cells that have, or things that stand. Else it is unknown. */
typedef struct {
    gm_sheet seen;
    const uint8_t *props;
    double *risks;
} gm_doubt_fills_args;

GM_INLINE void gm_doubt_fills(const gm_doubt_fills_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->seen.width + col;
    if (!(args->risks[cell] >= 1) || !gm_is_null(args->seen.values[cell]) ||
        args->props[cell] >= GM_ENOUGH_PROPS)
        return;
    int seen = 0;
    for (int i = 0; i < 9; i++)
        seen += !gm_is_null(gm_sheet_at(args->seen, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1));
    if (seen < 4)
        args->risks[cell] = gm_null();
}

typedef struct {
    const double *risks;
    const uint8_t *hidden;
    const uint8_t *forced; /* Blocked whatever was seen, by zones... */
    const double *blocked; /* ...and by a formula. Either may be NULL. */
    bool graded;           /* Traversability, not occupancy. */
    double *values;
} gm_read_occupancy_args;

GM_INLINE void gm_read_occupancy(const gm_read_occupancy_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    bool is_forced = (args->forced && args->forced[i]) || (args->blocked && fabs(args->blocked[i]) > 0);
    double risk = is_forced ? 1 : args->risks[i];
    bool unknown = gm_is_null(risk) | ((args->hidden[i] != 0) & !is_forced);
    double known = args->graded ? gm_greater(0, 1 - risk) : risk >= 1 ? (double)GM_OCCUPIED : (double)GM_FREE;
    args->values[i] = unknown ? (args->graded ? gm_null() : (double)GM_UNKNOWN) : known;
}
