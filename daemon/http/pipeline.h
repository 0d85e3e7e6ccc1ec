/* daemon/http/pipeline.h: the stages between a body of points and an answer of cells.
 * A route's state starts with a pipeline, and the route calls the stages that it needs. */
#pragma once

#include "daemon/http/request.h"
#include "proto/advice.h"

typedef struct {
    gm_settings settings;
    gm_destination destination;
    gm_warnings warnings;
    gm_queue *queue;
    gm_batch *batch;
    gm_reader *reader;
    gm_cells cells; /* These two once the body is binned. */
    gm_point_counts points;
    gm_raster raster;
    const uint64_t *version; /* To show in the answer. */
} http_pipeline;

/* After the settings are read: picks the output format and layers, and opens the queue. */
bool http_pipeline_open(http_request *request, gm_error *err);
/* Gets ready for a body of points. Fills in the plan's rules and limits. */
bool http_pipeline_expect_points(http_request *request, gm_batch_plan *plan, unsigned roles, gm_error *err);
bool http_pipeline_take(http_request *request, const char *bytes, size_t size, gm_error *err);
bool http_pipeline_finish_points(http_request *request, gm_error *err);
/* Makes the answer from the raster. Warnings go in headers too, as most formats have no place for them. */
bool http_pipeline_encode(http_request *request, gm_error *err);
void http_pipeline_end(http_request *request);
