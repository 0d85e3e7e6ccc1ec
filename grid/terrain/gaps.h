/* grid/terrain/gaps.h: heights for the cells between those with points, unless rays show a hole there. */
#pragma once

#include "grid/cells/cells.h"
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

/* The height of each cell's lowest ray, side by side, as nearly all lie too high to be worth a closer look.
 */
typedef struct {
    gm_cells cells;
    float *passes;
    uint8_t *is_vouched;
} gm_read_passes_args;

GM_INLINE void gm_read_passes(const gm_read_passes_args *args, uint32_t col, uint32_t row)
{
    gm_sight sight = gm_sight_at(&args->cells, col, row);
    args->passes[(size_t)row * args->cells.grid.width + col] =
        (float)(sight.topside == GM_ERASED ? -HUGE_VAL : gm_pass_height(sight.lowest));
    args->is_vouched[(size_t)row * args->cells.grid.width + col] =
        sight.latest && !(sight.latest & GM_UNVOUCHED);
}

/* Works on the gaps along one direction. The cell before a gap takes all of it, so no two threads meet. */
typedef struct {
    gm_cells cells;
    gm_sheet seen;
    const uint8_t *has_points;
    const uint32_t *starts; /* The cells that have. */
    int east, north;
    int longest; /* In steps. */
    int longest_vouched;
    const uint8_t *is_vouched; /* NULL if there are no rays. */
    int step_cost;             /* A step's length in whole units, to compare directions by. */
    double max_step;
    const float *passes;
    uint8_t *voids;  /* GM_VOID_ marks. NULL if there are no rays. */
    float *standing; /* May be NULL. A bridge between two things that stand on the ground stands too. */

    double *filled;
    uint16_t *merits; /* Of the bridge that each cell has so far; 0 for none. */
    uint8_t *props;   /* With `standing`: how many bridges between standing things hold each cell. */
} gm_bridge_gaps_args, gm_find_voids_args;

enum { GM_STRAIGHT_COST = 12, GM_DIAGONAL_COST = 17, GM_MERIT = GM_STRAIGHT_COST * (GM_LONGEST_WALK + 4) };
enum { GM_VOID_NEAR = 1, GM_VOID_SEEN = 2 };
enum { GM_ENOUGH_PROPS = 3 };

typedef struct {
    int64_t col, row, first, stride;
    int steps; /* To the cell after it; 0 if there is no gap to close. */
    double from, to;
} gm_gap;

/* The steps to the next cell with points, or more than `most` unless rays vouch for the way. Those that go on
 * past the last cells end in the next gap, so these are excused. */
GM_INLINE int gm_steps_vouched(const gm_bridge_gaps_args *args, int64_t first, int64_t stride, int64_t most)
{
    int excuses = 2 + (int)(0.2 * args->cells.grid.inverse), steps = 1;
    for (; steps <= most && !args->has_points[first + steps * stride]; steps++)
        if (!args->is_vouched[first + steps * stride] && !excuses--)
            return (int)most + 1;
    return steps;
}

GM_INLINE gm_gap gm_gap_after(const gm_bridge_gaps_args *args, uint32_t index)
{
    int64_t width = args->seen.width, most = args->longest_vouched + 1;
    gm_gap gap = {index % width, index / width, index, args->north * width + args->east, 1, 0, 0};
    if (args->east)
        most = GM_MIN(most, args->east > 0 ? width - 1 - gap.col : gap.col);
    if (args->north)
        most = GM_MIN(most, args->seen.height - 1 - gap.row);
    int64_t plain = GM_MIN(most, (int64_t)args->longest + 1);
    while (gap.steps <= plain && !args->has_points[gap.first + gap.steps * gap.stride])
        gap.steps++;
    if (gap.steps > plain && most > plain)
        gap.steps = gm_steps_vouched(args, gap.first, gap.stride, most);
    gap.steps = gap.steps == 1 || gap.steps > most ? 0 : gap.steps;
    gap.from = args->seen.values[gap.first];
    gap.to = args->seen.values[gap.first + gap.steps * gap.stride];
    return gap;
}

