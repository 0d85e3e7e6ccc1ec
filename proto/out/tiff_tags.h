/* proto/out/tiff_tags.h: the tags that say what a GeoTIFF's pixels are, and where. */
#pragma once

#include <tiffio.h>

#include "proto/out/encoder.h"

/* Teaches libtiff the tags of GeoTIFF and of GDAL. Comes before a file is opened. */
void gm_tiff_learn_tags(void);
/* A band for each layer. The caller says how the pixels are cut up and compressed. */
bool gm_tiff_set_image(TIFF *tiff, const gm_answer *answer, uint32_t width, uint32_t height);
/* The bands' names, the place and the coordinate system, which an overview leaves to the full image. */
bool gm_tiff_set_meaning(TIFF *tiff, const gm_answer *answer);
