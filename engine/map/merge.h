/* engine/map/merge.h: another map's state into this one, whose cell 0,0 may be another. */
#pragma once

#include "engine/map/change.h"
#include "engine/store/state.h"

/* The state is finished. */
bool gm_map_merge(gm_map *map, gm_task *task, const gm_state *state, gm_change *change, gm_error *err);
