/* proto/params_json.h: a map's options as a JSON object. */
#pragma once

#include "engine/options/params.h"
#include "proto/document.h"

/* Values may be strings, numbers, booleans, or arrays of them. Null ones are passed over. It may also be a
 * map's description, whose grid and options yield to those that params has. */
bool gm_params_add_map_json(gm_params *params, const char *text, size_t size, gm_error *err);
