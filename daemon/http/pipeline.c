#include "daemon/http/pipeline.h"

#include "engine/read/read.h"
#include "proto/coordinates.h"
#include "proto/out/formats.h"

enum { COPIED_PIECE = 64 << 10, FETCHED_PIECE = 4 << 20 };

bool http_pipeline_read_options(http_request *request, unsigned kinds, gm_map *map, gm_error *err)
{
    http_pipeline *self = request->state;
    const gm_options *options = &self->options.engine;
    gm_option_sources sources = {kinds, &request->query, .map = map ? &gm_map_options(map)->params : NULL};
    return gm_config_read_options(request->config, sources, &self->options, err) &&
           gm_options_check_spans(options, gm_options_named(&request->query),
                                  map ? gm_map_head(map).window.resolution : options->resolution, err) &&
           gm_crs_asked_for(&self->options.output, &self->asked_crs, &request->task.warnings, err);
}

bool http_pipeline_settle_output(http_request *request, gm_error *err)
{
    gm_output_options *output = &((http_pipeline *)request->state)->options.output;
    if (!gm_output_settle(output, http_header(request, "Accept"), err))
        return false;
    return !request->into || request->into->kind == GM_HOST_MEMORY ||
           output->format->encode == gm_encode_npy || output->format->encode == gm_encode_arrays ||
           gm_fail(err, GM_BAD_INPUT,
                   "into: a GPU buffer takes only the values of format=npy or arrays, and this answer is %s; "
                   "ask for one of those, or use a host buffer",
                   output->format->name);
}

bool http_pipeline_expect_points(http_request *request, gm_scan *scan, gm_error *err)
{
    http_pipeline *self = request->state;
    const gm_config *config = request->config;
    if (!(self->scan = scan))
        return false;
    gm_input input = {.options = self->options.input,
                      .roles = gm_scan_roles(scan) | (self->options.input.value ? GM_ROLE_BIT(GM_VALUE) : 0),
                      .content_type = request->from.buffer ? NULL : http_header(request, "Content-Type"),
                      .content_encoding = http_header(request, "Content-Encoding"),
                      .max_bytes = config->max_body,
                      .max_points = config->max_points,
                      .sink = &scan->sink,
                      .workers = request->task.resources->workers,
                      .warnings = &request->task.warnings};
    input.options.channels = input.roles & GM_ROLE_BIT(GM_FIELD) ? &self->options.engine.channels : NULL;
    input.options.may_lack_channels = self->destination != GM_TO_RASTER;
    const char *time = input.options.time;
    input.options.time = !scan->job.rules.moves ? NULL : time ? time : "";
    if (!scan->job.rules.moves &&
        (gm_params_get(&request->query, "time") || gm_params_get(&request->query, "span")))
        gm_warn(input.warnings, "time and span do nothing without end_pose, so the points were not deskewed");
    if (input.options.camera.fx == 0 &&
        (gm_params_get(&request->query, "width") || gm_params_get(&request->query, "depth_scale")))
        return gm_fail(err, GM_BAD_INPUT,
                       "width and depth_scale are of a depth image, which needs intrinsics=FX,FY,CX,CY; a "
                       "grid's cells are set by size");
    self->reader = gm_reader_open(&input, err);
    return self->reader;
}

bool http_pipeline_take(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    return gm_reader_feed(((http_pipeline *)request->state)->reader, bytes, size, err);
}

static bool feed_fetched(http_request *request, const uint8_t *bytes, size_t size, gm_error *err)
{
    gm_queue *queue = request->task.queue;
    const void *copy = gm_fetch(queue, bytes, size);
    bool ok = copy ? http_pipeline_take(request, copy, size, err) : gm_wait(queue, err);
    gm_free(queue, copy);
    return ok;
}

/* The client may change the bytes at any moment, so whatever parses them gets a copy. */
static bool take_shared(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    const uint8_t *bytes = request->from.bytes;
    bool on_gpu = request->from.buffer->kind == GM_DEVICE_MEMORY;
    char piece[COPIED_PIECE];
    size_t done = 0, size = request->from.size;
    for (size_t part; done < size && !gm_reader_passes_on(self->reader); done += part) {
        part = GM_MIN(size - done, on_gpu && done ? FETCHED_PIECE : sizeof piece);
        if (!(on_gpu ? feed_fetched(request, bytes + done, part, err)
                     : http_pipeline_take(request, memcpy(piece, bytes + done, part), part, err)))
            return false;
    }
    gm_scan_lend(self->scan, bytes, size);
    return gm_reader_feed(self->reader, bytes + done, size - done, err);
}

