/* base/pool.h: keeps blocks of memory between uses, as pinning, mapping or faulting them in takes longer
 * than the work does. Any thread may call. */
#pragma once

#include <sys/queue.h>

#include "base/budget.h"

GM_BEGIN_C

typedef struct {
    void *(*obtain)(size_t size); /* NULL if there is none. */
    void (*release)(void *memory, size_t size);
    gm_memory_kind kind;
    bool is_plain;     /* Ordinary host memory that starts as zeros. */
    size_t idle_limit; /* Past this many idle bytes, the longest idle are released. */
    size_t slab_size;  /* If set, much smaller blocks are obtained many at a time, up to this size. */
} gm_memory_source;

typedef struct gm_pool gm_pool;

typedef struct gm_block {
    void *memory;
    size_t size;
    bool is_zero; /* Known to hold only zeros, as it was taken. */

    gm_pool *pool;
    struct gm_slab *slab; /* NULL if it was obtained by itself. */
    unsigned holders;
    TAILQ_ENTRY(gm_block) by_age;
    LIST_ENTRY(gm_block) by_size;
} gm_block;

gm_pool *gm_pool_open(gm_budget *budget, gm_memory_source source);
void gm_pool_close(gm_pool *pool); /* After every block came back. Accepts NULL. */

const gm_memory_source *gm_pool_source(const gm_pool *pool);
size_t gm_pool_bytes_in_use(const gm_pool *pool);

/* The size of the block that a request for `size` gets: at most a quarter more, past one page. */
size_t gm_pool_block_size(size_t size);
gm_block *gm_pool_take(gm_pool *pool, size_t size, gm_error *err);
/* A block goes back when its taker and all who held it since have released it. Both accept NULL. */
gm_block *gm_block_hold(gm_block *block);
void gm_block_release(gm_block *block);
/* Tells AddressSanitizer how much of the block is in use. */
void gm_block_expose(const gm_block *block, size_t size);

GM_END_C
