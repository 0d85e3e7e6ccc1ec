/* grid/cells/cell_layers.h: the table of the layers that are read straight off a cell. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/output/printout.h"
#include "grid/sensors/layout.h"

#define GM_STATS GM_GET(cell, stats)
#define GM_DETAILS GM_GET(cell, details)
#define GM_ESTIMATE GM_GET(cell, estimate)

/* The unit of a layer that rises with a map's offset. */
#define GM_HEIGHT "m", .is_height = true

/* LAYER(name, unit, decimals in text, the channel that it reads, the fields that points need for it, meaning,
 *       its value for a `cell` of `cells` that has points) */
/* clang-format off */
#define GM_CELL_LAYERS(LAYER)                                                                                \
    LAYER(count, "points", 4, stats, 0, "Points in the cell.", (double)GM_STATS->count)                      \
    LAYER(min, GM_HEIGHT, 4, stats, 0, "The lowest height.", gm_stats_min(GM_STATS))                         \
    LAYER(max, GM_HEIGHT, 4, stats, 0, "The highest height.", gm_stats_max(GM_STATS))                        \
    LAYER(mean, GM_HEIGHT, 4, stats, 0, "The mean height.", gm_stats_mean(GM_STATS, GM_TICKS))               \
    LAYER(variance, "m^2", 8, stats, 0, "The variance of the heights, divided by n.",                        \
          gm_stats_variance(GM_STATS, GM_TICKS))                                                             \
    LAYER(stddev, "m", 4, stats, 0, "The square root of variance.", gm_stats_stddev(GM_STATS, GM_TICKS))     \
    LAYER(range, "m", 4, stats, 0, "max less min.", gm_stats_max(GM_STATS) - gm_stats_min(GM_STATS))         \
    LAYER(intensity, "", 4, details, GM_ROLE_BIT(GM_INTENSITY), "The mean intensity.",                       \
          gm_details_intensity(GM_DETAILS))                                                                  \
    LAYER(top_intensity, "", 4, details, GM_ROLE_BIT(GM_INTENSITY), "The intensity of the highest point.",   \
          GM_DETAILS->top_intensity ? gm_from_key(GM_DETAILS->top_intensity) : gm_null())                    \
    LAYER(color, "0xRRGGBB", 4, details, GM_COLOR_ROLES, "The colour of the highest point.",                 \
          GM_DETAILS->top_color ? (double)(GM_DETAILS->top_color - GM_HAS_COLOR) : gm_null())                \
    LAYER(elevation, GM_HEIGHT, 4, estimate, 0, "A map's estimate of the top surface.", GM_ESTIMATE->height) \
    LAYER(elevation_variance, "m^2", 8, estimate, 0, "The variance of elevation, which grows with age.",     \
          GM_ESTIMATE->variance + cells->variance_growth * (cells->now - GM_ESTIMATE->seen))                 \
    LAYER(age, "s", 4, estimate, 0, "The time from the cell's newest point to the map's newest.",            \
          cells->now - GM_ESTIMATE->seen)
/* clang-format on */

#define GM_LAYER_NUMBER(name, ...) GM_LAYER_##name,
enum { GM_CELL_LAYERS(GM_LAYER_NUMBER) GM_CELL_LAYER_COUNT };

/* A tile lacks a channel that is empty in all its cells, or that is newer than the tile. */
#define GM_LAYER_CASE(name, unit, decimals, channel, roles, meaning, value)                                  \
    case GM_LAYER_##name: {                                                                                  \
        if (cell.planes->channel)                                                                            \
            return (value);                                                                                  \
        __typeof__(cell.planes->channel[0]) empty;                                                           \
        gm_planes planes;                                                                                    \
        planes.channel = (__typeof__(planes.channel))memset(&empty, 0, sizeof empty);                        \
        cell.planes = &planes, cell.index = 0;                                                               \
        return (value);                                                                                      \
    }

/* The layers of a user's fields are numbered after those of the table. */
GM_INLINE double gm_field_layer_value(gm_field_rules rules, const uint64_t *words, int field)
{
    int rule = gm_rule_of(rules, field);
    return words && rule ? gm_field_value(rule, words + gm_words_before(rules, field)) : gm_null();
}

GM_INLINE double gm_cell_layer_value(const gm_cells *cells, gm_cell cell, bool has_points, int layer)
{
    if (!has_points)
        return layer == GM_LAYER_count ? 0 : gm_null();
    switch (layer) {
        GM_CELL_LAYERS(GM_LAYER_CASE)
    default:
        return gm_field_layer_value(cells->field_rules, gm_fields_of(cell), layer - GM_CELL_LAYER_COUNT);
    }
}

/* Several at once, so that each cell is loaded once. */
typedef struct {
    gm_cells cells;
    gm_geometry area;
    size_t stride; /* From one row of an output to the next. */
    double *outputs[GM_MAX_LAYERS];
    uint8_t layers[GM_MAX_LAYERS];
    uint32_t count;
} gm_read_cell_layers_args;

GM_INLINE gm_cell gm_cell_of_area(const gm_cells *cells, const gm_geometry *area, uint32_t col, uint32_t row)
{
    return gm_cell_at(cells, (uint32_t)(area->col - cells->grid.col) + col,
                      (uint32_t)(area->row - cells->grid.row) + row);
}

GM_INLINE void gm_read_cell_layers(const gm_read_cell_layers_args *args, uint32_t col, uint32_t row)
{
    gm_cell cell = gm_cell_of_area(&args->cells, &args->area, col, row);
    bool has_points = gm_has_points(&args->cells, cell);
    for (uint32_t i = 0; i < args->count; i++)
        args->outputs[i][row * args->stride + col] =
            gm_cell_layer_value(&args->cells, cell, has_points, args->layers[i]);
}

/* Flags the cells of a map that changed after a version, or that have not been in the window ever since. */
typedef struct {
    gm_cells cells;
    gm_geometry area, steady;
    size_t stride;
    uint64_t since;
    uint8_t *flags;
} gm_mark_changed_args;

GM_INLINE void gm_mark_changed(const gm_mark_changed_args *args, uint32_t col, uint32_t row)
{
    gm_cell cell = gm_cell_of_area(&args->cells, &args->area, col, row);
    args->flags[row * args->stride + col] =
        (cell.planes->estimate && GM_ESTIMATE->version > args->since) ||
        !gm_grid_has(&args->steady, args->area.col + col, args->area.row + row);
}
