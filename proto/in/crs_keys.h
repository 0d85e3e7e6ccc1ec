/* proto/in/crs_keys.h: a coordinate system from GeoTIFF's keys (OGC 19-008), and as them, by libgeotiff. */
#pragma once

#include <geotiff.h>

#include "proto/in/crs_parts.h"
#include "proto/in/cursor.h"

/* From the three records of a LAS file, less any key that is malformed. NULL is out of memory. */
GTIF *gm_keys_open(PJ_CONTEXT *proj, gm_cursor directory, gm_cursor doubles, gm_cursor ascii);
void gm_keys_close(GTIF *keys); /* Accepts NULL. */

gm_crs_parts gm_parts_of_keys(PJ_CONTEXT *proj, GTIF *keys);
/* Whether they spell out a horizontal system, or give it a code. */
bool gm_keys_name_a_system(GTIF *keys);

/* Fills the system's three tags. A horizontal part with no code is written as `origin` has it, or if that is
 * NULL as the system's WKT. False is out of memory. */
bool gm_keys_write(PJ_CONTEXT *proj, const gm_crs_parts *parts, GTIF *origin, gm_crs *crs);
