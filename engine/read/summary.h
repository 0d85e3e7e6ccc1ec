/* engine/read/summary.h: the statistics of layers. */
#pragma once

#include "engine/snapshot.h"

/* Waits, and fills the summaries of the bands in the mask from their values. */
void gm_summarise_bands(gm_raster *raster, uint64_t bands);
/* Fills them all from the statistics that a map's tiles keep, which only those that changed must compute.
 * False if they cannot tell, and also on a failure, which the queue or the next attempt will report. */
bool gm_summarise_tiles(gm_raster *raster, const gm_snapshot *snapshot);
