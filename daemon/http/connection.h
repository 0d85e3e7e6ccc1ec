/* daemon/http/connection.h: the open connections: how many may work, and how slow their clients may be.
 *
 * A connection takes a slot only with a valid request. Until then it waits, and may be pushed out by a
 * newcomer. One that finds no slot can still be told why, or ask for /healthz.
 *
 * Two clocks run while the daemon waits for a client: one counts its silence, for idle_timeout, and the other
 * is a deadline, for min_rate. */
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "daemon/address.h"
#include "daemon/service.h"

/* There are max_connections slots for requests, and as many for listeners to events. */
typedef enum {
    HTTP_NO_SLOT,
    HTTP_REQUEST_SLOT,
    HTTP_LISTENER_SLOT,
    HTTP_PUSHED_OUT,
    HTTP_SLOT_KINDS
} http_slot;

/* What all connections share. */
typedef struct {
    gm_service *service;
    gm_address_text side_door; /* The socket for shared memory; empty if there is none. */
    atomic_uint open, busy;
    atomic_bool stopping;
    int closings; /* An epoll set, which reports the sockets whose clients have stopped sending. */
    _Atomic uint64_t last_request_id;
    pthread_mutex_t mutex;
    struct http_connection *list; /* The newest first. */
    unsigned counts[HTTP_SLOT_KINDS];
    bool cancelled;
} http_connections;

typedef enum { HTTP_IN_TIME, HTTP_SILENT, HTTP_TOO_SLOW } http_lateness;

typedef struct http_connection {
    http_connections *all;
    int socket;
    gm_address peer;
    _Atomic http_slot slot; /* Changed under the mutex. */
    uint64_t opened_ns;
    atomic_bool uploading, paused; /* Paused, the daemon is the one at work. */
    _Atomic uint64_t deadline_ns;
    uint64_t paused_ns;
    _Atomic clockid_t thread_clock; /* 0 before its first request. */
    uint64_t thread_ns;             /* As the last sweep read it. */
    atomic_uint silent_sweeps;
    _Atomic http_lateness late;
    /* Held until it is all sent, or the library is done with the connection. */
    struct MHD_Response *response;
    void *exchange; /* The one under way, if any. */
    atomic_bool hung_up;

    /* Under the mutex. */
    gm_share *share; /* Of the request under way. */
    uint64_t begun_ns;
    bool closing, probed;
    struct http_connection *next, **link;
} http_connection;

/* NULL is out of memory. */
http_connection *http_connection_open(http_connections *all, int socket, bool tls);
void http_connection_close(http_connection *self); /* Before its socket closes. Accepts NULL. */
/* Gives up its slot for one of that kind. False if none is free. */
bool http_connection_take_slot(http_connection *self, const gm_config *config, http_slot slot);

/* On the connection's own thread, as a request begins and before its share is freed. */
void http_connection_begin(http_connection *self, gm_share *share);
void http_connection_end(http_connection *self);

/* Sets the deadline afresh, for a head or a body to come, or for an answer of `size` bytes to leave.
 * UINT64_MAX is an answer with no end. */
void http_connection_expect(http_connection *self, const gm_config *config, uint64_t size);
/* Around the daemon's own work and waits, which the client is not charged for. */
void http_connection_pause(http_connection *self);
void http_connection_resume(http_connection *self);
/* While paused: gives more time for the bytes that came. */
void http_connection_credit(http_connection *self, const gm_config *config, size_t size);

/* Closes the oldest connection that has no slot. False if there is none that has had time to ask. */
bool http_connections_push_out(http_connections *all);
/* Whether a newcomer may come in, after pushing others out if need be. */
bool http_connections_make_room(http_connections *all, const gm_config *config);
/* Cancels the requests under way, and all that follow. */
void http_connections_cancel(http_connections *all);
/* Once a second: shuts the sockets whose clients are late. */
void http_connections_sweep(http_connections *all, const gm_config *config);
