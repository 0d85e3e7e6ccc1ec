/* proto/out/colormap.h: from a layer's values to colours, for pictures and heat maps. */
#pragma once

#include "engine/options/types.h"
#include "engine/read/raster.h"

enum { GM_COLOR_STOPS = 9 };

typedef struct {
    const char *name;
    uint32_t stops[GM_COLOR_STOPS]; /* 0xRRGGBB, evenly spaced from low to high. */
} gm_colormap;

/* The values at the two ends of a colour map. */
typedef struct {
    double low, high;
} gm_scale;

typedef struct {
    double red, green, blue; /* 0 to 255. */
} gm_color;

gm_option_parser gm_colormap_parser; /* Its value is a pointer to one. */

gm_color gm_color_unpack(uint32_t rgb);
/* `position` is from 0 to 1. A NULL map is the default one. */
gm_color gm_color_at(const gm_colormap *colormap, double position);

/* A band as it is drawn: its values are on the host, and unknown cells are empty, also in its count and
 * extremes. */
bool gm_band_to_draw(const gm_raster *raster, size_t index, gm_band *band, gm_error *err);

/* From the least value to the greatest, but short of far outliers. The band is one to draw. */
gm_scale gm_scale_fitting(const gm_band *band, size_t count);
/* From 0 to 1. Values past either end count as that end; on a scale of no length, all are in the middle. */
double gm_scale_position(gm_scale scale, double value);

/* Whether a layer's values are themselves colours. */
bool gm_is_true_color(const gm_layer *layer);
