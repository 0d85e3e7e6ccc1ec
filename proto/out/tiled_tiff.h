/* proto/out/tiled_tiff.h: a GeoTIFF in tiles, which may be compressed and cloud-optimised. */
#pragma once

#include "proto/out/encoder.h"

/* All directories come first, and then the tiles, from the smallest overview to the full image. */
bool gm_write_tiled_tiff(const gm_answer *answer, bool with_overviews, gm_rope *body, gm_error *err);
