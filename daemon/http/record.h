/* daemon/http/record.h: what a request leaves in the log and the metrics. */
#pragma once

#include "daemon/http/request.h"

/* Takes the client's X-Request-Id if it is plain, and else makes one. */
void http_name_request(http_request *request);
/* Logs a line that starts with the request's id. Whatever quotes a request goes this way, which hides tokens.
 */
void http_log(const http_request *request, gm_log_level level, const char *format, ...) GM_PRINTF(3);
/* `undelivered`: the connection ended before the whole answer had left. */
void http_record(const http_request *request, const gm_error *error, bool undelivered);
