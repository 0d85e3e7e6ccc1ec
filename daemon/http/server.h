/* daemon/http/server.h: libmicrohttpd, with a thread for each connection. */
#pragma once

#include "daemon/service.h"

typedef struct http_server http_server;

/* Serves from the moment that it returns. */
http_server *http_server_open(const gm_service *service, gm_error *err);
/* Takes no more connections, and lets the requests in flight go on. */
void http_server_quiesce(http_server *server);
unsigned http_server_busy(http_server *server); /* Requests in flight. */
/* Cuts off what is left. Accepts NULL. */
void http_server_close(http_server *server);
