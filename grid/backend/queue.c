/* A queue's memory and calls, on their way to the driver. */
#include <stdlib.h>
#include <uv.h>

#include "grid/backend/driver.h"
#include "grid/backend/ops.h"

enum { WORTH_BOOKING = 6 << 20 };

typedef struct {
    gm_block *block;
    bool is_spare; /* Freed, so later work on this queue may reuse it. */
    bool is_spare_after_wait;
} holding;

/* A hung kernel blocks whichever call comes next, so all are timed. Calls may nest. */
#define WATCHED(queue, call)                                                                                 \
    do {                                                                                                     \
        uint64_t outer = enter(queue);                                                                       \
        call;                                                                                                \
        leave(queue, outer);                                                                                 \
    } while (0)

static uint64_t enter(gm_queue *queue)
{
    return __atomic_exchange_n(&queue->busy_since, uv_hrtime(), __ATOMIC_RELAXED);
}

static void leave(gm_queue *queue, uint64_t outer)
{
    __atomic_store_n(&queue->busy_since, outer ? uv_hrtime() : 0, __ATOMIC_RELAXED);
    if (queue->error.status == GM_INTERNAL)
        __atomic_store_n(&queue->backend->suspect, true, __ATOMIC_RELAXED);
    if (gm_queue_ok(queue))
        gm_may_go_on(&queue->error);
}

gm_queue *gm_queue_open(gm_backend *backend, gm_error *err)
{
    if (!gm_backend_check(backend, err))
        return NULL;
    gm_queue *queue = calloc(1, backend->driver->queue_size);
    if (!queue) {
        gm_out_of_memory(err);
        return NULL;
    }
    queue->backend = backend;
    pthread_mutex_lock(&backend->mutex);
    queue->next = backend->queues;
    backend->queues = queue;
    pthread_mutex_unlock(&backend->mutex);
    WATCHED(queue, backend->driver->open(queue));
    if (gm_queue_ok(queue))
        return queue;
    *err = queue->error;
    gm_queue_close(queue);
    return NULL;
}

void gm_queue_advance(gm_queue *queue)
{
    __atomic_store_n(&queue->busy_since, uv_hrtime(), __ATOMIC_RELAXED);
}

void gm_queue_close(gm_queue *queue)
{
    if (!queue)
        return;
    WATCHED(queue, queue->backend->driver->close(queue));
    GM_EACH(holding, held, &queue->holdings)
        WATCHED(queue, gm_block_release(held->block));
    gm_buffer_free(&queue->holdings);
    gm_budget_unbook(queue->backend->budget, gm_pool_source(queue->backend->memory)->kind, queue->booked);
    pthread_mutex_lock(&queue->backend->mutex);
    gm_queue **link = &queue->backend->queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    pthread_mutex_unlock(&queue->backend->mutex);
    free(queue);
}

bool gm_wait(gm_queue *queue, gm_error *err)
{
    WATCHED(queue, queue->backend->driver->wait(queue));
    GM_EACH(holding, held, &queue->holdings)
        if (held->is_spare_after_wait)
            *held = (holding){.block = held->block, .is_spare = true};
    return gm_queue_check(queue, err);
}

void gm_step(gm_queue *queue, const char *name)
{
    if (gm_queue_ok(queue) && queue->backend->driver->step)
        WATCHED(queue, queue->backend->driver->step(queue, name));
}

bool gm_runs_on_host(const gm_queue *queue)
{
    return queue->backend->memory == queue->backend->host_memory;
}

bool gm_queue_check(const gm_queue *queue, gm_error *err)
{
    if (!gm_queue_ok(queue))
        *err = queue->error;
    return gm_queue_ok(queue);
}

static gm_block *take_spare(gm_queue *queue, const gm_pool *pool, size_t size)
{
    size = gm_pool_block_size(size);
    GM_EACH(holding, held, &queue->holdings) {
        if (held->is_spare && held->block->pool == pool && held->block->size == size) {
            held->is_spare = false;
            return held->block;
        }
    }
    return NULL;
}

static holding *holding_of(gm_queue *queue, const void *memory)
{
    GM_EACH(holding, held, &queue->holdings)
        if (held->block->memory == memory)
            return held;
    return NULL;
}

const gm_pool *gm_pool_holding(const gm_queue *queue, const void *memory)
{
    GM_EACH(const holding, held, &queue->holdings)
        if ((uintptr_t)memory - (uintptr_t)held->block->memory < held->block->size)
            return held->block->pool;
    return NULL;
}

const void *gm_borrow(gm_queue *queue, gm_block *block)
{
    if (gm_queue_ok(queue) &&
        gm_buffer_append(&queue->holdings, &(holding){.block = block}, sizeof(holding), &queue->error))
        return block->memory;
    gm_block_release(block);
    return NULL;
}

gm_block *gm_keep(gm_queue *queue, const void *memory)
{
    holding *held = holding_of(queue, memory);
    return held ? gm_block_hold(held->block) : NULL;
}

