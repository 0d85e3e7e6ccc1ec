/* daemon/settings.h: a request's options, from its own, then its preset's, its map's, and the configured
 * defaults. */
#pragma once

#include "daemon/config.h"
#include "proto/grid_options.h"
#include "proto/map_options.h"
#include "proto/out/encoder.h"

/* The kinds of option that a route takes. */
enum {
    GM_GRID_OPTIONS = 1 << 0,
    GM_POINT_OPTIONS = 1 << 1,
    GM_INPUT_OPTIONS = 1 << 2,
    GM_OUTPUT_OPTIONS = 1 << 3,
    GM_MAP_OPTIONS = 1 << 4,
    GM_FUSION_OPTIONS = 1 << 5,
    GM_TERRAIN_OPTIONS = 1 << 6,
    GM_ALL_OPTIONS = (1 << 7) - 1,
    GM_STORED_OPTIONS = GM_ALL_OPTIONS & ~GM_OUTPUT_OPTIONS, /* What a map is made with. */
};

typedef struct {
    gm_params params; /* All that were set. The rest borrows from it. */
    gm_grid_options grid;
    gm_rules rules;
    gm_input_options input;
    gm_output_options output;
    gm_map_options map;
    gm_fusion_options fusion;
    gm_terrain_options terrain;
} gm_settings;

typedef struct {
    unsigned kinds;
    const gm_params *own;
    const gm_settings *map; /* May be NULL. */
    gm_option_group route;  /* Options of this route alone, which nothing passes down. May be zero. */
} gm_settings_source;

/* An option of another kind is an error among the request's own, and passed over in a preset or the
 * defaults, which serve every route. Free the result, also after a failure. */
bool gm_settings_read(gm_settings *settings, const gm_settings_source *source, const gm_config *config,
                      gm_error *err);
void gm_settings_free(gm_settings *settings);

/* Whether these would do as a preset. */
bool gm_settings_check(const gm_params *options, gm_error *err);
/* Refuses a terrain option of too many cells, if the request gave it or its layers read it. */
bool gm_settings_check_terrain(const gm_settings *settings, const gm_params *own, double resolution,
                               gm_error *err);
/* Refuses options that no map can have. */
bool gm_settings_check_map(const gm_settings *settings, gm_error *err);
/* Refuses options that no batch for a map can have. */
bool gm_settings_check_batch(const gm_settings *settings, gm_error *err);
/* The name of an option, by which two maps would act differently; NULL if there is none.
 * The grid does not count, nor does `ignored`, which may be NULL. */
const char *gm_settings_difference(const gm_settings *a, const gm_settings *b, const char *ignored);
