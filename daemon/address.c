#include "daemon/address.h"

#include <ctype.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/un.h>

#include "engine/options/values.h"

static bool parse_unix(const char *path, gm_address *address, gm_error *err)
{
    struct sockaddr_un *local = (struct sockaddr_un *)&address->socket;
    local->sun_family = AF_UNIX;
    address->size = sizeof *local;
    return (*path &&
            (size_t)snprintf(local->sun_path, sizeof local->sun_path, "%s", path) < sizeof local->sun_path) ||
           gm_fail(err, GM_BAD_INPUT, "a socket's path has 1 to %zu bytes", sizeof local->sun_path - 1);
}

static bool parse_tcp(const char *text, gm_address *address, gm_error *err)
{
    const char *colon = strrchr(text, ':');
    uint64_t number;
    if (!colon || colon == text || strchr(text, '/') || !gm_parse_integer(colon + 1, 0, 65535, &number, err))
        return gm_fail(err, GM_BAD_INPUT,
                       "the form is HOST:PORT, tls:HOST:PORT or unix:PATH, with a port from 0 to 65535");
    bool bracketed = text[0] == '[' && colon[-1] == ']';
    char host[256], port[8];
    snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * bracketed, text + bracketed);
    snprintf(port, sizeof port, "%hu", (uint16_t)number);

    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, port, &hints, &found);
    if (status || !found)
        return gm_fail(err, GM_BAD_INPUT, "%s: %s", host, gai_strerror(status));
    /* Where a name has both, IPv4 is the one that every client tries. */
    const struct addrinfo *chosen = found;
    while (chosen && chosen->ai_family != AF_INET)
        chosen = chosen->ai_next;
    chosen = chosen ? chosen : found;
    address->size = chosen->ai_addrlen;
    memcpy(&address->socket, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

bool gm_addresses_parse(const char *list, gm_address addresses[GM_MAX_ADDRESSES], size_t *count,
                        gm_error *err)
{
    char item[300];
    for (*count = 0; *(list += strspn(list, ", \t")); ++*count) {
        /* Not gm_next_item, which would take the brackets off an IPv6 address. */
        size_t length = strcspn(list, ","), kept = length;
        while (isblank((unsigned char)list[kept - 1]))
            kept--;
        snprintf(item, sizeof item, "%.*s", (int)kept, list);
        list += length;
        if (*count == GM_MAX_ADDRESSES)
            return gm_fail(err, GM_BAD_INPUT, "there may be %d listeners at most", GM_MAX_ADDRESSES);
        gm_address *address = &addresses[*count];
        *address = (gm_address){.tls = strncmp(item, "tls:", 4) == 0};
        if (!(strncmp(item, "unix:", 5) == 0 ? parse_unix(item + 5, address, err)
                                             : parse_tcp(item + (address->tls ? 4 : 0), address, err)))
            return false;
    }
    return *count || gm_fail(err, GM_BAD_INPUT, "expected an address, such as 127.0.0.1:8600");
}

void gm_address_describe(const gm_address *address, gm_address_text text)
{
    if (address->socket.ss_family == AF_UNIX) {
        const char *path = ((const struct sockaddr_un *)&address->socket)->sun_path;
        snprintf(text, sizeof(gm_address_text), "unix:%s%.107s", *path ? "" : "@", path + !*path);
        return;
    }
    char host[128] = "", port[8] = "";
    getnameinfo((const struct sockaddr *)&address->socket, address->size, host, sizeof host, port,
                sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(text, sizeof(gm_address_text),
             address->socket.ss_family == AF_INET6 ? "%s://[%s]:%s" : "%s://%s:%s",
             address->tls ? "https" : "http", host, port);
}

bool gm_address_is_local(const gm_address *address)
{
    if (address->socket.ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)&address->socket)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    if (address->socket.ss_family == AF_INET6) {
        const struct in6_addr *host = &((const struct sockaddr_in6 *)&address->socket)->sin6_addr;
        return IN6_IS_ADDR_LOOPBACK(host) ||
               (IN6_IS_ADDR_V4MAPPED(host) && host->s6_addr[12] == IN_LOOPBACKNET);
    }
    return address->socket.ss_family == AF_UNIX;
}
