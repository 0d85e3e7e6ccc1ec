/* proto/in/crs_wkt.h: a coordinate system from WKT, which PROJ reads. Of text that it refuses, it is handed
 * the first whole system. */
#pragma once

#include "proto/in/crs_parts.h"

/* Takes any text, or NULL. */
gm_crs_parts gm_parts_of_wkt(PJ_CONTEXT *proj, const char *wkt);
