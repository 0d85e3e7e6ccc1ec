/* engine/map/levelling.h: finds what to add to a state's heights and times, for the map that takes it. */
#pragma once

#include "engine/map/incoming.h"
#include "engine/snapshot.h"

/* Sets the rise and the delay of a state that has been lined up. Both are 0 for a map that has had no batch,
 * and where neither has an offset or has changed its clock. */
bool gm_level_incoming(gm_incoming *incoming, const gm_snapshot *map, gm_error *err);
