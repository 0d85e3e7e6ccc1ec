/* base/buffer.h: a growing array of bytes, within the memory budget. All zeros is an empty one. */
#pragma once

#include "base/budget.h"

GM_BEGIN_C

typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
    gm_claim claim;
} gm_buffer;

/* Makes room for `more` bytes past size, and leaves size alone. */
bool gm_buffer_reserve(gm_buffer *buffer, size_t more, gm_error *err);
bool gm_buffer_append(gm_buffer *buffer, const void *bytes, size_t size, gm_error *err);
/* Removes the first `size` bytes. */
void gm_buffer_consume(gm_buffer *buffer, size_t size);
void gm_buffer_free(gm_buffer *buffer);

/* Loops over a buffer that is an array of `type`, with `item` pointing at each. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define GM_EACH(type, item, buffer)                                                                          \
    for (type *item = (type *)(buffer)->bytes; item && (uint8_t *)item < (buffer)->bytes + (buffer)->size;   \
         item++)
/* NOLINTEND(bugprone-macro-parentheses) */

GM_END_C
