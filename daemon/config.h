/* daemon/config.h: the daemon's settings, from built-in values, then the file, the environment and flags.
 * Once loaded they never change: a reload makes new ones, and requests keep those that they began with. */
#pragma once

#include "daemon/config_keys.h"
#include "proto/request_options.h"

typedef struct {
    const char *path; /* May be NULL. */
    gm_params flags;  /* By the names of their keys. */
    uint64_t parent;  /* The process that the daemon ends with, or 0. */
} gm_config_source;

/* Errors name the file and line, the variable or the key. */
gm_config *gm_config_load(const gm_config_source *source, gm_error *err);
const gm_config *gm_config_hold(const gm_config *config);
void gm_config_release(const gm_config *config); /* Accepts NULL. */

/* Adds the defaults to the sources, and unless they have one, the preset that they name. Free the engine's
 * part of the options also after a failure. */
bool gm_config_read_options(const gm_config *config, gm_option_sources sources, gm_request_options *options,
                            gm_error *err);
/* A built-in preset as release 1 had it. NULL if that had none of the name, or the file replaces it. The name
 * may be NULL. */
const gm_params *gm_config_preset_in_release_1(const gm_config *config, const char *name);
