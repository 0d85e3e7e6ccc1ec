/* proto/descriptions.h: the engine's tables and maps, described in JSON. NULL is out of memory. */
#pragma once

#include <cjson/cJSON.h>

#include "engine/map/map.h"

cJSON *gm_describe_layers(void); /* With the options that they read. */
cJSON *gm_describe_options(void);
cJSON *gm_describe_map(const gm_map *map, const gm_head *head);
