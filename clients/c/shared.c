#include "shared.h"

#include <stdlib.h>
#include <string.h>

#include "exchange.h"
#include "lease.h"

enum {
    SMALL = 64 << 10,       /* Below this the socket is as fast. */
    LARGEST = 256 << 20,    /* Past this, streaming beats pinning as much again. */
    FIRST_ANSWER = 8 << 20, /* Holds the default layers of the default grid. */
    PAUSE_MS = 5000,        /* To leave a daemon alone that has none to lend. */
};

/* Descriptors cross only a Unix socket, which a daemon on TCP names. */
static bool lease_by_way_of_tcp(gridmap_client *client, size_t size, gmc_buffer *buffer)
{
    const gmc_reply *reply = &client->reply;
    /* A daemon elsewhere must not make us show the token to a socket here. */
    if (gmc_exchange(client, &(gmc_message){.method = "GET", .target = "/v1/buffers"}) != GMC_ANSWERED ||
        reply->status != 200 || !client->is_local)
        return false;
    cJSON *document = cJSON_ParseWithLength(reply->bytes, reply->size);
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(document, "socket"));
    bool ok = name && gmc_lease(client, name, size, buffer);
    cJSON_Delete(document);
    return ok;
}

static bool borrow(gridmap_client *client, size_t size, gmc_buffer *buffer)
{
    if (client->config.no_shared_memory || gmc_now_ms() < client->next_borrow_ms)
        return false;
    const char *path = gmc_socket_path(client);
    if (path ? gmc_lease(client, path, size, buffer) : lease_by_way_of_tcp(client, size, buffer))
        return true;
    client->next_borrow_ms = gmc_now_ms() + PAUSE_MS;
    return false;
}

/* With room to grow, as no two sweeps are quite the same size. */
static bool reserve(gridmap_client *client, gmc_buffer *buffer, size_t size)
{
    if (buffer->size >= size)
        return true;
    size_t room = SMALL;
    while (room < size)
        room *= 2;
    gmc_release(buffer);
    return borrow(client, room, buffer);
}

static const gmc_buffer *find(const gridmap_client *client, const void *bytes, size_t size)
{
    for (const gmc_buffer *buffer = client->allocated; buffer; buffer = buffer->next)
        if (buffer->id[0] && size <= buffer->size &&
            (uintptr_t)bytes - (uintptr_t)buffer->bytes <= buffer->size - size)
            return buffer;
    return NULL;
}

const gmc_buffer *gmc_place(gridmap_client *client, const gridmap_points *points, size_t *offset)
{
    if (points->path_count || !points->size)
        return NULL;
    const gmc_buffer *buffer = find(client, points->bytes, points->size);
    *offset = buffer ? (size_t)((const char *)points->bytes - buffer->bytes) : 0;
    if (buffer || points->size < SMALL || points->size > LARGEST ||
        !reserve(client, &client->staging, points->size))
        return buffer;
    memcpy(client->staging.bytes, points->bytes, points->size);
    return &client->staging;
}

const gmc_buffer *gmc_room_for_answer(gridmap_client *client)
{
    size_t size = client->answer_size;
    size = size > FIRST_ANSWER && size <= LARGEST ? size : FIRST_ANSWER;
    return reserve(client, &client->answers, size) ? &client->answers : NULL;
}

void gmc_drop_scratch(gridmap_client *client)
{
    gmc_release(&client->staging);
    gmc_release(&client->answers);
}

void gmc_forget_buffers(gridmap_client *client, bool pause)
{
    gmc_drop_scratch(client);
    for (gmc_buffer *buffer = client->allocated; buffer; buffer = buffer->next)
        buffer->id[0] = 0;
    if (pause)
        client->next_borrow_ms = gmc_now_ms() + PAUSE_MS;
}

void *gridmap_alloc(gridmap_client *client, size_t size)
{
    gmc_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer || !((size && borrow(client, size, buffer)) || (buffer->bytes = malloc(size ? size : 1)))) {
        free(buffer);
        gmc_fail(client, "out of memory");
        return NULL;
    }
    buffer->next = client->allocated;
    client->allocated = buffer;
    return buffer->bytes;
}

void gridmap_free(gridmap_client *client, void *memory)
{
    gmc_buffer **link = &client->allocated;
    while (*link && (*link)->bytes != memory)
        link = &(*link)->next;
    gmc_buffer *buffer = *link;
    if (!buffer)
        return;
    *link = buffer->next;
    gmc_release(buffer);
    free(buffer);
}

bool gridmap_is_shared(const gridmap_client *client, const void *bytes, size_t size)
{
    return find(client, bytes, size);
}
