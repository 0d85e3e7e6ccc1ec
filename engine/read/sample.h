/* engine/read/sample.h: a map's layers at positions, at a cost that follows their number and not their
 * spread. */
#pragma once

#include "engine/snapshot.h"

/* Positions are x, y, x, y and so on. The raster gets one row, with a value for each, and no statistics. */
bool gm_sample_map(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
                   const gm_layer_list *layers, const double *positions, size_t count, gm_raster *raster,
                   gm_error *err);
