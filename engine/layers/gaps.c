#include "engine/layers/gaps.h"

#include "engine/layers/ground.h"
#include "engine/layers/heights.h"

/* A ray at 4 degrees takes this far to dip GM_UNDERCUT. */
#define RIM_SHADOW 0.75
#define WIDEST_SLIT 0.3

/* A gap between two neighbouring beams may be this many times `fill`. */
enum { VOUCHED_FILLS = 3 };

static bool has_gaps_to_close(const gm_workbench *bench)
{
    return gm_whole_cells(bench->options->fill, bench->source->grid.resolution) > 0;
}

static const uint8_t *flag_seen(gm_workbench *bench, const double *seen)
{
    if (seen == bench->seen_floors && bench->has_seen_floor)
        return bench->has_seen_floor;
    uint8_t *has_points = gm_alloc_zeroed(bench->queue, (size_t)bench->cells + bench->width + 1);
    GM_RUN(bench->queue, flag_seen, bench->cells, 1, .seen = seen, .has_points = has_points);
    bench->has_seen_floor = seen == bench->seen_floors ? has_points : bench->has_seen_floor;
    return has_points;
}

static gm_bridge_gaps_args gaps_of(gm_workbench *bench, const double *seen, int fills_if_vouched)
{
    static const int directions[GM_WAYS][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    double resolution = bench->source->grid.resolution;
    gm_bridge_gaps_args args = {.cells = *bench->source,
                                .seen = gm_sheet_of(bench, seen),
                                .has_points = flag_seen(bench, seen),
                                .max_step = bench->options->max_step,
                                .standing = seen == bench->seen_floors ? bench->standing : NULL,
                                .passes = bench->passes,
                                .is_vouched = bench->is_vouched,
                                .voids = bench->voids};
    for (int i = 0; i < GM_WAYS; i++) {
        int longest = (int)gm_whole_cells(bench->options->fill, i < 2 ? resolution : resolution * GM_SQRT2);
        args.ways[i] = (gm_way){directions[i][0], directions[i][1], longest,
                                GM_MIN(longest * fills_if_vouched, GM_LONGEST_WALK),
                                i < 2 ? GM_STRAIGHT_COST : GM_DIAGONAL_COST};
    }
    return args;
}

static void find_voids(gm_workbench *bench)
{
    bench->voids = gm_alloc_zeroed(bench->queue, bench->cells);
    if (!has_gaps_to_close(bench))
        return;
    uint8_t *undercut = gm_alloc_zeroed(bench->queue, bench->cells);
    gm_find_voids_args args = gaps_of(bench, bench->seen_floors, 1);
    args.undercut = undercut;
    gm_run(bench->queue, GM_OP_find_voids, &args, bench->cells, GM_WAYS);
    GM_RUN(bench->queue, widen_voids, bench->width, bench->height, .undercut = undercut,
           .has_points = args.has_points, .width = bench->width, .height = bench->height,
           .reach = (int)fmin(RIM_SHADOW * bench->source->grid.inverse, GM_MAX_REACH), .voids = bench->voids);
    gm_free(bench->queue, undercut);
}

void gm_need_seen_floors(gm_workbench *bench)
{
    if (bench->seen_floors)
        return;
    const double *ground = gm_seen_ground(bench);
    double *floors = gm_new_values(bench);
    size_t size = bench->cells * sizeof *bench->standing;
    bench->seen_standing = gm_alloc(bench->queue, size);
    bench->standing = gm_alloc(bench->queue, size);
    GM_RUN(bench->queue, read_floor, bench->width, bench->height, .cells = *bench->source,
           .highs = bench->highs, .ground = ground, .robot_height = bench->options->robot_height,
           .least_face = gm_takes_stairs(bench) ? bench->options->max_step : 0, .passes = bench->passes,
           .floors = floors, .standing = bench->seen_standing);
    gm_copy(bench->queue, bench->standing, bench->seen_standing, size);
    bench->seen_floors = floors;
    if (bench->passes)
        find_voids(bench);
}

static double *close_slits(const gm_workbench *bench, const gm_bridge_gaps_args *bridged)
{
    double *closed = gm_new_values(bench);
    GM_RUN(
        bench->queue, close_slits, bench->width, bench->height, .filled = gm_sheet_of(bench, bridged->filled),
        .is_vouched = bench->is_vouched, .voids = bench->voids, .passes = bench->passes,
        .standing = bridged->standing ? bridged->standing : bench->seen_standing,
        .max_step = bench->options->max_step,
        .widest =
            (int)fmin(gm_whole_cells(fmin(WIDEST_SLIT, bench->options->fill), bench->source->grid.resolution),
                      GM_MAX_REACH),
        .closed = closed);
    gm_free(bench->queue, bridged->filled);
    return closed;
}

double *gm_close_gaps(gm_workbench *bench, const double *seen)
{
    if (seen == bench->seen_floors)
        bench->props = gm_alloc_zeroed(bench->queue, bench->cells);
    if (has_gaps_to_close(bench) && bench->passes)
        gm_need_seen_floors(bench);
    double *filled = gm_new_values(bench);
    gm_copy(bench->queue, filled, seen, bench->cells * sizeof *filled);
    if (!has_gaps_to_close(bench))
        return filled;
    uint16_t *merits = gm_alloc_zeroed(bench->queue, bench->cells * sizeof *merits);
    gm_bridge_gaps_args args = gaps_of(bench, seen, bench->is_vouched ? VOUCHED_FILLS : 1);
    args.filled = filled, args.merits = merits, args.props = bench->props;
    /* One way at a time, as of equal bridges the first stays. */
    for (int i = 0; i < GM_WAYS; i++) {
        args.ways[0] = args.ways[i];
        gm_run(bench->queue, GM_OP_bridge_gaps, &args, bench->cells, 1);
    }
    gm_free(bench->queue, merits);
    gm_free(bench->queue, args.has_points == bench->has_seen_floor ? NULL : args.has_points);
    return bench->is_vouched && bench->is_robots ? close_slits(bench, &args) : filled;
}
