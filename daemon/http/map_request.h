/* daemon/http/map_request.h: what the routes of one map share. Their state is a map_request. */
#pragma once

#include "daemon/http/pipeline.h"

/* Options that belong to one route or a few. */
typedef struct {
    double center[2], stamp;
    bool has_center, has_stamp, has_since, bilinear;
    uint64_t since;
    gm_box window;
    bool has_window;
    const char *at;
} route_options;

typedef struct {
    http_pipeline pipeline;
    gm_map *map;
    route_options options;
    char key[MAP_LONGEST_KEY + 1]; /* Empty if there is none. */
    gm_buffer body;                /* For routes that read theirs whole. */
    gm_claim tree;                 /* For that body once it is parsed. */
    map_reading reading;
    map_outcome outcome;
    map_news heard; /* The last that a listener was told. */
    char event[512];
    size_t event_size, event_sent;
} map_request;

bool map_parse_center(const char *text, void *options, gm_error *err);
bool map_parse_window(const char *text, void *options, gm_error *err);

/* Finds the map, and reads the options of these kinds and of the route's own table. */
bool map_request_begin(http_request *request, unsigned kinds, const gm_option *table, gm_error *err);
bool map_request_open_queue(http_request *request, gm_error *err);
/* Keeps a body of JSON. */
bool map_request_take_json(http_request *request, const char *bytes, size_t size, gm_error *err);
/* Computes the layers of what was read. */
bool map_request_compute(map_request *self, gm_error *err);
void map_request_end(http_request *request);

void map_set_version_header(http_request *request, uint64_t version);
