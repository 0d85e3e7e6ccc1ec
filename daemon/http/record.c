#include "daemon/http/record.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <uv.h>

enum { CLIENT_LEFT = 499 }; /* As nginx logs it. No client gets it. */

void http_name_request(http_request *request)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-";
    const char *given = http_header(request, "X-Request-Id");
    if (given && *given && !given[strspn(given, plain)] && strlen(given) < sizeof request->id)
        snprintf(request->id, sizeof request->id, "%s", given);
    else
        snprintf(request->id, sizeof request->id, "%016" PRIx64, ++request->connection->all->last_request_id);
}

void http_log(const http_request *request, gm_log_level level, const char *format, ...)
{
    char line[GM_TOKEN_LINE];
    size_t used = (size_t)snprintf(line, sizeof line, "%s ", request->id);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - used, format, arguments);
    va_end(arguments);
    gm_tokens_hide(&request->config->tokens, line);
    gm_log(level, "%s", line);
}

/* A buffer's name is as good as a key to it, and a token here may be another service's. */
static bool is_secret(const char *pair, size_t name_length)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)name_length, pair);
    return strcmp(name, "from") == 0 || strcmp(name, "into") == 0 || strcasestr(name, "token") ||
           strcasestr(name, "auth");
}

/* Passes over the scheme and the user of a target that names one. */
static const char *after_user(const char *target)
{
    const char *at = *target == '/' ? NULL : memrchr(target, '@', strcspn(target, "?"));
    return at ? at : target;
}

static void copy_without_secrets(const http_request *request, char *to, size_t room)
{
    const char *start = after_user(request->target), *from = start;
    size_t used = 0;
    *to = 0;
    while (*from && used < room) {
        bool in_query = from > start;
        size_t length = strcspn(from, in_query ? "&" : "?"), name = strcspn(from, "=&");
        bool hide = in_query && name < length && is_secret(from, name);
        used +=
            (size_t)snprintf(to + used, room - used, "%.*s%s%.1s", (int)GM_MIN(hide ? name : length, room),
                             from, hide ? "=..." : "", from + length);
        from += length + (from[length] != 0);
    }
}

static gm_log_level level_of(unsigned status)
{
    return status == GM_UNAVAILABLE ? GM_LOG_WARNING
           : status >= 500          ? GM_LOG_ERROR
           : status >= 400          ? GM_LOG_NOTICE
                                    : GM_LOG_INFO;
}

void http_record(const http_request *request, const gm_error *error, bool undelivered)
{
    double seconds = (double)(uv_hrtime() - request->started_ns) / 1e9;
    bool left = request->status == GM_UNAVAILABLE && request->connection->hung_up;
    unsigned status = left ? CLIENT_LEFT : request->status;
    gm_metrics *metrics = request->service->metrics;
    const char *route = request->route ? request->route->path : "none";
    gm_metrics_add(metrics, GM_REQUESTS, route, status, 1);
    gm_metrics_add(metrics, GM_REQUEST_SECONDS, route, 0, seconds);
    gm_metrics_add(metrics, GM_RECEIVED_BYTES, route, 0, (double)request->received);
    gm_metrics_add(metrics, GM_SENT_BYTES, route, 0, (double)(request->body.size + request->stream_size));

    gm_log_level level = level_of(status);
    if (level > request->config->log_level)
        return;
    char target[400];
    gm_address_text peer = "://unix";
    copy_without_secrets(request, target, sizeof target);
    if (request->connection->peer.socket.ss_family != AF_UNIX)
        gm_address_describe(&request->connection->peer, peer);
    http_log(request, level, "%s %s %s %u, %" PRIu64 " bytes in, %zu out, %.1f ms%s%s%s",
             strstr(peer, "://") + 3, request->method, target, status, request->received,
             request->body.size + request->stream_size, seconds * 1e3,
             undelivered && (!request->stream || request->stream_size) ? ", not all delivered" : "",
             error->status ? ": " : "", error->detail);
}
