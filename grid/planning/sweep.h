/* grid/planning/sweep.h: what a footprint touches along paths.
 *
 * Between two poses, the position and the heading change evenly. Whatever comes to lie under the footprint
 * has crossed its outline, so only a path's first pose is filled, and from there on the edges are swept. An
 * edge goes in short steps, each of which lies within a margin of the convex hull of its two ends. */
#pragma once

#include "grid/planning/cell_bits.h"
#include "grid/planning/turns.h"

#define GM_LARGEST_YAW 1e6
/* In cells: how far a corner turns in one step. The hull is then at most half of this too wide. */
#define GM_TURN_STEP 0.25
#define GM_LONGEST_PIECE 32.0
/* Work is counted in the rows that edges cross, were nothing skipped. */
#define GM_MOST_SEGMENT_WORK 0x1p24
#define GM_MOST_SWEEP_WORK 0x1p31
#define GM_WORK_UNIT 0x1p8

/* The least of several indices is kept as the greatest of their complements, so that 0 is none. */
typedef struct {
    uint64_t blocked, unknown; /* The poses at which the first such segments start. */
    uint64_t strays;           /* The footprint may leave the grid. */
} gm_path_finding;

typedef struct {
    uint64_t bad_pose, long_segment; /* Likewise, among all poses. */
    uint64_t is_spent;               /* The work has passed its limit. */
    uint32_t work;                   /* In units, of what segments need beyond their allowance. */
} gm_sweep_report;

/* A place is a pose, with the segment from there to the next. */
typedef struct {
    const void *poses; /* x, y and yaw in the map's frame. */
    bool is_float32;
    const uint32_t *starts; /* Of each path, and then the end. NULL if all have `length` poses. */
    uint32_t path_count, length;
    const gm_xy *corners; /* In cells. */
    uint32_t corner_count;
    double radius, perimeter, allowance;
    gm_geometry area;
    gm_bit_grid grid; /* Of the area. */
    gm_box extent;    /* The map's, in cells from the area's corner. */
    gm_path_finding *findings;
    gm_sweep_report *report;
} gm_sweep_paths_args;

typedef struct {
    gm_xy from, way; /* In cells from the area's corner. */
    double yaw, turn;
    double margin; /* For rounding. */
} gm_segment;

GM_INLINE double gm_pose_number(const void *poses, bool is_float32, size_t index)
{
    return is_float32 ? (double)((const float *)poses)[index] : ((const double *)poses)[index];
}

/* False if a pose is not finite, or too far out to tell cells apart. */
GM_INLINE bool gm_segment_between(const void *poses, bool is_float32, const gm_geometry *area, size_t first,
                                  size_t second, gm_segment *segment)
{
    gm_xy ends[2];
    double yaws[2], size = (fabs(area->anchor_x) + fabs(area->anchor_y)) * area->inverse;
    bool ok = true;
    for (int end = 0; end < 2; end++) {
        size_t at = 3 * (end ? second : first);
        double x = (gm_pose_number(poses, is_float32, at) - area->anchor_x) * area->inverse,
               y = (gm_pose_number(poses, is_float32, at + 1) - area->anchor_y) * area->inverse;
        yaws[end] = gm_pose_number(poses, is_float32, at + 2);
        ok = ok && fabs(x) <= GM_FARTHEST_CELL && fabs(y) <= GM_FARTHEST_CELL &&
             fabs(yaws[end]) <= GM_LARGEST_YAW;
        size += fabs(x) + fabs(y);
        ends[end].x = x - (double)area->col;
        ends[end].y = y - (double)area->row;
    }
    segment->from = ends[0];
    segment->way.x = ends[1].x - ends[0].x;
    segment->way.y = ends[1].y - ends[0].y;
    segment->yaw = yaws[0];
    segment->turn = gm_wrap_angle(yaws[1] - yaws[0]);
    segment->margin = 1e-6 + size * 0x1p-50;
    return ok;
}

GM_INLINE gm_xy gm_position_at(const gm_segment *segment, double share)
{
    gm_xy at = {segment->from.x + share * segment->way.x, segment->from.y + share * segment->way.y};
    return at;
}

GM_INLINE void gm_clip_axis(double from, double way, double low, double high, double *start, double *end)
{
    if (way == 0) {
        *end = from >= low && from <= high ? *end : -1;
        return;
    }
    double a = (low - from) / way, b = (high - from) / way;
    *start = gm_greater(*start, gm_lesser(a, b));
    *end = gm_lesser(*end, gm_greater(a, b));
}

/* The shares of the segment between which it is within `reach` of a box. False if it never is. */
GM_INLINE bool gm_clip_segment(const gm_segment *segment, gm_box box, double reach, double *start,
                               double *end)
{
    *start = 0;
    *end = 1;
    gm_clip_axis(segment->from.x, segment->way.x, box.xmin - reach, box.xmax + reach, start, end);
    gm_clip_axis(segment->from.y, segment->way.y, box.ymin - reach, box.ymax + reach, start, end);
    return *start <= *end;
}

