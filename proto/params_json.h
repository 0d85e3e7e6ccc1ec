/* proto/params_json.h: options as a JSON object. */
#pragma once

#include "engine/options/params.h"
#include "proto/document.h"

/* Values may be strings, numbers, booleans, or arrays of them. Null ones are passed over. */
bool gm_params_add_json(gm_params *params, const char *text, size_t size, gm_error *err);
/* The same, or a map's description, whose grid and options yield to those that params has. */
bool gm_params_add_map_json(gm_params *params, const char *text, size_t size, gm_error *err);
/* Every value as a string. */
cJSON *gm_json_params(const gm_params *params);
