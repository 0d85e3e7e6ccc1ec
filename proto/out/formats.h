/* proto/out/formats.h: the table of output formats, which `format` and Accept both read. */
#pragma once

#include "proto/out/encoder.h"

#define GM_STANDARD_LAYERS "count,min,max,mean,variance"

/* FORMAT(name, content type, default layers, gm_settle_NAME or NULL, whether it shows no statistics)
 * Its encoder is the function gm_encode_NAME. Of those that a client accepts alike, the first wins. */
/* clang-format off */
#define GM_OUTPUT_FORMATS(FORMAT)                                                                            \
    FORMAT(json, "application/json", GM_STANDARD_LAYERS, NULL, false)                                        \
    FORMAT(sparse, "application/json", GM_STANDARD_LAYERS, NULL, false)                                      \
    FORMAT(summary, "application/json", GM_STANDARD_LAYERS, NULL, false)                                     \
    FORMAT(npy, "application/x-npy", GM_STANDARD_LAYERS, NULL, true)                                         \
    FORMAT(arrays, "application/vnd.gridmapd.arrays", GM_STANDARD_LAYERS, NULL, false)                       \
    FORMAT(png, "image/png", "max", gm_settle_png, false)                                                    \
    FORMAT(geotiff, "image/tiff; application=geotiff", GM_STANDARD_LAYERS, NULL, true)                       \
    FORMAT(cog, "image/tiff; application=geotiff; profile=cloud-optimized", GM_STANDARD_LAYERS,              \
           gm_settle_cog, true)                                                                              \
    FORMAT(text, "text/plain; charset=utf-8", "max", gm_settle_text, false)                                  \
    FORMAT(csv, "text/csv", GM_STANDARD_LAYERS, NULL, true)                                                  \
    FORMAT(nav2, "application/x-tar", "occupancy", gm_settle_nav2, true)
/* clang-format on */

#define GM_DECLARE_ENCODER(name, ...)                                                                        \
    bool gm_encode_##name(const gm_answer *answer, gm_rope *body, gm_error *err);                            \
    bool gm_settle_##name(gm_output_options *options, gm_error *err);
GM_OUTPUT_FORMATS(GM_DECLARE_ENCODER)

bool gm_parse_output_format(const char *text, const gm_output_format **format, gm_error *err);
/* By an Accept header, or NULL. A client that accepts none of them gets JSON, as RFC 9110 allows. */
const gm_output_format *gm_most_acceptable(const char *accept);

/* Rows of numbers for JSON, without the outermost brackets. */
void gm_print_array(gm_queue *queue, const double *values, size_t count, size_t row_length, uint8_t decimals,
                    gm_rope *body);
/* An NPY of all bands, each of a shape such as "600, 800". */
bool gm_write_npy(const gm_answer *answer, const char *band_shape, gm_rope *body, gm_error *err);
/* The bytes of one value in binary. */
size_t gm_value_size(const gm_answer *answer);
/* Values as `dtype` has them, on the host and top row first, until the queue closes. */
const uint8_t *gm_fetch_north_up(const gm_answer *answer, const double *values, uint32_t width,
                                 uint32_t height, gm_error *err);
/* The ends of the colour map for a band to draw. */
gm_scale gm_band_scale(const gm_answer *answer, const gm_band *band);
/* The digits after the point for a band in text. */
uint8_t gm_band_decimals(const gm_answer *answer, size_t band);