void http_pipeline_record_points(const http_request *request)
{
    gm_metrics *metrics = request->service->metrics;
    const gm_point_counts *points = &((const http_pipeline *)request->state)->points;
    gm_metrics_add(metrics, GM_POINTS, "binned", 0, (double)points->binned);
    gm_metrics_add(metrics, GM_POINTS, "outside", 0, (double)points->outside);
    gm_metrics_add(metrics, GM_POINTS, "filtered", 0, (double)points->filtered);
    gm_metrics_add(metrics, GM_POINTS, "invalid", 0, (double)points->invalid);
}

bool http_pipeline_finish_points(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    if (request->from.size && !take_shared(request, err))
        return false;
    http_lap(request, "upload");
    if (!gm_reader_finish(self->reader, err) || !gm_scan_finish(self->scan, err))
        return false;
    http_lap(request, "bin");
    self->crs = gm_reader_report(self->reader)->crs;
    if (!gm_crs_follow_pose(&self->crs, &self->options.engine, &request->task.warnings, err))
        return false;
    /* A map's own `crs` is no word on this batch, so a file that contradicts it gets a warning. */
    if (self->destination != GM_TO_RASTER && self->options.output.epsg &&
        !gm_params_get(&request->query, "crs")) {
        gm_crs of_map = self->asked_crs;
        gm_crs_join(&of_map, &self->crs, "the map and the batch", &request->task.warnings);
    }
    gm_crs_overrule(&self->crs, &self->asked_crs, &self->options);
    return true;
}

bool http_pipeline_count_points(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    if (!gm_scan_count(self->scan, &self->points, err))
        return false;
    gm_purpose purpose = {self->destination,
                          &self->scan->plan.grid,
                          &self->scan->job.rules,
                          &self->options.output.layers,
                          self->scan->job.rules.moves && self->options.engine.has.span,
                          &self->options.engine,
                          self->destination == GM_TO_RASTER ? &self->raster : NULL};
    gm_advise(&self->points, gm_reader_report(self->reader), &purpose, &request->task.warnings);
    return true;
}

void http_pipeline_settle_crs(http_request *request, const gm_snapshot *snapshot)
{
    http_pipeline *self = request->state;
    if (!snapshot->scanned) {
        self->crs = snapshot->head.crs;
        gm_crs_overrule(&self->crs, &self->asked_crs, &self->options);
    }
    self->options.engine.units = gm_units_or_metres(self->crs.units);
    bool is_batch = self->reader && !snapshot->scanned;
    if (is_batch || gm_layers_joined(&self->options.output.layers).options)
        gm_advise_on_units(
            &self->crs, self->reader ? gm_reader_report(self->reader) : NULL, &snapshot->head.window,
            is_batch ? "a map's elevation and terrain layers" : "terrain layers", &request->task.warnings);
}

void http_pipeline_show_warnings(http_request *request)
{
    for (size_t i = 0; i < request->task.warnings.count; i++)
        http_set_header(request, "Gridmapd-Warning", "%s", request->task.warnings.text[i]);
}

static void offer_room(http_request *request, gm_answer *answer)
{
    const gm_shared *into = request->into;
    size_t size = gm_raster_size(answer->raster, answer->options->float64);
    if (into && into->kind == GM_HOST_MEMORY) {
        answer->room = into->bytes;
        answer->room_size = into->size;
    } else if (into && size <= into->size) {
        answer->device_room = into->bytes;
        request->put_on_gpu = size;
    }
}

bool http_pipeline_answer(http_request *request, const gm_snapshot *snapshot, gm_error *err)
{
    http_pipeline *self = request->state;
    const gm_options *options = &self->options.engine;
    const gm_warnings *warnings = &request->task.warnings;
    http_pipeline_settle_crs(request, snapshot);
    if (!gm_read(&request->task, snapshot, options, &self->options.output.layers,
                 options->has.window ? &options->window : NULL, &self->raster, err) ||
        (self->destination == GM_TO_RASTER && self->scan && !http_pipeline_count_points(request, err)))
        return false;
    http_lap(request, "layers");
    const gm_output_format *format = self->options.output.format;
    gm_answer answer = {.raster = &self->raster,
                        .options = &self->options.output,
                        .points = self->reader ? &self->points : NULL,
                        .input = self->reader ? gm_reader_report(self->reader) : NULL,
                        .crs = &self->crs,
                        .warnings = warnings,
                        .version = self->version,
                        .alignment =
                            self->scan && self->scan->alignment.outcome ? &self->scan->alignment : NULL};
    offer_room(request, &answer);
    if (!format->encode(&answer, &request->body, err))
        return false;
    http_lap(request, "encode");
    request->content_type = format->content_type;
    http_pipeline_show_warnings(request);
    return true;
}

void http_pipeline_end(http_request *request)
{
    http_pipeline *self = request->state;
    gm_reader_close(self->reader);
    gm_scan_close(self->scan);
    gm_task_end(&request->task);
    gm_options_free(&self->options.engine);
}
