/* daemon/http/routes.h: the table of routes. */
#pragma once

#include "daemon/http/request.h"

extern const http_route http_health_route, http_rasterize_route;

/* Reads the request's target, and sets its route, name and query. */
bool http_find_route(http_request *request, gm_error *err);
