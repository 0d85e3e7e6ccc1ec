/* The descriptors ride on the answer's first bytes, where libcurl would drop them, so this one request is
 * written by hand. */
#include "lease.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { MEMORY, LEASE, DESCRIPTORS };

static int connect_to(const char *path, unsigned timeout)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path, path, length);
    if (*path == '@')
        address.sun_path[0] = 0;
    struct timeval limit = {.tv_sec = timeout};
    int handle = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (handle < 0)
        return -1;
    if (setsockopt(handle, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
        setsockopt(handle, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
        connect(handle, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + length) == 0)
        return handle;
    close(handle);
    return -1;
}

static bool ask(int handle, const char *token, size_t size)
{
    char *request;
    int length =
        asprintf(&request,
                 "POST /v1/buffers?bytes=%zu HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                 "Content-Length: 0\r\n%s%s%s\r\n",
                 size, token ? "Authorization: Bearer " : "", token ? token : "", token ? "\r\n" : "");
    if (length < 0)
        return false;
    bool sent = !(token && strpbrk(token, "\r\n")) && send(handle, request, length, MSG_NOSIGNAL) == length;
    free(request);
    return sent;
}

/* Reads until the daemon hangs up. False if it falls silent instead. */
static bool receive(int handle, char *text, size_t room, int descriptors[DESCRIPTORS])
{
    size_t size = 0;
    ssize_t count = 1;
    while (size + 1 < room && (count > 0 || (count < 0 && errno == EINTR))) {
        _Alignas(struct cmsghdr) char control[CMSG_SPACE(DESCRIPTORS * sizeof(int))];
        struct msghdr message = {.msg_iov = &(struct iovec){text + size, room - size - 1},
                                 .msg_iovlen = 1,
                                 .msg_control = control,
                                 .msg_controllen = descriptors[MEMORY] < 0 ? sizeof control : 0};
        count = recvmsg(handle, &message, MSG_CMSG_CLOEXEC);
        if (count <= 0)
            continue;
        size += (size_t)count;
        struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
        if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS)
            memcpy(descriptors, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
    }
    text[size] = 0;
    return count >= 0 || errno != EAGAIN;
}

static bool read_id(const char *text, char *id, size_t room)
{
    const char *created = strstr(text, "HTTP/1.1 201"), *body = created ? strstr(created, "\r\n\r\n") : NULL;
    cJSON *document = body ? cJSON_Parse(body) : NULL;
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(document, "buffer"));
    bool ok = name && (size_t)snprintf(id, room, "%s", name) < room;
    cJSON_Delete(document);
    return ok;
}

bool gmc_lease(gridmap_client *client, const char *socket_path, size_t size, gmc_buffer *buffer)
{
    int handle = connect_to(socket_path, client->config.timeout), descriptors[DESCRIPTORS] = {-1, -1};
    if (handle < 0)
        return false;
    char text[4096] = "";
    if (ask(handle, client->config.token, size) && !receive(handle, text, sizeof text, descriptors))
        gmc_time_out(client);
    close(handle);

    gmc_buffer lent = {.bytes = MAP_FAILED, .size = size, .lent = true, .lease = descriptors[LEASE]};
    if (lent.lease >= 0 && read_id(text, lent.id, sizeof lent.id))
        lent.bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptors[MEMORY], 0);
    if (descriptors[MEMORY] >= 0)
        close(descriptors[MEMORY]);
    if (lent.bytes != MAP_FAILED)
        *buffer = lent;
    else if (lent.lease >= 0)
        close(lent.lease);
    return lent.bytes != MAP_FAILED;
}

void gmc_release(gmc_buffer *buffer)
{
    if (buffer->lent) {
        munmap(buffer->bytes, buffer->size);
        close(buffer->lease);
    } else {
        free(buffer->bytes);
    }
    *buffer = (gmc_buffer){0};
}
