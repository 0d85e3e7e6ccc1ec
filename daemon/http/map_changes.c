/* The routes that change a map: points, move, clear, and merging a state. */
#include <stdio.h>
#include <stdlib.h>

#include "daemon/http/map_description.h"
#include "daemon/http/map_request.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"

static bool begin_change(http_request *request, unsigned kinds, const gm_option *table, gm_error *err)
{
    map_request *self = request->state;
    const char *key = http_header(request, "Idempotency-Key");
    if (key && (!*key || (size_t)snprintf(self->key, sizeof self->key, "%s", key) >= sizeof self->key))
        return gm_fail(err, GM_BAD_INPUT, "an Idempotency-Key has 1 to %d characters", MAP_LONGEST_KEY);
    return map_request_begin(request, kinds, table, err);
}

static bool apply(http_request *request, map_edit *edit, gm_error *err)
{
    map_request *self = request->state;
    edit->key = self->key[0] ? self->key : NULL;
    edit->warnings = &self->pipeline.warnings;
    bool ok = map_change(self->map, self->pipeline.queue, edit, &self->outcome, err);
    if (self->outcome.receipt.version)
        map_set_version_header(request, self->outcome.receipt.version);
    if (self->outcome.repeated)
        http_set_header(request, "Idempotent-Replayed", "true");
    http_lap(request, "fuse");
    return ok;
}

/* So that a client does not send again what the map has taken. */
static bool fail_after_change(const map_request *self, gm_error *err)
{
    uint64_t version = self->outcome.receipt.version;
    return version &&
           gm_fail_at(err, "the change was made, as version %ju, but cannot be shown", (uintmax_t)version);
}

static bool apply_and_describe(http_request *request, map_edit *edit, gm_error *err)
{
    map_request *self = request->state;
    if (!map_request_open_queue(request, err) || !apply(request, edit, err))
        return false;
    cJSON *answer = map_describe(self->map), *warnings = cJSON_AddArrayToObject(answer, "warnings");
    /* The map may be further on by now. */
    cJSON_DeleteItemFromObject(answer, "version");
    bool ok = warnings && gm_json_add(answer, "version", gm_json_count(self->outcome.receipt.version));
    for (size_t i = 0; ok && i < edit->warnings->count; i++)
        ok = gm_json_add(warnings, NULL, gm_json_text(edit->warnings->text[i]));
    return http_answer_json(request, gm_json_if(ok, answer), err) || fail_after_change(self, err);
}

static bool parse_stamp(const char *text, void *options, gm_error *err)
{
    route_options *own = options;
    own->has_stamp = true;
    return gm_parse_number(text, &own->stamp, err) &&
           (fabs(own->stamp) <= GM_STAMP_LIMIT ||
            gm_fail(err, GM_BAD_INPUT,
                    "a stamp is in seconds, and this is too many; is it in milliseconds or nanoseconds?"));
}

/* The cells that the batch is binned into: the window as it will be when the batch is added. */
static bool place_batch(map_request *self, gm_geometry *grid, gm_error *err)
{
    route_options *options = &self->options;
    const gm_settings *settings = &self->pipeline.settings;
    bool follows = map_settings(self->map)->map.follow;
    if (options->has_center && !follows)
        return gm_fail(err, GM_BAD_INPUT,
                       "center needs a map made with follow=true; slide this one with POST /v1/maps/%s/move",
                       map_name(self->map));
    self->pipeline.destination = follows ? GM_TO_FOLLOWING_MAP : GM_TO_FIXED_MAP;
    const gm_rules *rules = &settings->rules;
    if (follows && !options->has_center && (rules->has_pose || gm_params_get(&settings->params, "sensor"))) {
        options->has_center = true;
        for (int axis = 0; axis < 2; axis++)
            options->center[axis] = rules->has_pose ? rules->pose[axis][3] : rules->sensor[axis];
    }
    map_head head = map_current_head(self->map);
    *grid = head.window;
    if (options->has_center && !gm_geometry_center(grid, options->center, err))
        return false;
    /* A window that cannot be shown is refused now, not once the batch is in. */
    gm_geometry readable = map_is_stored(self->map) ? head.extent : *grid, area;
    return !settings->output.has_window ||
           (gm_geometry_enclose(&readable, grid, err) &&
            gm_geometry_window(&readable, settings->output.window, &area, err));
}

