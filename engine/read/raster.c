#include "engine/read/raster.h"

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
