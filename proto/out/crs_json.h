/* proto/out/crs_json.h: a coordinate system in a JSON answer. */
#pragma once

#include "engine/crs.h"
#include "proto/document.h"

/* Adds `crs` if it names a system, and `units` unless they are metres. Accepts NULL for either. */
bool gm_json_add_crs(cJSON *document, const gm_crs *crs);
