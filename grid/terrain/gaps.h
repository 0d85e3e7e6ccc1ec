/* grid/terrain/gaps.h: heights for the cells between those with points, unless rays show a hole there. */
#pragma once

#include "base/team.h"
#include "grid/cells/cells.h"
#include "grid/terrain/shape.h"

enum { GM_LONGEST_WALK = 1000 }; /* In cells. */

typedef struct {
    const double *seen;
    uint8_t *has_points;
} gm_flag_seen_args;

GM_INLINE void gm_flag_seen(const gm_flag_seen_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->has_points[i] = !gm_is_null(args->seen[i]);
}

typedef struct {
    int east, north;
    int longest; /* In steps. */
    int longest_vouched;
    int step_cost; /* A step's length in whole units, to compare directions by. */
} gm_way;

enum { GM_WAYS = 4 };

/* A place is a cell and one of the ways. The cell before a gap takes all of it, so along one way no two
 * threads meet. */
typedef struct {
    gm_cells cells;
    gm_sheet seen;
    const uint8_t *has_points; /* With a row and a cell to spare. */
    gm_way ways[GM_WAYS];
    const uint8_t *is_vouched; /* NULL if there are no rays. */
    double max_step;
    const float *passes;
    uint8_t *voids;    /* NULL if there are no rays. */
    uint8_t *undercut; /* The cells of the voids that a ray passed under. */
    float *standing;   /* May be NULL. A bridge between two things that stand on the ground stands too. */

    double *filled;
    uint16_t *merits; /* Of the bridge that each cell has so far; 0 for none. */
    uint8_t *props;   /* With `standing`: how many bridges between standing things hold each cell. */
} gm_bridge_gaps_args, gm_find_voids_args;

enum { GM_STRAIGHT_COST = 12, GM_DIAGONAL_COST = 17, GM_MERIT = GM_STRAIGHT_COST * (GM_LONGEST_WALK + 4) };
enum { GM_ENOUGH_PROPS = 3 };

typedef struct {
    gm_way way;
    int64_t col, row, first, stride;
    int steps; /* To the cell after it; 0 if there is no gap to close. */
    double from, to;
} gm_gap;

GM_INLINE bool gm_bridge_gaps_sift(const gm_bridge_gaps_args *args, size_t cell, uint32_t way)
{
    size_t stride = (size_t)((int64_t)args->ways[way].north * args->seen.width + args->ways[way].east);
    return args->has_points[cell] > args->has_points[cell + stride];
}

GM_INLINE bool gm_find_voids_sift(const gm_find_voids_args *args, size_t cell, uint32_t way)
{
    return gm_bridge_gaps_sift(args, cell, way);
}

/* How many steps can be taken from a cell, up to `most`, before the grid ends. */
GM_INLINE int gm_steps_within(gm_sheet sheet, int64_t col, int64_t row, int east, int north, int64_t most)
{
    if (east)
        most = GM_MIN(most, east > 0 ? sheet.width - 1 - col : col);
    return (int)(north ? GM_MIN(most, north > 0 ? sheet.height - 1 - row : row) : most);
}

/* Sets `bits` to a bit for each of GM_AHEAD steps from `first` for which the test of `step` holds. Those past
 * `last` repeat it. */
#define GM_LOOK_AHEAD(bits, first, last, test)                                                               \
    uint32_t bits = 0;                                                                                       \
    GM_UNROLL(8)                                                                                             \
    for (int ahead = 0; ahead < GM_AHEAD; ahead++) {                                                         \
        int64_t step = GM_MIN((first) + ahead, last);                                                        \
        (bits) |= (uint32_t)(test) << ahead;                                                                 \
    }

/* Of bits that are not 0. */
GM_INLINE int gm_first_ahead(uint32_t bits)
{
    return GM_AHEAD > 1 ? gm_lowest_bit(bits) : 0;
}

