/* gpu/queue.h: what the files of the CUDA backend share. A queue is a stream. */
#pragma once

#include "gpu/batch.h"
#include "grid/backend/driver.h"

GM_BEGIN_C

enum { GPU_CHUNKS = 3, GPU_TABLES = 8, GPU_BLOCK = 256, GPU_WARP = 32, GPU_MOST_TILED_CELLS = 1 << 20 };

/* These take longer to make than a small request does, so queues hand them on. */
typedef struct {
    cudaStream_t stream;
    gpu_batch *batch;
    cudaStream_t copier; /* For lent records, so that a piece arrives while the last is binned. */
    cudaEvent_t copied[GPU_CHUNKS], used[GPU_CHUNKS], arrived;
} gpu_handles;

/* Tables are printed together when the queue is next waited for. */
typedef struct {
    gm_printout tables[GPU_TABLES];
    gm_rope *ropes[GPU_TABLES];
    size_t pieces[GPU_TABLES];
    unsigned count;
} gpu_printing;

enum { GPU_MOST_TRANSFERS = 8 };

/* Those that come one after another, and touch different memory, share a launch. */
typedef struct {
    gm_transfer items[GPU_MOST_TRANSFERS];
    unsigned count;
} gpu_transfers;

typedef struct {
    gm_queue base;
    gpu_handles handles;
    gpu_transfers transfers;
    uint64_t range; /* That profilers show for its step; 0 for none. */
    bool is_open, is_urgent;
    bool is_busy; /* It has been given work since it was drained. */
    unsigned processors;

    uint8_t *chunks[GPU_CHUNKS]; /* Pinned. */
    unsigned staged;
    uint8_t *uploaded;             /* The staged chunk on the device... */
    size_t uploaded_size;          /* ...as far as it is there. */
    uint8_t *landings[GPU_CHUNKS]; /* For lent records. */
    unsigned landed;
    bool has_copied; /* On the copier. */
    gpu_printing printing;

    uint32_t *counts; /* A word a cell, for grouping points. All zeros between calls. */
    size_t count_room;
    struct gpu_tile_pool *pools;
    size_t pool_room;
} gpu_queue;

/* Keeps a failure in the queue, and says whether the queue is still sound. */
bool gpu_check(gm_queue *queue, cudaError_t status, const char *doing);

/* Kernels go through the batch, and wait there until it is sent. */
void gpu_launch(gm_queue *queue, const gpu_shape *shape, const gpu_argument *arguments);
/* Sends the batch, so that a call on the stream comes after it. */
cudaStream_t gpu_stream(gm_queue *queue);
void gpu_step(gm_queue *queue, const char *name);
void gpu_drain(gm_queue *queue);
void gpu_zero(gm_queue *queue, void *memory, size_t size);
void gpu_copy(gm_queue *queue, void *to, const void *from, size_t size);
/* Of any size, between addresses that are multiples of 16. */
void gpu_transfer(gm_queue *queue, gm_transfer next);
void gpu_launch_transfers(gm_queue *queue);

/* Enough blocks for the items, but no more than run at once: kernels stride over the rest. */
GM_INLINE unsigned gpu_blocks(const gpu_queue *queue, size_t items, size_t items_per_block, int per_processor)
{
    return (unsigned)GM_MIN(gm_divide_up(items, items_per_block), (size_t)queue->processors * per_processor);
}

/* Whether this build holds code that the device can run. */
cudaError_t gpu_try_kernels(void);
/* `records` is device memory. Tiles are quicker, but only for statistics and up to GPU_MOST_TILED_CELLS. */
void gpu_bin_runs(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count);
void gpu_bin_tiles(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count);
void gpu_copy_all(gm_queue *queue, const gm_transfer *list, size_t count);
void gpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height);
void gpu_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
                gm_stats *results);
const uint32_t *gpu_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected);
void gpu_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count);
void gpu_print_now(gm_queue *queue);
void gpu_print(gm_queue *queue, const gm_printout *table, gm_rope *rope);

GM_END_C
