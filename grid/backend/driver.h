/* grid/backend/driver.h: the side of grid/backend/backend.h that a backend implements.
 * Calls that start work come only while the queue has not failed, and never for zero items. */
#pragma once

#include <pthread.h>

#include "grid/backend/backend.h"

GM_BEGIN_C

typedef struct {
    size_t queue_size; /* Of the backend's own struct, which starts with a gm_queue and is zeroed. */
    void (*open)(gm_queue *queue);
    void (*close)(gm_queue *queue); /* Also after a failed open. Leaves no work running. */
    void (*drain)(gm_queue *queue); /* Waits for the work that has started. */
    void (*wait)(gm_queue *queue);  /* Also does what was put off. */
    void (*zero)(gm_queue *queue, void *memory, size_t size);
    void (*copy)(gm_queue *queue, void *to, const void *from, size_t size);
    void (*copy_all)(gm_queue *queue, const gm_transfer *list, size_t count);
    uint8_t *(*stage)(gm_queue *queue, size_t *capacity);
    const uint8_t *(*stage_lent)(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                                 bool read_once);
    void (*bin)(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count);
    void (*run)(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height);
    void (*reduce)(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
                   gm_stats *results);
    const uint32_t *(*select)(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected);
    void (*sort)(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count);
    void (*print)(gm_queue *queue, const gm_printout *table, gm_rope *rope);
    /* The rest may be NULL. The first two are short cuts past the cells that have no points. */
    void (*copy_tiles)(gm_queue *queue, const gm_tile_copy *list, size_t count);
    void (*reduce_tiles)(gm_queue *queue, const gm_read_cell_layers_args *read, const gm_reduction *arrays,
                         gm_stats *results);
    void (*step)(gm_queue *queue, const char *name);
    bool (*pin)(void *memory, size_t size);
    void (*unpin)(void *memory);
} gm_driver;

/* Allocated with malloc, perhaps as the start of something larger. */
struct gm_backend {
    const gm_driver *driver;
    const char *name;
    char device[320];
    gm_budget *budget;
    gm_pool *memory, *host_memory;  /* The same pool, where the host can read backend memory. */
    size_t lock_count;              /* For a grid of any size; 0 for one lock a cell. */
    uint64_t device_bytes;          /* 0 if it has no memory of its own. */
    const struct gm_lender *lender; /* May be NULL. */

    pthread_mutex_t mutex; /* For the next three. */
    gm_queue *queues;
    struct gm_loan *loans;
    gm_error fault;
    bool suspect;
};

struct gm_queue {
    gm_backend *backend;
    gm_error error;
    gm_buffer holdings; /* Its blocks. */
    uint64_t held[GM_MEMORY_KINDS], booked;
    uint64_t busy_since; /* When the call that is now in the driver began; else 0. */
    gm_queue *next;
};

/* Tells the watch for hangs that the call in the driver is getting on. Any thread of that call may. */
void gm_queue_advance(gm_queue *queue);
/* As gm_alloc, but never memory that work still in the queue may be using. */
void *gm_alloc_unused(gm_queue *queue, size_t size);
/* The pool of the queue's block that has this byte; NULL if none has. */
const gm_pool *gm_pool_holding(const gm_queue *queue, const void *memory);
/* A copy in gm_alloc_host's memory, which lasts until the next gm_wait. */
const void *gm_host_copy(gm_queue *queue, const void *bytes, size_t size);

GM_INLINE bool gm_queue_ok(const gm_queue *queue)
{
    return queue->error.status == GM_OK;
}

GM_END_C
