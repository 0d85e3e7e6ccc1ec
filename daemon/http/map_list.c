/* Listing, creating, describing and deleting maps. */
#include <math.h>

#include "daemon/http/map_request.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "engine/map/clock.h"
#include "proto/descriptions.h"
#include "proto/params_json.h"

static cJSON *map_describe(gm_map *map)
{
    gm_head head = gm_map_head(map);
    return gm_describe_map(map, &head);
}

static cJSON *describe_damage(gm_map *map, const gm_error *damage)
{
    cJSON *object = cJSON_CreateObject();
    return gm_json_if(gm_json_add(object, "name", gm_json_text(gm_map_name(map))) &&
                          gm_json_add(object, "error", gm_json_text(damage->detail)),
                      object);
}

static bool list_one(void *list, gm_map *map, const gm_error *damage, gm_error *err)
{
    return gm_json_add(list, NULL, damage ? describe_damage(map, damage) : map_describe(map)) ||
           gm_out_of_memory(err);
}

static bool list(http_request *request, gm_error *err)
{
    cJSON *object = cJSON_CreateObject(), *maps = cJSON_AddArrayToObject(object, "maps");
    return http_answer_json(
        request, gm_json_if(maps && gm_engine_each(request->service->engine, list_one, maps, err), object),
        err);
}

const http_route http_list_maps_route = {
    .methods = HTTP_GET, .path = "/v1/maps", .begin = http_refuse_options, .finish = list};

static bool put(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    if (self->body.size &&
        !gm_params_add_map_json(&request->query, (char *)self->body.bytes, self->body.size, err))
        return false;
    bool created;
    self->map =
        gm_service_put_map(request->service, request->config, request->name, &request->query, &created, err);
    if (!self->map)
        return false;
    if (created) {
        request->status = 201;
        http_set_header(request, "Location", "/v1/maps/%s", request->name);
    }
    return http_answer_json(request, map_describe(self->map), err);
}

const http_route http_put_map_route = {.methods = HTTP_PUT,
                                       .path = "/v1/maps/*",
                                       .state_size = sizeof(map_request),
                                       .take = map_request_take_json,
                                       .finish = put,
                                       .end = map_request_end};

/* The age is a header, so that the description of one version stays the same bytes. */
static bool answer_with_age(http_request *request, gm_map *map, gm_error *err)
{
    gm_head head = gm_map_head(map);
    if (isfinite(head.now))
        http_set_header(request, "Gridmapd-Age", "%.3f", fmax(gm_system_time() - head.clock, 0));
    return http_answer_json(request, gm_describe_map(map, &head), err);
}

static bool get(http_request *request, gm_error *err)
{
    gm_map *map = gm_engine_find(request->service->engine, request->name, err);
    bool ok = map && answer_with_age(request, map, err);
    gm_engine_release(request->service->engine, map);
    return ok;
}

const http_route http_get_map_route = {
    .methods = HTTP_GET, .path = "/v1/maps/*", .begin = http_refuse_options, .finish = get};

static bool delete_map(http_request *request, gm_error *err)
{
    request->status = 204;
    return gm_engine_delete(request->service->engine, request->name, err);
}

const http_route http_delete_map_route = {
    .methods = HTTP_DELETE, .path = "/v1/maps/*", .begin = http_refuse_options, .finish = delete_map};
