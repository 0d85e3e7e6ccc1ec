#include "proto/in/crs.h"

#include <stdlib.h>

enum { WKT_RECORD = 2112, KEYS_RECORD = 34735, DOUBLES_RECORD = 34736, ASCII_RECORD = 34737 };
enum {
    MODEL_KEY = 1024,
    GEOGRAPHIC_KEY = 2048,
    PROJECTED_KEY = 3072,
    PROJECTED_MODEL = 1,
    USER_DEFINED = 32767
};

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
    if (record_id == KEYS_RECORD && !crs->geo_keys && size >= 16) {
        kept = take_keys(crs, record);
    } else if (record_id == DOUBLES_RECORD && !crs->geo_doubles && size >= sizeof(double)) {
        kept = (crs->geo_doubles = copy_of(record));
        crs->geo_double_count = size / sizeof(double);
    } else if (record_id == ASCII_RECORD && !crs->geo_ascii && size) {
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
    uint32_t code = key_value(crs, PROJECTED_KEY);
    if (code == 0 && key_value(crs, MODEL_KEY) != PROJECTED_MODEL)
        code = key_value(crs, GEOGRAPHIC_KEY);
    return code < USER_DEFINED ? code : 0;
}

/* The datum and the units have codes too: only one that lies directly in the horizontal system counts. */
static uint32_t code_from_wkt(const char *wkt)
{
    static const char *const systems[] = {"PROJCS[", "PROJCRS[", "GEOGCS[", "GEOGCRS["};
    const char *at = NULL;
    for (size_t i = 0; wkt && !at && i < GM_COUNT_OF(systems); i++)
        at = strstr(wkt, systems[i]);
    bool quoted = false;
    for (int depth = 0; at && *at; at++) {
        quoted ^= *at == '"';
        gm_cursor rest = gm_span((const uint8_t *)at, (const uint8_t *)at + strnlen(at, 32));
        if (depth == 1 && !quoted &&
            (gm_take(&rest, "AUTHORITY[\"EPSG\",") || gm_take(&rest, "ID[\"EPSG\",")))
            return (uint32_t)strtoul((const char *)rest.at + strspn((const char *)rest.at, " \""), NULL, 10);
        depth += !quoted && *at == '[';
        if (!quoted && *at == ']' && --depth == 0)
            break;
    }
    return 0;
}

void gm_crs_find_code(gm_crs *crs, bool prefer_wkt)
{
    uint32_t from_keys = code_from_keys(crs), from_wkt = code_from_wkt(crs->wkt);
    crs->epsg = from_wkt && (prefer_wkt || !from_keys) ? from_wkt : from_keys;
}

void gm_crs_free(gm_crs *crs)
{
    free(crs->wkt);
    free(crs->geo_keys);
    free(crs->geo_doubles);
    free(crs->geo_ascii);
    *crs = (gm_crs){0};
}
