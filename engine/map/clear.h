/* engine/map/clear.h: the changes that bring no cells. */
#pragma once

#include "engine/map/change.h"

/* Slides the window by whole cells. */
bool gm_map_move(gm_map *map, gm_task *task, const double center[2], gm_change *change, gm_error *err);
/* Empties the cells that a box touches, or with NULL all, wherever they are. */
bool gm_map_clear(gm_map *map, gm_task *task, const gm_box *box, gm_change *change, gm_error *err);
