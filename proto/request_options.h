/* proto/request_options.h: all of a request's options: the engine's, and those of the wire formats. */
#pragma once

#include "proto/out/encoder.h"

typedef struct {
    gm_options engine;
    gm_input_options input;
    gm_output_options output;
} gm_request_options;

/* The sources need no groups. Free the engine's part also after a failure. */
bool gm_request_options_read(gm_request_options *options, gm_option_sources sources, gm_error *err);
/* Refuses what only /v1/rasterize can take. */
bool gm_check_options_for_map(const gm_request_options *options, gm_error *err);

/* Every table of options. Ends with NULL. */
extern const gm_option *const gm_request_option_tables[];
