#include "engine/read/raster.h"

#include "grid/backend/lending.h"

enum { CELLS_A_COPY = 2 << 20 };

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

size_t gm_raster_size(const gm_raster *raster, bool float64)
{
    return raster->band_count * gm_cell_count(&raster->grid) * (float64 ? sizeof(double) : sizeof(float));
}

static void narrow_bands(const gm_raster *raster, size_t first, size_t count, uint32_t *to)
{
    uint32_t cells = (uint32_t)gm_cell_count(&raster->grid);
    for (size_t i = 0; to && i < count; i++)
        GM_RUN(raster->queue, narrow, cells, 1, .from = raster->bands[first + i].values,
               .to = to + i * cells);
}

const void *gm_raster_fetch(const gm_raster *raster, size_t band, bool float64, gm_error *err)
{
    size_t size = gm_cell_count(&raster->grid) * (float64 ? sizeof(double) : sizeof(float));
    uint32_t *narrow = float64 ? NULL : gm_alloc(raster->queue, size);
    narrow_bands(raster, band, 1, narrow);
    const void *values =
        gm_fetch(raster->queue, float64 ? (const void *)raster->bands[band].values : narrow, size);
    return gm_wait(raster->queue, err) ? values : NULL;
}

void gm_raster_send(const gm_raster *raster, bool float64, void *to)
{
    gm_queue *queue = raster->queue;
    size_t cells = gm_cell_count(&raster->grid), bands = raster->band_count;
    if (float64) {
        for (size_t i = 0; i < bands; i++)
            gm_copy(queue, (double *)to + i * cells, raster->bands[i].values, cells * sizeof(double));
    } else if (gm_runs_on_host(queue) || gm_is_on_loan(queue, to)) {
        narrow_bands(raster, 0, bands, to);
    } else {
        /* Several bands a copy, as a device takes a while to turn from kernels to copies and back. */
        size_t most = GM_MAX(1, CELLS_A_COPY / GM_MAX(cells, 1));
        for (size_t first = 0, count; first < bands; first += count) {
            count = GM_MIN(most, bands - first);
            uint32_t *narrow = gm_alloc(queue, count * cells * sizeof *narrow);
            narrow_bands(raster, first, count, narrow);
            gm_copy(queue, (uint32_t *)to + first * cells, narrow, count * cells * sizeof *narrow);
            gm_free(queue, narrow);
        }
    }
}