GM_INLINE bool gm_ray_passes_under(const gm_bridge_gaps_args *args, const gm_gap *gap, int step, double z,
                                   double rise)
{
    if (!(args->passes[gap->first + step * gap->stride] < z - GM_UNDERCUT))
        return false;
    gm_sight sight = gm_sight_at(&args->cells, (uint32_t)(gap->col + step * args->east),
                                 (uint32_t)(gap->row + step * args->north));
    return gm_is_undercut(&sight, z, GM_UNDERCUT + fabs(rise) / 2);
}

/* The cells at a gap's end may have only the hole's wall, so those behind count too. */
GM_INLINE double gm_rim_of(const gm_bridge_gaps_args *args, const gm_gap *gap, int end, int sense)
{
    double first = end ? gap->to : gap->from, rim = first;
    for (int step = end + sense; step != end + 3 * sense; step += sense) {
        double z = gm_sheet_at(args->seen, gap->col + step * args->east, gap->row + step * args->north);
        rim = z > rim && z < first + args->max_step ? z : rim;
    }
    return rim;
}

/* A ray under the ground at both ends of a gap went into a hole, which may begin anywhere in the gap. */
GM_INLINE void gm_find_voids(const gm_find_voids_args *args, uint32_t i, GM_UNUSED uint32_t unused)
{
    gm_gap gap = gm_gap_after(args, args->starts[i]);
    if (!gap.steps)
        return;
    bool from_stands = args->standing[gap.first] > args->max_step;
    bool to_stands = args->standing[gap.first + gap.steps * gap.stride] > args->max_step, is_void = false;
    if (from_stands && to_stands)
        return;
    double level = gm_lesser(gm_rim_of(args, &gap, 0, -1), gm_rim_of(args, &gap, gap.steps, 1));
    /* A robot with larger wheels crosses a gutter. */
    level -= gm_lesser(gm_greater(args->max_step / 2 - GM_UNDERCUT, 0), GM_UNDERCUT / 2);
    for (int step = 1; step < gap.steps; step++) {
        if (gm_ray_passes_under(args, &gap, step, level, 0)) {
            args->voids[gap.first + step * gap.stride] = GM_VOID_SEEN;
            is_void = true;
        }
    }
    for (int step = 1; is_void && step < gap.steps; step++)
        args->voids[gap.first + step * gap.stride] |= GM_VOID_NEAR;
}

/* Rays dip under a hole's rim only some way past it, so the unseen cells before that are of the hole too. */
typedef struct {
    const uint8_t *voids, *has_points;
    uint32_t width, height;
    int reach;
    uint8_t *wider; /* Zeros at first. */
} gm_widen_voids_args;

GM_INLINE void gm_widen_voids(const gm_widen_voids_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->width + col;
    if (args->voids[cell])
        gm_raise_flag(&args->wider[cell]);
    for (int way = 0; (args->voids[cell] & GM_VOID_SEEN) && way < 9; way++) {
        for (int step = 1; way != 4 && step <= args->reach; step++) {
            int64_t x = (int64_t)col + step * (way % 3 - 1), y = (int64_t)row + step * (way / 3 - 1);
            if (!gm_within(x, y, args->width, args->height) || args->has_points[y * args->width + x])
                break;
            gm_raise_flag(&args->wider[y * args->width + x]);
        }
    }
}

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
    double least_drop = args->voids ? gm_lesser(args->max_step, 2 * GM_UNDERCUT) : args->max_step;
    if (fabs(rise) <= least_drop)
        return false;
    if (args->voids && fabs(rise) > steps * args->cells.grid.resolution)
        return true;
    int least = (steps + 1) / 2;
    double before = gm_trend_beyond(args, col, row, -1, least) * steps;
    double after =
        gm_trend_beyond(args, col + steps * args->east, row + steps * args->north, 1, least) * steps;
    return !(gm_is_null(before) && gm_is_null(after)) &&
           gm_unexplained(rise, before, after) > gm_greater(least_drop, fabs(rise) / 2);
}

