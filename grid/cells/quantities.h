/* grid/cells/quantities.h: the layers that are read straight off a cell. */
#pragma once

#include "grid/cells/cell.h"
#include "grid/output/printout.h"

typedef enum {
    GM_COUNT,
    GM_MINIMUM,
    GM_MAXIMUM,
    GM_MEAN,
    GM_VARIANCE,
    GM_STDDEV,
    GM_RANGE,
    GM_MEAN_INTENSITY,
    GM_TOP_INTENSITY,
    GM_TOP_COLOR,
    GM_ELEVATION,
    GM_ELEVATION_VARIANCE,
    GM_AGE,
} gm_quantity;

GM_INLINE double gm_stats_stddev(const gm_stats *stats, double ticks_per_unit)
{
    double variance = gm_stats_variance(stats, ticks_per_unit);
    return gm_is_null(variance) ? variance : sqrt(variance);
}

GM_INLINE double gm_quantity_of(const gm_cells *cells, size_t cell, int quantity)
{
    const gm_stats *stats = &cells->stats[cell];
    if (stats->count == 0)
        return quantity == GM_COUNT ? 0 : gm_null();
    switch (quantity) {
    case GM_COUNT:
        return (double)stats->count;
    case GM_MINIMUM:
        return gm_stats_min(stats);
    case GM_MAXIMUM:
        return gm_stats_max(stats);
    case GM_MEAN:
        return gm_stats_mean(stats, GM_TICKS);
    case GM_VARIANCE:
        return gm_stats_variance(stats, GM_TICKS);
    case GM_STDDEV:
        return gm_stats_stddev(stats, GM_TICKS);
    case GM_RANGE:
        return gm_stats_max(stats) - gm_stats_min(stats);
    case GM_ELEVATION:
        return cells->estimates[cell].height;
    case GM_ELEVATION_VARIANCE:
        return cells->estimates[cell].variance +
               cells->variance_growth * (cells->now - cells->estimates[cell].seen);
    case GM_AGE:
        return cells->now - cells->estimates[cell].seen;
    case GM_MEAN_INTENSITY:
        return gm_details_intensity(&cells->details[cell]);
    case GM_TOP_INTENSITY:
        return cells->details[cell].top_intensity ? gm_from_key(cells->details[cell].top_intensity)
                                                  : gm_null();
    default:
        return cells->details[cell].top_color ? (double)(cells->details[cell].top_color - GM_HAS_COLOR)
                                              : gm_null();
    }
}

/* Several at once, so that each cell is loaded once. */
typedef struct {
    gm_cells cells;
    gm_geometry area;
    double *outputs[GM_MAX_LAYERS];
    uint8_t quantities[GM_MAX_LAYERS];
    uint32_t count;
} gm_read_quantities_args;

GM_INLINE void gm_read_quantities(const gm_read_quantities_args *args, uint32_t col, uint32_t row)
{
    size_t cell = gm_index_in(&args->cells.grid, args->area.col + col, args->area.row + row);
    for (uint32_t i = 0; i < args->count; i++)
        args->outputs[i][(size_t)row * args->area.width + col] =
            gm_quantity_of(&args->cells, cell, args->quantities[i]);
}
