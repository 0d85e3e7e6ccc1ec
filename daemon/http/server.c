#include "daemon/http/server.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <uv.h>

#include "daemon/http/listener.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "daemon/log.h"

enum {
    CONNECTION_MEMORY = 512 << 10, /* Half of it takes the body; the default cuts that into 16 KB pieces. */
    THREAD_STACK = 4 << 20,
    DISCARD_LIMIT_S = 60,
};

struct http_server {
    const gm_service *service;
    struct MHD_Daemon *daemon;
    http_listener listener;
    atomic_uint busy;
};

typedef struct {
    http_request request;
    gm_error error; /* Set, it is answered as soon as the client will listen. */
    uint64_t failed_ns;
    bool begun, answered;
} exchange;

/* The only callback that sees the target before libmicrohttpd unescapes it. */
static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    http_server *server = context;
    size_t size = strlen(target) + 1;
    exchange *self = calloc(1, sizeof *self + size);
    if (!self)
        return NULL;
    self->request.service = server->service;
    self->request.connection = connection;
    self->request.target = memcpy(self + 1, target, size);
    self->request.status = MHD_HTTP_OK;
    self->request.started_ns = self->request.lap_ns = uv_hrtime();
    server->busy++;
    return self;
}

static void end_route(http_request *request)
{
    gm_rope_free(&request->body);
    if (request->state && request->route->end)
        request->route->end(request);
    free(request->state);
    request->state = NULL;
}

/* Frees the route's memory at once, as the rest of the body may take long. */
static void note_failure(exchange *self, const gm_error *error)
{
    self->error = *error;
    self->failed_ns = uv_hrtime();
    end_route(&self->request);
}

static bool check_body_size(const http_request *request, uint64_t size, gm_error *err)
{
    uint64_t limit = request->service->config->max_body;
    return size <= limit ||
           gm_fail(err, GM_TOO_LARGE,
                   "the body is past the limit of %" PRIu64 " bytes; send it in parts, or raise max_body",
                   limit);
}

static bool begin(http_request *request, gm_error *err)
{
    const char *length = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (!http_find_route(request, err) ||
        (length && !check_body_size(request, strtoull(length, NULL, 10), err)))
        return false;
    request->state = calloc(1, GM_MAX(request->route->state_size, 1));
    if (!request->state)
        return gm_out_of_memory(err);
    return !request->route->begin || request->route->begin(request, err);
}

static bool take(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    return check_body_size(request, request->received, err) &&
           (!request->route->take || request->route->take(request, bytes, size, err));
}

static enum MHD_Result answer(exchange *self)
{
    if (self->error.status)
        http_answer_error(&self->request, &self->error);
    self->answered = true;
    return http_respond(&self->request) ? MHD_YES : MHD_NO;
}

/* An answer during an upload is lost on most clients. So a refusal goes out at once only to a client that
 * waits for "100 Continue"; for the others, the body is read and thrown away first. */
static enum MHD_Result on_data(GM_UNUSED void *context, GM_UNUSED struct MHD_Connection *connection,
                               GM_UNUSED const char *path, const char *method, GM_UNUSED const char *version,
                               const char *bytes, size_t *size, void **state)
{
    exchange *self = *state;
    if (!self)
        return MHD_NO;
    http_request *request = &self->request;
    gm_error err;
    if (!self->begun) {
        self->begun = true;
        snprintf(request->method, sizeof request->method, "%s", method);
        if (begin(request, &err))
            return MHD_YES;
        note_failure(self, &err);
        const char *expect = http_header(request, MHD_HTTP_HEADER_EXPECT);
        return expect && strcasecmp(expect, "100-continue") == 0 ? answer(self) : MHD_YES;
    }
    if (*size) {
        request->received += *size;
        if (!self->error.status && !take(request, bytes, *size, &err))
            note_failure(self, &err);
        *size = 0;
        return self->error.status && uv_hrtime() - self->failed_ns > DISCARD_LIMIT_S * 1000000000ULL
                   ? MHD_NO
                   : MHD_YES;
    }
    if (!self->error.status && !request->route->finish(request, &err))
        note_failure(self, &err);
    return answer(self);
}

static void explain_cut(exchange *self, enum MHD_RequestTerminationCode why)
{
    http_request *request = &self->request;
    if (why == MHD_REQUEST_TERMINATED_DAEMON_SHUTDOWN)
        gm_fail(&self->error, GM_UNAVAILABLE, "the daemon is stopping");
    else if (!self->error.status && why == MHD_REQUEST_TERMINATED_TIMEOUT_REACHED)
        gm_fail(&self->error, GM_TIMED_OUT,
                "the body stalled for %" PRIu64 " s (idle_timeout) after %" PRIu64 " bytes",
                request->service->config->idle_timeout, request->received);
    else if (!self->error.status)
        gm_fail(
            &self->error, GM_BAD_INPUT, "the body was cut off after %" PRIu64 " bytes: %s", request->received,
            why == MHD_REQUEST_TERMINATED_COMPLETED_OK ? "its chunks are malformed" : "the client hung up");
    http_answer_error(request, &self->error);
    /* libmicrohttpd has answered a request that it calls completed. */
    if (why != MHD_REQUEST_TERMINATED_COMPLETED_OK)
        http_respond_in_parting(request);
}

static void log_exchange(const exchange *self)
{
    const http_request *request = &self->request;
    gm_log(request->status >= 500 ? GM_LOG_ERROR : GM_LOG_INFO,
           "%s %.400s %u, %" PRIu64 " bytes in, %zu out, %.1f ms%s%s", request->method, request->target,
           request->status, request->received, request->body.size,
           (double)(uv_hrtime() - request->started_ns) / 1e6, self->error.status ? ": " : "",
           self->error.detail);
}

static void on_request_end(void *context, GM_UNUSED struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode why)
{
    http_server *server = context;
    exchange *self = *state;
    if (!self)
        return;
    if (self->begun && !self->answered)
        explain_cut(self, why);
    if (self->begun)
        log_exchange(self);
    end_route(&self->request);
    gm_params_free(&self->request.query);
    free(self);
    *state = NULL;
    server->busy--;
}

http_server *http_server_open(const gm_service *service, gm_error *err)
{
    http_server *server = calloc(1, sizeof *server);
    if (!server) {
        gm_out_of_memory(err);
        return NULL;
    }
    server->service = service;
    if (!http_listener_open(&server->listener, service->config->listen, err)) {
        free(server);
        return NULL;
    }
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_POLL | MHD_USE_ITC,
        0, NULL, NULL, on_data, server,
        MHD_OPTION_LISTEN_SOCKET, server->listener.socket,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)THREAD_STACK,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)service->config->max_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)service->config->idle_timeout,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_END);
    /* clang-format on */
    if (!server->daemon) {
        gm_fail(err, GM_INTERNAL, "libmicrohttpd cannot start on %s", server->listener.address);
        http_server_close(server);
        return NULL;
    }
    gm_log(GM_LOG_INFO, "listening on %s", server->listener.address);
    return server;
}

void http_server_quiesce(http_server *server)
{
    /* This also hands the socket back. It may not be closed yet, but shut down it refuses newcomers. */
    if (MHD_quiesce_daemon(server->daemon) != MHD_INVALID_SOCKET)
        shutdown(server->listener.socket, SHUT_RDWR);
}

unsigned http_server_busy(http_server *server)
{
    return server->busy;
}

void http_server_close(http_server *server)
{
    if (!server)
        return;
    if (server->daemon) {
        http_server_quiesce(server);
        MHD_stop_daemon(server->daemon);
    }
    http_listener_close(&server->listener);
    free(server);
}
