/* daemon/buffers.h: memory shared with clients on this host. Any thread may call.
 *
 * The daemon makes each buffer and seals its size, so no client can take its pages away. A client may still
 * change the bytes at any moment: whoever reads them must read each once, or copy them first. */
#pragma once

#include "grid/backend/backend.h"

typedef struct gm_buffers gm_buffers;

enum { GM_BUFFER_ID_LENGTH = 32, GM_MAX_BUFFERS = 4096 };

typedef struct {
    char id[GM_BUFFER_ID_LENGTH + 1]; /* Random. To know it is to be allowed to use the buffer. */
    gm_memory_kind kind;
    uint8_t *bytes; /* The host may not touch those of the device. */
    size_t size;
} gm_shared;

typedef struct {
    size_t count;
    uint64_t bytes, limit;
} gm_buffer_usage;

gm_buffers *gm_buffers_open(gm_backend *backend, gm_error *err);
void gm_buffers_close(gm_buffers *buffers); /* After every release. Accepts NULL. */

/* Fills two descriptors, for the caller to pass on and close: the memory, and a lease. The buffer can be
 * found until every copy of the lease is closed. Each buffer that these two give must be released.
 * One on the device needs a backend that lends, and may be larger than `size`. */
const gm_shared *gm_buffers_make(gm_buffers *buffers, gm_memory_kind kind, size_t size, int descriptors[2],
                                 gm_error *err);
const gm_shared *gm_buffers_find(gm_buffers *buffers, const char *id, gm_error *err);
void gm_buffers_release(gm_buffers *buffers, const gm_shared *shared); /* Accepts NULL. */
gm_buffer_usage gm_buffers_usage(gm_buffers *buffers, gm_memory_kind kind);