typedef struct {
    gm_xy at;
    gm_heading heading;
} gm_stance;

GM_INLINE gm_stance gm_stance_at(const gm_segment *segment, double share)
{
    gm_stance stance = {gm_position_at(segment, share), gm_heading_of(segment->yaw + share * segment->turn)};
    return stance;
}

GM_INLINE gm_xy gm_place_corner(gm_stance stance, gm_xy corner)
{
    gm_xy at = {stance.at.x + (corner.x * stance.heading.cos - corner.y * stance.heading.sin),
                stance.at.y + (corner.x * stance.heading.sin + corner.y * stance.heading.cos)};
    return at;
}

/* The cells whose centres lie inside the footprint. Any other that it touches, its outline does. */
GM_INLINE unsigned gm_touch_inside(const gm_sweep_paths_args *args, gm_stance stance, unsigned touched)
{
    gm_box box = gm_box_of_pair(stance.at, stance.at, args->radius);
    gm_cell_run cols = gm_run_over(box.xmin, box.xmax, args->grid.width),
                rows = gm_run_over(box.ymin, box.ymax, args->grid.height);
    for (int64_t row = rows.first; cols.first <= cols.last && row <= rows.last; row++) {
        for (int32_t word = cols.first >> 6; word <= cols.last >> 6; word++) {
            gm_cell_bits bits = args->grid.words[row * args->grid.stride + word];
            if (!(gm_touch_bits(bits, UINT64_MAX) & ~touched))
                continue;
            uint64_t inside = 0;
            double y = (double)row + 0.5;
            gm_xy a = gm_place_corner(stance, args->corners[args->corner_count - 1]);
            for (uint32_t i = 0; i < args->corner_count; i++) {
                gm_xy b = gm_place_corner(stance, args->corners[i]);
                double first = (a.y < y) == (b.y < y) ? 64 : ceil(gm_crossing_x(a, b, y) - 0.5) - 64.0 * word;
                inside ^= first < 64 ? UINT64_MAX << (int)gm_greater(0, first) : 0;
                a = b;
            }
            touched |= gm_touch_bits(bits, inside);
        }
    }
    return touched;
}

GM_INLINE unsigned gm_touch_step(const gm_sweep_paths_args *args, gm_stance before, gm_stance after,
                                 double margin, unsigned touched)
{
    gm_xy last = args->corners[args->corner_count - 1];
    gm_xy points[4] = {last, last, gm_place_corner(before, last), gm_place_corner(after, last)};
    for (uint32_t i = 0; i < args->corner_count && touched < GM_TOUCHES_BLOCKED; i++) {
        points[0] = points[2];
        points[1] = points[3];
        points[2] = gm_place_corner(before, args->corners[i]);
        points[3] = gm_place_corner(after, args->corners[i]);
        if (!gm_box_holds(args->extent, gm_box_of_pair(points[2], points[3], margin)))
            touched |= GM_TOUCHES_UNKNOWN;
        touched = gm_touch_hull(args->grid, points, margin, touched);
    }
    return touched;
}

/* Whether the footprint could touch anything new between two shares, at any heading. */
GM_INLINE bool gm_may_touch(const gm_sweep_paths_args *args, const gm_segment *segment, double start,
                            double end, unsigned touched)
{
    gm_box box = gm_box_of_pair(gm_position_at(segment, start), gm_position_at(segment, end),
                                args->radius + segment->margin);
    return (gm_touch_box(args->grid, box) |
            (gm_box_holds(args->extent, box) ? 0U : (unsigned)GM_TOUCHES_UNKNOWN)) &
           ~touched;
}

/* The part of a segment that is near the grid, in pieces of even length, each of so many steps. */
typedef struct {
    double start, end, pieces, steps;
} gm_sweep_plan;

GM_INLINE unsigned gm_touch_along(const gm_sweep_paths_args *args, const gm_segment *segment,
                                  gm_sweep_plan plan, bool is_first, unsigned touched)
{
    double piece = (plan.end - plan.start) / plan.pieces, step = piece / plan.steps,
           turn = step * segment->turn;
    /* An arc strays this far from its chord. */
    double margin = segment->margin + args->radius * turn * turn / 8;
    for (uint32_t i = 0; i < (uint32_t)plan.pieces && touched < GM_TOUCHES_BLOCKED; i++) {
        double start = plan.start + i * piece;
        if (!gm_may_touch(args, segment, start, start + piece, touched))
            continue;
        gm_stance before = gm_stance_at(segment, start);
        if (is_first && i == 0)
            touched = gm_touch_inside(args, before, touched);
        for (uint32_t k = 1; k <= (uint32_t)plan.steps && touched < GM_TOUCHES_BLOCKED; k++) {
            gm_stance after = gm_stance_at(segment, start + k * step);
            touched = gm_touch_step(args, before, after, margin, touched);
            before = after;
        }
    }
    return touched;
}