static gm_block *take_block(gm_queue *queue, gm_pool *pool, size_t size)
{
    gm_memory_kind kind = gm_pool_source(pool)->kind;
    gm_block *block = NULL;
    gm_error lack;
    if (!gm_queue_ok(queue))
        return NULL;
    if (gm_budget_could_hold(queue->backend->budget, kind, queue->held[kind] + gm_pool_block_size(size),
                             &lack))
        WATCHED(queue, block = gm_pool_take(pool, size, &lack));
    if (!block) {
        /* A GPU that has faulted refuses memory too, and waiting tells the two apart. */
        WATCHED(queue, queue->backend->driver->drain(queue));
        queue->error = gm_queue_ok(queue) ? lack : queue->error;
        return NULL;
    }
    queue->held[kind] += block->size;
    return gm_borrow(queue, block) ? block : NULL;
}

static void *hand_out(gm_queue *queue, gm_block *block, size_t size, bool zeroed)
{
    if (!block || !gm_queue_ok(queue))
        return NULL;
    gm_block_expose(block, size);
    if (zeroed && !block->is_zero)
        gm_zero(queue, block->memory, size);
    block->is_zero = false;
    return block->memory;
}

static void *allocate(gm_queue *queue, gm_pool *pool, size_t size, bool zeroed)
{
    gm_block *spare = take_spare(queue, pool, size);
    return hand_out(queue, spare ? spare : take_block(queue, pool, size), size, zeroed);
}

void *gm_alloc_unused(gm_queue *queue, size_t size)
{
    return hand_out(queue, take_block(queue, queue->backend->memory, size), size, false);
}

void *gm_alloc(gm_queue *queue, size_t size)
{
    return allocate(queue, queue->backend->memory, size, false);
}

void *gm_alloc_zeroed(gm_queue *queue, size_t size)
{
    return allocate(queue, queue->backend->memory, size, true);
}

void *gm_alloc_host(gm_queue *queue, size_t size)
{
    return allocate(queue, queue->backend->host_memory, size, false);
}

void gm_free(gm_queue *queue, const void *memory)
{
    holding *held = holding_of(queue, memory);
    if (held)
        held->is_spare = true;
}

void gm_zero(gm_queue *queue, void *memory, size_t size)
{
    if (gm_queue_ok(queue) && size)
        WATCHED(queue, queue->backend->driver->zero(queue, memory, size));
}

void gm_copy(gm_queue *queue, void *to, const void *from, size_t size)
{
    if (gm_queue_ok(queue) && size)
        WATCHED(queue, queue->backend->driver->copy(queue, to, from, size));
}

void gm_copy_all(gm_queue *queue, const gm_transfer *list, size_t count)
{
    if (gm_queue_ok(queue) && count)
        WATCHED(queue, queue->backend->driver->copy_all(queue, list, count));
}

void gm_copy_tiles(gm_queue *queue, const gm_tile_copy *list, size_t count, gm_transfer also)
{
    gm_buffer transfers = {0};
    const gm_driver *driver = queue->backend->driver;
    if (gm_queue_ok(queue) && driver->copy_tiles && count)
        WATCHED(queue, driver->copy_tiles(queue, list, count));
    for (const gm_tile_copy *tile = list; !driver->copy_tiles && tile != list + count; tile++) {
        for (int channel = 0; gm_queue_ok(queue) && channel < GM_CHANNEL_COUNT; channel++) {
            gm_transfer plane = {tile->to.of[channel], tile->from.of[channel],
                                 GM_TILE_CELLS * gm_channel_size(tile->channels, channel)};
            if (tile->channels >> channel & 1)
                gm_buffer_append(&transfers, &plane, sizeof plane, &queue->error);
        }
    }
    if (gm_queue_ok(queue) && gm_buffer_append(&transfers, &also, sizeof also, &queue->error))
        gm_copy_all(queue, (const gm_transfer *)transfers.bytes, transfers.size / sizeof also);
    gm_buffer_free(&transfers);
}

const void *gm_host_copy(gm_queue *queue, const void *bytes, size_t size)
{
    void *held = gm_alloc_host(queue, size);
    if (!held || !size)
        return NULL;
    holding_of(queue, held)->is_spare_after_wait = true;
    return memcpy(held, bytes, size);
}

void *gm_upload(gm_queue *queue, const void *bytes, size_t size)
{
    void *memory = gm_alloc(queue, size);
    gm_copy(queue, memory, gm_runs_on_host(queue) ? bytes : gm_host_copy(queue, bytes, size), size);
    return memory;
}

const void *gm_fetch(gm_queue *queue, const void *memory, size_t size)
{
    if (!gm_runs_on_host(queue)) {
        void *copy = gm_alloc_host(queue, size);
        gm_copy(queue, copy, memory, size);
        memory = copy;
    }
    WATCHED(queue, queue->backend->driver->wait(queue));
    return gm_queue_ok(queue) ? memory : NULL;
}