/* The first step from `first` to `last` whose flag is as wanted, or else one more. */
GM_INLINE int gm_find_flag(const uint8_t *flags, int64_t stride, int first, int last, bool wanted)
{
    for (; first <= last; first += GM_AHEAD) {
        GM_LOOK_AHEAD(found, first, last, (flags[step * stride] != 0) == wanted)
        if (found)
            return first + gm_first_ahead(found);
    }
    return last + 1;
}

/* Whether rays vouch for a gap. Those that go on past the last cells end in the next gap, so these are
 * excused. */
GM_INLINE bool gm_is_gap_vouched(const gm_bridge_gaps_args *args, const gm_gap *gap, int steps)
{
    int excuses = 2 + (int)(0.2 * args->cells.grid.inverse);
    for (int step = 0; excuses-- >= 0;) {
        step = gm_find_flag(args->is_vouched + gap->first, gap->stride, step + 1, steps - 1, false);
        if (step == steps)
            return true;
    }
    return false;
}

GM_INLINE gm_gap gm_gap_after(const gm_bridge_gaps_args *args, uint32_t cell, uint32_t which)
{
    const gm_way way = args->ways[which];
    uint32_t width = args->seen.width;
    gm_gap gap = {way, cell % width, cell / width, cell, (int64_t)way.north * width + way.east, 0, 0, 0};
    int most = gm_steps_within(args->seen, gap.col, gap.row, way.east, way.north, way.longest_vouched + 1);
    int plain = GM_MIN(most, way.longest + 1);
    int steps = gm_find_flag(args->has_points + cell, gap.stride, 1, plain, true);
    if (steps > plain && most > plain && gm_is_gap_vouched(args, &gap, steps)) {
        steps = gm_find_flag(args->has_points + cell, gap.stride, steps, most, true);
        steps = steps <= most && gm_is_gap_vouched(args, &gap, steps) ? steps : 1;
    } else if (steps > plain) {
        steps = 1;
    }
    gap.steps = steps == 1 ? 0 : steps;
    gap.from = args->seen.values[gap.first];
    gap.to = args->seen.values[gap.first + gap.steps * gap.stride];
    return gap;
}

/* The first step of the gap from `first` on where a ray may pass under that height, or else its end. */
GM_INLINE int gm_find_low_ray(const gm_bridge_gaps_args *args, const gm_gap *gap, int first, double z)
{
    const float ceiling = (float)(z - GM_UNDERCUT), *passes = args->passes + gap->first;
    for (; first < gap->steps; first += GM_AHEAD) {
        GM_LOOK_AHEAD(found, first, gap->steps - 1, passes[step * gap->stride] <= ceiling)
        if (found)
            return first + gm_first_ahead(found);
    }
    return gap->steps;
}

GM_INLINE bool gm_ray_passes_under(const gm_bridge_gaps_args *args, const gm_gap *gap, int step, double z,
                                   double rise)
{
    if (!(args->passes[gap->first + step * gap->stride] < z - GM_UNDERCUT))
        return false;
    gm_sight sight = gm_sight_at(&args->cells, (uint32_t)(gap->col + step * gap->way.east),
                                 (uint32_t)(gap->row + step * gap->way.north));
    return gm_is_undercut(&sight, z, GM_UNDERCUT + fabs(rise) / 2);
}

/* The cells at a gap's end may have only the hole's wall, so those behind count too. */
GM_INLINE double gm_rim_of(const gm_bridge_gaps_args *args, const gm_gap *gap, int end, int sense)
{
    double first = end ? gap->to : gap->from, rim = first;
    for (int step = end + sense; step != end + 3 * sense; step += sense) {
        double z = gm_sheet_at(args->seen, gap->col + step * gap->way.east, gap->row + step * gap->way.north);
        rim = z > rim && z < first + args->max_step ? z : rim;
    }
    return rim;
}

