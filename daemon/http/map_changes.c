/* The routes that change a map: points, move, clear, zones, and merging a state. */
#include "daemon/http/map_request.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "engine/map/add.h"
#include "engine/map/clear.h"
#include "engine/map/merge.h"
#include "engine/map/zoning.h"
#include "engine/read/read.h"
#include "proto/descriptions.h"
#include "proto/geojson.h"
#include "proto/out/formats.h"

typedef struct {
    map_request base;
    gm_change change;
    gm_state state; /* To merge in. */
} change_request;

static const gm_options *options_of(const change_request *self)
{
    return &self->base.pipeline.options.engine;
}

static bool describe_change(void *context, const gm_snapshot *snapshot, gm_error *err)
{
    http_request *request = context;
    change_request *self = request->state;
    gm_head head = snapshot->head;
    head.version = self->change.receipt.version;
    cJSON *answer = gm_describe_map(self->base.map, &head),
          *warnings = cJSON_AddArrayToObject(answer, "warnings");
    bool ok = warnings;
    for (size_t i = 0; ok && i < request->task.warnings.count; i++)
        ok = gm_json_add(warnings, NULL, gm_json_text(request->task.warnings.text[i]));
    return http_answer_json(request, gm_json_if(ok, answer), err);
}

static bool begin_change(http_request *request, unsigned kinds, gm_error *err)
{
    const char *key = http_header(request, "Idempotency-Key");
    ((change_request *)request->state)->change =
        (gm_change){.key = key, .show = describe_change, .context = request};
    if (key && (!*key || strlen(key) > GM_LONGEST_KEY))
        return gm_fail(err, GM_BAD_INPUT, "an Idempotency-Key has 1 to %d characters", GM_LONGEST_KEY);
    return map_request_begin(request, kinds, err);
}

static bool end_change(http_request *request, bool was_made)
{
    const gm_change *change = &((change_request *)request->state)->change;
    if (!was_made)
        return false;
    map_set_version_header(request, change->receipt.version);
    if (change->is_repeat)
        http_set_header(request, "Idempotent-Replayed", "true");
    http_lap(request, "commit");
    return true;
}

static bool show_batch(void *context, const gm_snapshot *snapshot, gm_error *err)
{
    http_request *request = context;
    change_request *self = request->state;
    http_pipeline *pipeline = &self->base.pipeline;
    const gm_receipt *receipt = &self->change.receipt;
    http_lap(request, "fuse");
    if (!http_pipeline_count_points(request, err))
        return false;
    pipeline->points = (gm_point_counts){.received = receipt->received,
                                         .binned = receipt->binned,
                                         .outside = receipt->outside,
                                         .filtered = receipt->filtered,
                                         .invalid = receipt->invalid};
    pipeline->version = &receipt->version;
    gm_alignment *alignment = &pipeline->scan->alignment;
    if (alignment->outcome && self->change.is_repeat)
        *alignment = (gm_alignment){.outcome = GM_REPEATED};
    alignment->offset = snapshot->head.offset;
    return http_pipeline_answer(request, snapshot, err);
}

static bool begin_points(http_request *request, gm_error *err)
{
    const unsigned kinds =
        (GM_PRESET_OPTIONS & ~(GM_GRID_OPTIONS | GM_MAP_OPTIONS)) | GM_BATCH_OPTIONS | GM_MOVE_OPTIONS;
    change_request *self = request->state;
    http_pipeline *pipeline = &self->base.pipeline;
    gm_output_options *output = &pipeline->options.output;
    if (!begin_change(request, kinds, err) || !gm_check_options_for_map(&pipeline->options, err))
        return false;
    gm_map *map = self->base.map;
    self->change.show = show_batch;
    self->change.crs = &pipeline->crs;
    /* A batch's preset does not turn `align` on or off: only its own query overrides the map. */
    if (!gm_params_get(&request->query, "align"))
        pipeline->options.engine.align = gm_map_options(map)->align;
    pipeline->destination = gm_map_options(map)->follow ? GM_TO_FOLLOWING_MAP : GM_TO_FIXED_MAP;
    bool wants_cells = gm_params_get(&request->query, "layers") || gm_params_get(&request->query, "format");
    return (wants_cells || gm_parse_output_format("summary", &output->format, err)) &&
           http_pipeline_settle_output(request, err) &&
           gm_check_map_layers(options_of(self), &output->layers, gm_map_head(map).window.resolution, err) &&
           http_pipeline_expect_points(request, gm_map_open_scan(map, &request->task, options_of(self), err),
                                       err);
}

static void record_alignment(gm_metrics *metrics, const gm_alignment *alignment)
{
    static const char *const results[] = {
        [GM_CORRECTED] = "corrected", [GM_AGREES] = "agrees",
        [GM_NO_POSE] = "no_pose",     [GM_TOO_LITTLE_GROUND] = "too_little_ground",
        [GM_NO_FIT] = "no_fit",       [GM_FLOOR_MOVES] = "floor_moves"};
    if (alignment->outcome)
        gm_metrics_add(metrics, GM_ALIGNMENTS, results[alignment->outcome], 0, 1);
    if (alignment->outcome != GM_CORRECTED)
        return;
    gm_metrics_add(metrics, GM_ALIGNMENT_METERS, "height", 0, fabs(alignment->height));
    gm_metrics_add(metrics, GM_ALIGNMENT_RADIANS, "roll", 0, fabs(alignment->roll));
    gm_metrics_add(metrics, GM_ALIGNMENT_RADIANS, "pitch", 0, fabs(alignment->pitch));
}

