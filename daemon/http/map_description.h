/* daemon/http/map_description.h: a map as GET /v1/maps/NAME tells of it. */
#pragma once

#include <cjson/cJSON.h>

#include "engine/map/map.h"

cJSON *map_describe(gm_map *map);
