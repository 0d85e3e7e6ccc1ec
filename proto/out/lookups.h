/* proto/out/lookups.h: the answers of /cell and /sample. */
#pragma once

#include "proto/out/encoder.h"

/* The raster is one cell, whose place is counted from the window's corner. */
bool gm_encode_cell(const gm_answer *answer, const gm_geometry *window, gm_rope *body, gm_error *err);
/* The raster is one row, with a value for each position. */
bool gm_encode_samples(const gm_answer *answer, gm_rope *body, gm_error *err);
/* Whether samples can be encoded so: as JSON, or as an NPY of shape (layers, positions). */
bool gm_holds_samples(const gm_output_format *format);
