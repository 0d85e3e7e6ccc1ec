/* POST /v1/rasterize: points in, cells out, nothing kept. */
#include "daemon/http/pipeline.h"
#include "daemon/http/routes.h"

static bool begin(http_request *request, gm_error *err)
{
    const gm_request_options *options = &((http_pipeline *)request->state)->options;
    const unsigned kinds = (GM_PRESET_OPTIONS & ~(GM_MAP_OPTIONS | GM_FUSION_OPTIONS)) | GM_RASTER_OPTIONS;
    return http_pipeline_read_options(request, kinds, NULL, err) &&
           http_pipeline_settle_output(request, err) &&
           http_pipeline_expect_points(
               request, gm_scan_open_for(&request->task, &options->engine, &options->output.layers, err),
               err);
}

static bool finish(http_request *request, gm_error *err)
{
    gm_snapshot *snapshot = http_pipeline_finish_points(request, err)
                                ? gm_scan_snapshot(((http_pipeline *)request->state)->scan, err)
                                : NULL;
    bool ok = snapshot && http_pipeline_answer(request, snapshot, err);
    gm_snapshot_release(snapshot);
    if (ok)
        http_pipeline_record_points(request);
    return ok;
}

const http_route http_rasterize_route = {
    .methods = HTTP_POST | HTTP_PUT,
    .path = "/v1/rasterize",
    .access = HTTP_READERS,
    .shares_memory = true,
    .state_size = sizeof(http_pipeline),
    .begin = begin,
    .take = http_pipeline_take,
    .finish = finish,
    .end = http_pipeline_end,
};
