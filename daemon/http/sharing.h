/* daemon/http/sharing.h: `from` and `into`, which put shared memory in the place of a body. */
#pragma once

#include "daemon/http/request.h"

/* Takes the two options out of the query, and holds their buffers. */
bool http_take_buffers(http_request *request, gm_error *err);
/* Moves the answer to the `into` buffer, if there is one and it fits. */
void http_deliver_into_buffer(http_request *request);
void http_release_buffers(http_request *request);
