/* grid/terrain/reflections.h: returns that seem to come from under a floor, such as a wet one. */
#pragma once

#include "base/team.h"
#include "grid/fusion/kalman.h"
#include "grid/terrain/columns.h"

/* No ray goes through a floor, so what seems to lie behind one is its reflection. */
typedef struct {
    gm_cells cells;
    gm_sheet tops;
    gm_eye eye;
    double *highs, *lows; /* The first gets a copy of the tops. */
} gm_drop_reflections_args;

/* The line from the sensor through a cell, which is at 1. */
typedef struct {
    double dx, dy, pace;
    int steps; /* In half a metre. */
} gm_line;

GM_INLINE double gm_top_on(const gm_drop_reflections_args *args, const gm_line *line, double share)
{
    return gm_sheet_at(args->tops, (int64_t)floor(args->eye.col + 0.5 + line->dx * share),
                       (int64_t)floor(args->eye.row + 0.5 + line->dy * share));
}

/* The first top above `low` on one side of the cell. */
GM_INLINE double gm_top_beside(const gm_drop_reflections_args *args, const gm_line *line, int sense,
                               double low)
{
    for (int step = 1; step <= line->steps; step++) {
        double top = gm_top_on(args, line, 1 + sense * step * line->pace);
        if (top > low)
            return top;
    }
    return gm_null();
}

/* The top of grass is level too, but has more right under it. */
GM_INLINE bool gm_is_a_sheet(const gm_drop_reflections_args *args, const gm_line *line, double share,
                             double surface)
{
    gm_column column = gm_column_at(&args->cells, (int64_t)floor(args->eye.col + 0.5 + line->dx * share),
                                    (int64_t)floor(args->eye.row + 0.5 + line->dy * share));
    return !gm_slabs_between(&column, gm_slab_of(surface) - 4, gm_slab_of(surface) - 2);
}

#define GM_LEVEL_TOLERANCE 0.04

/* Most cells with some depth are of a wall, which this shows after a step or two. */
GM_INLINE bool gm_is_overtopped(const gm_drop_reflections_args *args, const gm_line *line, double surface)
{
    for (int step = 1; step <= line->steps; step++) {
        double beyond = gm_top_on(args, line, 1 + step * line->pace),
               before = gm_top_on(args, line, 1 + -step * line->pace);
        if (beyond - surface > GM_LEVEL_TOLERANCE || before - surface > GM_LEVEL_TOLERANCE)
            return true;
    }
    return false;
}

/* By a team: whether a level surface is seen on both sides of a place on the line, and nothing on it. */
GM_INLINE bool gm_is_floor_at(const gm_drop_reflections_args *args, const gm_line *line, double share,
                              double surface)
{
    int before = 0, after = 0, other = 0;
    for (int first = -line->steps; first <= line->steps; first += GM_TEAM) {
        int step = first + gm_member();
        double at = share + step * line->pace;
        double rise = step <= line->steps ? gm_top_on(args, line, at) - surface : gm_null();
        if (gm_votes(rise > GM_LEVEL_TOLERANCE))
            return false;
        bool is_floor = rise >= -GM_LEVEL_TOLERANCE && gm_is_a_sheet(args, line, at, surface);
        before += gm_count_votes(gm_votes(is_floor && step <= 0));
        after += gm_count_votes(gm_votes(is_floor && step >= 0));
        other += gm_count_votes(gm_votes(!is_floor && !gm_is_null(rise)));
    }
    return before && after && 2 * other <= before + after;
}

typedef struct {
    size_t cell;
    gm_line line;
    double surface;  /* That may be a floor over the cell's lowest points. */
    double crossing; /* Where the line would have gone through it. */
} gm_drop_reflections_case;

GM_INLINE bool gm_drop_reflections_sift(const gm_drop_reflections_args *args, uint32_t col, uint32_t row,
                                        gm_drop_reflections_case *found)
{
    const double depth = 0.06;
    size_t cell = (size_t)row * args->tops.width + col;
    double top = args->highs[cell] = args->tops.values[cell];
    if (!(top < args->eye.z))
        return false;
    bool is_stray = GM_GET(gm_cell_at(&args->cells, col, row), stats)->count <= GM_MOST_STRAYS;
    double low = args->lows[cell];
    if (!is_stray && !(top - low > depth))
        return false;
    double surface = top, dx = col - args->eye.col, dy = row - args->eye.row;
    gm_line line = {dx, dy, 1 / gm_greater(gm_greater(fabs(dx), fabs(dy)), 1),
                    (int)gm_lesser(0.5 * args->cells.grid.inverse, 32)};
    if (is_stray) {
        double before = gm_top_beside(args, &line, -1, top + depth);
        if (before < args->eye.z && fabs(gm_top_beside(args, &line, 1, top + depth) - before) < depth / 2)
            surface = before;
    }
    if (!(surface - low > depth) || gm_is_overtopped(args, &line, surface))
        return false;
    found->cell = cell, found->line = line, found->surface = surface;
    found->crossing = (args->eye.z - surface) / (args->eye.z - low);
    return true;
}

GM_INLINE void gm_drop_reflections(const gm_drop_reflections_args *args,
                                   const gm_drop_reflections_case *found)
{
    if (!gm_is_floor_at(args, &found->line, 1, found->surface) ||
        !gm_is_floor_at(args, &found->line, found->crossing, found->surface) || !gm_leads())
        return;
    double top = args->tops.values[found->cell];
    args->lows[found->cell] = args->highs[found->cell] = found->surface == top ? top : gm_null();
}
