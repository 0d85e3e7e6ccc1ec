#include "proto/out/colormap.h"

#include <stdlib.h>

#include "engine/options/values.h"
#include "grid/cells/cell_layers.h"

/* The first is the default. It and magma are samples of the maps by Smith, van der Walt and Firing (CC0). */
static const gm_colormap colormaps[] = {
    {"viridis", {0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725}},
    {"magma", {0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf}},
    {"terrain", {0x2e6b4f, 0x4f8f55, 0x86ad62, 0xc2c878, 0xdcc183, 0xbf9765, 0x9c7860, 0xbdb0a8, 0xf7f7f5}},
    {"diverging", {0x23509c, 0x4a7fbf, 0x86aed6, 0xc2d7e8, 0xf3f1ee, 0xf0cbb8, 0xe2987c, 0xc95f4b, 0xa0222a}},
    {"gray", {0x000000, 0x202020, 0x404040, 0x606060, 0x808080, 0x9f9f9f, 0xbfbfbf, 0xdfdfdf, 0xffffff}},
};

bool gm_colormap_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    size_t index;
    if (!GM_PARSE_NAME(text, colormaps, &index, err))
        return false;
    *(const gm_colormap **)value = &colormaps[index];
    return true;
}

gm_color gm_color_unpack(uint32_t rgb)
{
    return (gm_color){rgb >> 16 & 255, rgb >> 8 & 255, rgb & 255};
}

gm_color gm_color_at(const gm_colormap *colormap, double position)
{
    const uint32_t *stops = (colormap ? colormap : &colormaps[0])->stops;
    double along = position * (GM_COLOR_STOPS - 1);
    int stop = GM_MIN((int)along, GM_COLOR_STOPS - 2);
    gm_color from = gm_color_unpack(stops[stop]), to = gm_color_unpack(stops[stop + 1]);
    double part = along - stop;
    return (gm_color){from.red + part * (to.red - from.red), from.green + part * (to.green - from.green),
                      from.blue + part * (to.blue - from.blue)};
}

bool gm_band_to_draw(const gm_raster *raster, size_t index, gm_band *band, gm_error *err)
{
    *band = raster->bands[index];
    const double *values = band->values = gm_raster_fetch(raster, index, true, err);
    double unknown = band->choice.layer->unknown;
    if (!values || unknown == 0)
        return values;
    size_t count = gm_cell_count(&raster->grid);
    double *known = gm_alloc_host(raster->queue, count * sizeof *known);
    if (!known)
        return gm_wait(raster->queue, err) && gm_out_of_memory(err);
    gm_summary summary = {0, gm_null(), gm_null(), gm_null(), gm_null()};
    for (size_t i = 0; i < count; i++) {
        known[i] = values[i] == unknown ? gm_null() : values[i];
        summary.cells += !gm_is_null(known[i]);
        summary.min = fmin(summary.min, known[i]);
        summary.max = fmax(summary.max, known[i]);
    }
    band->values = known;
    band->summary = summary;
    return true;
}

static int compare_values(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

gm_scale gm_scale_fitting(const gm_band *band, size_t count)
{
    enum { SAMPLES = 4096 };
    const double *values = band->values;
    if (band->summary.cells == 0)
        return (gm_scale){0, 0};
    double samples[SAMPLES];
    size_t every = gm_divide_up(band->summary.cells, SAMPLES), seen = 0, taken = 0;
    for (size_t i = 0; i < count && taken < SAMPLES; i++)
        if (gm_has_value(values[i], band->choice.layer->zero_is_empty) && seen++ % every == 0)
            samples[taken++] = values[i];
    qsort(samples, taken, sizeof samples[0], compare_values);

    /* One stray return far below the ground would otherwise leave the whole scene one colour. */
    gm_scale scale = {band->summary.min, band->summary.max};
    if (taken > 100) {
        double low = samples[taken / 100], high = samples[taken - 1 - taken / 100], margin = (high - low) / 4;
        if (margin > 0)
            scale = (gm_scale){fmax(scale.low, low - margin), fmin(scale.high, high + margin)};
    }
    return scale;
}

double gm_scale_position(gm_scale scale, double value)
{
    if (scale.high == scale.low)
        return 0.5;
    double position = (value - scale.low) / (scale.high - scale.low);
    return position > 1 ? 1 : position > 0 ? position : 0;
}

bool gm_is_true_color(const gm_layer *layer)
{
    return layer == &gm_layer_table[GM_LAYER_color];
}
