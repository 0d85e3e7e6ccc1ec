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

/* Copies the surface, and lists the cells that have a height. */
static gm_bridge_gaps_args start_filling(const gm_workbench *bench, const double *seen, size_t *count)
{
    uint8_t *has_points = gm_alloc(bench->queue, bench->cells);
    double *filled = gm_new_values(bench);
    GM_RUN(bench->queue, start_filling, bench->cells, 1, .seen = seen, .filled = filled,
           .has_points = has_points);
    return (gm_bridge_gaps_args){.cells = *bench->source,
                                 .seen = gm_sheet_of(bench, seen),
                                 .has_points = has_points,
                                 .starts = gm_select(bench->queue, has_points, bench->cells, count),
                                 .max_step = bench->options->max_step,
                                 .standing = seen == bench->seen_floors ? bench->standing : NULL,
                                 .passes = bench->passes,
                                 .is_vouched = bench->is_vouched,
                                 .filled = filled};
}

static void run_each_way(const gm_workbench *bench, gm_op op, gm_bridge_gaps_args *args, size_t count)
{
    static const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    double resolution = bench->source->grid.resolution;
    for (int i = 0; i < 4; i++) {
        args->east = directions[i][0];
        args->north = directions[i][1];
        args->longest = (int)gm_whole_cells(bench->options->fill, i < 2 ? resolution : resolution * GM_SQRT2);
        args->longest_vouched =
            GM_MIN(args->longest * (op == GM_OP_bridge_gaps && args->is_vouched ? VOUCHED_FILLS : 1),
                   GM_LONGEST_WALK);
        args->step_cost = i < 2 ? GM_STRAIGHT_COST : GM_DIAGONAL_COST;
        gm_run(bench->queue, op, args, (uint32_t)count, 1);
    }
}

static void find_voids(gm_workbench *bench)
{
    bench->voids = gm_alloc_zeroed(bench->queue, bench->cells);
    if (!has_gaps_to_close(bench))
        return;
    size_t count;
    gm_find_voids_args args = start_filling(bench, bench->seen_floors, &count);
    args.voids = gm_alloc_zeroed(bench->queue, bench->cells);
    run_each_way(bench, GM_OP_find_voids, &args, count);
    GM_RUN(bench->queue, widen_voids, bench->width, bench->height, .voids = args.voids,
           .has_points = args.has_points, .width = bench->width, .height = bench->height,
           .reach = (int)fmin(RIM_SHADOW * bench->source->grid.inverse, GM_MAX_REACH), .wider = bench->voids);
    const void *spent[] = {args.voids, args.has_points, args.starts, args.filled};
    for (size_t i = 0; i < GM_COUNT_OF(spent); i++)
        gm_free(bench->queue, spent[i]);
}

static bool has_rays(const gm_workbench *bench)
{
    return bench->source->sights || bench->source->tiles;
}

void gm_need_seen_floors(gm_workbench *bench)
{
    if (bench->seen_floors)
        return;
    const double *ground = gm_seen_ground(bench);
    double *floors = gm_new_values(bench);
    bench->standing = gm_alloc(bench->queue, bench->cells * sizeof *bench->standing);
    if (has_rays(bench)) {
        bench->passes = gm_alloc(bench->queue, bench->cells * sizeof *bench->passes);
        bench->is_vouched = gm_alloc(bench->queue, bench->cells);
        GM_RUN(bench->queue, read_passes, bench->width, bench->height, .cells = *bench->source,
               .passes = bench->passes, .is_vouched = bench->is_vouched);
    }
    GM_RUN(bench->queue, read_floor, bench->width, bench->height, .cells = *bench->source,
           .highs = bench->highs, .ground = ground, .robot_height = bench->options->robot_height,
           .least_face = gm_takes_stairs(bench) ? bench->options->max_step : 0, .passes = bench->passes,
           .floors = floors, .standing = bench->standing);
    bench->seen_floors = floors;
    if (has_rays(bench))
        find_voids(bench);
}

static double *close_slits(const gm_workbench *bench, const gm_bridge_gaps_args *bridged)
{
    double *closed = gm_new_values(bench);
    GM_RUN(
        bench->queue, close_slits, bench->width, bench->height, .filled = gm_sheet_of(bench, bridged->filled),
        .is_vouched = bench->is_vouched, .voids = bench->voids, .passes = bench->passes,
        .standing = bench->standing, .max_step = bench->options->max_step,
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
    if (!has_gaps_to_close(bench)) {
        double *filled = gm_new_values(bench);
        gm_copy(bench->queue, filled, seen, bench->cells * sizeof *filled);
        return filled;
    }
    if (has_rays(bench))
        gm_need_seen_floors(bench);
    size_t count;
    gm_bridge_gaps_args args = start_filling(bench, seen, &count);
    args.voids = bench->voids;
    args.props = bench->props;
    args.merits = gm_alloc_zeroed(bench->queue, bench->cells * sizeof *args.merits);
    run_each_way(bench, GM_OP_bridge_gaps, &args, count);
    gm_free(bench->queue, args.merits);
    gm_free(bench->queue, args.has_points);
    gm_free(bench->queue, args.starts);
    return bench->is_vouched && bench->is_robots ? close_slits(bench, &args) : args.filled;
}
