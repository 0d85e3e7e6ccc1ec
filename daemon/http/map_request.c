#include "daemon/http/map_request.h"

enum { LARGEST_JSON = 64 << 20, NODE_BYTES = 112 };

bool map_request_begin(http_request *request, unsigned kinds, gm_error *err)
{
    map_request *self = request->state;
    self->map = gm_engine_find(request->service->engine, request->name, err);
    return self->map && http_pipeline_read_options(request, kinds, self->map, err);
}

bool map_request_take_json(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    if (request->received > LARGEST_JSON)
        return gm_fail(err, GM_TOO_LARGE, "this route takes at most %d MiB of JSON", LARGEST_JSON >> 20);
    map_request *self = request->state;
    size_t nodes = 0;
    for (size_t i = 0; i < size; i++)
        nodes += bytes[i] == ',' || bytes[i] == '[' || bytes[i] == '{';
    return gm_claim_raise(&self->tree, self->tree.size + size + nodes * NODE_BYTES, err) &&
           gm_buffer_append(&self->body, bytes, size, err);
}

void map_request_end(http_request *request)
{
    map_request *self = request->state;
    http_pipeline_end(request);
    gm_engine_release(request->service->engine, self->map);
    gm_buffer_free(&self->body);
    gm_claim_drop(&self->tree);
}

void map_set_version_header(http_request *request, uint64_t version)
{
    http_set_header(request, "Gridmapd-Version", "%ju", (uintmax_t)version);
}
