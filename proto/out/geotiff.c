/* GeoTIFF: a named floating-point band for each layer, north up, with NaN for nodata. Uncompressed, it is in
 * strips that the answer borrows. */
#include "proto/out/formats.h"
#include "proto/out/tiff_file.h"
#include "proto/out/tiff_tags.h"
#include "proto/out/tiled_tiff.h"

enum { STRIP_SIZE = 64 << 10 };

static size_t row_size(const gm_answer *answer)
{
    return answer->raster->grid.width * gm_value_size(answer);
}

static uint32_t rows_per_strip(const gm_answer *answer)
{
    return (uint32_t)GM_MIN(gm_divide_up(STRIP_SIZE, row_size(answer)), answer->raster->grid.height);
}

static bool write_band(gm_tiff_file *file, const gm_answer *answer, size_t band, gm_error *err)
{
    const gm_geometry *grid = &answer->raster->grid;
    const uint8_t *bytes =
        gm_fetch_north_up(answer, answer->raster->bands[band].values, grid->width, grid->height, err);
    size_t size = row_size(answer) * grid->height, strip = row_size(answer) * rows_per_strip(answer);
    bool ok = bytes != NULL;
    for (size_t done = 0; ok && done < size; done += strip)
        ok = gm_tiff_lend_strip(file, bytes + done, GM_MIN(strip, size - done));
    return ok;
}

bool gm_encode_geotiff(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    if (answer->options->compression != GM_UNCOMPRESSED)
        return gm_write_tiled_tiff(answer, false, body, err);
    /* Classic TIFF's offsets end at 4 GiB, and the tags of such a file take under 1 MiB. */
    bool big = row_size(answer) * raster->grid.height * raster->band_count > UINT32_MAX - (1U << 20);
    gm_tiff_file file;
    gm_tiff_learn_tags();
    if (!gm_tiff_open(&file, big, body, err))
        return false;
    bool ok =
        gm_tiff_check(&file, gm_tiff_set_image(file.tiff, answer, raster->grid.width, raster->grid.height) &&
                                 TIFFSetField(file.tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) &&
                                 TIFFSetField(file.tiff, TIFFTAG_ROWSPERSTRIP, rows_per_strip(answer)) &&
                                 gm_tiff_set_meaning(file.tiff, answer));
    for (size_t i = 0; ok && i < raster->band_count; i++)
        ok = gm_may_go_on(err) && write_band(&file, answer, i, err);
    return gm_tiff_close(&file, ok);
}

bool gm_settle_cog(gm_output_options *options, GM_UNUSED gm_error *err)
{
    if (!options->has_compression)
        options->compression = GM_DEFLATE;
    return true;
}

bool gm_encode_cog(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    return gm_write_tiled_tiff(answer, true, body, err);
}