/* A ray under the ground at both ends of a gap went into a hole, which may begin anywhere in the gap. */
GM_INLINE void gm_find_voids(const gm_find_voids_args *args, uint32_t cell, uint32_t way)
{
    gm_gap gap = gm_gap_after(args, cell, way);
    /* Nearly always, no ray comes near the highest that a rim could be. */
    int step = gm_find_low_ray(args, &gap, 1, gm_lesser(gap.from, gap.to) + args->max_step);
    if (step >= gap.steps || (args->standing[gap.first] > args->max_step &&
                              args->standing[gap.first + gap.steps * gap.stride] > args->max_step))
        return;
    double level = gm_lesser(gm_rim_of(args, &gap, 0, -1), gm_rim_of(args, &gap, gap.steps, 1));
    /* A robot with larger wheels crosses a gutter. */
    level -= gm_lesser(gm_greater(args->max_step / 2 - GM_UNDERCUT, 0), GM_UNDERCUT / 2);
    bool is_void = false;
    for (; (step = gm_find_low_ray(args, &gap, step, level)) < gap.steps; step++) {
        if (gm_ray_passes_under(args, &gap, step, level, 0)) {
            gm_raise_flag(&args->undercut[gap.first + step * gap.stride]);
            is_void = true;
        }
    }
    for (step = 1; is_void && step < gap.steps; step++)
        gm_raise_flag(&args->voids[gap.first + step * gap.stride]);
}

/* Rays dip under a hole's rim only some way past it, so the unseen cells before that are of the hole too. */
typedef struct {
    const uint8_t *undercut, *has_points;
    uint32_t width, height;
    int reach;
    uint8_t *voids;
} gm_widen_voids_args;

typedef struct {
    uint32_t col, row;
} gm_widen_voids_case;

GM_INLINE bool gm_widen_voids_sift(const gm_widen_voids_args *args, uint32_t col, uint32_t row,
                                   gm_widen_voids_case *found)
{
    found->col = col, found->row = row;
    return args->undercut[(size_t)row * args->width + col];
}

GM_INLINE void gm_widen_voids(const gm_widen_voids_args *args, const gm_widen_voids_case *from)
{
    const gm_sheet grid = {NULL, args->width, args->height};
    const size_t cell = (size_t)from->row * args->width + from->col;
    for (int way = gm_member(); way < 9; way += GM_TEAM) {
        int east = way % 3 - 1, north = way / 3 - 1;
        int64_t stride = (int64_t)north * args->width + east;
        int most = way == 4 ? 0 : gm_steps_within(grid, from->col, from->row, east, north, args->reach);
        for (int step = gm_find_flag(args->has_points + cell, stride, 1, most, true); --step > 0;)
            gm_raise_flag(args->voids + cell + step * stride);
    }
}

/* The rise for each step, from one end of a gap to the first cell with points that lies `least` steps or more
 * beyond it. */
GM_INLINE double gm_trend_beyond(const gm_bridge_gaps_args *args, const gm_gap *gap, int end, int sense,
                                 int least)
{
    const gm_way *way = &gap->way;
    int64_t cell = gap->first + end * gap->stride, stride = sense * gap->stride;
    int most = gm_steps_within(args->seen, gap->col + end * way->east, gap->row + end * way->north,
                               sense * way->east, sense * way->north, least + way->longest);
    int step = gm_find_flag(args->has_points + cell, stride, least, most, true);
    return step > most ? gm_null()
                       : (args->seen.values[cell + step * stride] - args->seen.values[cell]) / (sense * step);
}

/* A gap that climbs while the surface at both ends does not is the shadow of a drop, or the ground before a
 * wall. A straight bridge would make a ramp of it. */
