#include "base/pool.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

enum { SMALLEST_BLOCK = 4096 };

struct gm_pool {
    gm_memory_source source;
    uv_mutex_t mutex;
    gm_block *idle; /* The last given first. */
    size_t idle_bytes;
    atomic_size_t obtained_bytes;
    gm_pool *next;
};

/* Pools are opened and closed at the process's start and end, so readers seldom wait. */
static pthread_rwlock_t listing = PTHREAD_RWLOCK_INITIALIZER;
static gm_pool *pools;

gm_pool *gm_pool_open(gm_memory_source source)
{
    gm_pool *pool = calloc(1, sizeof *pool);
    if (!pool || uv_mutex_init(&pool->mutex)) {
        free(pool);
        return NULL;
    }
    pool->source = source;
    pthread_rwlock_wrlock(&listing);
    pool->next = pools;
    pools = pool;
    pthread_rwlock_unlock(&listing);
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
    gm_budget_release(block->pool->source.kind, block->size);
    block->pool->obtained_bytes -= block->size;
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

static size_t idle_bytes_of(gm_pool *pool)
{
    uv_mutex_lock(&pool->mutex);
    size_t bytes = pool->idle_bytes;
    uv_mutex_unlock(&pool->mutex);
    return bytes;
}

bool gm_pools_shed(gm_memory_kind kind, size_t size)
{
    bool found = false;
    pthread_rwlock_rdlock(&listing);
    for (gm_pool *pool = pools; pool && size; pool = pool->next) {
        size_t idle = pool->source.kind == kind ? idle_bytes_of(pool) : 0, part = GM_MIN(idle, size);
        if (part)
            trim(pool, idle - part);
        found |= part > 0;
        size -= part;
    }
    pthread_rwlock_unlock(&listing);
    return found;
}

size_t gm_pools_idle_bytes(gm_memory_kind kind)
{
    size_t bytes = 0;
    pthread_rwlock_rdlock(&listing);
    for (gm_pool *pool = pools; pool; pool = pool->next)
        bytes += pool->source.kind == kind ? idle_bytes_of(pool) : 0;
    pthread_rwlock_unlock(&listing);
    return bytes;
}

void gm_pool_close(gm_pool *pool)
{
    if (!pool)
        return;
    pthread_rwlock_wrlock(&listing);
    gm_pool **link = &pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    pthread_rwlock_unlock(&listing);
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

static bool check_share(gm_pool *pool, size_t size, gm_error *err)
{
    uint64_t share = gm_budget_of(pool->source.kind).limit / 2;
    return !pool->source.is_lasting || pool->obtained_bytes + size <= share ||
           gm_fail(err, GM_UNAVAILABLE,
                   "maps fill their half of the daemon's memory, %ju MiB; delete one, or raise %s",
                   (uintmax_t)(share >> 20), gm_budget_key(pool->source.kind));
}

static void *obtain(gm_pool *pool, size_t size, gm_error *err)
{
    gm_memory_kind kind = pool->source.kind;
    if (!check_share(pool, size, err) || !gm_budget_claim(kind, size, err))
        return NULL;
    void *memory = pool->source.obtain(size);
    if (!memory && gm_pools_shed(kind, SIZE_MAX))
        memory = pool->source.obtain(size);
    if (memory) {
        pool->obtained_bytes += size;
        return memory;
    }
    gm_budget_release(kind, size);
    gm_fail(err, GM_UNAVAILABLE,
            "the %s is out of memory (%.0f MB more were needed); try again, or ask for fewer cells or layers",
            kind == GM_HOST_MEMORY ? "host" : "GPU", ceil((double)size / 1e6));
    return NULL;
}

gm_block *gm_pool_take(gm_pool *pool, size_t size, gm_error *err)
{
    size = gm_pool_block_size(size);
    gm_block *block = take_idle(pool, size);
    if (block) {
        gm_block_expose(block, size);
        return block;
    }
    block = malloc(sizeof *block);
    if (!block) {
        gm_out_of_memory(err);
        return NULL;
    }
    *block = (gm_block){
        .memory = obtain(pool, size, err), .size = size, .pool = pool, .is_zero = pool->source.is_plain};
    if (block->memory)
        return block;
    free(block);
    return NULL;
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
