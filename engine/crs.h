/* engine/crs.h: a coordinate system, as a plain value in every form that an answer needs. proto/in/crs.h
 * makes one. The engine only keeps it with the cells, and goes by its units. */
#pragma once

#include "base/error.h"
#include "engine/units.h"

enum { GM_MOST_GEOKEYS = 47 };

/* The codes that GeoTIFF's keys can hold. */
enum { GM_MIN_EPSG = 1024, GM_MAX_EPSG = 32766 };

/* All zeros is none. It is stored as it is, so what lies past the end of an array or a text is zeros too. */
typedef struct {
    gm_units units;
    uint32_t epsg, vertical_epsg; /* 0 for a part that has no code. */
    uint16_t is_angular;          /* x and y are longitude and latitude. */
    uint16_t has_vertical;
    uint16_t key_count, double_count; /* Of array elements. */
    char name[128];
    /* GeoTIFF's three tags. */
    uint16_t keys[4 * (GM_MOST_GEOKEYS + 1)];
    double doubles[48];
    char ascii[2560];
    char wkt[3072]; /* Empty for a code that PROJ does not know. */
} gm_crs;

/* Whether it names a system, and not only units. */
static inline bool gm_crs_is_named(const gm_crs *crs)
{
    return crs->key_count || crs->wkt[0];
}

static inline bool gm_crs_is_known(const gm_crs *crs)
{
    return gm_crs_is_named(crs) || crs->is_angular || crs->units.across != 0 || crs->units.up != 0;
}

/* "EPSG:25832+5799". NULL unless every part has a code. */
enum { GM_CODE_ROOM = 32 };
const char *gm_crs_code(const gm_crs *crs, char text[GM_CODE_ROOM]);
/* For one that was read from a file or a client. */
bool gm_crs_is_sound(const gm_crs *crs);
/* Of two that agree, keeps the one that says more. Else keeps the first, and warns of these `holders`. */
void gm_crs_join(gm_crs *kept, const gm_crs *other, const char *holders, gm_warnings *warnings);
