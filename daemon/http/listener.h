/* daemon/http/listener.h: a listening socket from HOST:PORT or unix:PATH. */
#pragma once

#include <sys/un.h>

#include "grid/error.h"

typedef struct {
    int socket;
    char address[160];                                      /* As bound, with the port that 0 chose. */
    char path[sizeof(((struct sockaddr_un *)0)->sun_path)]; /* Of a Unix socket; else empty. */
} http_listener;

bool http_listener_open(http_listener *listener, const char *address, gm_error *err);
/* Closes the socket, and removes its file. */
void http_listener_close(http_listener *listener);
