/* proto/out/geokeys.h: a coordinate system as the three key tags of a GeoTIFF (OGC 19-008).
 * libgeotiff would do this too, but brings PROJ and 20 MB of other libraries with it. */
#pragma once

#include "proto/in/geotiff_keys.h"
#include "proto/in/reader.h"

enum { GM_MIN_EPSG = 1024, GM_MAX_EPSG = 32766 };

typedef struct {
    uint16_t id;
    uint16_t tag; /* That holds the value; 0 if `value` is the value itself. */
    uint16_t count;
    uint16_t value;
} gm_geokey;

typedef struct {
    gm_geokey directory[65]; /* A header, then the keys by rising id. */
    double doubles[64];
    char ascii[8192];
    size_t key_count, double_count, ascii_size;
} gm_geokeys;

/* Leaves key_count 0 if the source names no system. Whatever in it is malformed is left out. */
void gm_geokeys_from(const gm_crs *crs, gm_geokeys *keys);