void gm_book(gm_queue *queue, size_t size)
{
    if (!queue->booked && size > WORTH_BOOKING && gm_queue_ok(queue))
        queue->booked = gm_budget_book(queue->backend->budget, gm_pool_source(queue->backend->memory)->kind,
                                       size, &queue->error);
}

void gm_queue_count(gm_queue *queue, uint64_t size)
{
    queue->held[gm_pool_source(queue->backend->memory)->kind] += size;
}

static bool holds_part_of(const gm_block *block, const gm_rope *rope)
{
    GM_EACH(const gm_piece, piece, &rope->list)
        if ((uintptr_t)piece->bytes - (uintptr_t)block->memory < block->size)
            return true;
    return false;
}

void gm_queue_keep_only(gm_queue *queue, const gm_rope *kept)
{
    WATCHED(queue, queue->backend->driver->drain(queue));
    holding *left = (holding *)queue->holdings.bytes;
    GM_EACH(const holding, held, &queue->holdings) {
        if (holds_part_of(held->block, kept))
            *left++ = *held;
        else
            gm_block_release(held->block);
    }
    queue->holdings.size = (size_t)((uint8_t *)left - queue->holdings.bytes);
    gm_budget_unbook(queue->backend->budget, gm_pool_source(queue->backend->memory)->kind, queue->booked);
    queue->booked = 0;
}

void gm_bin_job_reserve(gm_queue *queue, gm_bin_job *job, unsigned channels, size_t room)
{
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++) {
        if (!(channels >> channel & 1))
            continue;
        void *old = job->cells.planes.of[channel],
             *plane = gm_alloc_zeroed(queue, room * gm_channel_size(channels, channel));
        gm_copy(queue, plane, old, job->room * gm_channel_size(channels, channel));
        gm_free(queue, old);
        gm_set_plane(&job->cells.planes, channels, channel, plane);
    }
    gm_free(queue, job->locks);
    job->locks = gm_alloc_zeroed(queue, (queue->backend->lock_count ? queue->backend->lock_count : room) *
                                            sizeof(int));
    job->room = room;
}

uint8_t *gm_stage(gm_queue *queue, size_t *capacity)
{
    uint8_t *chunk = NULL;
    if (gm_queue_ok(queue))
        WATCHED(queue, chunk = queue->backend->driver->stage(queue, capacity));
    return gm_queue_ok(queue) ? chunk : NULL;
}

const uint8_t *gm_stage_lent(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                             bool read_once)
{
    const uint8_t *staged = NULL;
    if (gm_queue_ok(queue))
        WATCHED(queue, staged = queue->backend->driver->stage_lent(queue, records, stride, count, read_once));
    return gm_queue_ok(queue) ? staged : NULL;
}

void gm_bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    if (gm_queue_ok(queue) && count)
        WATCHED(queue, queue->backend->driver->bin(queue, job, records, count));
}

void gm_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    if (gm_queue_ok(queue) && width && height)
        WATCHED(queue, queue->backend->driver->run(queue, op, arguments, width, height));
}

void gm_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
               gm_stats *results)
{
    memset(results, 0, count * parts * sizeof *results);
    if (gm_queue_ok(queue) && count && parts && size)
        WATCHED(queue, queue->backend->driver->reduce(queue, arrays, count, parts, size, results));
}

void gm_reduce_tiles(gm_queue *queue, const gm_read_cell_layers_args *read, const gm_reduction *arrays,
                     gm_stats *results)
{
    size_t tiles = read->area.height / GM_TILE_SIDE;
    if (queue->backend->driver->reduce_tiles) {
        memset(results, 0, read->count * tiles * sizeof *results);
        if (gm_queue_ok(queue))
            WATCHED(queue, queue->backend->driver->reduce_tiles(queue, read, arrays, results));
        return;
    }
    gm_read_cell_layers_args whole = *read;
    gm_reduction filled[GM_MAX_LAYERS];
    whole.stride = GM_TILE_SIDE;
    for (size_t i = 0; i < read->count; i++) {
        filled[i] = arrays[i];
        filled[i].values = whole.outputs[i] = gm_alloc(queue, tiles * GM_TILE_CELLS * sizeof(double));
    }
    gm_run(queue, GM_OP_read_cell_layers, &whole, read->area.width, read->area.height);
    gm_reduce(queue, filled, read->count, tiles, GM_TILE_CELLS, results);
}

const uint32_t *gm_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected)
{
    *selected = 0;
    const uint32_t *indices = NULL;
    if (gm_queue_ok(queue) && size)
        WATCHED(queue, indices = queue->backend->driver->select(queue, flags, size, selected));
    return indices;
}

void gm_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count)
{
    if (gm_queue_ok(queue) && count && cell_count)
        WATCHED(queue, queue->backend->driver->sort(queue, cells, keys, count, cell_count));
}

void gm_print(gm_queue *queue, const gm_printout *table, gm_rope *rope)
{
    if (gm_queue_ok(queue) && table->items)
        WATCHED(queue, queue->backend->driver->print(queue, table, rope));
}
