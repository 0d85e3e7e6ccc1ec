/* engine/options/params.h: a list of names and values, from a query or a section of the configuration.
 * All zeros is an empty one. */
#pragma once

#include "base/buffer.h"

typedef struct {
    char *name;
    const char *value;
} gm_param;

typedef struct {
    gm_buffer list;
} gm_params;

const char *gm_params_get(const gm_params *params, const char *name); /* NULL if absent. */

/* Copies both. A name that is there already with another value is an error. */
bool gm_params_add(gm_params *params, const char *name, const char *value, gm_error *err);
void gm_params_remove(gm_params *params, const char *name);
/* Adds what `lower` has and params lacks. Options that only make sense together are not mixed: bounds shuts
 * out size and center and the other way round, and fields shuts out stride. */
bool gm_params_inherit(gm_params *params, const gm_params *lower, gm_error *err);

void gm_params_free(gm_params *params);
