/* daemon/settings.h: a request's options, from its own, then its preset's, then the configured defaults. */
#pragma once

#include "daemon/config.h"
#include "proto/grid_options.h"
#include "proto/out/encoder.h"

/* The kinds of option that a route takes. */
enum {
    GM_GRID_OPTIONS = 1 << 0,
    GM_POINT_OPTIONS = 1 << 1,
    GM_INPUT_OPTIONS = 1 << 2,
    GM_OUTPUT_OPTIONS = 1 << 3,
    GM_ALL_OPTIONS = (1 << 4) - 1,
};

typedef struct {
    gm_params params; /* All that were set. The rest borrows from it. */
    gm_grid_options grid;
    gm_rules rules;
    gm_input_options input;
    gm_output_options output;
} gm_settings;

/* An option of another kind is an error among the request's own, and passed over in a preset or the
 * defaults, which serve every route. Free the result, also after a failure. */
bool gm_settings_read(gm_settings *settings, unsigned kinds, const gm_params *own, const gm_config *config,
                      gm_error *err);
void gm_settings_free(gm_settings *settings);

/* Whether these would do as a preset. */
bool gm_settings_check(const gm_params *options, gm_error *err);