/* Completes the plan. Which segments are left out depends on their order, but whether any is does not. */
GM_INLINE bool gm_afford_sweep(const gm_sweep_paths_args *args, const gm_segment *segment, uint32_t pose,
                               bool is_first, gm_sweep_plan *plan)
{
    double share = plan->end - plan->start,
           length = share * gm_greater(fabs(segment->way.x), fabs(segment->way.y));
    plan->pieces = gm_greater(1, ceil(length / GM_LONGEST_PIECE));
    plan->steps = gm_greater(
        1, ceil(share * fabs(segment->turn) * gm_greater(1, args->radius) / (GM_TURN_STEP * plan->pieces)));
    double around = (2 * args->radius + 2) * (args->radius / 32 + 2);
    double work = plan->pieces * (around + plan->steps * (args->perimeter + 3.0 * args->corner_count)) +
                  args->corner_count * (length + (is_first ? around : 0));
    if (work > GM_MOST_SEGMENT_WORK) {
        gm_raise_word(&args->report->long_segment, ~(uint64_t)pose);
        return false;
    }
    if (work <= args->allowance)
        return true;
    uint32_t units = (uint32_t)((work - args->allowance) / GM_WORK_UNIT);
    if ((double)gm_count_up(&args->report->work, units) + units > GM_MOST_SWEEP_WORK / GM_WORK_UNIT)
        gm_raise_word(&args->report->is_spent, 1);
    return !gm_peek_word(&args->report->is_spent);
}

/* The last path that starts at the pose or before it. */
GM_INLINE uint32_t gm_path_of(const uint32_t *starts, uint32_t path_count, uint32_t length, uint32_t pose)
{
    if (!starts)
        return pose / length;
    uint32_t path = 0;
    for (uint32_t left = path_count; left > 1; left -= left / 2)
        path += starts[path + left / 2] <= pose ? left / 2 : 0;
    return path;
}

GM_INLINE void gm_sweep_paths(const gm_sweep_paths_args *args, uint32_t pose, GM_UNUSED uint32_t row)
{
    uint32_t path = gm_path_of(args->starts, args->path_count, args->length, pose);
    uint32_t first = args->starts ? args->starts[path] : path * args->length,
             last = (args->starts ? args->starts[path + 1] : first + args->length) - 1;
    gm_segment segment;
    if (!gm_segment_between(args->poses, args->is_float32, &args->area, pose, GM_MIN(pose + 1, last),
                            &segment)) {
        bool is_own = !gm_segment_between(args->poses, args->is_float32, &args->area, pose, pose, &segment);
        gm_raise_word(&args->report->bad_pose, ~(uint64_t)(is_own ? pose : pose + 1));
        return;
    }
    if (pose == last && pose != first)
        return;
    gm_path_finding *finding = &args->findings[path];
    uint64_t mark = ~(uint64_t)(pose - first);
    gm_box whole = {0, 0, (double)args->grid.width, (double)args->grid.height};
    gm_sweep_plan plan = {0, 1, 0, 0};
    if (!gm_box_holds(whole, gm_box_of_pair(segment.from, gm_position_at(&segment, 1), args->radius + 1))) {
        gm_raise_word(&finding->strays, 1);
        /* A footprint that comes or goes is seen at the map's edge. This is for one that stays outside. */
        gm_xy corner = gm_place_corner(gm_stance_at(&segment, 0), args->corners[0]);
        if (!gm_box_holds(args->extent, gm_box_of_pair(corner, corner, 0)))
            gm_raise_word(&finding->unknown, mark);
        if (!gm_clip_segment(&segment, whole, args->radius + 1, &plan.start, &plan.end))
            return;
    }
    /* What an earlier segment has found need not be looked for. */
    if (!gm_afford_sweep(args, &segment, pose, pose == first, &plan) ||
        gm_peek_word(&finding->blocked) >= mark)
        return;
    unsigned touched = gm_peek_word(&finding->unknown) >= mark ? (unsigned)GM_TOUCHES_UNKNOWN : 0U;
    /* Half a turn has no short way round, so it goes both ways. */
    for (int way = fabs(segment.turn) > GM_PI - 1e-6 ? 2 : 1; way > 0; way--) {
        touched = gm_touch_along(args, &segment, plan, pose == first, touched);
        segment.turn -= segment.turn > 0 ? 2 * GM_PI : -2 * GM_PI;
    }
    if (touched)
        gm_raise_word(touched >= GM_TOUCHES_BLOCKED ? &finding->blocked : &finding->unknown, mark);
}
