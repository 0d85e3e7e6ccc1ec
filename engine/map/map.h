/* engine/map/map.h: a named map. Any thread may call. */
#pragma once

#include "engine/snapshot.h"

typedef struct gm_map gm_map;

const char *gm_map_name(const gm_map *map);
/* What it was made with. `persist` is as it was asked for. */
const gm_options *gm_map_options(const gm_map *map);
bool gm_map_is_stored(const gm_map *map);
bool gm_map_cannot_be_stored(const gm_map *map); /* Its last flush failed. */
/* Tells each version from any other that ever had its number. */
uint64_t gm_map_lineage(const gm_map *map);
gm_history *gm_map_history(gm_map *map);

/* Neither waits for a change. The second fails once the map is deleted. */
gm_head gm_map_head(gm_map *map);
gm_snapshot *gm_map_snapshot(gm_map *map, gm_error *err);
