/* The recipes of surfaces and their shape. */
#include "engine/layers/blind_spot.h"
#include "engine/layers/gaps.h"
#include "engine/layers/ground.h"
#include "engine/layers/heights.h"

/* Under a ceiling, a person can stand. */
#define HEADROOM 1.8

static double *complete(gm_workbench *bench, const double *seen)
{
    double *surface = gm_close_gaps(bench, seen);
    gm_fill_blind_spot(bench, surface, 0);
    return surface;
}

const double *gm_make_filled(gm_workbench *bench)
{
    if (bench->filled)
        return bench->filled;
    gm_need_heights(bench);
    bench->tops = bench->highs;
    if (bench->is_robots) {
        double *tops = gm_new_values(bench);
        GM_RUN(bench->queue, leave_ceilings, bench->width, bench->height, .cells = *bench->source,
               .highs = bench->highs, .ground = gm_seen_ground(bench), .eye = bench->origin[2],
               .headroom = fmax(bench->options->robot_height, HEADROOM), .tops = tops);
        bench->tops = tops;
    }
    return bench->filled = complete(bench, bench->tops);
}

const double *gm_make_seen(gm_workbench *bench)
{
    const double *filled = gm_make_filled(bench);
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_seen, bench->cells, 1, .tops = bench->tops, .filled = filled, .values = values);
    return values;
}

const double *gm_make_upper_bound(gm_workbench *bench)
{
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_upper_bound, bench->width, bench->height, .cells = *bench->source,
           .values = values);
    return values;
}

const double *gm_make_ground(gm_workbench *bench)
{
    if (bench->ground)
        return bench->ground;
    double *ground = complete(bench, gm_seen_ground(bench));
    gm_fill_ground_amid(bench, ground);
    return bench->ground = ground;
}

const double *gm_make_height(gm_workbench *bench)
{
    const double *filled = gm_make_filled(bench), *ground = gm_make_ground(bench);
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, subtract, bench->cells, 1, .from = filled, .less = ground, .values = values);
    return values;
}

static const double *read_plane(gm_workbench *bench, gm_op op, int axis)
{
    int reach = gm_reach_of(bench);
    gm_find_slope_args args = {.job = {gm_make_filled(bench), NULL, reach, reach},
                               .inverse = bench->source->grid.inverse,
                               .axis = axis};
    args.job.to = gm_new_values(bench);
    gm_run(bench->queue, op, &args, bench->width, bench->height);
    return args.job.to;
}

const double *gm_make_slope(gm_workbench *bench)
{
    return read_plane(bench, GM_OP_find_slope, 0);
}

const double *gm_make_normal_x(gm_workbench *bench)
{
    return read_plane(bench, GM_OP_find_normal, 0);
}

const double *gm_make_normal_y(gm_workbench *bench)
{
    return read_plane(bench, GM_OP_find_normal, 1);
}

const double *gm_make_normal_z(gm_workbench *bench)
{
    return read_plane(bench, GM_OP_find_normal, 2);
}

const double *gm_make_roughness(gm_workbench *bench)
{
    return read_plane(bench, GM_OP_find_roughness, 0);
}

const double *gm_make_step(gm_workbench *bench)
{
    const double *filled = gm_make_filled(bench);
    double *ledges = gm_new_values(bench);
    GM_RUN(bench->queue, find_ledges, bench->width, bench->height,
           .job = {filled, ledges, 1, GM_LEDGE_REACH});
    /* A ledge lies between two cells and shows in both, so it has reached one cell already. */
    int reach = gm_reach_of(bench) - 1;
    if (reach == 0)
        return ledges;
    double *steps = gm_new_values(bench);
    GM_RUN(bench->queue, find_greatest, bench->width, bench->height, .job = {ledges, steps, reach, reach});
    gm_free(bench->queue, ledges);
    return steps;
}
