/* daemon/address.h: the places to listen at, as the configuration spells them. */
#pragma once

#include <sys/socket.h>

#include "base/error.h"

enum { GM_MAX_ADDRESSES = 16 };

typedef struct {
    struct sockaddr_storage socket;
    socklen_t size;
    bool tls;
} gm_address;

typedef char gm_address_text[160];

/* A comma-separated list of HOST:PORT, tls:HOST:PORT and unix:PATH. Names are looked up. */
bool gm_addresses_parse(const char *list, gm_address addresses[GM_MAX_ADDRESSES], size_t *count,
                        gm_error *err);
/* A URL, unix:PATH, or unix:@NAME for an abstract socket. */
void gm_address_describe(const gm_address *address, gm_address_text text);
/* Loopback, or a Unix socket. */
bool gm_address_is_local(const gm_address *address);
