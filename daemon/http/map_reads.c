/* The routes that read a map: its cells, one cell, values at positions, and its state. */
#include <stdio.h>

#include "daemon/http/map_request.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "grid/backend/ops.h"
#include "proto/out/formats.h"
#include "proto/positions.h"

#define READ_OPTIONS                                                                                         \
    (GM_ALL_OPTIONS &                                                                                        \
     ~(GM_GRID_OPTIONS | GM_POINT_OPTIONS | GM_INPUT_OPTIONS | GM_MAP_OPTIONS | GM_FUSION_OPTIONS))

/* Weak, as the same answer may be sent compressed or not. Accept can choose the format, so that is part of
 * it. */
static void make_tag(const map_request *self, uint64_t version, char tag[96])
{
    const gm_output_format *format = self->pipeline.settings.output.format;
    snprintf(tag, 96, "\"%016jx-%ju-%s\"", (uintmax_t)map_lineage(self->map), (uintmax_t)version,
             format ? format->name : "state");
}

static void label_answer(http_request *request, uint64_t version)
{
    char tag[96];
    make_tag(request->state, version, tag);
    http_set_header(request, "ETag", "W/%s", tag);
    http_set_header(request, "Cache-Control", "no-cache");
    map_set_version_header(request, version);
}

/* Answers 304 if the client has the current version. */
static bool is_unchanged(http_request *request)
{
    map_request *self = request->state;
    const char *known = http_header(request, "If-None-Match");
    if (!known || strcmp(request->method, "POST") == 0)
        return false;
    uint64_t version = map_current_head(self->map).version;
    char tag[96];
    make_tag(self, version, tag);
    if (!strstr(known, tag) && strcmp(known, "*") != 0)
        return false;
    request->status = 304;
    label_answer(request, version);
    return true;
}

static bool read_layers(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    self->reading.layers = &self->pipeline.settings.output.layers;
    if (!map_check_layers(self->reading.layers, err) ||
        !map_read(self->map, self->pipeline.queue, &self->reading, err))
        return false;
    http_lap(request, "read");
    label_answer(request, self->reading.head.version);
    return map_request_compute(self, err);
}

static bool parse_since(const char *text, void *options, gm_error *err)
{
    route_options *own = options;
    own->has_since = true;
    return gm_parse_integer(text, 0, UINT64_MAX, &own->since, err);
}

static bool begin_cells(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"since", parse_since}, {0}};
    map_request *self = request->state;
    gm_output_options *output = &self->pipeline.settings.output;
    if (!map_request_begin(request, READ_OPTIONS, table, err))
        return false;
    if (self->options.has_since) {
        if (!gm_params_get(&request->query, "format") &&
            !gm_parse_output_format("sparse", &output->format, err))
            return false;
        if (strcmp(output->format->name, "sparse") != 0 && strcmp(output->format->name, "csv") != 0)
            return gm_fail(err, GM_BAD_INPUT,
                           "since lists the cells that changed, so it needs format=sparse or csv");
    }
    return http_pipeline_open(request, err);
}

static bool finish_cells(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    const gm_output_options *output = &self->pipeline.settings.output;
    self->reading.box = output->has_window ? &output->window : NULL;
    if (self->options.has_since) {
        self->reading.since = &self->options.since;
        self->pipeline.version = &self->reading.head.version;
    }
    return is_unchanged(request) || (read_layers(request, err) && http_pipeline_encode(request, err));
}

const http_route http_cells_route = {.methods = HTTP_GET,
                                     .path = "/v1/maps/*/cells",
                                     .shares_memory = true,
                                     .state_size = sizeof(map_request),
                                     .begin = begin_cells,
                                     .finish = finish_cells,
                                     .end = map_request_end};

static bool parse_at(const char *text, void *options, GM_UNUSED gm_error *err)
{
    ((route_options *)options)->at = text;
    return true;
}

/* These answers are always JSON, and about their own positions. */
static bool begin_lookup(http_request *request, const gm_option *table, gm_error *err)
{
    gm_output_options *output = &((http_pipeline *)request->state)->settings.output;
    if (!map_request_begin(request, READ_OPTIONS, table, err))
        return false;
    if (gm_params_get(&request->query, "window") ||
        (gm_params_get(&request->query, "format") && strcmp(output->format->name, "json") != 0))
        return gm_fail(
            err, GM_BAD_INPUT,
            "this route answers in JSON for the positions given; window and format are for /cells");
    return gm_parse_output_format("json", &output->format, err) && http_pipeline_open(request, err);
}

static uint8_t decimals_of(const http_pipeline *pipeline, size_t band)
{
    return gm_band_decimals(&(gm_answer){.raster = &pipeline->raster, .options = &pipeline->settings.output},
                            band);
}

static bool begin_cell(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"at", parse_at}, {0}};
    route_options *options = &((map_request *)request->state)->options;
    double at[2];
    if (!begin_lookup(request, table, err))
        return false;
    if (!options->at)
        return gm_fail(err, GM_BAD_INPUT, "say which cell, with at=X,Y");
    if (!gm_parse_numbers(options->at, "X,Y", at, 2, err))
        return gm_fail_at(err, "at=%.64s", options->at);
    options->window = (gm_box){at[0], at[1], at[0], at[1]};
    return true;
}

