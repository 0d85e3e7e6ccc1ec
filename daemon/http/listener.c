#include "daemon/http/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>
#include <uv.h>

static const char *path_of(const http_listener *listener)
{
    return ((const struct sockaddr_un *)&listener->address.socket)->sun_path;
}

static bool read_bound_address(http_listener *listener)
{
    listener->address.size = sizeof listener->address.socket;
    return getsockname(listener->socket, (struct sockaddr *)&listener->address.socket,
                       &listener->address.size) == 0;
}

static bool inherit(http_listeners *listeners, int socket, const char *name, gm_error *err)
{
    if (listeners->count == GM_MAX_ADDRESSES)
        return gm_fail(err, GM_BAD_INPUT, "systemd passed more than %d sockets", GM_MAX_ADDRESSES);
    http_listener *listener = &listeners->items[listeners->count++];
    *listener = (http_listener){.socket = socket, .address.tls = strcmp(name, "tls") == 0};
    return (sd_is_socket(socket, AF_UNSPEC, SOCK_STREAM, 1) > 0 && read_bound_address(listener) &&
            fcntl(socket, F_SETFL, O_NONBLOCK) == 0) ||
           gm_fail(err, GM_BAD_INPUT,
                   "systemd passed %s, which is no listener; use ListenStream and Accept=no", name);
}

bool http_listeners_plan(http_listeners *listeners, const gm_config *config, gm_error *err)
{
    *listeners = (http_listeners){0};
    char **names = NULL;
    int passed = sd_listen_fds_with_names(1, &names);
    bool ok = true;
    for (int i = 0; i < passed; i++) {
        ok = ok && inherit(listeners, SD_LISTEN_FDS_START + i, names[i], err);
        free(names[i]);
    }
    free((void *)names);
    if (passed > 0)
        return ok;
    gm_address addresses[GM_MAX_ADDRESSES];
    if (!gm_addresses_parse(config->listen, addresses, &listeners->count, err))
        return gm_fail_at(err, "listen");
    for (size_t i = 0; i < listeners->count; i++)
        listeners->items[i] = (http_listener){.address = addresses[i], .socket = -1};
    return true;
}

bool http_listeners_check(const http_listeners *listeners, const gm_config *config, gm_error *err)
{
    for (size_t i = 0; i < listeners->count; i++) {
        const gm_address *address = &listeners->items[i].address;
        gm_address_text text;
        gm_address_describe(address, text);
        if (address->tls && !config->key.size)
            return gm_fail(err, GM_BAD_INPUT, "%s needs tls_certificate and tls_key under [security]", text);
        if (!gm_address_is_local(address) && !gm_tokens_exist(&config->tokens) && !config->allow_anonymous)
            return gm_fail(err, GM_BAD_INPUT,
                           "on %s, anyone on the network could read and change maps; set token_file under "
                           "[security] (--token-file), or allow_anonymous = true (--allow-anonymous)",
                           text);
    }
    return true;
}

/* A socket file that nobody answers on is what a killed daemon left. */
static void remove_if_stale(const http_listener *listener)
{
    struct stat file;
    if (lstat(path_of(listener), &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)&listener->address.socket, listener->address.size) != 0 &&
        errno == ECONNREFUSED)
        unlink(path_of(listener));
    close(probe);
}

/* [::] takes IPv4 too, unless that has a listener of its own on the port. */
static bool shares_port_with_ipv4(const http_listeners *listeners, const gm_address *address)
{
    for (size_t i = 0; address->socket.ss_family == AF_INET6 && i < listeners->count; i++) {
        const struct sockaddr_in *other = (const struct sockaddr_in *)&listeners->items[i].address.socket;
        if (other->sin_family == AF_INET &&
            other->sin_port == ((const struct sockaddr_in6 *)&address->socket)->sin6_port)
            return true;
    }
    return false;
}

static bool open_one(const http_listeners *listeners, http_listener *listener, unsigned mode, gm_error *err)
{
    const gm_address *address = &listener->address;
    bool has_file = address->socket.ss_family == AF_UNIX && *path_of(listener);
    if (has_file)
        remove_if_stale(listener);
    int on = 1, handle = socket(address->socket.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    listener->socket = handle;
    bool bound = handle >= 0 && setsockopt(handle, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                 (!shares_port_with_ipv4(listeners, address) ||
                  setsockopt(handle, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on) == 0) &&
                 bind(handle, (const struct sockaddr *)&address->socket, address->size) == 0;
    listener->owns_file = bound && has_file;
    /* Nobody can connect before listen, so the permissions come in time. */
    if (bound && (!has_file || chmod(path_of(listener), mode) == 0) && listen(handle, SOMAXCONN) == 0 &&
        read_bound_address(listener))
        return true;
    int cause = errno;
    gm_address_text text;
    gm_address_describe(address, text);
    return gm_fail(err, GM_UNAVAILABLE, "cannot listen on %s: %s%s", text, strerror(cause),
                   cause == EADDRINUSE ? "; stop what holds it, or choose another with --listen" : "");
}

/* An abstract socket is open to the same processes as a loopback port, so it lets in nobody new. */
static bool open_side_door(http_listeners *listeners, gm_error *err)
{
    uint64_t random = uv_hrtime();
    uv_random(NULL, NULL, &random, sizeof random, 0, NULL);
    http_listener *door = &listeners->items[listeners->count++];
    struct sockaddr_un *local = (struct sockaddr_un *)&door->address.socket;
    local->sun_family = AF_UNIX;
    int length =
        snprintf(local->sun_path + 1, sizeof local->sun_path - 1, "gridmapd-%016jx", (uintmax_t)random);
    door->address.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    listeners->side_door = door;
    return open_one(listeners, door, 0, err);
}

bool http_listeners_open(http_listeners *listeners, const gm_config *config, gm_error *err)
{
    bool has_port = false;
    for (http_listener *listener = listeners->items; listener < listeners->items + listeners->count;
         listener++) {
        if (listener->socket < 0 && !open_one(listeners, listener, config->socket_mode, err))
            return false;
        has_port |= listener->address.socket.ss_family != AF_UNIX;
    }
    return !has_port || !config->shared_memory || open_side_door(listeners, err);
}

void http_listeners_close(http_listeners *listeners)
{
    for (http_listener *listener = listeners->items; listener < listeners->items + listeners->count;
         listener++) {
        if (listener->socket >= 0)
            close(listener->socket);
        if (listener->owns_file)
            unlink(path_of(listener));
        listener->socket = -1;
        listener->owns_file = false;
    }
}