static bool finish_points(http_request *request, gm_error *err)
{
    change_request *self = request->state;
    bool ok = http_pipeline_finish_points(request, err) &&
              gm_map_add(self->base.map, &request->task, self->base.pipeline.scan, &self->change, err);
    if (ok && !self->change.is_repeat) {
        http_pipeline_record_points(request);
        record_alignment(request->service->metrics, &self->base.pipeline.scan->alignment);
    }
    return end_change(request, ok);
}

const http_route http_points_route = {.methods = HTTP_POST | HTTP_PUT,
                                      .path = "/v1/maps/*/points",
                                      .shares_memory = true,
                                      .state_size = sizeof(change_request),
                                      .begin = begin_points,
                                      .take = http_pipeline_take,
                                      .finish = finish_points,
                                      .end = map_request_end};

static bool begin_move(http_request *request, gm_error *err)
{
    return begin_change(request, GM_MOVE_OPTIONS, err) &&
           (options_of(request->state)->has.center ||
            gm_fail(err, GM_BAD_INPUT, "say where to, with center=X,Y in the query"));
}

static bool finish_move(http_request *request, gm_error *err)
{
    change_request *self = request->state;
    return end_change(
        request, gm_map_move(self->base.map, &request->task, options_of(self)->center, &self->change, err));
}

const http_route http_move_route = {.methods = HTTP_POST,
                                    .path = "/v1/maps/*/move",
                                    .state_size = sizeof(change_request),
                                    .begin = begin_move,
                                    .finish = finish_move,
                                    .end = map_request_end};

static bool begin_clear(http_request *request, gm_error *err)
{
    return begin_change(request, GM_REGION_OPTIONS, err);
}

static bool finish_clear(http_request *request, gm_error *err)
{
    change_request *self = request->state;
    const gm_box *box = options_of(self)->has.window ? &options_of(self)->window : NULL;
    return end_change(request, gm_map_clear(self->base.map, &request->task, box, &self->change, err));
}

/* Options sent as a body would be passed over, and a clear meant for a region would take everything. */
static bool refuse_body(GM_UNUSED http_request *request, GM_UNUSED const char *bytes, GM_UNUSED size_t size,
                        gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "this route takes no body; put its options in the query");
}

const http_route http_clear_route = {.methods = HTTP_POST,
                                     .path = "/v1/maps/*/clear",
                                     .state_size = sizeof(change_request),
                                     .begin = begin_clear,
                                     .take = refuse_body,
                                     .finish = finish_clear,
                                     .end = map_request_end};

static bool begin_zone(http_request *request, gm_error *err)
{
    return http_refuse_options(request, err) && begin_change(request, 0, err) &&
           gm_check_zone_id(request->item, err);
}

static bool finish_put_zone(http_request *request, gm_error *err)
{
    change_request *self = request->state;
    const gm_buffer *text = &self->base.body;
    gm_buffer zone = {0};
    bool is_new = false;
    bool ok = gm_zone_from_json(request->item, (const char *)text->bytes, text->size, &zone, err) &&
              gm_map_put_zone(self->base.map, &request->task, (const gm_zone *)zone.bytes, &is_new,
                              &self->change, err);
    gm_buffer_free(&zone);
    request->status = is_new ? 201 : 200;
    return end_change(request, ok);
}

const http_route http_put_zone_route = {.methods = HTTP_PUT,
                                        .path = "/v1/maps/*/zones/*",
                                        .state_size = sizeof(change_request),
                                        .begin = begin_zone,
                                        .take = map_request_take_json,
                                        .finish = finish_put_zone,
                                        .end = map_request_end};

static bool finish_delete_zone(http_request *request, gm_error *err)
{
    change_request *self = request->state;
    self->change.show = NULL;
    request->status = 204;
    return end_change(request,
                      gm_map_delete_zone(self->base.map, &request->task, request->item, &self->change, err));
}

const http_route http_delete_zone_route = {.methods = HTTP_DELETE,
                                           .path = "/v1/maps/*/zones/*",
                                           .state_size = sizeof(change_request),
                                           .begin = begin_zone,
                                           .finish = finish_delete_zone,
                                           .end = map_request_end};

static bool begin_merge(http_request *request, gm_error *err)
{
    ((change_request *)request->state)->state.dir = request->task.resources->dir;
    return begin_change(request, 0, err);
}

static bool take_state(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    return gm_state_feed(&((change_request *)request->state)->state, (const uint8_t *)bytes, size, err);
}

static bool finish_merge(http_request *request, gm_error *err)
{
    change_request *self = request->state;
    return gm_state_finish(&self->state, err) &&
           end_change(request,
                      gm_map_merge(self->base.map, &request->task, &self->state, &self->change, err));
}

static void end_merge(http_request *request)
{
    gm_state_free(&((change_request *)request->state)->state);
    map_request_end(request);
}

const http_route http_merge_route = {.methods = HTTP_POST | HTTP_PUT,
                                     .path = "/v1/maps/*/state",
                                     .state_size = sizeof(change_request),
                                     .begin = begin_merge,
                                     .take = take_state,
                                     .finish = finish_merge,
                                     .end = end_merge};
