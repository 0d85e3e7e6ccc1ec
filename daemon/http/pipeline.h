/* daemon/http/pipeline.h: the way from a body of points to the engine, and from the engine's raster to an
 * answer. A route's state starts with a pipeline, and the route calls the stages that it needs. */
#pragma once

#include "daemon/http/request.h"
#include "proto/advice.h"

typedef struct {
    gm_request_options options;
    gm_destination destination;
    gm_scan *scan;
    gm_reader *reader;
    gm_point_counts points;
    gm_crs asked_crs; /* By the option. */
    gm_crs crs;       /* Of the points once they are in, and then of the answer. */
    gm_raster raster;
    const uint64_t *version; /* To show in the answer. */
} http_pipeline;

/* Reads the options of these kinds, on top of a map's if it is not NULL. */
bool http_pipeline_read_options(http_request *request, unsigned kinds, gm_map *map, gm_error *err);
/* Picks the output format and layers. */
bool http_pipeline_settle_output(http_request *request, gm_error *err);
/* Takes the scan over, or fails if it is NULL, and gets ready for a body of points. */
bool http_pipeline_expect_points(http_request *request, gm_scan *scan, gm_error *err);
bool http_pipeline_take(http_request *request, const char *bytes, size_t size, gm_error *err);
bool http_pipeline_finish_points(http_request *request, gm_error *err);
/* Counts what became of the points, and warns of what their sender cannot have meant. */
bool http_pipeline_count_points(http_request *request, gm_error *err);
/* Sets the system and the units that a snapshot is read in. */
void http_pipeline_settle_crs(http_request *request, const gm_snapshot *snapshot);
/* Reads the layers that were asked for, within the option `window`, and makes the answer of them. */
bool http_pipeline_answer(http_request *request, const gm_snapshot *snapshot, gm_error *err);
/* Adds the points to the metrics, once nothing can fail. */
void http_pipeline_record_points(const http_request *request);
void http_pipeline_end(http_request *request);
/* In headers, as most formats have no place for them. */
void http_pipeline_show_warnings(http_request *request);
