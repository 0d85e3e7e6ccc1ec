/* grid/cells/percentile.h: exact percentiles, from a batch's values sorted by cell. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/sensors/point.h"

/* Lists the cell and the value of each record. One that reaches no cell gets the index after the last. */
typedef struct {
    gm_layout layout;
    gm_rules rules;
    gm_geometry grid;
    const uint8_t *records;
    uint32_t *cells;
    uint64_t *keys;
} gm_list_values_args;

GM_INLINE void gm_list_values(const gm_list_values_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    const gm_rules *rules = &args->rules;
    const uint8_t *record = args->records + (size_t)i * args->layout.stride;
    gm_sample sample;
    double at[3];
    gm_read_position(&args->layout, record, i, at);
    gm_sample_locate(&sample, rules, &args->layout, record, at);
    int32_t place = gm_place(rules, &args->grid, sample.x, sample.y, sample.z, sample.value,
                             gm_is_dropped(rules, &args->layout, record, at));
    args->cells[i] = place < 0 ? (uint32_t)gm_cell_count(&args->grid) : (uint32_t)place;
    args->keys[i] = gm_key_of(sample.value);
}

typedef struct {
    gm_cells cells;
    double share; /* 0 to 1. */
    bool is_median;
    double *values;
} gm_read_percentile_args;

/* Rounds as numpy.percentile and numpy.median do, which differ in the last bit. */
GM_INLINE double gm_percentile_of(const uint64_t *keys, uint64_t count, double share, bool is_median)
{
    double position = (double)(count - 1) * share, part = position - floor(position);
    uint64_t below = (uint64_t)position;
    double low = gm_from_key(keys[below]), high = gm_from_key(keys[below + (part > 0)]);
    if (is_median)
        return (low + high) / 2 + 0.0;
    return (part < 0.5 ? low + (high - low) * part : high - (high - low) * (1 - part)) + 0.0;
}

GM_INLINE void gm_read_percentile(const gm_read_percentile_args *args, uint32_t col, uint32_t row)
{
    uint32_t cell = row * args->cells.grid.width + col;
    const gm_sorted *points = &args->cells.points;
    uint64_t count = GM_GET(gm_cell_at(&args->cells, col, row), stats)->count;
    size_t first = 0;
    for (size_t end = count ? points->count : 0; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (points->cells[middle] < cell)
            first = middle + 1;
        else
            end = middle;
    }
    args->values[cell] =
        count ? gm_percentile_of(&points->keys[first], count, args->share, args->is_median) : gm_null();
}
