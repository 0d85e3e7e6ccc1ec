/* daemon/http/routes.h: the table of routes. */
#pragma once

#include "daemon/http/request.h"

extern const http_route http_health_route, http_layers_route, http_options_route, http_rasterize_route;
extern const http_route http_metrics_route, http_list_buffers_route, http_make_buffer_route,
    http_preflight_route;
extern const http_route http_json_spec_route, http_yaml_spec_route;
extern const http_route http_list_maps_route, http_put_map_route, http_get_map_route, http_delete_map_route;
extern const http_route http_points_route, http_move_route, http_clear_route, http_merge_route;
extern const http_route http_cells_route, http_cell_route, http_sample_route, http_export_route,
    http_events_route;
extern const http_route http_zones_route, http_get_zone_route, http_put_zone_route, http_delete_zone_route;
extern const http_route http_check_route;
extern const http_route http_viewer_route, http_viewer_file_route;

/* Reads the request's target, and sets its authority, route, name, item and query. */
bool http_find_route(http_request *request, gm_error *err);
