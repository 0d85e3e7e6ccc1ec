/* proto/in/image.h: what the decoders of depth images share. */
#pragma once

#include "proto/in/source.h"

/* Refuses a size that is past the limits. */
bool gm_check_image_size(const gm_source *source, uint64_t width, uint64_t height, gm_error *err);

/* Describes records that are an image's pixels, row by row, and gives the depth column its scale. A height
 * that is not known yet is 0. */
bool gm_describe_image(gm_source *source, gm_columns *columns, uint64_t stride, uint64_t width,
                       uint64_t height, gm_error *err);
/* Likewise for pixels that are only a depth. */
bool gm_describe_depths(gm_source *source, gm_field depth, uint64_t width, uint64_t height, gm_error *err);

/* Writes the described image from an array in Fortran order, in which a pixel is items of `item_size`. */
bool gm_write_image_by_column(gm_source *source, const uint8_t *data, uint64_t height, size_t item_size,
                              gm_error *err);
