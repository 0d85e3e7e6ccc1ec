#include "proto/out/crs_json.h"

/* For a client that writes a GeoTIFF of its own, and has no PROJ. */
static cJSON *describe_tags(const gm_crs *crs)
{
    cJSON *object = cJSON_CreateObject();
    cJSON *keys = cJSON_AddArrayToObject(object, "keys"),
          *doubles = cJSON_AddArrayToObject(object, "doubles");
    bool ok = keys && doubles;
    for (size_t i = 0; ok && i < crs->key_count; i++)
        ok = gm_json_add(keys, NULL, gm_json_count(crs->keys[i]));
    for (size_t i = 0; ok && i < crs->double_count; i++)
        ok = gm_json_add(doubles, NULL, gm_json_exact(crs->doubles[i]));
    /* The keys count bytes of it, and TIFF's text is ASCII. */
    char ascii[sizeof crs->ascii];
    for (size_t i = 0; i < sizeof ascii; i++)
        ascii[i] = (char)(crs->ascii[i] & 0x80 ? '?' : crs->ascii[i]);
    return gm_json_if(ok && gm_json_add(object, "ascii", gm_json_text(ascii)), object);
}

static cJSON *describe_system(const gm_crs *crs)
{
    char code[GM_CODE_ROOM];
    cJSON *object = cJSON_CreateObject();
    return gm_json_if((!gm_crs_code(crs, code) || gm_json_add(object, "code", gm_json_text(code))) &&
                          (!crs->name[0] || gm_json_add(object, "name", gm_json_text(crs->name))) &&
                          (!crs->wkt[0] || gm_json_add(object, "wkt", gm_json_text(crs->wkt))) &&
                          gm_json_add(object, "geographic", cJSON_CreateBool(crs->is_angular)) &&
                          gm_json_add(object, "geotiff", describe_tags(crs)),
                      object);
}

static cJSON *describe_units(gm_units units)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "xy", gm_json_exact(units.across)) &&
                          gm_json_add(object, "z", gm_json_exact(units.up)),
                      object);
}

bool gm_json_add_crs(cJSON *document, const gm_crs *crs)
{
    return !crs || ((!gm_crs_is_named(crs) || gm_json_add(document, "crs", describe_system(crs))) &&
                    (gm_are_metres(crs->units) ||
                     gm_json_add(document, "units", describe_units(gm_units_or_metres(crs->units)))));
}
