/* The routes that read a map: its cells, one cell, values at positions, its zones, and its state. */
#include <stdio.h>

#include "daemon/http/map_request.h"
#include "daemon/http/record.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "engine/map/residence.h"
#include "engine/read/export.h"
#include "engine/read/read.h"
#include "engine/read/sample.h"
#include "proto/geojson.h"
#include "proto/in/npy.h"
#include "proto/out/formats.h"
#include "proto/out/lookups.h"
#include "proto/positions.h"

enum { READ_OPTIONS = GM_OUTPUT_OPTIONS | GM_TERRAIN_OPTIONS, SMALL_STATE = 1 << 20, LARGEST_NPY = 64 << 20 };

typedef struct {
    map_request base;
    double at[2];
    gm_export *export;
} read_request;

typedef bool snapshot_reader(http_request *request, const gm_snapshot *snapshot, gm_error *err);

/* Answers from the current version, or with 304 if the client has that. The tag is weak, as the same answer
 * may be sent compressed or not. Accept can choose the format, so that is part of it. */
static bool answer_from_snapshot(http_request *request, snapshot_reader *read, gm_error *err)
{
    map_request *self = request->state;
    bool reads_zones = request->route == &http_zones_route || request->route == &http_get_zone_route;
    if (request->route != &http_export_route && !reads_zones)
        gm_map_wake(self->map);
    gm_snapshot *snapshot = gm_map_snapshot(self->map, err);
    if (!snapshot)
        return false;
    http_pipeline_settle_crs(request, snapshot);
    const gm_output_format *format = self->pipeline.options.output.format;
    const char *known = strcmp(request->method, "POST") == 0 ? NULL : http_header(request, "If-None-Match");
    char tag[96];
    snprintf(tag, sizeof tag, "\"%016jx-%ju-%s\"", (uintmax_t)gm_map_lineage(self->map),
             (uintmax_t)snapshot->head.version,
             reads_zones ? "zones"
             : format    ? format->name
                         : "state");
    if (known && (strstr(known, tag) || strcmp(known, "*") == 0))
        request->status = 304;
    bool ok = request->status == 304 || read(request, snapshot, err);
    if (ok) {
        http_set_header(request, "ETag", "W/%s", tag);
        http_set_header(request, "Cache-Control", "no-cache");
        map_set_version_header(request, snapshot->head.version);
    }
    gm_snapshot_release(snapshot);
    return ok;
}

static void end_read(http_request *request)
{
    gm_export_close(((read_request *)request->state)->export);
    map_request_end(request);
}

static bool begin_cells(http_request *request, gm_error *err)
{
    gm_request_options *options = &((http_pipeline *)request->state)->options;
    const gm_output_format **format = &options->output.format;
    if (!map_request_begin(request, READ_OPTIONS | GM_CHANGES_OPTIONS, err))
        return false;
    if (options->engine.has.since) {
        if (!gm_params_get(&request->query, "format") && !gm_parse_output_format("sparse", format, err))
            return false;
        if (strcmp((*format)->name, "sparse") != 0 && strcmp((*format)->name, "csv") != 0)
            return gm_fail(err, GM_BAD_INPUT,
                           "since lists the cells that changed, so it needs format=sparse or csv");
    }
    return http_pipeline_settle_output(request, err);
}

static bool read_cells(http_request *request, const gm_snapshot *snapshot, gm_error *err)
{
    http_pipeline *pipeline = request->state;
    pipeline->version = pipeline->options.engine.has.since ? &snapshot->head.version : NULL;
    return http_pipeline_answer(request, snapshot, err);
}

static bool finish_cells(http_request *request, gm_error *err)
{
    return answer_from_snapshot(request, read_cells, err);
}

const http_route http_cells_route = {.methods = HTTP_GET,
                                     .path = "/v1/maps/*/cells",
                                     .shares_memory = true,
                                     .state_size = sizeof(read_request),
                                     .begin = begin_cells,
                                     .finish = finish_cells,
                                     .end = end_read};

