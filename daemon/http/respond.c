#include "daemon/http/respond.h"

#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <uv.h>

#include "daemon/http/library.h"
#include "proto/out/compress.h"

enum { EVENT_BLOCK = 4096, TAKEN_AT_ONCE = 64 << 10 };

bool http_answer_json(http_request *request, cJSON *object, gm_error *err)
{
    request->content_type = "application/json";
    return gm_json_write(object, false, &request->body, err);
}

void http_answer_error(http_request *request, const gm_error *error)
{
    static const char no_memory[] =
        "{\"status\":503,\"title\":\"Service Unavailable\",\"detail\":\"out of memory\"}\n";
    gm_rope_free(&request->body);
    request->status = error->status;
    cJSON *problem = cJSON_CreateObject();
    bool complete = gm_json_add(problem, "status", gm_json_count(error->status)) &&
                    gm_json_add(problem, "title", gm_json_text(MHD_get_reason_phrase_for(error->status))) &&
                    gm_json_add(problem, "detail", gm_json_text(error->detail));
    gm_error ignored;
    if (!http_answer_json(request, gm_json_if(complete, problem), &ignored)) {
        gm_rope_free(&request->body);
        gm_rope_borrow(&request->body, no_memory, sizeof no_memory - 1, &ignored);
        request->status = GM_UNAVAILABLE;
    }
    request->content_type = "application/problem+json";
    if (request->status == GM_UNAVAILABLE)
        http_set_header(request, "Retry-After", "1");
}

static ssize_t next_of_stream(void *context, GM_UNUSED uint64_t position, char *bytes, size_t room)
{
    http_request *request = context;
    http_connection_pause(request->connection);
    gm_share_enter(&request->task.share);
    ssize_t size = request->stream(request, bytes, room);
    gm_share_enter(NULL);
    http_connection_resume(request->connection);
    return size > 0 ? size : size == 0 ? MHD_CONTENT_READER_END_OF_STREAM : MHD_CONTENT_READER_END_WITH_ERROR;
}

static bool add_headers(const http_request *request, struct MHD_Response *response)
{
    char timing[sizeof request->timing + 32];
    snprintf(timing, sizeof timing, "%stotal;dur=%.3f", request->timing,
             (double)(uv_hrtime() - request->started_ns) / 1e6);
    bool is_last = request->connection->all->stopping || request->is_last;
    bool ok =
        MHD_add_response_header(response, "Server-Timing", timing) &&
        MHD_add_response_header(response, "X-Request-Id", request->id) &&
        MHD_add_response_header(response, "Cross-Origin-Resource-Policy", "same-origin") &&
        (!is_last || MHD_add_response_header(response, "Connection", "close")) &&
        MHD_add_response_header(response, "Gridmapd-Backend", gm_backend_name(request->service->backend)) &&
        MHD_add_response_header(response, "X-Content-Type-Options", "nosniff") &&
        (!request->content_type || MHD_add_response_header(response, "Content-Type", request->content_type));
    for (size_t i = 0; ok && i < request->header_count; i++)
        ok = MHD_add_response_header(response, request->headers[i].name, request->headers[i].value);
    return ok;
}

static void compress_if_it_pays(http_request *request)
{
    gm_delivery delivery = {.accept_encoding = http_header(request, "Accept-Encoding"),
                            .content_type = request->content_type,
                            .local = gm_address_is_local(&request->connection->peer)};
    const char *coding = gm_compress_answer(&request->body, &delivery);
    if (coding) {
        http_set_header(request, "Content-Encoding", "%s", coding);
        http_lap(request, "compress");
    }
    http_set_header(request, "Vary", "Accept, Accept-Encoding%s",
                    request->config->cors_origins[0] ? ", Origin" : "");
}

bool http_respond(http_request *request)
{
    compress_if_it_pays(request);
    /* A slow reader holds only the bytes that it has yet to read. */
    if (request->task.queue && request->body.size > TAKEN_AT_ONCE)
        gm_queue_keep_only(request->task.queue, &request->body);
    struct MHD_Response *response =
        request->stream ? MHD_create_response_from_callback(
                              request->stream_size ? request->stream_size : MHD_SIZE_UNKNOWN,
                              request->stream_size ? HTTP_BLOCK : EVENT_BLOCK, next_of_stream, request, NULL)
                        : http_response_from(request->handle, &request->body);
    request->connection->response = response;
    return response && add_headers(request, response) &&
           MHD_queue_response(request->handle, request->status, response);
}

void http_respond_in_parting(http_request *request)
{
    char text[2048];
    size_t size = (size_t)snprintf(
        text, sizeof text,
        "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: %s\r\nContent-Length: %zu\r\n\r\n",
        request->status, MHD_get_reason_phrase_for(request->status), request->content_type,
        request->body.size);
    if (request->connection->peer.tls || size + request->body.size > sizeof text)
        return;
    gm_rope_flatten(&request->body, (uint8_t *)text + size);
    send(request->connection->socket, text, size + request->body.size, MSG_NOSIGNAL | MSG_DONTWAIT);
}