GM_INLINE void gm_bridge_gaps(const gm_bridge_gaps_args *args, uint32_t i, GM_UNUSED uint32_t unused)
{
    const double narrow = 0.25;
    gm_gap gap = gm_gap_after(args, args->starts[i]);
    if (!gap.steps)
        return;
    int64_t last = gap.first + gap.steps * gap.stride;
    float standing = args->standing ? GM_MIN(args->standing[gap.first], args->standing[last]) : 0;
    bool stands = standing > args->max_step;
    bool meets_a_thing =
        args->standing && !stands && GM_MAX(args->standing[gap.first], args->standing[last]) > args->max_step;
    bool cliff = meets_a_thing || gm_is_cliff(args, gap.col, gap.row, gap.steps, gap.to - gap.from);
    if (gap.steps > args->longest + 1 && (cliff || stands))
        return;
    bool is_narrow =
        (gap.steps - 1) * args->step_cost * args->cells.grid.resolution <= narrow * GM_STRAIGHT_COST;
    /* A stair's shadow lies across the whole flight, which from the side is a hole. */
    bool is_stair = args->voids && is_narrow && args->step_cost == GM_STRAIGHT_COST &&
                    fabs(gap.to - gap.from) > 2 * GM_UNDERCUT;
    double start = cliff ? gm_lesser(gap.from, gap.to) : gap.from,
           rise = cliff ? 0 : (gap.to - gap.from) / gap.steps;
    for (int step = 1; args->voids && step < gap.steps; step++)
        if ((args->voids[gap.first + step * gap.stride] && !is_stair) ||
            gm_ray_passes_under(args, &gap, step, start + rise * step, rise))
            return;
    /* The shortest bridge wins, but any from ground to ground comes first. */
    int merit = ((cliff && !is_stair) || stands ? 1 : 2) * GM_MERIT - gap.steps * args->step_cost;
    for (int step = 1; step < gap.steps; step++) {
        int64_t cell = gap.first + step * gap.stride;
        if (stands)
            args->props[cell] += is_narrow ? GM_ENOUGH_PROPS : 1;
        if (merit <= args->merits[cell])
            continue;
        args->merits[cell] = (uint16_t)merit;
        args->filled[cell] = start + rise * step;
        if (args->standing)
            args->standing[cell] = standing;
    }
}

/* A far ring is a row of dots, and the bridges between two such leave slits. */
typedef struct {
    gm_sheet filled;
    const uint8_t *is_vouched, *voids;
    const float *passes, *standing;
    double max_step;
    int widest; /* In cells. */
    double *closed;
} gm_close_slits_args;

GM_INLINE double gm_slit_side(const gm_close_slits_args *args, int64_t col, int64_t row, int east, int north,
                              int *width)
{
    for (; *width <= args->widest; ++*width) {
        col += east, row += north;
        double z = gm_sheet_at(args->filled, col, row);
        if (!gm_is_null(z))
            return args->standing[row * args->filled.width + col] > args->max_step ? gm_null() : z;
    }
    return gm_null();
}

GM_INLINE void gm_close_slits(const gm_close_slits_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->filled.width + col;
    double z = args->filled.values[cell];
    for (int north = 0; north < 2 && gm_is_null(z) && args->is_vouched[cell] && !args->voids[cell]; north++) {
        int width = 1;
        double one = gm_slit_side(args, col, row, 1 - north, north, &width);
        double other = gm_slit_side(args, col, row, north - 1, -north, &width);
        if (fabs(one - other) <= GM_UNDERCUT && !(args->passes[cell] < gm_greater(one, other) - GM_UNDERCUT))
            z = gm_tidy((one + other) / 2);
    }
    args->closed[cell] = z;
}

typedef struct {
    gm_cells cells;
    const double *tops, *filled; /* For the second alone. */
    double *values;
} gm_read_upper_bound_args, gm_read_seen_args;

GM_INLINE void gm_read_upper_bound(const gm_read_upper_bound_args *args, uint32_t col, uint32_t row)
{
    args->values[(size_t)row * args->cells.grid.width + col] =
        gm_details_at(&args->cells, col, row)
            ? gm_null()
            : gm_tidy(gm_pass_height(gm_sight_at(&args->cells, col, row).lowest));
}

GM_INLINE void gm_read_seen(const gm_read_seen_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->values[i] = gm_is_null(args->filled[i]) ? gm_null() : (double)!gm_is_null(args->tops[i]);
}