/* These answers are about their own positions. They are JSON, unless binary samples are asked for. */
static bool begin_lookup(http_request *request, unsigned kinds, gm_error *err)
{
    gm_output_options *output = &((http_pipeline *)request->state)->options.output;
    if (!map_request_begin(request, READ_OPTIONS | GM_LOOKUP_OPTIONS | kinds, err))
        return false;
    bool is_named = gm_params_get(&request->query, "format"), samples = kinds & GM_SAMPLE_OPTIONS;
    if (!is_named)
        output->format = gm_most_acceptable(http_header(request, "Accept"));
    bool fits = samples ? gm_holds_samples(output->format) : strcmp(output->format->name, "json") == 0;
    if (gm_params_get(&request->query, "window") || (is_named && !fits))
        return gm_fail(err, GM_BAD_INPUT,
                       "this route answers in JSON%s for the positions given; window and %s are for /cells",
                       samples ? ", npy or arrays" : "", samples ? "other formats" : "format");
    return (fits || gm_parse_output_format("json", &output->format, err)) &&
           http_pipeline_settle_output(request, err);
}

static bool begin_cell(http_request *request, gm_error *err)
{
    read_request *self = request->state;
    if (!begin_lookup(request, 0, err))
        return false;
    const char *at = self->base.pipeline.options.engine.at;
    if (!at)
        return gm_fail(err, GM_BAD_INPUT, "say which cell, with at=X,Y");
    return gm_parse_numbers(at, "X,Y", self->at, 2, err) || gm_fail_at(err, "at=%.64s", at);
}

static bool read_cell(http_request *request, const gm_snapshot *snapshot, gm_error *err)
{
    const double *at = ((read_request *)request->state)->at;
    http_pipeline *pipeline = request->state;
    const gm_request_options *options = &pipeline->options;
    if (!gm_read(&request->task, snapshot, &options->engine, &options->output.layers,
                 &(gm_box){at[0], at[1], at[0], at[1]}, &pipeline->raster, err))
        return err->status == GM_BAD_INPUT && gm_fail_at(err, "at=%.64s", options->engine.at);
    request->content_type = "application/json";
    return gm_encode_cell(&(gm_answer){.raster = &pipeline->raster, .options = &options->output},
                          &snapshot->head.window, &request->body, err);
}

static bool finish_cell(http_request *request, gm_error *err)
{
    return answer_from_snapshot(request, read_cell, err);
}

const http_route http_cell_route = {.methods = HTTP_GET,
                                    .path = "/v1/maps/*/cell",
                                    .state_size = sizeof(read_request),
                                    .begin = begin_cell,
                                    .finish = finish_cell,
                                    .end = end_read};

static bool begin_sample(http_request *request, gm_error *err)
{
    return begin_lookup(request, GM_SAMPLE_OPTIONS, err);
}

/* Binary positions need no room for a parsed tree. */
static bool take_positions(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    gm_buffer *body = &((map_request *)request->state)->body;
    const uint8_t *start = body->size ? body->bytes : (const uint8_t *)bytes;
    if (!gm_is_npy(gm_span(start, start + (body->size ? body->size : size))))
        return map_request_take_json(request, bytes, size, err);
    return request->received > LARGEST_NPY
               ? gm_fail(err, GM_TOO_LARGE, "this route takes at most %d MiB of NPY", LARGEST_NPY >> 20)
               : gm_buffer_append(body, bytes, size, err);
}

