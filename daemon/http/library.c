#include "daemon/http/library.h"

#include <setjmp.h>
#include <stdlib.h>

#include "base/log.h"

enum {
    RECORD_SIZE = 64, /* Of each header, cookie and option. */
    /* These two fit beside a read buffer that is full. */
    ORDINARY_HEAD = HTTP_POOL_SIZE / 8,
    LONGEST_LIST = HTTP_POOL_SIZE / 4 / sizeof(struct MHD_IoVec),
};

static _Thread_local jmp_buf *way_out;

static void on_panic(GM_UNUSED void *context, const char *file, unsigned line, const char *reason)
{
    if (way_out)
        longjmp(*way_out, 1);
    gm_log(GM_LOG_ERROR, "libmicrohttpd failed at %s:%u: %s", file ? file : "", line, reason ? reason : "");
    abort();
}

void http_library_start(void)
{
    MHD_set_panic_func(on_panic, NULL);
}

/* With no room for the list, the library unlocks a mutex that it does not hold, and then panics as it
 * destroys it. Blank lines and chunk extensions fill the pool unseen, so no footprint rules that out. Leaving
 * the panic loses the response's own few kilobytes, and nothing else. */
void http_destroy_unsent(struct MHD_Response *response)
{
    jmp_buf here;
    way_out = &here;
    if (setjmp(here) == 0)
        MHD_destroy_response(response);
    way_out = NULL;
}

size_t http_target_footprint(const char *target)
{
    size_t size = strlen(target);
    for (const char *at = strchr(target, '?'); at; at = strchr(at + 1, '&'))
        size += RECORD_SIZE;
    return size;
}

size_t http_head_footprint(struct MHD_Connection *handle)
{
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(handle, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);
    size_t size = info ? info->header_size : 0;
    const char *copied = MHD_lookup_connection_value(handle, MHD_HEADER_KIND, MHD_HTTP_HEADER_COOKIE);
    int records = MHD_get_connection_values(
        handle, MHD_HEADER_KIND | MHD_COOKIE_KIND | MHD_GET_ARGUMENT_KIND | MHD_FOOTER_KIND, NULL, NULL);
    return size + (copied ? strlen(copied) : 0) + (size_t)records * RECORD_SIZE;
}

typedef struct {
    const gm_piece *piece, *end;
    size_t offset;
} cursor;

static ssize_t copy_block(void *context, GM_UNUSED uint64_t position, char *bytes, size_t room)
{
    cursor *at = context;
    size_t used = 0;
    while (used < room && at->piece < at->end) {
        size_t size = GM_MIN(room - used, at->piece->size - at->offset);
        if (size)
            memcpy(bytes + used, (const char *)at->piece->bytes + at->offset, size);
        used += size;
        at->offset += size;
        if (at->offset == at->piece->size)
            *at = (cursor){at->piece + 1, at->end, 0};
    }
    return (ssize_t)used;
}

static struct MHD_Response *in_blocks(const gm_piece *pieces, size_t count, size_t size)
{
    cursor *at = malloc(sizeof *at);
    if (!at)
        return NULL;
    *at = (cursor){pieces, pieces + count, 0};
    struct MHD_Response *response = MHD_create_response_from_callback(size, HTTP_BLOCK, copy_block, at, free);
    if (!response)
        free(at);
    return response;
}

static struct MHD_Response *as_list(const gm_piece *pieces, size_t count)
{
    struct MHD_IoVec *vector = malloc((count + 1) * sizeof *vector);
    if (!vector)
        return NULL;
    for (size_t i = 0; i < count; i++)
        vector[i] = (struct MHD_IoVec){.iov_base = pieces[i].bytes, .iov_len = pieces[i].size};
    struct MHD_Response *response = MHD_create_response_from_iovec(vector, (unsigned)count, NULL, NULL);
    free(vector);
    return response;
}

struct MHD_Response *http_response_from(struct MHD_Connection *handle, const gm_rope *body)
{
    size_t count;
    const gm_piece *pieces = gm_rope_pieces(body, &count);
    bool fits = count <= 1 || (count <= LONGEST_LIST && http_head_footprint(handle) <= ORDINARY_HEAD);
    return fits ? as_list(pieces, count) : in_blocks(pieces, count, body->size);
}
