#include "grid/rope.h"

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
        free(piece.owned);
        return false;
    }
    rope->size += piece.size;
    return true;
}

bool gm_rope_borrow(gm_rope *rope, const void *bytes, size_t size, gm_error *err)
{
    return add(rope, (gm_piece){.bytes = bytes, .size = size}, err);
}

bool gm_rope_adopt(gm_rope *rope, void *bytes, size_t size, gm_error *err)
{
    return add(rope, (gm_piece){.bytes = bytes, .size = size, .owned = bytes}, err);
}

bool gm_rope_copy(gm_rope *rope, const void *bytes, size_t size, gm_error *err)
{
    if (size == 0)
        return true;
    void *copy = malloc(size);
    if (!copy)
        return gm_out_of_memory(err);
    return gm_rope_adopt(rope, memcpy(copy, bytes, size), size, err);
}

bool gm_rope_printf(gm_rope *rope, gm_error *err, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    return size < 0 ? gm_out_of_memory(err) : gm_rope_adopt(rope, text, (size_t)size, err);
}

void gm_rope_free(gm_rope *rope)
{
    size_t count;
    const gm_piece *pieces = gm_rope_pieces(rope, &count);
    for (size_t i = 0; i < count; i++)
        free(pieces[i].owned);
    gm_buffer_free(&rope->list);
    rope->size = 0;
}
