/* engine/map/add.h: adding a scan to a map. Start reading at gm_map_add. */
#pragma once

#include "engine/map/change.h"
#include "engine/scan.h"

/* A scan for this map, on the window as it will be when the scan is added. The options are the batch's, on
 * top of the map's. */
gm_scan *gm_map_open_scan(gm_map *map, gm_task *task, const gm_options *options, gm_error *err);
/* The scan is finished. */
bool gm_map_add(gm_map *map, gm_task *task, gm_scan *scan, gm_change *change, gm_error *err);
