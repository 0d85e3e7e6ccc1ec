/* proto/in/crs.h: coordinate systems from a LAS file's records, and from EPSG's codes. Any thread may call.
 * What cannot be made out is a warning, and never fails a request. */
#pragma once

#include "base/buffer.h"
#include "engine/crs.h"
#include "proto/in/cursor.h"

enum { GM_CRS_RECORDS = 5 };

/* All zeros is none. */
typedef struct {
    gm_buffer kept[GM_CRS_RECORDS];
    bool wkt_is_flagged; /* By the file's header. */
} gm_crs_records;

/* Keeps the record if it is WKT or one of GeoTIFF's three, and the first of its kind. */
bool gm_crs_take_record(gm_crs_records *records, uint64_t record_id, gm_cursor record, gm_error *err);
void gm_crs_records_free(gm_crs_records *records);

/* With no records, PROJ is not touched. */
bool gm_crs_of_records(const gm_crs_records *records, gm_crs *crs, gm_warnings *warnings, gm_error *err);
/* `vertical` may be 0. Fails for a code of the wrong kind, but not for one that PROJ does not know. */
bool gm_crs_of_codes(uint32_t horizontal, uint32_t vertical, gm_crs *crs, gm_warnings *warnings,
                     gm_error *err);
/* Makes it the same system in these units. If PROJ does not know it, only the units are left. */
bool gm_crs_restate(gm_crs *crs, gm_units units, gm_warnings *warnings, gm_error *err);
