#include "engine/layers/heights.h"

void gm_need_heights(gm_workbench *bench)
{
    if (bench->highs)
        return;
    bench->highs = gm_new_values(bench);
    bench->lows = gm_new_values(bench);
    GM_RUN(bench->queue, read_heights, bench->width, bench->height, .cells = *bench->source,
           .sensor_z = bench->origin[2], .highs = bench->highs, .lows = bench->lows);
}

void gm_locate_sensor(const gm_workbench *bench, double at[2])
{
    const gm_geometry *grid = &bench->source->grid;
    at[0] = (bench->origin[0] - grid->anchor_x) * grid->inverse - (double)grid->col - 0.5;
    at[1] = (bench->origin[1] - grid->anchor_y) * grid->inverse - (double)grid->row - 0.5;
    /* From this far, a ray's steps are still whole numbers. */
    for (int axis = 0; axis < 2; axis++)
        at[axis] = fmin(fmax(at[axis], -GM_FARTHEST_CELL), GM_FARTHEST_CELL);
}

int gm_reach_of(const gm_workbench *bench)
{
    return (int)fmax(gm_whole_cells(bench->options->radius, bench->source->grid.resolution), 1);
}
