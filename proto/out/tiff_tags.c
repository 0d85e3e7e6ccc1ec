#include "proto/out/tiff_tags.h"

#include <pthread.h>
#include <stdio.h>
#include <xtiffio.h>

#include "proto/out/formats.h"

static TIFFExtendProc earlier_extender;

static void add_gdal_tags(TIFF *tiff)
{
    static const TIFFFieldInfo tags[] = {{TIFFTAG_GDAL_METADATA, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII,
                                          FIELD_CUSTOM, true, false, "GDALMetadata"},
                                         {TIFFTAG_GDAL_NODATA, TIFF_VARIABLE, TIFF_VARIABLE, TIFF_ASCII,
                                          FIELD_CUSTOM, true, false, "GDALNoData"}};
    TIFFMergeFieldInfo(tiff, tags, GM_COUNT_OF(tags));
    if (earlier_extender)
        earlier_extender(tiff);
}

static void learn_tags(void)
{
    XTIFFInitialize();
    earlier_extender = TIFFSetTagExtender(add_gdal_tags);
}

void gm_tiff_learn_tags(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, learn_tags);
}

bool gm_tiff_set_image(TIFF *tiff, const gm_answer *answer, uint32_t width, uint32_t height)
{
    static const uint16_t unspecified[GM_MAX_LAYERS] = {EXTRASAMPLE_UNSPECIFIED};
    int bands = (int)answer->raster->band_count;
    return TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, width) && TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, height) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, bands) &&
           TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, (int)(8 * gm_value_size(answer))) &&
           TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP) &&
           TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK) &&
           TIFFSetField(tiff, TIFFTAG_PLANARCONFIG,
                        bands > 1 ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG) &&
           (bands == 1 || TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, bands - 1, unspecified)) &&
           TIFFSetField(tiff, TIFFTAG_GDAL_NODATA, "nan");
}

/* No character of a layer's name needs escaping. */
static bool set_band_names(TIFF *tiff, const gm_raster *raster)
{
    char xml[128 * (GM_MAX_LAYERS + 1)] = "<GDALMetadata>";
    size_t size = strlen(xml);
    for (size_t i = 0; i < raster->band_count; i++)
        size += (size_t)snprintf(xml + size, sizeof xml - size,
                                 "<Item name=\"DESCRIPTION\" sample=\"%zu\" role=\"description\">%s</Item>",
                                 i, raster->bands[i].choice.name);
    snprintf(xml + size, sizeof xml - size, "</GDALMetadata>");
    return TIFFSetField(tiff, TIFFTAG_GDAL_METADATA, xml);
}

static bool set_place(TIFF *tiff, const gm_geometry *grid)
{
    gm_box box = gm_geometry_bounds(grid);
    double scale[] = {grid->resolution, grid->resolution, 0}, top_left[] = {0, 0, 0, box.xmin, box.ymax, 0};
    return TIFFSetField(tiff, TIFFTAG_GEOPIXELSCALE, 3, scale) &&
           TIFFSetField(tiff, TIFFTAG_GEOTIEPOINTS, 6, top_left);
}

static bool set_crs(TIFF *tiff, const gm_crs *crs)
{
    return !crs || !crs->key_count ||
           (TIFFSetField(tiff, TIFFTAG_GEOKEYDIRECTORY, crs->key_count, crs->keys) &&
            (!crs->double_count ||
             TIFFSetField(tiff, TIFFTAG_GEODOUBLEPARAMS, crs->double_count, crs->doubles)) &&
            (!crs->ascii[0] || TIFFSetField(tiff, TIFFTAG_GEOASCIIPARAMS, crs->ascii)));
}

bool gm_tiff_set_meaning(TIFF *tiff, const gm_answer *answer)
{
    return set_band_names(tiff, answer->raster) && set_place(tiff, &answer->raster->grid) &&
           set_crs(tiff, answer->crs);
}
