/* engine/map/watch.h: lets a long task work on snapshots while the map goes on changing, and learn which of
 * its tiles are out of date. A map has one watch at a time. */
#pragma once

#include "engine/map/map.h"
#include "engine/map/private.h"

/* False if another is under way. */
bool gm_watch_try(gm_map *map, gm_watch *watch);
void gm_watch_end(gm_map *map, gm_watch *watch);
/* The current version. Moves what changed before it into `news`, whose places the caller frees. */
gm_snapshot *gm_watch_catch_up(gm_map *map, gm_watch *news, gm_error *err);
/* For the holder of the turn, or of news. */
bool gm_watch_saw(gm_watch *watch, gm_tile_place place);
/* With the turn, for each version. */
void gm_watch_note(gm_watch *watch, const gm_snapshot *snapshot);