static bool finish_cell(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    const gm_raster *raster = &self->pipeline.raster;
    self->reading.box = &self->options.window;
    if (is_unchanged(request))
        return true;
    if (!read_layers(request, err))
        return err->status == GM_BAD_INPUT && gm_fail_at(err, "at=%.64s", self->options.at);
    const gm_geometry *window = &self->reading.head.window;
    cJSON *cell = cJSON_CreateObject(), *layers = NULL;
    bool ok = gm_json_add(cell, "col", gm_json_exact((double)(raster->grid.col - window->col))) &&
              gm_json_add(cell, "row", gm_json_exact((double)(raster->grid.row - window->row))) &&
              (layers = cJSON_AddObjectToObject(cell, "layers"));
    /* The statistics of one cell are its value. */
    for (size_t i = 0; ok && i < raster->band_count; i++) {
        const gm_band *band = &raster->bands[i];
        double value = !band->summary.cells && band->choice.layer->zero_is_empty ? 0 : band->summary.max;
        ok = gm_json_add(layers, band->choice.name, gm_json_rounded(value, decimals_of(&self->pipeline, i)));
    }
    return http_answer_json(request, gm_json_if(ok, cell), err);
}

const http_route http_cell_route = {.methods = HTTP_GET,
                                    .path = "/v1/maps/*/cell",
                                    .state_size = sizeof(map_request),
                                    .begin = begin_cell,
                                    .finish = finish_cell,
                                    .end = map_request_end};

static bool parse_method(const char *text, void *options, gm_error *err)
{
    static const char *const names[] = {"nearest", "bilinear"};
    size_t index;
    if (!GM_PARSE_NAME(text, names, &index, err))
        return false;
    ((route_options *)options)->bilinear = index == 1;
    return true;
}

static bool begin_sample(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"at", parse_at}, {"method", parse_method}, {0}};
    return begin_lookup(request, table, err);
}

static bool print_samples(http_request *request, const gm_buffer *positions, gm_error *err)
{
    map_request *self = request->state;
    const gm_raster *raster = &self->pipeline.raster;
    gm_queue *queue = raster->queue;
    size_t count = positions->size / (2 * sizeof(double));
    const double *uploaded = gm_upload(queue, positions->bytes, positions->size);
    request->content_type = "application/json";
    for (size_t i = 0; i < raster->band_count; i++) {
        double *values = gm_alloc(queue, count * sizeof *values);
        GM_RUN(queue, sample_layer, (uint32_t)count, 1, .grid = raster->grid,
               .layer = raster->bands[i].values,
               .outside = raster->bands[i].choice.layer->zero_is_empty ? 0 : gm_null(), .positions = uploaded,
               .bilinear = self->options.bilinear, .values = values);
        if (!gm_rope_printf(&request->body, err, "%s\"%s\":[", i ? "]," : "{\"layers\":{",
                            raster->bands[i].choice.name))
            return false;
        gm_print(queue,
                 &(gm_printout){.columns = {values},
                                .decimals = {decimals_of(&self->pipeline, i)},
                                .column_count = 1,
                                .items = count,
                                .row_length = count},
                 &request->body);
    }
    return gm_rope_printf(&request->body, err, "]}}\n") && gm_wait(queue, err);
}

static bool finish_sample(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    if (!self->options.at == !self->body.size)
        return gm_fail(err, GM_BAD_INPUT,
                       "give the positions once: as at=X,Y,X,Y,... or as a body such as [[0,0],[1,2.5]]");
    if (is_unchanged(request))
        return true;
    gm_buffer positions = {0};
    bool ok = self->options.at
                  ? gm_positions_from_list(self->options.at, &positions, err)
                  : gm_positions_from_json((char *)self->body.bytes, self->body.size, &positions, err);
    self->options.window = gm_positions_box(&positions);
    self->reading = (map_reading){.box = &self->options.window, .around_positions = true};
    if (ok && !(ok = read_layers(request, err)) && err->status == GM_TOO_LARGE)
        gm_fail_at(err, "the rectangle around the positions is read whole, so ask for distant ones apart");
    ok = ok && print_samples(request, &positions, err);
    gm_buffer_free(&positions);
    return ok;
}

const http_route http_sample_route = {.methods = HTTP_GET | HTTP_POST,
                                      .path = "/v1/maps/*/sample",
                                      .access = HTTP_READERS,
                                      .state_size = sizeof(map_request),
                                      .begin = begin_sample,
                                      .take = map_request_take_json,
                                      .finish = finish_sample,
                                      .end = map_request_end};

static bool export_state(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"window", map_parse_window}, {0}};
    map_request *self = request->state;
    map_head head;
    if (!map_request_begin(request, 0, table, err))
        return false;
    if (is_unchanged(request))
        return true;
    if (!map_request_open_queue(request, err) ||
        !map_export(self->map, self->pipeline.queue, self->options.has_window ? &self->options.window : NULL,
                    &request->body, &head, err))
        return false;
    request->content_type = "application/vnd.gridmapd.state";
    label_answer(request, head.version);
    return true;
}

const http_route http_export_route = {.methods = HTTP_GET,
                                      .path = "/v1/maps/*/state",
                                      .state_size = sizeof(map_request),
                                      .finish = export_state,
                                      .end = map_request_end};
