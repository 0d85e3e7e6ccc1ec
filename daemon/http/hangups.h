/* daemon/http/hangups.h: cancels the requests whose clients have left. Only the loop's thread may call.
 *
 * A client that has only shut its sending side still waits for its answer. A Unix socket shows the
 * difference, but over TCP both send a FIN. So such a client is sent one urgent byte: a closed socket answers
 * with a reset, and an open one keeps it out of the stream, below TLS too. */
#pragma once

#include <uv.h>

#include "daemon/http/connection.h"

typedef struct {
    http_connections *connections;
    uv_poll_t poll;
    uv_timer_t timer; /* Runs only while a connection is closing. */
} http_hangups;

/* Lasts until the loop's handles are closed. */
void http_hangups_watch(http_hangups *self, uv_loop_t *loop, http_connections *connections);
