/* base/rope.h: an answer as a list of pieces, so that bulk bytes reach the socket uncopied.
 * All zeros is an empty one. */
#pragma once

#include "base/buffer.h"

GM_BEGIN_C

typedef struct {
    const void *bytes;
    size_t size;
    gm_buffer owned; /* Freed with the rope. */
} gm_piece;

typedef struct {
    gm_buffer list;
    size_t size; /* Of all pieces together. */
} gm_rope;

const gm_piece *gm_rope_pieces(const gm_rope *rope, size_t *count);

/* The bytes must outlive the rope. A queue's host memory does, for the answer made on that queue. */
bool gm_rope_borrow(gm_rope *rope, const void *bytes, size_t size, gm_error *err);
/* Takes the buffer over and leaves it empty, also on failure. */
bool gm_rope_adopt(gm_rope *rope, gm_buffer *buffer, gm_error *err);
bool gm_rope_copy(gm_rope *rope, const void *bytes, size_t size, gm_error *err);
bool gm_rope_printf(gm_rope *rope, gm_error *err, const char *format, ...) GM_PRINTF(3);
/* Gives bytes to a piece that was borrowed empty. */
void gm_rope_fill_in(gm_rope *rope, size_t piece, const void *bytes, size_t size);
/* `to` has room for the whole rope. */
void gm_rope_flatten(const gm_rope *rope, uint8_t *to);
void gm_rope_free(gm_rope *rope);

GM_END_C
