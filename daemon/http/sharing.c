#include "daemon/http/sharing.h"

static bool take_source(http_request *request, const char *text, gm_error *err)
{
    char id[64], start[32], length[32];
    uint64_t offset, size;
    if (!request->route->take)
        return gm_fail(err, GM_BAD_INPUT, "this route takes no points, so no `from`");
    if (!gm_next_item(&text, id, sizeof id) || !gm_next_item(&text, start, sizeof start) ||
        !gm_next_item(&text, length, sizeof length) || gm_next_item(&text, id, sizeof id) ||
        !gm_parse_integer(start, 0, 1ULL << 50, &offset, err) ||
        !gm_parse_integer(length, 0, 1ULL << 50, &size, err))
        return gm_fail(err, GM_BAD_INPUT,
                       "from: the form is BUFFER,OFFSET,LENGTH, with the last two in bytes");
    const gm_shared *buffer = request->from.buffer = gm_buffers_find(request->service->buffers, id, err);
    if (!buffer)
        return gm_fail_at(err, "from");
    if (offset + size > buffer->size)
        return gm_fail(err, GM_BAD_INPUT, "from: %ju bytes at %ju end past the buffer's %zu", (uintmax_t)size,
                       (uintmax_t)offset, buffer->size);
    request->from.bytes = buffer->bytes + offset;
    request->from.size = size;
    return size <= request->config->max_body ||
           gm_fail(err, GM_TOO_LARGE, "from: %ju bytes are past max_body", (uintmax_t)size);
}

bool http_take_buffers(http_request *request, gm_error *err)
{
    const char *from = gm_params_get(&request->query, "from"), *into = gm_params_get(&request->query, "into");
    if (from && !take_source(request, from, err))
        return false;
    if (into && !(request->into = gm_buffers_find(request->service->buffers, into, err)))
        return gm_fail_at(err, "into");
    gm_params_remove(&request->query, "from");
    gm_params_remove(&request->query, "into");
    return true;
}

void http_deliver_into_buffer(http_request *request)
{
    if (!request->into || request->status != 200)
        return;
    if (request->put_on_gpu)
        http_set_header(request, "Gridmapd-Into", "%zu", request->put_on_gpu);
    if (request->into->kind != GM_HOST_MEMORY || request->body.size > request->into->size)
        return;
    gm_rope_flatten(&request->body, request->into->bytes);
    http_set_header(request, "Gridmapd-Into", "%zu", request->body.size);
    gm_rope_free(&request->body);
}

void http_release_buffers(http_request *request)
{
    gm_buffers_release(request->service->buffers, request->from.buffer);
    gm_buffers_release(request->service->buffers, request->into);
    request->from.buffer = request->into = NULL;
}
