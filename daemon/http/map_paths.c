/* The route that checks paths against a map. */
#include "daemon/http/map_request.h"
#include "daemon/http/routes.h"
#include "engine/map/residence.h"
#include "proto/out/verdicts.h"
#include "proto/path_reader.h"

typedef struct {
    map_request base;
    gm_path_reader reader;
    bool wants_npy;
} check_request;

/* `format` is its own, as the answer is no grid. */
static bool begin_check(http_request *request, gm_error *err)
{
    static const char *const formats[] = {"json", "npy"};
    check_request *self = request->state;
    const char *format = gm_params_get(&request->query, "format");
    size_t chosen = 0;
    if (format && !GM_PARSE_NAME(format, formats, &chosen, err))
        return gm_fail_at(err, "format=%.64s", format);
    gm_params_remove(&request->query, "format");
    self->wants_npy = chosen == 1;
    self->reader.task = &request->task;
    return map_request_begin(request, GM_TERRAIN_OPTIONS | GM_PATH_OPTIONS, err);
}

static bool take_paths(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    return gm_path_reader_feed(&((check_request *)request->state)->reader, (const uint8_t *)bytes, size, err);
}

static bool finish_check(http_request *request, gm_error *err)
{
    check_request *self = request->state;
    const gm_options *options = &self->base.pipeline.options.engine;
    http_lap(request, "upload");
    if (!gm_path_reader_finish(&self->reader, options->footprint, err))
        return false;
    http_lap(request, "parse");
    gm_map_wake(self->base.map);
    gm_snapshot *snapshot = gm_map_snapshot(self->base.map, err);
    if (!snapshot)
        return false;
    http_pipeline_settle_crs(request, snapshot);
    gm_buffer verdicts = {0};
    bool ok = gm_check_paths(&request->task, snapshot, options, &self->reader.paths, &verdicts, err) &&
              (self->wants_npy ? gm_encode_verdicts_as_npy(&verdicts, &request->body, err)
                               : gm_encode_verdicts(&verdicts, &request->body, err));
    if (ok) {
        request->content_type = self->wants_npy ? "application/x-npy" : "application/json";
        map_set_version_header(request, snapshot->head.version);
        http_pipeline_show_warnings(request);
        http_lap(request, "check");
    }
    gm_task_end(&request->task);
    gm_buffer_free(&verdicts);
    gm_snapshot_release(snapshot);
    return ok;
}

static void end_check(http_request *request)
{
    gm_path_reader_free(&((check_request *)request->state)->reader);
    map_request_end(request);
}

const http_route http_check_route = {.methods = HTTP_POST,
                                     .path = "/v1/maps/*/check",
                                     .access = HTTP_READERS,
                                     .state_size = sizeof(check_request),
                                     .begin = begin_check,
                                     .take = take_paths,
                                     .finish = finish_check,
                                     .end = end_check};
