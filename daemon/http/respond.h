/* daemon/http/respond.h: hands answers to libmicrohttpd. */
#pragma once

#include "daemon/http/request.h"
#include "proto/document.h"

/* Makes a JSON object the request's answer, and frees it. NULL is out of memory. */
bool http_answer_json(http_request *request, cJSON *object, gm_error *err);
/* Replaces the request's answer with the error, as RFC 9457 has it. */
void http_answer_error(http_request *request, const gm_error *error);

/* Queues the request's answer, which must stay as it is until the request ends. */
bool http_respond(http_request *request);
/* Writes the answer straight to the socket, for a request that libmicrohttpd has given up. A client that only
 * closed its sending side, or stalled, can still read it. */
void http_respond_in_parting(http_request *request);
