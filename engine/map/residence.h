/* engine/map/residence.h: a stored map leaves memory when it is idle, and comes back when it is used. It
 * reads the same either way. The caller holds none of its locks. */
#pragma once

#include "engine/map/map.h"

/* For a reader. Loads the window if there is room; else reads go to the file. A change loads it by itself. */
void gm_map_wake(gm_map *map);
/* Stores its changes, and says whether any tiles left. None do while it is being changed. */
bool gm_map_unload(gm_map *map);