static bool read_samples(http_request *request, const gm_snapshot *snapshot, gm_error *err)
{
    map_request *self = request->state;
    const gm_request_options *options = &self->pipeline.options;
    gm_raster *samples = &self->pipeline.raster;
    gm_buffer positions = {0};
    bool ok =
        (options->engine.at ? gm_positions_from_list(options->engine.at, &positions, err)
                            : gm_positions_from_body(self->body.bytes, self->body.size, &positions, err)) &&
        gm_sample_map(&request->task, snapshot, &options->engine, &options->output.layers,
                      (const double *)positions.bytes, positions.size / (2 * sizeof(double)), samples, err) &&
        gm_encode_samples(&(gm_answer){.raster = samples, .options = &options->output}, &request->body, err);
    gm_buffer_free(&positions);
    request->content_type = options->output.format->content_type;
    return ok;
}

static bool finish_sample(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    if (!self->pipeline.options.engine.at == !self->body.size)
        return gm_fail(err, GM_BAD_INPUT,
                       "give the positions once: as at=X,Y,X,Y,... or as a body such as [[0,0],[1,2.5]]");
    return answer_from_snapshot(request, read_samples, err);
}

const http_route http_sample_route = {.methods = HTTP_GET | HTTP_POST,
                                      .path = "/v1/maps/*/sample",
                                      .access = HTTP_READERS,
                                      .state_size = sizeof(read_request),
                                      .begin = begin_sample,
                                      .take = take_positions,
                                      .finish = finish_sample,
                                      .end = end_read};

static bool read_zones(http_request *request, const gm_snapshot *snapshot, gm_error *err)
{
    request->content_type = "application/geo+json";
    if (request->route == &http_zones_route)
        return gm_encode_zones(snapshot->zones, &request->body, err);
    const gm_zone *zone = gm_zones_find(snapshot->zones, request->item, err);
    return zone && gm_encode_zone(zone, &request->body, err);
}

static bool finish_zones(http_request *request, gm_error *err)
{
    return http_refuse_options(request, err) && map_request_begin(request, 0, err) &&
           answer_from_snapshot(request, read_zones, err);
}

const http_route http_zones_route = {.methods = HTTP_GET,
                                     .path = "/v1/maps/*/zones",
                                     .state_size = sizeof(map_request),
                                     .finish = finish_zones,
                                     .end = map_request_end};

const http_route http_get_zone_route = {.methods = HTTP_GET,
                                        .path = "/v1/maps/*/zones/*",
                                        .state_size = sizeof(map_request),
                                        .finish = finish_zones,
                                        .end = map_request_end};

static ssize_t stream_state(http_request *request, char *bytes, size_t room)
{
    size_t size;
    gm_error err;
    if (gm_export_read(((read_request *)request->state)->export, (uint8_t *)bytes, room, &size, &err))
        return (ssize_t)size;
    http_log(request, GM_LOG_WARNING, "the export of map %s was broken off: %s", request->name, err.detail);
    return -1;
}

static bool read_state(http_request *request, const gm_snapshot *snapshot, gm_error *err)
{
    read_request *self = request->state;
    const gm_options *options = &self->base.pipeline.options.engine;
    if (!(self->export =
              gm_export_open(&request->task, snapshot, options->has.window ? &options->window : NULL, err)))
        return false;
    gm_task_end(&request->task);
    request->content_type = "application/vnd.gridmapd.state";
    uint64_t size = gm_export_size(self->export);
    if (size > SMALL_STATE) {
        request->stream = stream_state;
        request->stream_size = size;
        return true;
    }
    /* A failure in a stream can only cut it off. */
    gm_buffer *whole = &self->base.body;
    return gm_buffer_reserve(whole, size, err) &&
           gm_export_read(self->export, whole->bytes, size, &whole->size, err) &&
           gm_rope_adopt(&request->body, whole, err);
}

static bool export_state(http_request *request, gm_error *err)
{
    return map_request_begin(request, GM_REGION_OPTIONS, err) &&
           answer_from_snapshot(request, read_state, err);
}

const http_route http_export_route = {.methods = HTTP_GET,
                                      .path = "/v1/maps/*/state",
                                      .state_size = sizeof(read_request),
                                      .finish = export_state,
                                      .end = end_read};
