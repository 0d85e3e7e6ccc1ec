/* proto/out/formats.h: the encoders, for the table of formats. */
#pragma once

#include "proto/out/encoder.h"

bool gm_encode_json(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_sparse(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_summary(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_npy(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_arrays(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_csv(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_geotiff(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_nav2(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_png(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_text(const gm_answer *answer, gm_rope *body, gm_error *err);

bool gm_parse_output_format(const char *text, const gm_output_format **format, gm_error *err);
bool gm_settle_nav2(gm_output_options *options, gm_error *err);
bool gm_settle_png(gm_output_options *options, gm_error *err);
bool gm_settle_text(gm_output_options *options, gm_error *err);

/* The bytes of one value in binary. */
size_t gm_value_size(const gm_answer *answer);
/* The ends of the colour map for a band to draw. */
gm_scale gm_band_scale(const gm_answer *answer, const gm_band *band);
/* The digits after the point for a band in text. */
uint8_t gm_band_decimals(const gm_answer *answer, size_t band);
