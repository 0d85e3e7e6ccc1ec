/* proto/in/crs.h: the coordinate system that a LAS file's projection records describe. */
#pragma once

#include "proto/in/cursor.h"
#include "proto/in/input.h"

/* Keeps the record if it is one of GeoTIFF's three, or WKT. */
bool gm_crs_take_record(gm_crs *crs, uint64_t record_id, gm_cursor record, gm_error *err);
/* Sets `epsg`, if the records give the horizontal system a code, and `odd_unit`. */
void gm_crs_identify(gm_crs *crs, bool prefer_wkt);
/* By their codes if both have one, else by their records. */
bool gm_crs_same(const gm_crs *a, const gm_crs *b);
void gm_crs_free(gm_crs *crs);
