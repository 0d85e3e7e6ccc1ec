#include "daemon/http/map_request.h"

enum { LARGEST_JSON = 64 << 20, NODE_BYTES = 112 };

bool map_parse_center(const char *text, void *options, gm_error *err)
{
    route_options *own = options;
    own->has_center = true;
    return gm_parse_numbers(text, "X,Y", own->center, 2, err);
}

bool map_parse_window(const char *text, void *options, gm_error *err)
{
    route_options *own = options;
    own->has_window = true;
    return gm_parse_box(text, &own->window, err);
}

bool map_request_begin(http_request *request, unsigned kinds, const gm_option *table, gm_error *err)
{
    map_request *self = request->state;
    self->map = maps_find(request->service->maps, request->name, err);
    if (!self->map)
        return false;
    gm_settings_source source = {kinds, &request->query, map_settings(self->map), {table, &self->options}};
    return gm_settings_read(&self->pipeline.settings, &source, request->config, err) &&
           gm_settings_check_terrain(&self->pipeline.settings, &request->query,
                                     map_current_head(self->map).window.resolution, err);
}

bool map_request_open_queue(http_request *request, gm_error *err)
{
    http_pipeline *pipeline = request->state;
    pipeline->queue = gm_queue_open(request->service->backend, err);
    return pipeline->queue;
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

bool map_request_compute(map_request *self, gm_error *err)
{
    http_pipeline *pipeline = &self->pipeline;
    map_reading *reading = &self->reading;
    reading->source.terrain = pipeline->settings.terrain;
    if (!gm_raster_compute(pipeline->queue, &reading->source, &reading->area, reading->layers,
                           &pipeline->raster, err))
        return false;
    pipeline->raster.listed = reading->changed;
    return true;
}

void map_request_end(http_request *request)
{
    map_request *self = request->state;
    http_pipeline_end(request);
    maps_release(request->service->maps, self->map);
    gm_buffer_free(&self->body);
    gm_claim_drop(&self->tree);
}

void map_set_version_header(http_request *request, uint64_t version)
{
    http_set_header(request, "Gridmapd-Version", "%ju", (uintmax_t)version);
}
