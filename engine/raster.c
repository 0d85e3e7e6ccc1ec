#include "engine/raster.h"

#include "engine/layers/recipe.h"

/* Fine enough for nine decimals, and exact for nearly any layer. */
#define SUMMARY_TICKS 0x1p32

static const double *crop(gm_queue *queue, const double *values, const gm_geometry *grid,
                          const gm_geometry *area)
{
    if (gm_cell_count(area) == gm_cell_count(grid))
        return values;
    double *part = gm_alloc(queue, gm_cell_count(area) * sizeof *part);
    GM_RUN(queue, crop, area->width, area->height, .from = values, .grid = *grid, .area = *area, .to = part);
    return part;
}

static void compute_bands(const gm_layer_source *source, gm_raster *raster)
{
    gm_workbench bench = gm_workbench_for(raster->queue, source);
    gm_read_quantities_args read = {.cells = source->cells, .area = raster->grid};
    for (size_t i = 0; i < raster->band_count; i++) {
        gm_band *band = &raster->bands[i];
        const gm_layer *layer = band->choice.layer;
        if (layer->recipe) {
            band->values = crop(raster->queue, layer->recipe->make(&bench, &band->choice),
                                &source->cells.grid, &raster->grid);
            continue;
        }
        band->values = read.outputs[read.count] =
            gm_alloc(raster->queue, gm_cell_count(&raster->grid) * sizeof(double));
        read.quantities[read.count++] = (uint8_t)layer->quantity;
    }
    if (read.count)
        gm_run(raster->queue, GM_OP_read_quantities, &read, raster->grid.width, raster->grid.height);
}

static gm_summary summarise(const gm_raster *raster, gm_reduction array, gm_stats stats)
{
    if (stats.count == 0)
        return (gm_summary){0, gm_null(), gm_null(), gm_null(), gm_null()};
    double largest = fmax(fabs(gm_stats_min(&stats)), fabs(gm_stats_max(&stats)));
    if (largest * array.ticks_per_unit >= 0x1p62 || !gm_stats_spread_fits(&stats, array.ticks_per_unit)) {
        /* The extremes are right all the same, and give ticks whose squares fit for 2^31 cells. */
        array.ticks_per_unit = ldexp(1, 46 - ilogb(largest));
        gm_reduce(raster->queue, &array, 1, gm_cell_count(&raster->grid), &stats);
    }
    return (gm_summary){stats.count, gm_stats_min(&stats), gm_stats_max(&stats),
                        gm_stats_mean(&stats, array.ticks_per_unit),
                        gm_stats_stddev(&stats, array.ticks_per_unit)};
}

static void summarise_bands(gm_raster *raster)
{
    gm_reduction arrays[GM_MAX_LAYERS] = {0};
    gm_stats stats[GM_MAX_LAYERS];
    size_t count = raster->band_count;
    for (size_t i = 0; i < count; i++)
        arrays[i] = (gm_reduction){.values = raster->bands[i].values,
                                   .ticks_per_unit = SUMMARY_TICKS,
                                   .zero_is_empty = raster->bands[i].choice.layer->zero_is_empty};
    gm_reduce(raster->queue, arrays, count, gm_cell_count(&raster->grid), stats);
    for (size_t i = 0; i < count; i++)
        raster->bands[i].summary = summarise(raster, arrays[i], stats[i]);
}

bool gm_raster_compute(gm_queue *queue, const gm_layer_source *source, const gm_geometry *area,
                       const gm_layer_list *layers, gm_raster *raster, gm_error *err)
{
    if (!gm_terrain_check(&source->terrain, gm_layer_options(layers), area->resolution, err))
        return false;
    *raster = (gm_raster){.queue = queue, .grid = *area, .band_count = layers->count};
    for (size_t i = 0; i < layers->count; i++)
        raster->bands[i].choice = layers->items[i];
    compute_bands(source, raster);
    if (!layers->values_only)
        summarise_bands(raster);
    return gm_wait(queue, err);
}

bool gm_raster_sparse(const gm_raster *raster, gm_sparse *sparse, gm_error *err)
{
    gm_queue *queue = raster->queue;
    uint32_t cells = (uint32_t)gm_cell_count(&raster->grid);
    uint8_t *flags = gm_alloc_zeroed(queue, cells);
    for (size_t i = 0; !raster->listed && i < raster->band_count; i++)
        GM_RUN(queue, mark_values, cells, 1, .values = raster->bands[i].values,
               .zero_is_empty = raster->bands[i].choice.layer->zero_is_empty, .flags = flags);
    const uint32_t *indices =
        gm_select(queue, raster->listed ? raster->listed : flags, cells, &sparse->count);

    uint32_t count = (uint32_t)sparse->count;
    sparse->cols = gm_alloc(queue, count * sizeof(double));
    sparse->rows = gm_alloc(queue, count * sizeof(double));
    GM_RUN(queue, split_indices, count, 1, .indices = indices, .width = raster->grid.width,
           .cols = sparse->cols, .rows = sparse->rows);
    for (size_t i = 0; i < raster->band_count; i++) {
        sparse->values[i] = gm_alloc(queue, count * sizeof(double));
        GM_RUN(queue, gather, count, 1, .from = raster->bands[i].values, .indices = indices,
               .to = sparse->values[i]);
    }
    return gm_wait(queue, err);
}

static const void *band_as(const gm_raster *raster, size_t band, bool float64, size_t *size)
{
    uint32_t cells = (uint32_t)gm_cell_count(&raster->grid);
    *size = cells * (float64 ? sizeof(double) : sizeof(float));
    if (float64)
        return raster->bands[band].values;
    uint32_t *narrow = gm_alloc(raster->queue, *size);
    GM_RUN(raster->queue, narrow, cells, 1, .from = raster->bands[band].values, .to = narrow);
    return narrow;
}

const void *gm_raster_fetch(const gm_raster *raster, size_t band, bool float64, gm_error *err)
{
    size_t size;
    const void *values = band_as(raster, band, float64, &size);
    values = gm_fetch(raster->queue, values, size);
    return gm_wait(raster->queue, err) ? values : NULL;
}

bool gm_raster_copy_out(const gm_raster *raster, bool float64, uint8_t *to, gm_error *err)
{
    for (size_t size, band = 0; band < raster->band_count; band++, to += size) {
        const void *values = band_as(raster, band, float64, &size);
        gm_copy(raster->queue, to, values, size);
        gm_free(raster->queue, float64 ? NULL : values);
    }
    return gm_wait(raster->queue, err);
}
