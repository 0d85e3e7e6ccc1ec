/* daemon/http/exchange.h: a request's life, as libmicrohttpd's callbacks. */
#pragma once

#include <microhttpd.h>

#include "daemon/http/connection.h"

void *http_exchange_begin(void *context, const char *target, struct MHD_Connection *handle);
enum MHD_Result http_exchange_step(void *context, struct MHD_Connection *handle, const char *path,
                                   const char *method, const char *version, const char *bytes, size_t *size,
                                   void **state);
void http_exchange_end(void *context, struct MHD_Connection *handle, void **state,
                       enum MHD_RequestTerminationCode why);
