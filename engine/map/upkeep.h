/* engine/map/upkeep.h: keeps a stored map within its limits, and gives back what it no longer needs. */
#pragma once

#include "engine/map/map.h"

/* Takes about half a second at most, and goes on the next time. What fails harms nothing, and is tried again.
 * The caller holds no lock. */
void gm_map_look_after(gm_map *map);
