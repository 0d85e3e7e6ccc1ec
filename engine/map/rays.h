/* engine/map/rays.h: what a scan's rays do to a map. */
#pragma once

#include "engine/map/draft.h"
#include "engine/scan.h"

/* Counts against the cells that rays pass through, and empties those that enough scans have seen through.
 * Returns the `occluded` flags for gm_fuse_scan; NULL if rays clear nothing. */
const uint8_t *gm_clear_along(gm_draft *draft, const gm_scan *scan, double stamp);
/* Keeps the lowest ray over the cells that have no points, if the scan has rays. */
void gm_bound_unseen(gm_draft *draft, const gm_scan *scan, double stamp);
