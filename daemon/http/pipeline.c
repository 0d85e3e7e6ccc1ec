#include "daemon/http/pipeline.h"

#include "proto/point_options.h"

enum { COPIED_PIECE = 64 << 10 };

bool http_pipeline_open(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    if (!gm_output_settle(&self->settings.output, http_header(request, "Accept"), err))
        return false;
    self->queue = gm_queue_open(request->service->backend, err);
    return self->queue;
}

bool http_pipeline_expect_points(http_request *request, gm_batch_plan *plan, unsigned roles, gm_error *err)
{
    http_pipeline *self = request->state;
    const gm_config *config = request->config;
    plan->rules = self->settings.rules;
    plan->max_points = config->max_points;
    plan->max_cells = config->max_cells;
    self->batch = gm_batch_open(self->queue, plan, err);
    if (!self->batch)
        return false;
    gm_input input = {.options = self->settings.input,
                      .roles = roles | gm_rules_roles(&plan->rules) |
                               (self->settings.input.value ? GM_ROLE_BIT(GM_VALUE) : 0),
                      .content_type = request->from.buffer ? NULL : http_header(request, "Content-Type"),
                      .content_encoding = http_header(request, "Content-Encoding"),
                      .max_bytes = config->max_body,
                      .max_points = config->max_points,
                      .sink = gm_batch_sink(self->batch),
                      .workers = request->service->workers,
                      .warnings = &self->warnings};
    self->reader = gm_reader_open(&input, err);
    return self->reader;
}

bool http_pipeline_take(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    return gm_reader_feed(((http_pipeline *)request->state)->reader, bytes, size, err);
}

/* The client may change the bytes at any moment, so whatever parses them gets a copy. */
static bool take_shared(http_pipeline *self, const uint8_t *bytes, size_t size, gm_error *err)
{
    uint8_t piece[COPIED_PIECE];
    while (size && !gm_reader_passes_on(self->reader)) {
        size_t part = GM_MIN(size, sizeof piece);
        if (!gm_reader_feed(self->reader, memcpy(piece, bytes, part), part, err))
            return false;
        bytes += part;
        size -= part;
    }
    gm_batch_lend(self->batch, bytes, size);
    return gm_reader_feed(self->reader, bytes, size, err);
}

static void count_points(gm_metrics *metrics, const gm_point_counts *points)
{
    gm_metrics_add(metrics, GM_POINTS, "binned", 0, (double)points->binned);
    gm_metrics_add(metrics, GM_POINTS, "outside", 0, (double)points->outside);
    gm_metrics_add(metrics, GM_POINTS, "filtered", 0, (double)points->filtered);
    gm_metrics_add(metrics, GM_POINTS, "invalid", 0, (double)points->invalid);
}

bool http_pipeline_finish_points(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    if (request->from.size && !take_shared(self, request->from.bytes, request->from.size, err))
        return false;
    http_lap(request, "upload");
    if (!gm_reader_finish(self->reader, err) ||
        !gm_batch_finish(self->batch, &self->cells, &self->points, err))
        return false;
    http_lap(request, "bin");
    count_points(request->service->metrics, &self->points);
    gm_purpose purpose = {self->destination, &self->cells.grid, &self->settings.rules,
                          &self->settings.output.layers};
    gm_advise(&self->points, gm_reader_report(self->reader), &purpose, &self->warnings);
    return true;
}

bool http_pipeline_encode(http_request *request, gm_error *err)
{
    http_pipeline *self = request->state;
    http_lap(request, "layers");
    const gm_output_format *format = self->settings.output.format;
    gm_answer answer = {.raster = &self->raster,
                        .options = &self->settings.output,
                        .points = self->reader ? &self->points : NULL,
                        .input = self->reader ? gm_reader_report(self->reader) : NULL,
                        .warnings = &self->warnings,
                        .version = self->version,
                        .room = request->into ? request->into->bytes : NULL,
                        .room_size = request->into ? request->into->size : 0};
    if (!format->encode(&answer, &request->body, err))
        return false;
    http_lap(request, "encode");
    request->content_type = format->content_type;
    for (size_t i = 0; i < self->warnings.count; i++)
        http_set_header(request, "Gridmapd-Warning", "%s", self->warnings.text[i]);
    return true;
}

void http_pipeline_end(http_request *request)
{
    http_pipeline *self = request->state;
    gm_reader_close(self->reader);
    gm_batch_close(self->batch);
    gm_queue_close(self->queue);
    gm_settings_free(&self->settings);
}
