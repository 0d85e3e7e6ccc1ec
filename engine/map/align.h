/* engine/map/align.h: fits a scan to a map before it is binned. */
#pragma once

#include "engine/map/draft.h"
#include "engine/scan.h"

/* Its context is the map. It takes no turn, as changes leave the map's stored heights where they are. */
gm_aligner gm_align_to_map;
/* The part of a map's window that is near a scan's sensor. It may have no cells. */
gm_geometry gm_surroundings(const gm_scan *scan, const gm_snapshot *map);
/* Gives the map the offset that the scan has found. */
void gm_take_alignment(gm_draft *draft, const gm_scan *scan);
void gm_set_offset(gm_head *head, double offset);
