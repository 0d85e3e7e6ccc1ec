#include "proto/out/lookups.h"

#include <stdio.h>

#include "proto/document.h"
#include "proto/out/formats.h"

bool gm_encode_cell(const gm_answer *answer, const gm_geometry *window, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    cJSON *cell = cJSON_CreateObject(), *layers = NULL;
    bool ok = gm_json_add(cell, "col", gm_json_exact((double)(raster->grid.col - window->col))) &&
              gm_json_add(cell, "row", gm_json_exact((double)(raster->grid.row - window->row))) &&
              (layers = cJSON_AddObjectToObject(cell, "layers"));
    /* The statistics of one cell are its value. */
    for (size_t i = 0; ok && i < raster->band_count; i++) {
        const gm_band *band = &raster->bands[i];
        double value = !band->summary.cells && band->choice.layer->zero_is_empty ? 0 : band->summary.max;
        ok = gm_json_add(layers, band->choice.name, gm_json_rounded(value, gm_band_decimals(answer, i)));
    }
    return gm_json_write(gm_json_if(ok, cell), false, body, err);
}

static bool write_json(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    for (size_t i = 0; i < raster->band_count; i++) {
        if (!gm_rope_printf(body, err, "%s\"%s\":[", i ? "]," : "{\"layers\":{",
                            raster->bands[i].choice.name))
            return false;
        gm_print_array(raster->queue, raster->bands[i].values, raster->grid.width, raster->grid.width,
                       gm_band_decimals(answer, i), body);
    }
    return gm_rope_printf(body, err, "]}}\n") && gm_wait(raster->queue, err);
}

static bool write_names(const gm_raster *raster, gm_rope *body, gm_error *err)
{
    for (size_t i = 0; i < raster->band_count; i++)
        if (!gm_rope_printf(body, err, "%s\"%s\"", i ? "," : "{\"layers\":[", raster->bands[i].choice.name))
            return false;
    return gm_rope_printf(body, err, "]}\n");
}

bool gm_holds_samples(const gm_output_format *format)
{
    return format->encode == gm_encode_json || format->encode == gm_encode_npy ||
           format->encode == gm_encode_arrays;
}

bool gm_encode_samples(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_output_format *format = answer->options->format;
    if (format->encode == gm_encode_json)
        return write_json(answer, body, err);
    char count[16];
    snprintf(count, sizeof count, "%u", answer->raster->grid.width);
    return gm_write_npy(answer, count, body, err) &&
           (format->encode == gm_encode_npy || write_names(answer->raster, body, err));
}
