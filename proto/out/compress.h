/* proto/out/compress.h: Content-Encoding for answers. */
#pragma once

#include "base/rope.h"

typedef struct {
    const char *accept_encoding; /* The request's header, or NULL. */
    const char *content_type;    /* The answer's, or NULL. */
    bool local;                  /* The client is on this machine. */
} gm_delivery;

/* Replaces the body with a compressed one, and returns the coding's name, if the client asks and it pays.
 * Otherwise, and when memory is short, leaves the body alone and returns NULL. */
const char *gm_compress_answer(gm_rope *body, const gm_delivery *delivery);
