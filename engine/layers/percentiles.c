/* The recipes of the median and the percentiles. */
#include "engine/layers/recipe.h"

static const double *make_percentile(gm_workbench *bench, const gm_layer_choice *choice)
{
    bool is_median = choice->layer->recipe == &gm_median_recipe;
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_percentile, bench->cells, 1, .cells = bench->source->cells,
           .share = is_median ? 0.5 : choice->percent / 100, .is_median = is_median, .values = values);
    return values;
}

const struct gm_recipe gm_percentile_recipe = {make_percentile, 0}, gm_median_recipe = {make_percentile, 0};
