/* daemon/http/connection.h: the open connections: how many may work, and how slow their clients may be.
 *
 * A connection past max_connections is still taken, though not admitted, so that it can be told why it is
 * refused, or ask for /healthz. Each has a deadline, which runs while the daemon waits for its client. */
#pragma once

#include <stdatomic.h>

#include "daemon/address.h"
#include "daemon/service.h"

/* What all connections share. */
typedef struct {
    gm_service *service;
    gm_address_text side_door; /* Empty if there is none. */
    atomic_uint open, admitted, busy;
    atomic_bool stopping;
    _Atomic uint64_t last_request_id;
    pthread_mutex_t mutex;
    struct http_connection *list;
} http_connections;

typedef struct http_connection {
    http_connections *all;
    int socket;
    gm_address peer;
    bool admitted;
    _Atomic uint64_t deadline_ns; /* 0 while the daemon is the one at work. */
    uint64_t allowance_ns;        /* What was left of it then. */
    atomic_bool uploading, too_slow;
    struct MHD_Response
        *response; /* Held until it is all sent, or the library is done with the connection. */
    struct http_connection *next, **link;
} http_connection;

/* NULL is out of memory. */
http_connection *http_connection_open(http_connections *all, int socket, bool tls);
void http_connection_close(http_connection *self); /* Before its socket closes. Accepts NULL. */
bool http_connection_admit(http_connection *self, const gm_config *config);

/* Starts the clock afresh, for a head or a body to come, or for an answer of `size` bytes to leave. */
void http_connection_expect(http_connection *self, const gm_config *config, uint64_t size);
void http_connection_pause(http_connection *self);
/* Goes on from the pause, with more time for the bytes that came. */
void http_connection_resume(http_connection *self, const gm_config *config, size_t size);

/* Whether even the room beyond the admitted is taken. */
bool http_connections_full(const http_connections *all, const gm_config *config);
/* Shuts the sockets that are past their deadline. */
void http_connections_sweep(http_connections *all);
