#include "proto/out/geokeys.h"

#include <stdio.h>

#include "proto/in/wkt.h"

static bool has_key(const gm_geokeys *keys, uint16_t id)
{
    for (size_t i = 1; i <= keys->key_count; i++)
        if (keys->directory[i].id == id)
            return true;
    return false;
}

/* The first key with an id stands. */
static void add(gm_geokeys *keys, gm_geokey key)
{
    if (has_key(keys, key.id) || keys->key_count + 1 == GM_COUNT_OF(keys->directory))
        return;
    size_t at = ++keys->key_count;
    for (; at > 1 && keys->directory[at - 1].id > key.id; at--)
        keys->directory[at] = keys->directory[at - 1];
    keys->directory[at] = key;
}

static void add_code(gm_geokeys *keys, uint16_t id, uint32_t code)
{
    add(keys, (gm_geokey){id, 0, 1, (uint16_t)code});
}

static void add_doubles(gm_geokeys *keys, uint16_t id, const double *values, size_t count)
{
    if (keys->double_count + count > GM_COUNT_OF(keys->doubles))
        return;
    add(keys, (gm_geokey){id, GM_TAG_GEO_DOUBLES, (uint16_t)count, (uint16_t)keys->double_count});
    memcpy(keys->doubles + keys->double_count, values, count * sizeof *values);
    keys->double_count += count;
}

static bool add_text(gm_geokeys *keys, uint16_t id, const char *prefix, const char *text, size_t length)
{
    size_t size = strlen(prefix) + length + 1;
    if (keys->ascii_size + size >= sizeof keys->ascii)
        return false;
    add(keys, (gm_geokey){id, GM_TAG_GEO_ASCII, (uint16_t)size, (uint16_t)keys->ascii_size});
    snprintf(keys->ascii + keys->ascii_size, size + 1, "%s%.*s|", prefix, (int)length, text);
    keys->ascii_size += size;
    return true;
}

static bool is_epsg(uint32_t code)
{
    return code >= GM_MIN_EPSG && code <= GM_MAX_EPSG;
}

static bool from_code(gm_geokeys *keys, uint32_t code, bool projected)
{
    if (!is_epsg(code))
        return false;
    add_code(keys, GM_KEY_MODEL, projected ? GM_MODEL_PROJECTED : GM_MODEL_GEOGRAPHIC);
    add_code(keys, projected ? GM_KEY_PROJECTED : GM_KEY_GEOGRAPHIC, code);
    return true;
}

static bool from_wkt_codes(gm_geokeys *keys, const char *wkt)
{
    gm_wkt codes = gm_wkt_read(wkt);
    if (!from_code(keys, codes.horizontal, codes.projected))
        return false;
    if (is_epsg(codes.vertical)) {
        add_code(keys, GM_KEY_VERTICAL, codes.vertical);
        keys->directory[0].count = 1; /* The minor revision: GDAL reports vertical systems from 1.1 on. */
    }
    return true;
}

/* GeoTIFF has no key for WKT. ArcGIS puts it in a citation, where GDAL looks too. */
static bool from_wkt_text(gm_geokeys *keys, const char *wkt)
{
    if (!strpbrk(wkt, "[(") ||
        !add_text(keys, GM_KEY_PROJECTED_CITATION, "ESRI PE String = ", wkt, strlen(wkt)))
        return false;
    add_code(keys, GM_KEY_MODEL, GM_USER_DEFINED);
    return true;
}

static bool from_file_keys(gm_geokeys *keys, const gm_crs *crs)
{
    const char *ascii = crs->geo_ascii ? crs->geo_ascii : "";
    size_t ascii_size = strlen(ascii);
    for (size_t i = 1; i < crs->geo_key_count / 4 && i <= crs->geo_keys[3]; i++) {
        gm_geokey key;
        memcpy(&key, crs->geo_keys + 4 * i, sizeof key);
        if (key.id < GM_KEY_MODEL || key.count == 0)
            continue;
        if (key.tag == 0 && key.value != 0)
            add_code(keys, key.id, key.value);
        else if (key.tag == GM_TAG_GEO_DOUBLES && (size_t)key.value + key.count <= crs->geo_double_count)
            add_doubles(keys, key.id, crs->geo_doubles + key.value, key.count);
        else if (key.tag == GM_TAG_GEO_ASCII && key.value < ascii_size)
            add_text(keys, key.id, "", ascii + key.value, strnlen(ascii + key.value, key.count - 1U));
    }
    bool projected = has_key(keys, GM_KEY_PROJECTED) || has_key(keys, GM_KEY_PROJECTION_METHOD);
    add_code(keys, GM_KEY_MODEL, projected ? GM_MODEL_PROJECTED : GM_MODEL_GEOGRAPHIC);
    return projected || has_key(keys, GM_KEY_GEOGRAPHIC);
}

/* Only EPSG's database knows every code's kind, but most geographic ones lie in these blocks.
 * GDAL finds the others under the projected key too, which does not hold the other way round. */
static bool is_geographic(uint32_t code)
{
    static const uint32_t blocks[][2] = {{4120, 4216}, {4218, 4326}, {4600, 4646}, {4657, 4765}};
    for (size_t i = 0; i < GM_COUNT_OF(blocks); i++)
        if (code >= blocks[i][0] && code <= blocks[i][1])
            return true;
    return false;
}

static gm_geokeys *restart(gm_geokeys *keys)
{
    *keys = (gm_geokeys){.directory = {{1, 1, 0, 0}}};
    /* A LAS file's own raster type is about no raster, and would shift this one by half a cell. */
    add_code(keys, GM_KEY_RASTER, GM_PIXEL_IS_AREA);
    return keys;
}

void gm_geokeys_from(const gm_crs *crs, gm_geokeys *keys)
{
    const char *wkt = crs->wkt ? crs->wkt : "";
    if (!from_wkt_codes(restart(keys), wkt) && !from_file_keys(restart(keys), crs) &&
        !from_code(restart(keys), crs->epsg, !is_geographic(crs->epsg)) && !from_wkt_text(restart(keys), wkt))
        *keys = (gm_geokeys){0};
    keys->directory[0].value = (uint16_t)keys->key_count;
}
