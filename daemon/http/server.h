/* daemon/http/server.h: takes connections on the main loop, and gives each a thread of libmicrohttpd's.
 * Only the loop's thread may call. */
#pragma once

#include <uv.h>

#include "daemon/http/listener.h"
#include "daemon/service.h"

typedef struct http_server http_server;

/* Serves once the loop runs. */
http_server *http_server_open(uv_loop_t *loop, gm_service *service, http_listeners *listeners, gm_error *err);
/* Whether the configuration's certificate and key, if any, can be used. */
bool http_check_tls(const gm_config *config, gm_error *err);
/* Uses its certificate for new connections, and leaves the open ones alone. */
bool http_server_renew_tls(http_server *server, const gm_config *config, gm_error *err);
/* Takes no more connections, and lets the requests in flight go on. */
void http_server_quiesce(http_server *server);
/* Tells the requests in flight to give up their work. */
void http_server_cancel(http_server *server);
unsigned http_server_busy(http_server *server); /* Requests in flight. */
/* Cuts off what is left. Comes after the loop's handles have closed. Accepts NULL. */
void http_server_close(http_server *server);
