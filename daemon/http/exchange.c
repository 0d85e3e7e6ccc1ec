#include "daemon/http/exchange.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <uv.h>

#include "daemon/http/access.h"
#include "daemon/http/library.h"
#include "daemon/http/record.h"
#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "daemon/http/sharing.h"

enum { DISCARD_LIMIT_S = 60 };

typedef struct {
    http_request request;
    gm_error error; /* Set, it is answered as soon as the client will listen. */
    uint64_t failed_ns;
    bool begun, answered;
} exchange;

static bool check_head_size(size_t footprint, gm_error *err)
{
    return footprint <= HTTP_LARGEST_HEAD ||
           gm_fail(err, GM_TOO_LARGE,
                   "the URL and the headers are past the limit of %d KiB; send long lists in the body",
                   HTTP_LARGEST_HEAD >> 10);
}

/* The only callback that sees the target before libmicrohttpd unescapes it. */
void *http_exchange_begin(GM_UNUSED void *context, const char *target, struct MHD_Connection *handle)
{
    http_connection *connection =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    size_t size = strlen(target) + 1;
    exchange *self = connection ? calloc(1, sizeof *self + size) : NULL;
    if (!self)
        return NULL;
    http_request *request = &self->request;
    request->service = connection->all->service;
    request->config = gm_service_config(request->service);
    request->task = gm_task_for(gm_engine_resources(request->service->engine));
    request->handle = handle;
    request->connection = connection;
    request->target = memcpy(self + 1, target, size);
    request->status = MHD_HTTP_OK;
    request->started_ns = request->lap_ns = uv_hrtime();
    connection->exchange = self;
    http_connection_begin(connection, &request->task.share);
    /* Now, as the library drops a query that fills its pool without a word. */
    if (!connection->peer.tls && !check_head_size(http_target_footprint(target), &self->error)) {
        http_answer_error(request, &self->error);
        http_respond_in_parting(request);
        shutdown(connection->socket, SHUT_WR);
    }
    return self;
}

static void end_route(http_request *request)
{
    gm_rope_free(&request->body);
    if (request->state && request->route->end)
        request->route->end(request);
    gm_task_end(&request->task);
    free(request->state);
    request->state = NULL;
    request->stream = NULL;
    request->stream_size = 0;
    http_release_buffers(request);
}

/* Frees the route's memory at once, as the rest of the body may take long. */
static void note_failure(exchange *self, const gm_error *error)
{
    self->error = *error;
    if (error->status == GM_UNAVAILABLE && !gm_may_go_on(&self->error))
        gm_fail(&self->error, GM_UNAVAILABLE, "cancelled, as %s",
                self->request.connection->hung_up ? "the client hung up" : "the daemon is stopping");
    self->failed_ns = uv_hrtime();
    end_route(&self->request);
}

static bool check_body_size(const http_request *request, uint64_t size, gm_error *err)
{
    uint64_t limit = request->config->max_body;
    return size <= limit ||
           gm_fail(err, GM_TOO_LARGE,
                   "the body is past the limit of %" PRIu64 " bytes; send it in parts, or raise max_body",
                   limit);
}

/* What needs no token earns no slot, and a token that was revoked keeps none. */
static bool admit(http_request *request, gm_error *err)
{
    const http_route *route = request->route;
    if (!http_check_access(request, err)) {
        if (err->status == GM_UNAUTHORIZED)
            http_connection_take_slot(request->connection, request->config, HTTP_NO_SLOT);
        return false;
    }
    if (route->is_always_admitted || route->access == HTTP_ANYONE ||
        http_connection_take_slot(request->connection, request->config,
                                  route->is_listener ? HTTP_LISTENER_SLOT : HTTP_REQUEST_SLOT))
        return true;
    request->is_last = true;
    return gm_fail(err, GM_UNAVAILABLE,
                   "the daemon has its limit of %" PRIu64 " %s; try again, or raise max_connections",
                   request->config->max_connections, route->is_listener ? "listeners" : "connections");
}

static bool begin(http_request *request, gm_error *err)
{
    const char *length = http_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    http_offer_cors(request);
    if (!http_find_route(request, err) || !admit(request, err) ||
        (length && !check_body_size(request, strtoull(length, NULL, 10), err)) ||
        (request->route->shares_memory && !http_take_buffers(request, err)))
        return false;
    request->state = calloc(1, GM_MAX(request->route->state_size, 1));
    if (!request->state)
        return gm_out_of_memory(err);
    return !request->route->begin || request->route->begin(request, err);
}

static bool take(http_request *request, const char *bytes, size_t size, gm_error *err)
{
    if (request->from.buffer)
        return gm_fail(err, GM_BAD_INPUT, "a request with `from` has no body; send one or the other");
    return gm_may_go_on(err) && check_body_size(request, request->received, err) &&
           (!request->route->take || request->route->take(request, bytes, size, err));
}

