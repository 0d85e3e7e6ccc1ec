#include "base/pool.h"

#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/slabs.h"

enum {
    LEAST_BLOCKS_A_SLAB = 4,
    SMALLEST_BLOCK = 4096,
    SIZES_A_DOUBLING = 4,
    SIZE_CLASSES = 64 * SIZES_A_DOUBLING
};

struct gm_pool {
    gm_cache cache;
    gm_budget *budget;
    gm_memory_source source;
    gm_slabs slabs;
    atomic_size_t bytes_in_use;

    pthread_mutex_t mutex;
    size_t idle_bytes;
    TAILQ_HEAD(, gm_block) idle; /* The longest idle first. */
    LIST_HEAD(, gm_block) sizes[SIZE_CLASSES];
};

size_t gm_pool_block_size(size_t size)
{
    size_t step = SMALLEST_BLOCK;
    while (step < size / 2 / SIZES_A_DOUBLING + 1)
        step *= 2;
    return GM_MAX(gm_divide_up(size, step), 1) * step;
}

/* A block's size has three significant bits at most. */
static size_t class_of(size_t size)
{
    size_t top_bit = 63 - (size_t)__builtin_clzll(size);
    return top_bit * SIZES_A_DOUBLING + (size >> (top_bit - 2)) % SIZES_A_DOUBLING;
}

void gm_block_expose(const gm_block *block, size_t size)
{
    if (!block->pool->source.is_plain)
        return;
    ASAN_UNPOISON_MEMORY_REGION(block->memory, size);
    ASAN_POISON_MEMORY_REGION((char *)block->memory + size, block->size - size);
    (void)size;
}

static void destroy(gm_block *block)
{
    gm_block_expose(block, block->size);
    if (block->slab)
        gm_slabs_give_back(&block->pool->slabs, block->slab, block->memory);
    else
        block->pool->source.release(block->memory, block->size);
    gm_budget_release(block->pool->budget, block->pool->source.kind, block->size);
    free(block);
}

/* Of that size, or with 0 the longest idle, if over `kept` bytes are. */
static gm_block *take_idle(gm_pool *pool, size_t size, size_t kept)
{
    pthread_mutex_lock(&pool->mutex);
    gm_block *block = size ? LIST_FIRST(&pool->sizes[class_of(size)]) : TAILQ_FIRST(&pool->idle);
    if (block && pool->idle_bytes > kept) {
        LIST_REMOVE(block, by_size);
        TAILQ_REMOVE(&pool->idle, block, by_age);
        /* Tiles take many in a row, and unlinking the next touches its neighbours. */
        const gm_block *next = LIST_NEXT(block, by_size);
        if (next) {
            __builtin_prefetch(LIST_NEXT(next, by_size), 1);
            __builtin_prefetch(TAILQ_NEXT(next, by_age), 1);
            __builtin_prefetch((const void *)next->by_age.tqe_prev, 1);
        }
        pool->idle_bytes -= block->size;
        gm_budget_count_idle(pool->budget, pool->source.kind, -(int64_t)block->size);
    } else {
        block = NULL;
    }
    pthread_mutex_unlock(&pool->mutex);
    return block;
}

static bool evict(gm_cache *cache, gm_memory_kind kind, size_t size)
{
    gm_pool *pool = (gm_pool *)cache;
    size_t freed = 0;
    for (gm_block *block; pool->source.kind == kind && freed < size && (block = take_idle(pool, 0, 0));) {
        freed += block->size;
        destroy(block);
    }
    return freed;
}

gm_pool *gm_pool_open(gm_budget *budget, gm_memory_source source)
{
    gm_pool *pool = budget ? malloc(sizeof *pool) : NULL;
    if (!pool)
        return NULL;
    *pool = (gm_pool){
        .cache.evict = evict,
        .budget = budget,
        .source = source,
        .slabs = {source.obtain, source.release, source.slab_size, .mutex = PTHREAD_MUTEX_INITIALIZER},
        .mutex = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&pool->idle);
    gm_budget_add_cache(budget, &pool->cache);
    return pool;
}

void gm_pool_close(gm_pool *pool)
{
    if (!pool)
        return;
    gm_budget_remove_cache(pool->budget, &pool->cache);
    evict(&pool->cache, pool->source.kind, SIZE_MAX);
    free(pool);
}

const gm_memory_source *gm_pool_source(const gm_pool *pool)
{
    return &pool->source;
}

size_t gm_pool_bytes_in_use(const gm_pool *pool)
{
    return pool->bytes_in_use;
}

static void *ask_source(gm_pool *pool, gm_block *block)
{
    return block->size <= pool->source.slab_size / LEAST_BLOCKS_A_SLAB
               ? gm_slabs_take(&pool->slabs, block->size, &block->slab)
               : pool->source.obtain(block->size);
}

static void *obtain(gm_pool *pool, gm_block *block, gm_error *err)
{
    size_t size = block->size;
    gm_memory_kind kind = pool->source.kind;
    if (!gm_budget_claim(pool->budget, kind, size, err))
        return NULL;
    void *memory = ask_source(pool, block);
    while (!memory && gm_budget_evict(pool->budget, kind, SIZE_MAX))
        memory = ask_source(pool, block);
    if (memory)
        return memory;
    gm_budget_release(pool->budget, kind, size);
    gm_fail(err, GM_UNAVAILABLE,
            "the %s is out of memory (%.0f MB more were needed); try again, or ask for fewer cells or layers",
            kind == GM_HOST_MEMORY ? "host" : "GPU", ceil((double)size / 1e6));
    return NULL;
}

static gm_block *new_block(gm_pool *pool, size_t size, gm_error *err)
{
    gm_block *block = GM_NEW(gm_block, err, .size = size, .pool = pool, .is_zero = pool->source.is_plain);
    if (block && (block->memory = obtain(pool, block, err)))
        return block;
    free(block);
    return NULL;
}

gm_block *gm_pool_take(gm_pool *pool, size_t size, gm_error *err)
{
    size = gm_pool_block_size(size);
    gm_block *block =
        gm_budget_allows(pool->budget, pool->source.kind, size) ? take_idle(pool, size, 0) : NULL;
    if (!block && !(block = new_block(pool, size, err)))
        return NULL;
    gm_block_expose(block, size);
    block->holders = 1;
    pool->bytes_in_use += size;
    return block;
}

gm_block *gm_block_hold(gm_block *block)
{
    if (block)
        __atomic_add_fetch(&block->holders, 1, __ATOMIC_RELAXED);
    return block;
}

void gm_block_release(gm_block *block)
{
    if (!block || __atomic_sub_fetch(&block->holders, 1, __ATOMIC_ACQ_REL))
        return;
    gm_pool *pool = block->pool;
    pool->bytes_in_use -= block->size;
    if (block->size > pool->source.idle_limit) {
        destroy(block);
        return;
    }
    block->is_zero = false;
    gm_block_expose(block, 0);
    pthread_mutex_lock(&pool->mutex);
    TAILQ_INSERT_TAIL(&pool->idle, block, by_age);
    LIST_INSERT_HEAD(&pool->sizes[class_of(block->size)], block, by_size);
    pool->idle_bytes += block->size;
    gm_budget_count_idle(pool->budget, pool->source.kind, (int64_t)block->size);
    bool has_too_many = pool->idle_bytes > pool->source.idle_limit;
    pthread_mutex_unlock(&pool->mutex);
    while (has_too_many && (block = take_idle(pool, 0, pool->source.idle_limit)))
        destroy(block);
}
