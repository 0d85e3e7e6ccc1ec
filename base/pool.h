/* base/pool.h: keeps blocks of memory between requests, as pinning, mapping or faulting them in takes
 * longer than the request does. Any thread may call. */
#pragma once

#include "base/budget.h"

GM_BEGIN_C

typedef struct {
    void *(*obtain)(size_t size); /* NULL if there is none. */
    void (*release)(void *memory, size_t size);
    gm_memory_kind kind;
    bool is_lasting;   /* Its blocks outlive requests, so they get only half of the budget. */
    bool is_plain;     /* Ordinary host memory that starts as zeros. */
    size_t idle_limit; /* Past this many idle bytes, the longest idle are released. */
} gm_memory_source;

typedef struct gm_pool gm_pool;

typedef struct gm_block {
    void *memory;
    size_t size;
    gm_pool *pool;
    bool is_zero; /* Known to hold only zeros. */
    bool is_spare;
    struct gm_block *next;
} gm_block;

gm_pool *gm_pool_open(gm_memory_source source);
void gm_pool_close(gm_pool *pool); /* After every block came back. Accepts NULL. */

const gm_memory_source *gm_pool_source(const gm_pool *pool);

/* The size of the block that a request for `size` gets: at most a quarter more, past one page. */
size_t gm_pool_block_size(size_t size);
gm_block *gm_pool_take(gm_pool *pool, size_t size, gm_error *err);
void gm_pool_give(gm_block *block);
/* Tells AddressSanitizer how much of the block is in use. */
void gm_block_expose(const gm_block *block, size_t size);

/* Releases about `size` bytes of the idle blocks of all pools of a kind. False if there were none. */
bool gm_pools_shed(gm_memory_kind kind, size_t size);
size_t gm_pools_idle_bytes(gm_memory_kind kind);

GM_END_C
