/* daemon/http/listener.h: the listening sockets, from the configuration or from systemd. */
#pragma once

#include "daemon/address.h"
#include "daemon/config.h"

typedef struct {
    gm_address address; /* Once open, with the port that 0 chose. */
    int socket;
    bool owns_file;
} http_listener;

typedef struct {
    http_listener items[GM_MAX_ADDRESSES + 1];
    size_t count;
    /* A Unix socket of the daemon's own, where clients that came by TCP get shared memory. May be NULL. */
    const http_listener *side_door;
} http_listeners;

/* Takes the sockets that systemd passed, or else notes the configured addresses. */
bool http_listeners_plan(http_listeners *listeners, const gm_config *config, gm_error *err);
/* Whether these settings are fit to serve on them. */
bool http_listeners_check(const http_listeners *listeners, const gm_config *config, gm_error *err);
/* Close them also after a failure. */
bool http_listeners_open(http_listeners *listeners, const gm_config *config, gm_error *err);
/* Closes the sockets, and removes the files that the daemon made. Closing twice is harmless. */
void http_listeners_close(http_listeners *listeners);
