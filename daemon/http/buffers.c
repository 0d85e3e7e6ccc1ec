/* The routes of /v1/buffers, which hand out shared memory. */
#include <errno.h>
#include <unistd.h>

#include "daemon/http/respond.h"
#include "daemon/http/routes.h"
#include "grid/backend/lending.h"

typedef struct {
    uint64_t bytes;
    size_t kind;
} order;

static bool add_usage(cJSON *object, const http_request *request, gm_memory_kind kind)
{
    gm_buffer_usage usage = gm_buffers_usage(request->service->buffers, kind);
    return gm_json_add(object, "buffers", gm_json_count(usage.count)) &&
           gm_json_add(object, "bytes", gm_json_count(usage.bytes)) &&
           gm_json_add(object, "limit", gm_json_count(request->config->shared_memory ? usage.limit : 0));
}

static bool describe(http_request *request, gm_error *err)
{
    const char *door = request->connection->all->side_door;
    const gm_lender *lender = gm_backend_lender(request->service->backend);
    bool reachable = *door && gm_address_is_local(&request->connection->peer);
    cJSON *object = cJSON_CreateObject();
    bool complete = gm_json_add(object, "socket",
                                reachable ? gm_json_text(door + strlen("unix:")) : cJSON_CreateNull()) &&
                    add_usage(object, request, GM_HOST_MEMORY);
    if (complete && lender) {
        cJSON *cuda = cJSON_AddObjectToObject(object, "cuda");
        complete = gm_json_add(cuda, "uuid", gm_json_text(lender->uuid)) &&
                   add_usage(cuda, request, GM_DEVICE_MEMORY);
    }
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

static bool read_order(const gm_params *query, order *asked, gm_error *err)
{
    static const char *const devices[] = {[GM_HOST_MEMORY] = "cpu", [GM_DEVICE_MEMORY] = "cuda", NULL};
    static const gm_option table[] = {
        {"bytes", GM_OWN_OPTIONS, gm_whole_parser, offsetof(order, bytes), .least = 1, .most = 0x1p50},
        {"device", GM_OWN_OPTIONS, gm_choice_parser, offsetof(order, kind), .choices = devices},
        {0}};
    const gm_option_group groups[] = {{table, asked}, {0}};
    gm_options options;
    bool ok = gm_options_read(&options, &(gm_option_sources){GM_OWN_OPTIONS, query, .groups = groups}, err);
    gm_options_free(&options);
    return ok;
}

static bool make(http_request *request, gm_error *err)
{
    const gm_address *peer = &request->connection->peer;
    const gm_lender *lender = gm_backend_lender(request->service->backend);
    order asked = {0};
    if (!request->config->shared_memory)
        return gm_fail(err, GM_FORBIDDEN, "shared_memory is turned off in the daemon's configuration");
    if (!read_order(&request->query, &asked, err))
        return false;
    if (!asked.bytes || peer->socket.ss_family != AF_UNIX || peer->tls)
        return gm_fail(
            err, GM_BAD_INPUT,
            "ask for a buffer with ?bytes=N over a Unix socket, such as the one that GET /v1/buffers names");
    if (asked.kind == GM_DEVICE_MEMORY && !lender)
        return gm_fail(err, GM_BAD_INPUT,
                       "device=cuda: this daemon's %s backend has no GPU memory to lend; ask for host memory",
                       gm_backend_name(request->service->backend));
    int descriptors[2];
    const gm_shared *buffer =
        gm_buffers_make(request->service->buffers, asked.kind, asked.bytes, descriptors, err);
    if (!buffer)
        return false;
    cJSON *object = cJSON_CreateObject();
    bool complete = gm_json_add(object, "buffer", gm_json_text(buffer->id)) &&
                    gm_json_add(object, "bytes", gm_json_count(buffer->size)) &&
                    (asked.kind == GM_HOST_MEMORY || gm_json_add(object, "uuid", gm_json_text(lender->uuid)));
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
