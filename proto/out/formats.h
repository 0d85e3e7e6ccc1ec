/* proto/out/formats.h: the encoders, for the table of formats. */
#pragma once

#include "proto/out/encoder.h"

bool gm_encode_json(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_sparse(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_summary(const gm_answer *answer, gm_rope *body, gm_error *err);
bool gm_encode_npy(const gm_answer *answer, gm_rope *body, gm_error *err);

/* The digits after the point for a band in text. */
uint8_t gm_band_decimals(const gm_answer *answer, size_t band);
