#include "base/rope.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const gm_piece *gm_rope_pieces(const gm_rope *rope, size_t *count)
{
    *count = rope->list.size / sizeof(gm_piece);
    return (const gm_piece *)rope->list.bytes;
}

static bool add(gm_rope *rope, gm_piece piece, gm_error *err)
{
    if (!gm_buffer_append(&rope->list, &piece, sizeof piece, err)) {
        gm_buffer_free(&piece.owned);
        return false;
    }
    rope->size += piece.size;
    return true;
}

bool gm_rope_borrow(gm_rope *rope, const void *bytes, size_t size, gm_error *err)
{
    return add(rope, (gm_piece){.bytes = bytes, .size = size}, err);
}

bool gm_rope_adopt(gm_rope *rope, gm_buffer *buffer, gm_error *err)
{
    gm_piece piece = {.bytes = buffer->bytes, .size = buffer->size, .owned = *buffer};
    *buffer = (gm_buffer){0};
    return add(rope, piece, err);
}

bool gm_rope_copy(gm_rope *rope, const void *bytes, size_t size, gm_error *err)
{
    gm_buffer copy = {0};
    bool ok = size == 0 || (gm_buffer_append(&copy, bytes, size, err) && gm_rope_adopt(rope, &copy, err));
    gm_buffer_free(&copy);
    return ok;
}

bool gm_rope_printf(gm_rope *rope, gm_error *err, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        return gm_out_of_memory(err);
    bool ok = gm_rope_copy(rope, text, (size_t)size, err);
    free(text);
    return ok;
}

void gm_rope_fill_in(gm_rope *rope, size_t piece, const void *bytes, size_t size)
{
    ((gm_piece *)rope->list.bytes)[piece] = (gm_piece){.bytes = bytes, .size = size};
    rope->size += size;
}

void gm_rope_flatten(const gm_rope *rope, uint8_t *to)
{
    GM_EACH(const gm_piece, piece, &rope->list)
        to = piece->size && piece->bytes != to ? mempcpy(to, piece->bytes, piece->size) : to + piece->size;
}

void gm_rope_free(gm_rope *rope)
{
    GM_EACH(gm_piece, piece, &rope->list)
        gm_buffer_free(&piece->owned);
    gm_buffer_free(&rope->list);
    rope->size = 0;
}
