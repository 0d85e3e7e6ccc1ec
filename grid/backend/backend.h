/* grid/backend/backend.h: what runs the arithmetic of grid/, on a GPU or on threads.
 *
 * Work goes through a queue, in order, and may still be running when a call returns. One thread uses a
 * queue at a time. The first failure sticks: later calls do nothing, those that return memory give NULL,
 * and gm_wait reports it. So a recipe of many calls needs one check. Cancelling the thread's share is a
 * failure too.
 *
 * The host may not touch backend memory. All memory belongs to its queue, and goes back when that closes. */
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/rope.h"
#include "grid/backend/bin_job.h"
#include "grid/cells/cell_layers.h"
#include "grid/output/printout.h"

GM_BEGIN_C

typedef struct gm_backend gm_backend;
typedef struct gm_queue gm_queue;

const char *gm_backend_name(const gm_backend *backend);   /* "gpu" or "cpu". */
const char *gm_backend_device(const gm_backend *backend); /* For people. */
void gm_backend_close(gm_backend *backend);               /* After its queues. Accepts NULL. */

/* All its memory counts against this, which ends with it. */
gm_budget *gm_backend_budget(const gm_backend *backend);
/* For backend memory that outlives queues. Wait for the work on a block before releasing it. */
gm_pool *gm_backend_pool(const gm_backend *backend);

uint64_t gm_backend_device_bytes(const gm_backend *backend); /* 0 if it has no memory of its own. */
/* Makes host memory as quick to copy as gm_alloc_host's. Unpin it if this returns true. */
bool gm_backend_pin(const gm_backend *backend, void *memory, size_t size);
void gm_backend_unpin(const gm_backend *backend, void *memory);

gm_queue *gm_queue_open(gm_backend *backend, gm_error *err);
void gm_queue_close(gm_queue *queue); /* Accepts NULL. */
bool gm_wait(gm_queue *queue, gm_error *err);
/* A backend may gather work until it is waited for. This starts what it has, and names what follows for a
 * profiler. */
void gm_step(gm_queue *queue, const char *name);
/* Whether backend memory is host memory. If so, a wait costs nothing but the work itself. */
bool gm_runs_on_host(const gm_queue *queue);
/* Reports a failure so far, and does not wait. */
bool gm_queue_check(const gm_queue *queue, gm_error *err);

void *gm_alloc(gm_queue *queue, size_t size);
void *gm_alloc_zeroed(gm_queue *queue, size_t size);
/* Host memory that the backend copies to and from at full speed. */
void *gm_alloc_host(gm_queue *queue, size_t size);
/* Lets later work on this queue reuse backend memory. Accepts NULL. */
void gm_free(gm_queue *queue, const void *memory);
/* Lets the queue's memory outlive it, unless it is freed first: the caller releases the block. */
gm_block *gm_keep(gm_queue *queue, const void *memory);
/* Takes over a hold on a block of backend memory, for reading, until the queue closes. */
const void *gm_borrow(gm_queue *queue, gm_block *block);
/* Says how much backend memory the work to come takes. Large work waits here for its turn. */
void gm_book(gm_queue *queue, size_t size);
/* Counts backend memory that the work needs beside the queue's own. Work that can never fit then fails as
 * GM_TOO_LARGE, and is not told to try again. */
void gm_queue_count(gm_queue *queue, uint64_t size);
/* Gives back the turn, and all memory that the rope has no part in. Only gm_free and closing may follow. */
void gm_queue_keep_only(gm_queue *queue, const gm_rope *kept);

void gm_zero(gm_queue *queue, void *memory, size_t size);
/* Between any two kinds of memory. The host leaves both alone until gm_wait. */
void gm_copy(gm_queue *queue, void *to, const void *from, size_t size);
typedef struct {
    void *to;
    const void *from; /* NULL for zeros. */
    size_t size;      /* A multiple of 16, as the addresses are. */
} gm_transfer;

/* Many short copies in one step, within backend memory and gm_alloc_host's. The list may change at once. */
void gm_copy_all(gm_queue *queue, const gm_transfer *list, size_t count);

/* Channels of a tile. One that `from` lacks becomes zeros. */
typedef struct {
    gm_planes to, from;
    unsigned channels;
} gm_tile_copy;

/* Makes these copies and one more, in one step. Where `to` is left with no points in a cell, its point
 * channels may hold anything there. */
void gm_copy_tiles(gm_queue *queue, const gm_tile_copy *list, size_t count, gm_transfer also);
/* Backend memory with a copy of host bytes, which the caller may change at once. */
void *gm_upload(gm_queue *queue, const void *bytes, size_t size);
/* Waits, and shows backend memory to the host. The view holds while that memory is left unchanged. */
const void *gm_fetch(gm_queue *queue, const void *memory, size_t size);

/* Gives a job room for that many cells of these channels, and their locks. The cells that it had stay. */
void gm_bin_job_reserve(gm_queue *queue, gm_bin_job *job, unsigned channels, size_t room);
/* A host chunk to fill with records for gm_bin. It may be binned and copied, until the next is staged. */
uint8_t *gm_stage(gm_queue *queue, size_t *capacity);
/* As gm_stage, for records in host memory that outlives the queue. Stages the first *count or fewer, and says
 * how many. With `read_once`, gm_bin's one pass is all that will read them, so they may stay where they are.
 */
const uint8_t *gm_stage_lent(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                             bool read_once);
/* Adds points to cells. `records` is the chunk last staged, or backend memory. */
void gm_bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count);

/* Runs an operation for each of width by height places. Use GM_RUN, from grid/backend/ops.h. */
void gm_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height);

/* Waits, and fills results, on the host, with the statistics of up to GM_MAX_LAYERS arrays, each of
 * `parts` runs of `size` values. Results go by array and then run. */
void gm_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
               gm_stats *results);

/* As gm_reduce, of cell layers. The area is one tile wide, and each of its tiles is a run. The arrays give
 * only the ticks, and what counts as empty. */
void gm_reduce_tiles(gm_queue *queue, const gm_read_cell_layers_args *read, const gm_reduction *arrays,
                     gm_stats *results);

/* Waits, and lists in backend memory, rising, the indices of the flags that are not 0. */
const uint32_t *gm_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected);

/* Sorts pairs by cell and then by key. The keys of those whose cell is `cell_count` are lost. */
void gm_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count);

/* Appends the table's text to the rope. The text is there after gm_wait; until then, the rope and the
 * table's columns must stay. */
void gm_print(gm_queue *queue, const gm_printout *table, gm_rope *rope);

/* Seconds that the longest of the backend's unfinished calls has taken. Any thread may call, as the next
 * four. */
double gm_backend_longest_call(gm_backend *backend);
/* Whether a queue has failed for a reason other than memory, since it was last cleared. */
bool gm_backend_is_suspect(gm_backend *backend);
void gm_backend_clear_suspicion(gm_backend *backend);
/* From now on, no queue opens. Only the first cause is kept. */
void gm_backend_condemn(gm_backend *backend, const gm_error *cause);
/* Fails once the backend is condemned. */
bool gm_backend_check(gm_backend *backend, gm_error *err);

GM_END_C
