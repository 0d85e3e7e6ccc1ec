#include "base/slabs.h"

#include <stdlib.h>

enum { MOST_PIECES = 64 };

struct gm_slab {
    uint8_t *memory;
    size_t piece_size, pieces;
    uint64_t vacant; /* A bit for each piece. */
    LIST_ENTRY(gm_slab) link;
};

static uint64_t all_of(const gm_slab *slab)
{
    return UINT64_MAX >> (MOST_PIECES - slab->pieces);
}

static gm_slab *new_slab(const gm_slabs *slabs, size_t piece_size)
{
    gm_slab *slab = calloc(1, sizeof *slab);
    if (!slab)
        return NULL;
    slab->piece_size = piece_size;
    slab->pieces = GM_MIN(slabs->slab_size / piece_size, (size_t)MOST_PIECES);
    slab->vacant = all_of(slab);
    if ((slab->memory = slabs->obtain(slab->pieces * piece_size)))
        return slab;
    free(slab);
    return NULL;
}

void *gm_slabs_take(gm_slabs *slabs, size_t size, gm_slab **cut_from)
{
    gm_slab *slab;
    pthread_mutex_lock(&slabs->mutex);
    LIST_FOREACH(slab, &slabs->with_room, link)
        if (slab->piece_size == size)
            break;
    if (!slab) {
        pthread_mutex_unlock(&slabs->mutex);
        if (!(slab = new_slab(slabs, size)))
            return NULL;
        pthread_mutex_lock(&slabs->mutex);
        LIST_INSERT_HEAD(&slabs->with_room, slab, link);
    }
    void *piece = slab->memory + (size_t)__builtin_ctzll(slab->vacant) * size;
    slab->vacant &= slab->vacant - 1;
    if (!slab->vacant)
        LIST_REMOVE(slab, link);
    pthread_mutex_unlock(&slabs->mutex);
    *cut_from = slab;
    return piece;
}

void gm_slabs_give_back(gm_slabs *slabs, gm_slab *slab, const void *piece)
{
    pthread_mutex_lock(&slabs->mutex);
    if (!slab->vacant)
        LIST_INSERT_HEAD(&slabs->with_room, slab, link);
    slab->vacant |= 1ULL << (size_t)((const uint8_t *)piece - slab->memory) / slab->piece_size;
    bool is_empty = slab->vacant == all_of(slab);
    if (is_empty)
        LIST_REMOVE(slab, link);
    pthread_mutex_unlock(&slabs->mutex);
    if (!is_empty)
        return;
    slabs->release(slab->memory, slab->pieces * slab->piece_size);
    free(slab);
}
