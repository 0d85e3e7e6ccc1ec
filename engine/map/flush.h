/* engine/map/flush.h: a map's changes on their way to its file. */
#pragma once

#include "engine/map/map.h"

/* Stores a version that is not yet shown, with its receipt if that has a key. The caller holds the turn. */
bool gm_map_store_next(gm_map *map, gm_task *task, const gm_snapshot *next, const gm_receipt *receipt,
                       const gm_buffer *staged_but, gm_error *err);
/* Stores the version that is shown, while changes go on. Logs a failure. */
bool gm_map_flush(gm_map *map, gm_error *err);
/* What waits in memory stays bounded: a map goes no faster than its disk, and stops when that fails.
 * The caller holds the turn. */
bool gm_map_catch_up(gm_map *map, gm_error *err);
/* Flushes and frees what has left the window, unless another caller has in this round, or is still at it. */
bool gm_map_flush_once(gm_map *map, uint64_t round, gm_error *err);
