#include "engine/layers/recipe.h"

gm_workbench gm_workbench_for(gm_queue *queue, const gm_layer_source *source)
{
    const gm_geometry *grid = &source->cells.grid;
    return (gm_workbench){.queue = queue,
                          .source = source,
                          .width = grid->width,
                          .height = grid->height,
                          .cells = (uint32_t)gm_cell_count(grid)};
}

double *gm_new_values(const gm_workbench *bench)
{
    return gm_alloc(bench->queue, bench->cells * sizeof(double));
}
