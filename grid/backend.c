#include <stdlib.h>

#include "grid/driver.h"

const char *gm_backend_name(const gm_backend *backend)
{
    return backend->name;
}

const char *gm_backend_device(const gm_backend *backend)
{
    return backend->device;
}

void gm_backend_close(gm_backend *backend)
{
    if (!backend)
        return;
    if (backend->host_memory != backend->memory)
        gm_pool_close(backend->host_memory);
    gm_pool_close(backend->memory);
    free(backend);
}

gm_pool *gm_backend_new_pool(const gm_backend *backend)
{
    return gm_pool_open(*gm_pool_source(backend->memory));
}

gm_queue *gm_queue_open(gm_backend *backend, gm_error *err)
{
    gm_queue *queue = calloc(1, backend->driver->queue_size);
    if (!queue) {
        gm_out_of_memory(err);
        return NULL;
    }
    queue->backend = backend;
    backend->driver->open(queue);
    if (gm_queue_ok(queue))
        return queue;
    *err = queue->error;
    gm_queue_close(queue);
    return NULL;
}

void gm_queue_close(gm_queue *queue)
{
    if (!queue)
        return;
    queue->backend->driver->close(queue);
    for (gm_block *next, *block = queue->blocks; block; block = next) {
        next = block->next;
        gm_pool_give(block);
    }
    free(queue);
}

bool gm_wait(gm_queue *queue, gm_error *err)
{
    queue->backend->driver->wait(queue);
    if (!gm_queue_ok(queue))
        *err = queue->error;
    return gm_queue_ok(queue);
}

static gm_block *find_spare(gm_queue *queue, const gm_pool *pool, size_t size)
{
    size = gm_pool_block_size(size);
    gm_block *block = queue->blocks;
    while (block && !(block->is_spare && block->pool == pool && block->size == size))
        block = block->next;
    return block;
}

static void *allocate(gm_queue *queue, gm_pool *pool, size_t size, bool zeroed)
{
    if (!gm_queue_ok(queue))
        return NULL;
    gm_block *block = find_spare(queue, pool, size);
    if (!block) {
        block = gm_pool_take(pool, size);
        if (!block) {
            gm_fail(&queue->error, GM_UNAVAILABLE,
                    "the %s backend is out of memory (%.0f MB more were needed); try again, or ask for fewer "
                    "cells or layers",
                    queue->backend->name, ceil((double)size / 1e6));
            return NULL;
        }
        block->next = queue->blocks;
        queue->blocks = block;
    }
    gm_block_expose(block, size);
    if (zeroed && !block->is_zero)
        gm_zero(queue, block->memory, size);
    block->is_spare = block->is_zero = false;
    return block->memory;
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
    for (gm_block *block = queue->blocks; memory && block; block = block->next) {
        if (block->memory == memory) {
            block->is_spare = true;
            return;
        }
    }
}

void gm_zero(gm_queue *queue, void *memory, size_t size)
{
    if (gm_queue_ok(queue) && size)
        queue->backend->driver->zero(queue, memory, size);
}

void gm_copy(gm_queue *queue, void *to, const void *from, size_t size)
{
    if (gm_queue_ok(queue) && size)
        queue->backend->driver->copy(queue, to, from, size);
}

void *gm_upload(gm_queue *queue, const void *bytes, size_t size)
{
    void *memory = gm_alloc(queue, size);
    if (queue->backend->memory != queue->backend->host_memory) {
        void *held = gm_alloc_host(queue, size);
        bytes = held && size ? memcpy(held, bytes, size) : NULL;
    }
    gm_copy(queue, memory, bytes, size);
    return memory;
}

const void *gm_fetch(gm_queue *queue, const void *memory, size_t size)
{
    if (queue->backend->memory != queue->backend->host_memory) {
        void *copy = gm_alloc_host(queue, size);
        gm_copy(queue, copy, memory, size);
        memory = copy;
    }
    queue->backend->driver->wait(queue);
    return gm_queue_ok(queue) ? memory : NULL;
}

gm_cells gm_cells_alloc(gm_queue *queue, const gm_geometry *grid, unsigned planes)
{
    size_t count = gm_cell_count(grid);
    gm_cells cells = {.grid = *grid, .stats = gm_alloc_zeroed(queue, count * sizeof(gm_stats))};
    if (planes & GM_PLANE_DETAILS)
        cells.details = gm_alloc_zeroed(queue, count * sizeof(gm_details));
    if (planes & GM_PLANE_TOPS)
        cells.tops = gm_alloc_zeroed(queue, count * sizeof(gm_tops));
    if (planes & GM_PLANE_ESTIMATES)
        cells.estimates = gm_alloc_zeroed(queue, count * sizeof(gm_estimate));
    return cells;
}

int *gm_locks_alloc(gm_queue *queue, const gm_geometry *grid)
{
    size_t count = queue->backend->lock_count ? queue->backend->lock_count : gm_cell_count(grid);
    return gm_alloc_zeroed(queue, count * sizeof(int));
}

uint8_t *gm_stage(gm_queue *queue, size_t *capacity)
{
    uint8_t *chunk = gm_queue_ok(queue) ? queue->backend->driver->stage(queue, capacity) : NULL;
    return gm_queue_ok(queue) ? chunk : NULL;
}

void gm_bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    if (gm_queue_ok(queue) && count)
        queue->backend->driver->bin(queue, job, records, count);
}

void gm_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    if (gm_queue_ok(queue) && width && height)
        queue->backend->driver->run(queue, op, arguments, width, height);
}

void gm_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t size, gm_stats *results)
{
    memset(results, 0, count * sizeof *results);
    if (gm_queue_ok(queue) && count && size)
        queue->backend->driver->reduce(queue, arrays, count, size, results);
}

const uint32_t *gm_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected)
{
    *selected = 0;
    return gm_queue_ok(queue) && size ? queue->backend->driver->select(queue, flags, size, selected) : NULL;
}

void gm_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count)
{
    if (gm_queue_ok(queue) && count && cell_count)
        queue->backend->driver->sort(queue, cells, keys, count, cell_count);
}

void gm_print(gm_queue *queue, const gm_table *table, gm_rope *rope)
{
    if (gm_queue_ok(queue) && table->items)
        queue->backend->driver->print(queue, table, rope);
}
