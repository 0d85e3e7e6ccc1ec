/* The routes of /v1/buffers, which hand out shared memory. */
#include <errno.h>
#include <unistd.h>

#include "daemon/http/respond.h"
#include "daemon/http/routes.h"

static bool describe(http_request *request, gm_error *err)
{
    const char *door = request->connection->all->side_door;
    gm_buffer_usage usage = gm_buffers_usage(request->service->buffers);
    bool reachable = *door && gm_address_is_local(&request->connection->peer);
    cJSON *object = cJSON_CreateObject();
    bool complete =
        gm_json_add(object, "socket",
                    reachable ? gm_json_text(door + strlen("unix:")) : cJSON_CreateNull()) &&
        gm_json_add(object, "buffers", gm_json_count(usage.count)) &&
        gm_json_add(object, "bytes", gm_json_count(usage.bytes)) &&
        gm_json_add(object, "limit", gm_json_count(request->config->shared_memory ? usage.limit : 0));
    return http_answer_json(request, gm_json_if(complete, object), err);
}

const http_route http_list_buffers_route = {
    .methods = HTTP_GET, .path = "/v1/buffers", .begin = http_refuse_options, .finish = describe};

/* libmicrohttpd cannot attach descriptors to its own bytes, but a client must accept an interim answer. */
static bool pass_descriptors(int socket, const int descriptors[2], gm_error *err)
{
    static const char interim[] = "HTTP/1.1 100 Continue\r\n\r\n";
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))] = "";
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)interim, sizeof interim - 1},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(2 * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), descriptors, 2 * sizeof(int));
    return sendmsg(socket, &message, MSG_NOSIGNAL) == sizeof interim - 1 ||
           gm_fail(err, GM_UNAVAILABLE, "cannot pass the buffer: %s", strerror(errno));
}

static bool read_size(const gm_params *query, uint64_t *size, gm_error *err)
{
    static const gm_option table[] = {{"bytes", GM_OWN_OPTIONS, gm_whole_parser, .least = 1, .most = 0x1p50},
                                      {0}};
    const gm_option_group groups[] = {{table, size}, {0}};
    gm_options options;
    bool ok = gm_options_read(&options, &(gm_option_sources){GM_OWN_OPTIONS, query, .groups = groups}, err);
    gm_options_free(&options);
    return ok;
}

static bool make(http_request *request, gm_error *err)
{
    const gm_address *peer = &request->connection->peer;
    uint64_t size = 0;
    if (!request->config->shared_memory)
        return gm_fail(err, GM_FORBIDDEN, "shared_memory is turned off in the daemon's configuration");
    if (!read_size(&request->query, &size, err))
        return false;
    if (!size || peer->socket.ss_family != AF_UNIX || peer->tls)
        return gm_fail(
            err, GM_BAD_INPUT,
            "ask for a buffer with ?bytes=N over a Unix socket, such as the one that GET /v1/buffers names");
    int descriptors[2];
    const gm_shared *buffer = gm_buffers_make(request->service->buffers, size, descriptors, err);
    if (!buffer)
        return false;
    cJSON *object = cJSON_CreateObject();
    bool complete = gm_json_add(object, "buffer", gm_json_text(buffer->id)) &&
                    gm_json_add(object, "bytes", gm_json_count(size));
    bool ok = http_answer_json(request, gm_json_if(complete, object), err) &&
              pass_descriptors(request->connection->socket, descriptors, err);
    close(descriptors[0]);
    close(descriptors[1]);
    gm_buffers_release(request->service->buffers, buffer);
    request->status = 201;
    return ok;
}

const http_route http_make_buffer_route = {
    .methods = HTTP_POST, .path = "/v1/buffers", .access = HTTP_READERS, .finish = make};
