#include "engine/layers/heights.h"

const gm_feet *gm_feet_under(const gm_workbench *bench, gm_eye eye)
{
    double *footings = gm_alloc(bench->queue, GM_FOOTING_WAYS * sizeof *footings);
    gm_feet *feet = gm_alloc(bench->queue, sizeof *feet);
    GM_RUN(bench->queue, find_footing, GM_FOOTING_WAYS, 1, .cells = *bench->source, .eye = eye,
           .footings = footings);
    GM_RUN(bench->queue, find_feet, GM_FOOTING_WAYS, 1, .footings = footings, .feet = feet);
    return feet;
}

void gm_need_heights(gm_workbench *bench)
{
    if (bench->highs)
        return;
    gm_eye eye = gm_locate(bench, bench->origin);
    bool is_robots = bench->is_robots && fabs(eye.z) < GM_HEIGHT_LIMIT;
    double *tops = bench->highs = gm_new_values(bench);
    bench->lows = gm_new_values(bench);
    gm_column *columns = bench->source->tiles ? gm_alloc(bench->queue, bench->cells * sizeof *columns) : NULL;
    if (bench->source->sights || bench->source->tiles) {
        bench->passes = gm_alloc(bench->queue, bench->cells * sizeof *bench->passes);
        bench->is_vouched = gm_alloc(bench->queue, bench->cells);
    }
    GM_RUN(bench->queue, read_heights, bench->width, bench->height, .cells = *bench->source, .eye = eye,
           .feet = is_robots ? gm_feet_under(bench, eye) : NULL, .highs = tops, .lows = bench->lows,
           .columns = columns, .passes = bench->passes, .is_vouched = bench->is_vouched);
    bench->source->columns = columns;
    if (!is_robots)
        return;
    bench->highs = gm_new_values(bench);
    GM_RUN(bench->queue, drop_reflections, bench->width, bench->height, .cells = *bench->source,
           .tops = gm_sheet_of(bench, tops), .eye = eye, .highs = bench->highs, .lows = bench->lows);
    gm_free(bench->queue, tops);
}

/* From this far, a ray's steps are still whole numbers. */
static double within_reach(double cells)
{
    return fmin(fmax(cells, -GM_FARTHEST_CELL), GM_FARTHEST_CELL);
}

gm_eye gm_locate(const gm_workbench *bench, const double position[3])
{
    const gm_geometry *grid = &bench->source->grid;
    return (gm_eye){within_reach((position[0] - grid->anchor_x) * grid->inverse - (double)grid->col - 0.5),
                    within_reach((position[1] - grid->anchor_y) * grid->inverse - (double)grid->row - 0.5),
                    position[2]};
}

/* By bisection, as libm's tan may round differently on another machine. */
double gm_max_gradient(const gm_workbench *bench)
{
    double low = 0, high = 0x1p20;
    for (int i = 0; i < 72; i++) {
        double middle = (low + high) / 2;
        *(gm_atan_degrees(middle) < bench->options->max_slope ? &low : &high) = middle;
    }
    return high;
}

int gm_reach_of(const gm_workbench *bench)
{
    return (int)fmax(gm_whole_cells(bench->options->radius, bench->source->grid.resolution), 1);
}

bool gm_takes_stairs(const gm_workbench *bench)
{
    const double lowest_riser = 0.15, gentlest_flight = 26;
    return bench->options->max_step >= lowest_riser && bench->options->max_slope >= gentlest_flight;
}
