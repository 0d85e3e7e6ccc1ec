#include "proto/geojson.h"

#include <stdio.h>

#define EXAMPLE "{\"type\":\"Polygon\",\"coordinates\":[[[0,0],[2,0],[2,1],[0,0]]]}"

static const char *type_of(const cJSON *object)
{
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, "type"));
    return type ? type : "";
}

static bool add_ring(const cJSON *ring, gm_buffer *rings, gm_buffer *points, gm_error *err)
{
    uint64_t count = 0;
    if (!cJSON_IsArray(ring))
        return gm_fail(err, GM_BAD_INPUT, "expected a list of positions, as in %s", EXAMPLE);
    for (const cJSON *position = ring->child; position; position = position->next, count++) {
        const cJSON *x = cJSON_IsArray(position) ? position->child : NULL, *y = x ? x->next : NULL;
        if (!y || !cJSON_IsNumber(x) || !cJSON_IsNumber(y) ||
            (y->next && (!cJSON_IsNumber(y->next) || y->next->next)))
            return gm_fail(err, GM_BAD_INPUT,
                           "position %ju is not [X,Y]; a polygon is a list of rings, as in %s",
                           (uintmax_t)count, EXAMPLE);
        double point[2] = {x->valuedouble + 0.0, y->valuedouble + 0.0};
        if (!gm_buffer_append(points, point, sizeof point, err))
            return false;
    }
    return gm_buffer_append(rings, &count, sizeof count, err);
}

static bool read_polygon(const cJSON *object, gm_buffer *rings, gm_buffer *points, gm_error *err)
{
    if (strcmp(type_of(object), "Feature") == 0)
        object = cJSON_GetObjectItemCaseSensitive(object, "geometry");
    if (*type_of(object) && strcmp(type_of(object), "Polygon") != 0)
        return gm_fail(err, GM_BAD_INPUT, "a zone is one Polygon, not a %.40s; give each polygon its own id",
                       type_of(object));
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(object, "coordinates");
    if (!*type_of(object) || !cJSON_IsArray(list))
        return gm_fail(err, GM_BAD_INPUT, "expected a GeoJSON Polygon, such as %s", EXAMPLE);
    for (const cJSON *ring = list->child; ring; ring = ring->next)
        if (!add_ring(ring, rings, points, err))
            return gm_fail_at(err, "ring %zu", rings->size / sizeof(uint64_t));
    return true;
}

bool gm_zone_from_json(const char *id, const char *text, size_t size, gm_buffer *zone, gm_error *err)
{
    cJSON *object = gm_json_parse(text, size, err);
    gm_buffer rings = {0}, points = {0};
    bool ok =
        object && read_polygon(object, &rings, &points, err) && gm_zone_make(id, &rings, &points, zone, err);
    gm_buffer_free(&rings);
    gm_buffer_free(&points);
    cJSON_Delete(object);
    return ok;
}

static bool put(gm_buffer *text, const char *part, gm_error *err)
{
    return gm_buffer_append(text, part, strlen(part), err);
}

/* No character of an id needs escaping. */
static bool put_feature(gm_buffer *text, const gm_zone *zone, gm_error *err)
{
    const double *point = gm_zone_points(zone);
    bool ok = put(text, "{\"type\":\"Feature\",\"id\":\"", err) && put(text, zone->id, err) &&
              put(text, "\",\"properties\":{},\"geometry\":{\"type\":\"Polygon\",\"coordinates\":[[", err);
    for (uint32_t ring = 0; ok && ring < zone->ring_count; ring++) {
        for (uint64_t i = 0; ok && i < gm_zone_rings(zone)[ring]; i++, point += 2) {
            char x[GM_EXACT_ROOM], y[GM_EXACT_ROOM], position[2 * GM_EXACT_ROOM + 8];
            const char *before = ring ? "],[" : "";
            snprintf(position, sizeof position, "%s[%s,%s]", i ? "," : before, gm_exact_text(point[0], x),
                     gm_exact_text(point[1], y));
            ok = put(text, position, err);
        }
    }
    return ok && put(text, "]]}}", err);
}

bool gm_encode_zone(const gm_zone *zone, gm_rope *body, gm_error *err)
{
    gm_buffer text = {0};
    bool ok = put_feature(&text, zone, err) && put(&text, "\n", err) && gm_rope_adopt(body, &text, err);
    gm_buffer_free(&text);
    return ok;
}

bool gm_encode_zones(const gm_zones *zones, gm_rope *body, gm_error *err)
{
    gm_buffer text = {0};
    bool ok = put(&text, "{\"type\":\"FeatureCollection\",\"features\":[", err);
    GM_EACH_ZONE(zone, zones)
        ok = ok && put(&text, zone == gm_zones_next(zones, NULL) ? "\n " : ",\n ", err) &&
             put_feature(&text, zone, err);
    ok = ok && put(&text, "]}\n", err) && gm_rope_adopt(body, &text, err);
    gm_buffer_free(&text);
    return ok;
}
