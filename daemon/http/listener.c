#include "daemon/http/listener.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/option.h"

static bool bind_and_listen(http_listener *listener, const struct sockaddr *address, socklen_t size,
                            gm_error *err)
{
    int on = 1, handle = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (handle >= 0 && setsockopt(handle, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(handle, address, size) == 0 && listen(handle, SOMAXCONN) == 0) {
        listener->socket = handle;
        return true;
    }
    gm_fail(err, GM_UNAVAILABLE, "%s%s", strerror(errno),
            errno == EADDRINUSE ? "; stop what holds it, or choose another with --listen" : "");
    if (handle >= 0)
        close(handle);
    return false;
}

/* A socket file that nobody answers on is what a killed daemon left. */
static void remove_if_stale(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0)
        return;
    if (connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 && errno == ECONNREFUSED)
        unlink(address->sun_path);
    close(probe);
}

static bool open_unix(http_listener *listener, const char *path, gm_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!*path || strlen(path) >= sizeof address.sun_path)
        return gm_fail(err, GM_BAD_INPUT, "a socket's path has 1 to %zu bytes", sizeof address.sun_path - 1);
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    remove_if_stale(&address);
    if (!bind_and_listen(listener, (struct sockaddr *)&address, sizeof address, err))
        return false;
    memcpy(listener->path, address.sun_path, sizeof listener->path);
    snprintf(listener->address, sizeof listener->address, "unix:%s", address.sun_path);
    return true;
}

static void name_tcp_address(http_listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[128] = "", port[8] = "";
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    snprintf(listener->address, sizeof listener->address,
             bound.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

static bool open_tcp(http_listener *listener, const char *address, gm_error *err)
{
    const char *colon = strrchr(address, ':');
    uint64_t number;
    if (!colon || colon == address || strchr(address, '/') ||
        !gm_parse_integer(colon + 1, 0, 65535, &number, err))
        return gm_fail(err, GM_BAD_INPUT, "the form is HOST:PORT or unix:PATH, with a port from 0 to 65535");
    bool bracketed = address[0] == '[' && colon[-1] == ']';
    char host[256], port[8];
    snprintf(host, sizeof host, "%.*s", (int)(colon - address) - 2 * bracketed, address + bracketed);
    snprintf(port, sizeof port, "%hu", (uint16_t)number);

    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, port, &hints, &found);
    if (status)
        return gm_fail(err, GM_BAD_INPUT, "%s", gai_strerror(status));
    /* Where a name has both, IPv4 is the one that every client tries. */
    const struct addrinfo *chosen = found;
    while (chosen && chosen->ai_family != AF_INET)
        chosen = chosen->ai_next;
    chosen = chosen ? chosen : found;
    bool ok = chosen && bind_and_listen(listener, chosen->ai_addr, chosen->ai_addrlen, err);
    freeaddrinfo(found);
    if (ok)
        name_tcp_address(listener);
    return ok;
}

bool http_listener_open(http_listener *listener, const char *address, gm_error *err)
{
    *listener = (http_listener){.socket = -1};
    bool ok = strncmp(address, "unix:", 5) == 0 ? open_unix(listener, address + 5, err)
                                                : open_tcp(listener, address, err);
    return ok || gm_fail_at(err, "cannot listen on %.200s", address);
}

void http_listener_close(http_listener *listener)
{
    if (listener->socket >= 0)
        close(listener->socket);
    if (listener->path[0])
        unlink(listener->path);
    *listener = (http_listener){.socket = -1};
}