GM_INLINE bool gm_is_cliff(const gm_bridge_gaps_args *args, const gm_gap *gap)
{
    double least_drop = args->voids ? gm_lesser(args->max_step, 2 * GM_UNDERCUT) : args->max_step;
    double rise = gap->to - gap->from;
    if (fabs(rise) <= least_drop)
        return false;
    if (args->voids && fabs(rise) > gap->steps * args->cells.grid.resolution)
        return true;
    int least = (gap->steps + 1) / 2;
    double before = gm_trend_beyond(args, gap, 0, -1, least) * gap->steps;
    double after = gm_trend_beyond(args, gap, gap->steps, 1, least) * gap->steps;
    return !(gm_is_null(before) && gm_is_null(after)) &&
           gm_unexplained(rise, before, after) > gm_greater(least_drop, fabs(rise) / 2);
}

GM_INLINE bool gm_is_bridge_undercut(const gm_bridge_gaps_args *args, const gm_gap *gap, double start,
                                     double rise)
{
    double highest = gm_greater(start, start + rise * gap->steps);
    for (int step = 1; (step = gm_find_low_ray(args, gap, step, highest)) < gap->steps; step++)
        if (gm_ray_passes_under(args, gap, step, start + rise * step, rise))
            return true;
    return false;
}

GM_INLINE void gm_lay_bridge(const gm_bridge_gaps_args *args, const gm_gap *gap, int merit, double start,
                             double rise, float standing)
{
    for (int first = 1; first < gap->steps; first += GM_AHEAD) {
        GM_LOOK_AHEAD(wins, first, gap->steps - 1, merit > args->merits[gap->first + step * gap->stride])
        for (int step = first; wins && step < gap->steps; step++, wins >>= 1) {
            int64_t cell = gap->first + step * gap->stride;
            if (!(wins & 1))
                continue;
            args->merits[cell] = (uint16_t)merit;
            args->filled[cell] = start + rise * step;
            if (args->standing)
                args->standing[cell] = standing;
        }
    }
}

GM_INLINE void gm_bridge_gaps(const gm_bridge_gaps_args *args, uint32_t cell, uint32_t way)
{
    const double narrow = 0.25;
    gm_gap gap = gm_gap_after(args, cell, way);
    if (!gap.steps)
        return;
    int64_t last = gap.first + gap.steps * gap.stride;
    float standing = args->standing ? GM_MIN(args->standing[gap.first], args->standing[last]) : 0;
    bool stands = standing > args->max_step;
    bool meets_a_thing =
        args->standing && !stands && GM_MAX(args->standing[gap.first], args->standing[last]) > args->max_step;
    bool cliff = meets_a_thing || gm_is_cliff(args, &gap);
    if (gap.steps > gap.way.longest + 1 && (cliff || stands))
        return;
    bool is_narrow =
        (gap.steps - 1) * gap.way.step_cost * args->cells.grid.resolution <= narrow * GM_STRAIGHT_COST;
    /* A stair's shadow lies across the whole flight, which from the side is a hole. */
    bool is_stair = args->voids && is_narrow && gap.way.step_cost == GM_STRAIGHT_COST &&
                    fabs(gap.to - gap.from) > 2 * GM_UNDERCUT;
    double start = cliff ? gm_lesser(gap.from, gap.to) : gap.from,
           rise = cliff ? 0 : (gap.to - gap.from) / gap.steps;
    if (args->voids &&
        ((!is_stair && gm_find_flag(args->voids + cell, gap.stride, 1, gap.steps - 1, true) < gap.steps) ||
         gm_is_bridge_undercut(args, &gap, start, rise)))
        return;
    for (int step = 1; stands && step < gap.steps; step++)
        args->props[gap.first + step * gap.stride] += is_narrow ? GM_ENOUGH_PROPS : 1;
    /* The shortest bridge wins, but any from ground to ground comes first. */
    gm_lay_bridge(args, &gap,
                  ((cliff && !is_stair) || stands ? 1 : 2) * GM_MERIT - gap.steps * gap.way.step_cost, start,
                  rise, standing);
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
    const double *tops, *filled; /* For gm_read_seen alone. */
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
