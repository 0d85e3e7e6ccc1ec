#include "grid/pool.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <uv.h>

enum { SMALLEST_BLOCK = 4096 };

struct gm_pool {
    gm_memory_source source;
    uv_mutex_t mutex;
    gm_block *idle; /* The last given first. */
    size_t idle_bytes;
};

gm_pool *gm_pool_open(gm_memory_source source)
{
    gm_pool *pool = calloc(1, sizeof *pool);
    if (!pool || uv_mutex_init(&pool->mutex)) {
        free(pool);
        return NULL;
    }
    pool->source = source;
    return pool;
}

const gm_memory_source *gm_pool_source(const gm_pool *pool)
{
    return &pool->source;
}

void gm_block_expose(const gm_block *block, size_t size)
{
    if (!block->pool->source.is_plain)
        return;
    ASAN_UNPOISON_MEMORY_REGION(block->memory, size);
    ASAN_POISON_MEMORY_REGION((char *)block->memory + size, block->size - size);
    (void)size;
}

static void release(gm_block *block)
{
    gm_block_expose(block, block->size);
    block->pool->source.release(block->memory, block->size);
    free(block);
}

static void trim(gm_pool *pool, size_t limit)
{
    gm_block *surplus = NULL;
    uv_mutex_lock(&pool->mutex);
    if (pool->idle_bytes > limit) {
        gm_block **link = &pool->idle;
        for (pool->idle_bytes = 0; *link && pool->idle_bytes + (*link)->size <= limit; link = &(*link)->next)
            pool->idle_bytes += (*link)->size;
        surplus = *link;
        *link = NULL;
    }
    uv_mutex_unlock(&pool->mutex);
    for (gm_block *next; surplus; surplus = next) {
        next = surplus->next;
        release(surplus);
    }
}

void gm_pool_close(gm_pool *pool)
{
    if (!pool)
        return;
    trim(pool, 0);
    uv_mutex_destroy(&pool->mutex);
    free(pool);
}

size_t gm_pool_block_size(size_t size)
{
    size_t step = SMALLEST_BLOCK;
    while (step < size / 8)
        step *= 2;
    return GM_MAX(gm_divide_up(size, step), 1) * step;
}

static gm_block *take_idle(gm_pool *pool, size_t size)
{
    uv_mutex_lock(&pool->mutex);
    gm_block **link = &pool->idle;
    while (*link && (*link)->size != size)
        link = &(*link)->next;
    gm_block *block = *link;
    if (block) {
        *link = block->next;
        pool->idle_bytes -= size;
    }
    uv_mutex_unlock(&pool->mutex);
    return block;
}

gm_block *gm_pool_take(gm_pool *pool, size_t size)
{
    size = gm_pool_block_size(size);
    gm_block *block = take_idle(pool, size);
    if (block)
        return block;
    block = malloc(sizeof *block);
    if (!block)
        return NULL;
    void *memory = pool->source.obtain(size);
    if (!memory) {
        trim(pool, 0);
        memory = pool->source.obtain(size);
    }
    if (!memory) {
        free(block);
        return NULL;
    }
    *block = (gm_block){.memory = memory, .size = size, .pool = pool, .is_zero = pool->source.is_plain};
    return block;
}

void gm_pool_give(gm_block *block)
{
    gm_pool *pool = block->pool;
    if (block->size > pool->source.idle_limit) {
        release(block);
        return;
    }
    block->is_zero = false;
    gm_block_expose(block, 0);
    uv_mutex_lock(&pool->mutex);
    block->next = pool->idle;
    pool->idle = block;
    pool->idle_bytes += block->size;
    uv_mutex_unlock(&pool->mutex);
    trim(pool, pool->source.idle_limit);
}
