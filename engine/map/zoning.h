/* engine/map/zoning.h: the changes to a map's zones. */
#pragma once

#include "engine/map/change.h"

/* Adds the zone, or replaces the one with its id. A repeat leaves *is_new alone. */
bool gm_map_put_zone(gm_map *map, gm_task *task, const gm_zone *zone, bool *is_new, gm_change *change,
                     gm_error *err);
bool gm_map_delete_zone(gm_map *map, gm_task *task, const char *id, gm_change *change, gm_error *err);
