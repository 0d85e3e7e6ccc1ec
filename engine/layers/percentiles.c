/* The recipes of the median and the percentiles. */
#include "engine/layers/recipe.h"

static const double *read_percentile(gm_workbench *bench, double share, bool is_median)
{
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_percentile, bench->width, bench->height, .cells = *bench->source,
           .share = share, .is_median = is_median, .values = values);
    return values;
}

const double *gm_make_median(gm_workbench *bench)
{
    return read_percentile(bench, 0.5, true);
}

const double *gm_make_p95(gm_workbench *bench)
{
    return read_percentile(bench, bench->percent / 100, false);
}
