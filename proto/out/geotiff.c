/* GeoTIFF: a named floating-point band for each layer, north up, with NaN for nodata. */
#include <stdio.h>

#include "grid/backend/ops.h"
#include "proto/out/formats.h"
#include "proto/out/geokeys.h"
#include "proto/out/tiff_file.h"

enum {
    TAG_PIXEL_SCALE = 33550,
    TAG_TIE_POINT = 33922,
    TAG_GDAL_METADATA = 42112,
    TAG_GDAL_NODATA = 42113,
    STRIP_SIZE = 64 << 10,
};

#define GEO_TAG(tag, type, name)                                                                             \
    {                                                                                                        \
        tag, TIFF_VARIABLE, TIFF_VARIABLE, type, FIELD_CUSTOM, true, (type) != TIFF_ASCII, name              \
    }

static const TIFFFieldInfo geo_tags[] = {
    GEO_TAG(TAG_PIXEL_SCALE, TIFF_DOUBLE, "ModelPixelScale"),
    GEO_TAG(TAG_TIE_POINT, TIFF_DOUBLE, "ModelTiepoint"),
    GEO_TAG(GM_TAG_GEO_KEYS, TIFF_SHORT, "GeoKeyDirectory"),
    GEO_TAG(GM_TAG_GEO_DOUBLES, TIFF_DOUBLE, "GeoDoubleParams"),
    GEO_TAG(GM_TAG_GEO_ASCII, TIFF_ASCII, "GeoAsciiParams"),
    GEO_TAG(TAG_GDAL_METADATA, TIFF_ASCII, "GDALMetadata"),
    GEO_TAG(TAG_GDAL_NODATA, TIFF_ASCII, "GDALNoData"),
};

static size_t row_size(const gm_answer *answer)
{
    return answer->raster->grid.width * gm_value_size(answer);
}

static uint32_t rows_per_strip(const gm_answer *answer)
{
    return (uint32_t)GM_MIN(gm_divide_up(STRIP_SIZE, row_size(answer)), answer->raster->grid.height);
}

static bool set_layout(TIFF *tiff, const gm_answer *answer)
{
    static const uint16_t unspecified[GM_MAX_LAYERS] = {EXTRASAMPLE_UNSPECIFIED};
    const gm_raster *raster = answer->raster;
    int bands = (int)raster->band_count;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, raster->grid.width) &&
           TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, raster->grid.height) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, bands) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)(8 * gm_value_size(answer))) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) &&
           TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                        bands > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG) &&
           TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, rows_per_strip(answer)) &&
           (bands == 1 || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, bands - 1, unspecified));
}

/* Names come from the table of layers, so they need no escaping. */
static bool set_band_names(TIFF *tiff, const gm_raster *raster)
{
    char xml[128 * (GM_MAX_LAYERS + 1)] = "<GDALMetadata>";
    size_t size = strlen(xml);
    for (size_t i = 0; i < raster->band_count; i++)
        size += (size_t)snprintf(xml + size, sizeof xml - size,
                                 "<Item name=\"DESCRIPTION\" sample=\"%zu\" role=\"description\">%s</Item>",
                                 i, raster->bands[i].choice.name);
    snprintf(xml + size, sizeof xml - size, "</GDALMetadata>");
    return TIFFSetField(tiff, TAG_GDAL_METADATA, xml) && TIFFSetField(tiff, TAG_GDAL_NODATA, "nan");
}

static bool set_place(TIFF *tiff, const gm_geometry *grid)
{
    gm_box box = gm_geometry_bounds(grid);
    double scale[] = {grid->resolution, grid->resolution, 0}, top_left[] = {0, 0, 0, box.xmin, box.ymax, 0};
    return TIFFSetField(tiff, TAG_PIXEL_SCALE, 3, scale) && TIFFSetField(tiff, TAG_TIE_POINT, 6, top_left);
}

static bool set_crs(TIFF *tiff, const gm_answer *answer)
{
    gm_crs asked = {.epsg = answer->options->epsg};
    gm_geokeys keys;
    gm_geokeys_from(answer->options->has_crs || !answer->input ? &asked : &answer->input->crs, &keys);
    return (!keys.key_count ||
            TIFFSetField(tiff, GM_TAG_GEO_KEYS, (int)(4 * (keys.key_count + 1)), keys.directory)) &&
           (!keys.double_count ||
            TIFFSetField(tiff, GM_TAG_GEO_DOUBLES, (int)keys.double_count, keys.doubles)) &&
           (!keys.ascii_size || TIFFSetField(tiff, GM_TAG_GEO_ASCII, keys.ascii));
}

/* On the host, top row first, until the queue closes. */
static const uint8_t *fetch_north_up(const gm_answer *answer, size_t band, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    const gm_geometry *grid = &raster->grid;
    size_t size = row_size(answer) * grid->height;
    void *turned = gm_alloc(raster->queue, size);
    GM_RUN(raster->queue, north_up, grid->width, grid->height, .from = raster->bands[band].values,
           .width = grid->width, .height = grid->height, .float64 = answer->options->float64, .to = turned);
    const uint8_t *bytes = gm_fetch(raster->queue, turned, size);
    return gm_wait(raster->queue, err) ? bytes : NULL;
}

static bool write_band(gm_tiff_file *file, const gm_answer *answer, size_t band, gm_error *err)
{
    const uint8_t *bytes = fetch_north_up(answer, band, err);
    size_t size = row_size(answer) * answer->raster->grid.height,
           strip = row_size(answer) * rows_per_strip(answer);
    bool ok = bytes != NULL;
    for (size_t done = 0; ok && done < size; done += strip)
        ok = gm_tiff_lend_strip(file, bytes + done, GM_MIN(strip, size - done));
    return ok;
}

bool gm_encode_geotiff(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    /* Classic TIFF's offsets end at 4 GiB, and the tags of such a file take under 1 MiB. */
    bool big = row_size(answer) * raster->grid.height * raster->band_count > UINT32_MAX - (1U << 20);
    gm_tiff_file file;
    if (!gm_tiff_open(&file, big, body, err))
        return false;
    bool ok = gm_tiff_check(&file, TIFFMergeFieldInfo(file.tiff, geo_tags, GM_COUNT_OF(geo_tags)) == 0 &&
                                       set_layout(file.tiff, answer) && set_band_names(file.tiff, raster) &&
                                       set_place(file.tiff, &raster->grid) && set_crs(file.tiff, answer));
    for (size_t i = 0; ok && i < raster->band_count; i++)
        ok = gm_may_go_on(err) && write_band(&file, answer, i, err);
    return gm_tiff_close(&file, ok);
}
