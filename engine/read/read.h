/* engine/read/read.h: layers from a snapshot. Each call waits for its work, and what it makes is the task's.
 */
#pragma once

#include "engine/snapshot.h"

/* Refuses layers that the snapshots of a map cannot give, and lengths of too many cells. */
bool gm_check_map_layers(const gm_options *options, const gm_layer_list *layers, double resolution,
                         gm_error *err);

/* Over the cells that a box touches, or with NULL the window. The option `since` fills the raster's `listed`.
 */
bool gm_read(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
             const gm_layer_list *layers, const gm_box *box, gm_raster *raster, gm_error *err);