static bool begin_points(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"stamp", parse_stamp}, {"center", map_parse_center}, {0}};
    map_request *self = request->state;
    gm_settings *settings = &self->pipeline.settings;
    gm_batch_plan plan = {.planes = GM_PLANE_DETAILS | GM_PLANE_TOPS};
    if (!begin_change(request, GM_ALL_OPTIONS & ~(GM_GRID_OPTIONS | GM_MAP_OPTIONS), table, err) ||
        !gm_settings_check_batch(settings, err) || !place_batch(self, &plan.grid, err))
        return false;
    if (!gm_params_get(&request->query, "layers") && !gm_params_get(&request->query, "format") &&
        !gm_option_set(&(gm_option_group){gm_output_option_table, &settings->output}, 1, "format", "summary",
                       err))
        return false;
    plan.with_rays = settings->fusion.clear_rays;
    unsigned roles = GM_ROLE_BIT(GM_INTENSITY) | GM_COLOR_ROLES;
    return http_pipeline_open(request, err) && map_check_layers(&settings->output.layers, err) &&
           http_pipeline_expect_points(request, &plan, roles, err);
}

static bool finish_points(http_request *request, gm_error *err)
{
    map_request *self = request->state;
    http_pipeline *pipeline = &self->pipeline;
    const gm_output_options *output = &pipeline->settings.output;
    if (!http_pipeline_finish_points(request, err))
        return false;
    self->reading =
        (map_reading){.box = output->has_window ? &output->window : NULL, .layers = &output->layers};
    map_edit edit = {.center = self->options.has_center ? self->options.center : NULL,
                     .batch = &pipeline->cells,
                     .points = &pipeline->points,
                     .settings = &pipeline->settings,
                     .rays = gm_batch_rays(pipeline->batch),
                     .stamp = self->options.has_stamp ? &self->options.stamp : NULL,
                     .reading = &self->reading};
    if (!apply(request, &edit, err))
        return fail_after_change(self, err);
    const map_receipt *receipt = &self->outcome.receipt;
    pipeline->points = (gm_point_counts){.received = receipt->received,
                                         .binned = receipt->binned,
                                         .outside = receipt->outside,
                                         .filtered = receipt->filtered,
                                         .invalid = receipt->invalid};
    pipeline->version = &receipt->version;
    return (map_request_compute(self, err) && http_pipeline_encode(request, err)) ||
           fail_after_change(self, err);
}

const http_route http_points_route = {.methods = HTTP_POST | HTTP_PUT,
                                      .path = "/v1/maps/*/points",
                                      .shares_memory = true,
                                      .state_size = sizeof(map_request),
                                      .begin = begin_points,
                                      .take = http_pipeline_take,
                                      .finish = finish_points,
                                      .end = map_request_end};

static bool begin_move(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"center", map_parse_center}, {0}};
    return begin_change(request, 0, table, err) &&
           (((map_request *)request->state)->options.has_center ||
            gm_fail(err, GM_BAD_INPUT, "say where to, with center=X,Y in the query"));
}

static bool finish_move(http_request *request, gm_error *err)
{
    return apply_and_describe(request, &(map_edit){.center = ((map_request *)request->state)->options.center},
                              err);
}

/* Options sent as a body would be passed over, and a clear meant for a region would take everything. */
static bool refuse_body(GM_UNUSED http_request *request, GM_UNUSED const char *bytes, GM_UNUSED size_t size,
                        gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT, "this route takes no body; put its options in the query");
}

const http_route http_move_route = {.methods = HTTP_POST,
                                    .path = "/v1/maps/*/move",
                                    .state_size = sizeof(map_request),
                                    .begin = begin_move,
                                    .finish = finish_move,
                                    .end = map_request_end};

static bool begin_clear(http_request *request, gm_error *err)
{
    static const gm_option table[] = {{"window", map_parse_window}, {0}};
    return begin_change(request, 0, table, err);
}

static bool finish_clear(http_request *request, gm_error *err)
{
    const route_options *options = &((map_request *)request->state)->options;
    return apply_and_describe(
        request, &(map_edit){.erase = true, .erased = options->has_window ? &options->window : NULL}, err);
}

const http_route http_clear_route = {.methods = HTTP_POST,
                                     .path = "/v1/maps/*/clear",
                                     .state_size = sizeof(map_request),
                                     .begin = begin_clear,
                                     .take = refuse_body,
                                     .finish = finish_clear,
                                     .end = map_request_end};

static bool begin_merge(http_request *request, gm_error *err)
{
    return begin_change(request, 0, NULL, err);
}

static bool take_state(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    return gm_buffer_append(&((map_request *)request->state)->body, bytes, size, err);
}

static bool finish_merge(http_request *request, gm_error *err)
{
    const gm_buffer *body = &((map_request *)request->state)->body;
    gm_state state;
    bool ok = gm_state_read(body->bytes, body->size, &state, err) &&
              apply_and_describe(request, &(map_edit){.state = &state}, err);
    free(state.tiles);
    return ok;
}

const http_route http_merge_route = {.methods = HTTP_POST | HTTP_PUT,
                                     .path = "/v1/maps/*/state",
                                     .state_size = sizeof(map_request),
                                     .begin = begin_merge,
                                     .take = take_state,
                                     .finish = finish_merge,
                                     .end = map_request_end};
