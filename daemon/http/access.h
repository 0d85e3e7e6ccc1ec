/* daemon/http/access.h: who may make a request: tokens, and the checks that keep web pages out. */
#pragma once

#include "daemon/http/request.h"

/* Adds the headers that let a configured origin read the answer, whatever that turns out to be. */
void http_offer_cors(http_request *request);
/* After the route is found. */
bool http_check_access(http_request *request, gm_error *err);
