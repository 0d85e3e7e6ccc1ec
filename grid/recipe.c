#include "grid/recipe.h"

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

static const double *make_percentile(gm_workbench *bench, const gm_layer_choice *choice)
{
    bool is_median = choice->layer->recipe == &gm_median_recipe;
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_percentile, bench->cells, 1, .cells = bench->source->cells,
           .share = is_median ? 0.5 : choice->percent / 100, .is_median = is_median, .values = values);
    return values;
}

const struct gm_recipe gm_percentile_recipe = {make_percentile, 0}, gm_median_recipe = {make_percentile, 0};