static enum MHD_Result answer(exchange *self)
{
    http_request *request = &self->request;
    if (self->error.status)
        http_answer_error(request, &self->error);
    else
        http_deliver_into_buffer(request);
    self->answered = true;
    request->connection->uploading = false;
    bool queued = http_respond(request);
    bool endless = request->stream && !request->stream_size;
    http_connection_expect(request->connection, request->config,
                           endless ? UINT64_MAX : request->body.size + request->stream_size);
    return queued ? MHD_YES : MHD_NO;
}

/* An answer during an upload is lost on most clients. So a refusal goes out at once only to a client that
 * waits for "100 Continue"; for the others, the body is read and thrown away first. */
static enum MHD_Result on_head(exchange *self, const char *method)
{
    http_request *request = &self->request;
    gm_error err;
    self->begun = true;
    request->connection->uploading = true;
    snprintf(request->method, sizeof request->method, "%s", method);
    http_name_request(request);
    /* The library may have no room to answer this. Without TLS, it is answered in parting. */
    if (!check_head_size(http_head_footprint(request->handle), &self->error))
        return request->connection->peer.tls ? answer(self) : MHD_NO;
    if (!begin(request, &err)) {
        note_failure(self, &err);
        const char *expect = http_header(request, MHD_HTTP_HEADER_EXPECT);
        if (expect && strcasecmp(expect, "100-continue") == 0)
            return answer(self);
    }
    http_connection_expect(request->connection, request->config, 0);
    return MHD_YES;
}

static enum MHD_Result on_body(exchange *self, const char *bytes, size_t size)
{
    http_request *request = &self->request;
    gm_error err;
    request->received += size;
    if (!self->error.status && !take(request, bytes, size, &err))
        note_failure(self, &err);
    http_connection_credit(request->connection, request->config, size);
    bool endless = self->error.status && uv_hrtime() - self->failed_ns > DISCARD_LIMIT_S * 1000000000ULL;
    return endless ? MHD_NO : MHD_YES;
}

enum MHD_Result http_exchange_step(GM_UNUSED void *context, GM_UNUSED struct MHD_Connection *handle,
                                   GM_UNUSED const char *path, const char *method,
                                   GM_UNUSED const char *version, const char *bytes, size_t *size,
                                   void **state)
{
    exchange *self = *state;
    if (!self)
        return MHD_NO;
    http_request *request = &self->request;
    http_connection_pause(request->connection);
    gm_share_enter(&request->task.share);
    enum MHD_Result result;
    gm_error err;
    if (!self->begun) {
        result = on_head(self, method);
    } else if (*size) {
        result = on_body(self, bytes, *size);
        *size = 0;
    } else {
        if (!self->error.status && !(gm_may_go_on(&err) && request->route->finish(request, &err)))
            note_failure(self, &err);
        result = answer(self);
    }
    gm_share_enter(NULL);
    http_connection_resume(request->connection);
    return result;
}

static void explain_cut(exchange *self, enum MHD_RequestTerminationCode why)
{
    http_request *request = &self->request;
    if (why == MHD_REQUEST_TERMINATED_DAEMON_SHUTDOWN)
        gm_fail(&self->error, GM_UNAVAILABLE, "the daemon is stopping");
    else if (!self->error.status && request->connection->late == HTTP_TOO_SLOW)
        gm_fail(&self->error, GM_TIMED_OUT,
                "the body came slower than %" PRIu64
                " bytes a second (min_rate), and was cut off after %" PRIu64 " bytes",
                request->config->min_rate, request->received);
    else if (!self->error.status && request->connection->late == HTTP_SILENT)
        gm_fail(&self->error, GM_TIMED_OUT,
                "the body stalled for %" PRIu64 " s (idle_timeout) after %" PRIu64 " bytes",
                request->config->idle_timeout, request->received);
    else if (!self->error.status)
        gm_fail(
            &self->error, GM_BAD_INPUT, "the body was cut off after %" PRIu64 " bytes: %s", request->received,
            why == MHD_REQUEST_TERMINATED_COMPLETED_OK ? "its chunks are malformed" : "the client hung up");
    http_answer_error(request, &self->error);
    /* libmicrohttpd has answered a request that it calls completed. */
    if (why != MHD_REQUEST_TERMINATED_COMPLETED_OK)
        http_respond_in_parting(request);
}

void http_exchange_end(GM_UNUSED void *context, GM_UNUSED struct MHD_Connection *handle, void **state,
                       enum MHD_RequestTerminationCode why)
{
    exchange *self = *state;
    if (!self)
        return;
    http_request *request = &self->request;
    http_connection *connection = request->connection;
    if (self->begun && !self->answered)
        explain_cut(self, why);
    if (self->begun)
        http_record(request, &self->error, self->answered && why != MHD_REQUEST_TERMINATED_COMPLETED_OK);
    end_route(request);
    gm_params_free(&request->query);
    gm_config_release(request->config);
    http_connection_end(connection);
    free(self);
    *state = connection->exchange = NULL;
    if (why == MHD_REQUEST_TERMINATED_COMPLETED_OK) {
        MHD_destroy_response(connection->response);
        connection->response = NULL;
    }
}
