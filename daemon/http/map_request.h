/* daemon/http/map_request.h: what the routes of one map share. Their state starts with a map_request. */
#pragma once

#include "daemon/http/pipeline.h"

typedef struct {
    http_pipeline pipeline;
    gm_map *map;
    gm_buffer body; /* For routes that read theirs whole. */
    gm_claim tree;  /* For that body once it is parsed. */
} map_request;

/* Finds the map, and reads the options of these kinds. */
bool map_request_begin(http_request *request, unsigned kinds, gm_error *err);
/* Keeps a body of JSON. */
bool map_request_take_json(http_request *request, const char *bytes, size_t size, gm_error *err);
void map_request_end(http_request *request);

void map_set_version_header(http_request *request, uint64_t version);
