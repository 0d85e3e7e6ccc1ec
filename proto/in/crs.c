#include "proto/in/crs.h"

#include <stdlib.h>

#include "proto/in/geotiff_keys.h"
#include "proto/in/wkt.h"

enum { WKT_RECORD = 2112 };

/* Ends in a NUL, for the records that are text. */
static void *copy_of(gm_cursor record)
{
    uint8_t *copy = calloc(gm_left(&record) + 1, 1);
    return copy ? memcpy(copy, record.at, gm_left(&record)) : NULL;
}

static bool take_keys(gm_crs *crs, gm_cursor record)
{
    uint16_t *keys = crs->geo_keys = copy_of(record);
    if (!keys)
        return false;
    /* Writers miscount their keys, and pad the directory with empty ones. */
    size_t count = GM_MIN(keys[3], gm_left(&record) / 8 - 1);
    while (count && keys[4 * count] == 0)
        count--;
    keys[3] = (uint16_t)count;
    crs->geo_key_count = 4 * (count + 1);
    return true;
}

bool gm_crs_take_record(gm_crs *crs, uint64_t record_id, gm_cursor record, gm_error *err)
{
    size_t size = gm_left(&record);
    bool kept = true;
    if (record_id == GM_TAG_GEO_KEYS && !crs->geo_keys && size >= 16) {
        kept = take_keys(crs, record);
    } else if (record_id == GM_TAG_GEO_DOUBLES && !crs->geo_doubles && size >= sizeof(double)) {
        kept = (crs->geo_doubles = copy_of(record));
        crs->geo_double_count = size / sizeof(double);
    } else if (record_id == GM_TAG_GEO_ASCII && !crs->geo_ascii && size) {
        kept = (crs->geo_ascii = copy_of(record));
        /* LAS parts its strings with NULs where GeoTIFF has bars. */
        for (size_t i = 0; kept && i + 1 < size; i++)
            crs->geo_ascii[i] = (char)(record.at[i] ? record.at[i] : '|');
    } else if (record_id == WKT_RECORD && !crs->wkt && gm_contains(record, "[")) {
        kept = (crs->wkt = copy_of(record));
    }
    return kept || gm_out_of_memory(err);
}

static uint32_t key_value(const gm_crs *crs, uint16_t key)
{
    for (size_t i = 4; i < crs->geo_key_count; i += 4)
        if (crs->geo_keys[i] == key && crs->geo_keys[i + 1] == 0)
            return crs->geo_keys[i + 3];
    return 0;
}

static uint32_t code_from_keys(const gm_crs *crs)
{
    uint32_t code = key_value(crs, GM_KEY_PROJECTED);
    if (code == 0 && key_value(crs, GM_KEY_MODEL) != GM_MODEL_PROJECTED)
        code = key_value(crs, GM_KEY_GEOGRAPHIC);
    return code < GM_USER_DEFINED ? code : 0;
}

static const char *unit_from_keys(const gm_crs *crs)
{
    uint32_t across = key_value(crs, GM_KEY_LINEAR_UNIT), up = key_value(crs, GM_KEY_VERTICAL_UNIT);
    if (key_value(crs, GM_KEY_MODEL) == GM_MODEL_GEOGRAPHIC)
        return "degrees";
    return (across >= GM_FOOT && across <= GM_LAST_FOOT) || (up >= GM_FOOT && up <= GM_LAST_FOOT) ? "feet"
                                                                                                  : NULL;
}

void gm_crs_identify(gm_crs *crs, bool prefer_wkt)
{
    gm_wkt wkt = gm_wkt_read(crs->wkt);
    uint32_t from_keys = code_from_keys(crs);
    crs->epsg = wkt.horizontal && (prefer_wkt || !from_keys) ? wkt.horizontal : from_keys;
    crs->odd_unit = wkt.has_angles && !wkt.projected ? "degrees" : wkt.has_feet ? "feet" : NULL;
    if (!crs->odd_unit && !(crs->wkt && prefer_wkt))
        crs->odd_unit = unit_from_keys(crs);
}

static bool same_bytes(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a_size == b_size && (!a_size || memcmp(a, b, a_size) == 0);
}

bool gm_crs_same(const gm_crs *a, const gm_crs *b)
{
    if (a->epsg && b->epsg)
        return a->epsg == b->epsg;
    if (a->wkt && b->wkt)
        return strcmp(a->wkt, b->wkt) == 0;
    return same_bytes(a->geo_keys, a->geo_key_count * sizeof(uint16_t), b->geo_keys,
                      b->geo_key_count * sizeof(uint16_t)) &&
           same_bytes(a->geo_doubles, a->geo_double_count * sizeof(double), b->geo_doubles,
                      b->geo_double_count * sizeof(double));
}

void gm_crs_free(gm_crs *crs)
{
    free(crs->wkt);
    free(crs->geo_keys);
    free(crs->geo_doubles);
    free(crs->geo_ascii);
    *crs = (gm_crs){0};
}
