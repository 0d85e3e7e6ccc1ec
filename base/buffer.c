#include "base/buffer.h"

#include <stdlib.h>

bool gm_buffer_reserve(gm_buffer *buffer, size_t more, gm_error *err)
{
    if (more <= buffer->capacity - buffer->size)
        return true;
    if (more > SIZE_MAX / 4 - buffer->size)
        return gm_out_of_memory(err);
    size_t capacity = GM_MAX(buffer->size + more, buffer->capacity + buffer->capacity / 2 + 64);
    if (!gm_claim_raise(&buffer->claim, capacity, err))
        return false;
    uint8_t *bytes = realloc(buffer->bytes, capacity);
    if (!bytes) {
        if (!buffer->bytes)
            gm_claim_drop(&buffer->claim); /* Nobody need free a buffer that never held anything. */
        return gm_out_of_memory(err);
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool gm_buffer_append(gm_buffer *buffer, const void *bytes, size_t size, gm_error *err)
{
    if (size == 0)
        return true;
    if (!gm_buffer_reserve(buffer, size, err))
        return false;
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

void gm_buffer_consume(gm_buffer *buffer, size_t size)
{
    buffer->size -= size;
    if (size && buffer->size)
        memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}

void gm_buffer_free(gm_buffer *buffer)
{
    free(buffer->bytes);
    gm_claim_drop(&buffer->claim);
    *buffer = (gm_buffer){0};
}
