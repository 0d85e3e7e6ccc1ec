/* base/slabs.h: cuts small pieces of one size from larger slabs, for memory that is slow to obtain.
 * A slab goes back once all its pieces have. Any thread may call. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "base/portable.h"

typedef struct gm_slab gm_slab;

typedef struct {
    void *(*obtain)(size_t size);
    void (*release)(void *memory, size_t size);
    size_t slab_size; /* At most. */
    pthread_mutex_t mutex;
    LIST_HEAD(, gm_slab) with_room;
} gm_slabs;

/* Of up to slab_size. NULL without memory. */
void *gm_slabs_take(gm_slabs *slabs, size_t size, gm_slab **cut_from);
void gm_slabs_give_back(gm_slabs *slabs, gm_slab *slab, const void *piece);
