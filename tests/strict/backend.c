/* A queue is a list of steps, which the thread that waits runs on a queue of the CPU backend. It waits where
 * gpu/ does, and nowhere else. */
#include "tests/strict/backend.h"

#include <stdlib.h>

#include "cpu/loops.h"
#include "grid/backend/ops.h"
#include "tests/strict/memory.h"

enum { CHUNKS = 3, CHUNK_BYTES = 4 << 20, LANDING_BYTES = 8 << 20 };
#define DEVICE_BYTES (8ULL << 30)

typedef struct {
    gm_backend base;
    gm_backend *cpu;
} strict_backend;

typedef enum { ZERO, POISON, COPY, COPY_ALL, BIN, RUN, SORT } step_kind;

typedef struct step {
    step_kind kind;
    void *to;
    const void *from;
    uint64_t *keys;
    size_t size;
    int op;
    uint32_t width, height;
    STAILQ_ENTRY(step) link;
    max_align_t copied[]; /* What the caller may change at once. */
} step;

typedef struct {
    gm_printout table;
    gm_rope *rope;
    size_t piece;
} printing;

typedef struct {
    gm_queue base;
    gm_queue *cpu;
    STAILQ_HEAD(, step) steps;
    uint64_t issued, done;
    gm_buffer printings;
    uint8_t *chunks[CHUNKS], *landing;
    uint64_t last_use[CHUNKS]; /* The steps issued when each chunk was left. */
    unsigned staged;
} strict_queue;

static void defer(gm_queue *queue, const step *what, const void *copied, size_t size)
{
    strict_queue *own = (strict_queue *)queue;
    step *kept = malloc(sizeof *kept + size);
    if (!kept) {
        gm_out_of_memory(&queue->error);
        return;
    }
    *kept = *what;
    if (size)
        memcpy(kept->copied, copied, size);
    STAILQ_INSERT_TAIL(&own->steps, kept, link);
    own->issued++;
}

/* Where the CPU has a loop of its own, the function that a GPU runs would else go untried. */
#define RUN_BY_PLACE(name)                                                                                   \
    for (uint32_t row = 0; next->op == GM_OP_##name && row < next->height; row++)                            \
        for (uint32_t col = 0; col < next->width; col++)                                                     \
            gm_##name##_at((const void *)next->copied, col, row);
#define OR_IS_OP(name) || next->op == GM_OP_##name

static void run_op(gm_queue *cpu, const step *next)
{
    if (!(0 CPU_OWN_LOOPS(OR_IS_OP))) {
        gm_run(cpu, next->op, next->copied, next->width, next->height);
    } else if (gm_wait(cpu, &(gm_error){0})) {
        CPU_OWN_LOOPS(RUN_BY_PLACE)
    }
}

static void perform(gm_queue *cpu, const step *next)
{
    const void *copied = next->copied;
    switch (next->kind) {
    case ZERO:
        gm_zero(cpu, next->to, next->size);
        break;
    case POISON:
        strict_poison(next->to, next->size);
        break;
    case COPY:
        gm_copy(cpu, next->to, next->from, next->size);
        break;
    case COPY_ALL:
        gm_copy_all(cpu, copied, next->size);
        break;
    case BIN:
        gm_bin(cpu, copied, next->from, next->size);
        break;
    case RUN:
        run_op(cpu, next);
        break;
    case SORT:
        gm_sort(cpu, next->to, next->keys, next->size, next->width);
        break;
    }
}

/* Ends a stretch of the CPU's work, which began by allowing access. */
static void leave_device(gm_queue *queue)
{
    gm_error err;
    if (!gm_wait(((strict_queue *)queue)->cpu, &err) && gm_queue_ok(queue))
        queue->error = err;
    strict_allow_access(false);
}

static void run_until(gm_queue *queue, uint64_t count)
{
    strict_queue *own = (strict_queue *)queue;
    if (own->done >= count)
        return;
    strict_allow_access(true);
    for (; own->done < count; own->done++) {
        step *next = STAILQ_FIRST(&own->steps);
        STAILQ_REMOVE_HEAD(&own->steps, link);
        perform(own->cpu, next);
        free(next);
    }
    leave_device(queue);
}

static void drain(gm_queue *queue)
{
    run_until(queue, ((strict_queue *)queue)->issued);
}

static void print_now(gm_queue *queue, const printing *job)
{
    gm_rope rope = {0};
    strict_allow_access(true);
    gm_print(((strict_queue *)queue)->cpu, &job->table, &rope);
    leave_device(queue);
    uint8_t *text = gm_alloc_host(queue, rope.size);
    if (text) {
        gm_rope_flatten(&rope, text);
        gm_rope_fill_in(job->rope, job->piece, text, rope.size);
    }
    gm_rope_free(&rope);
}

/* Tables are printed after all else, so a column that was freed too soon shows. */
static void wait_for_queue(gm_queue *queue)
{
    strict_queue *own = (strict_queue *)queue;
    drain(queue);
    GM_EACH(const printing, job, &own->printings)
        if (gm_queue_ok(queue))
            print_now(queue, job);
    own->printings.size = 0;
}

static void open_queue(gm_queue *queue)
{
    strict_queue *own = (strict_queue *)queue;
    STAILQ_INIT(&own->steps);
    own->cpu = gm_queue_open(((strict_backend *)queue->backend)->cpu, &queue->error);
}

static void close_queue(gm_queue *queue)
{
    strict_queue *own = (strict_queue *)queue;
    drain(queue);
    gm_queue_close(own->cpu);
    gm_buffer_free(&own->printings);
}

static void zero(gm_queue *queue, void *memory, size_t size)
{
    defer(queue, &(step){.kind = ZERO, .to = memory, .size = size}, NULL, 0);
}

static void copy(gm_queue *queue, void *to, const void *from, size_t size)
{
    defer(queue, &(step){.kind = COPY, .to = to, .from = from, .size = size}, NULL, 0);
}

static void copy_all(gm_queue *queue, const gm_transfer *list, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (((uintptr_t)list[i].to | (uintptr_t)list[i].from | list[i].size) % 16) {
            gm_fail(&queue->error, GM_INTERNAL, "transfer %zu is not in whole words of 16 bytes", i);
            return;
        }
    }
    defer(queue, &(step){.kind = COPY_ALL, .size = count}, list, count * sizeof *list);
}

static uint8_t *stage(gm_queue *queue, size_t *capacity)
{
    strict_queue *own = (strict_queue *)queue;
    own->last_use[own->staged] = own->issued;
    unsigned slot = own->staged = (own->staged + 1) % CHUNKS;
    if (own->chunks[slot]) {
        run_until(queue, own->last_use[slot]);
        strict_poison(own->chunks[slot], CHUNK_BYTES);
    } else {
        own->chunks[slot] = gm_alloc_host(queue, CHUNK_BYTES);
    }
    *capacity = CHUNK_BYTES;
    return own->chunks[slot];
}

static const uint8_t *stage_lent(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                                 GM_UNUSED bool read_once)
{
    strict_queue *own = (strict_queue *)queue;
    if (!own->landing)
        own->landing = gm_alloc(queue, LANDING_BYTES);
    *count = GM_MIN(*count, LANDING_BYTES / stride);
    gm_copy(queue, own->landing, records, *count * stride);
    return own->landing;
}

static void bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    defer(queue, &(step){.kind = BIN, .from = records, .size = count}, job, sizeof *job);
}

#define SIZE_ROW(name, grain) sizeof(gm_##name##_args),
#define NEAR_SIZE_ROW(name) sizeof(gm_##name##_args),
static const size_t argument_sizes[GM_OP_COUNT] = {GM_OPS(SIZE_ROW) GM_NEAR_OPS(NEAR_SIZE_ROW)};

static void run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    defer(queue, &(step){.kind = RUN, .op = op, .width = width, .height = height}, arguments,
          argument_sizes[op]);
}

static void reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
                   gm_stats *results)
{
    drain(queue);
    strict_allow_access(true);
    gm_reduce(((strict_queue *)queue)->cpu, arrays, count, parts, size, results);
    leave_device(queue);
}

static const uint32_t *select_flags(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected)
{
    drain(queue);
    strict_allow_access(true);
    const uint32_t *found = gm_select(((strict_queue *)queue)->cpu, flags, size, selected);
    leave_device(queue);
    uint32_t *indices = gm_alloc(queue, *selected * sizeof *indices);
    gm_copy(queue, indices, found, *selected * sizeof *indices);
    *selected = indices ? *selected : 0;
    return indices;
}

static void sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count)
{
    defer(queue, &(step){.kind = SORT, .to = cells, .keys = keys, .size = count, .width = cell_count}, NULL,
          0);
}

static void print(gm_queue *queue, const gm_printout *table, gm_rope *rope)
{
    printing job = {.table = *table, .rope = rope};
    gm_rope_pieces(rope, &job.piece);
    if (gm_rope_borrow(rope, "", 0, &queue->error))
        gm_buffer_append(&((strict_queue *)queue)->printings, &job, sizeof job, &queue->error);
}

static const gm_driver driver = {
    .queue_size = sizeof(strict_queue),
    .open = open_queue,
    .close = close_queue,
    .drain = drain,
    .wait = wait_for_queue,
    .zero = zero,
    .copy = copy,
    .copy_all = copy_all,
    .stage = stage,
    .stage_lent = stage_lent,
    .bin = bin,
    .run = run,
    .reduce = reduce,
    .select = select_flags,
    .sort = sort,
    .print = print,
};

gm_backend *strict_open(gm_backend *cpu, gm_error *err)
{
    if (!cpu)
        return NULL;
    strict_backend *backend = malloc(sizeof *backend);
    if (!backend) {
        gm_backend_close(cpu);
        gm_out_of_memory(err);
        return NULL;
    }
    gm_budget *budget = gm_budget_open();
    *backend =
        (strict_backend){.base = {.driver = &driver,
                                  .name = "cpu",
                                  .device = "strict",
                                  .mutex = PTHREAD_MUTEX_INITIALIZER,
                                  .budget = budget,
                                  .memory = gm_pool_open(budget, strict_memory_source(GM_DEVICE_MEMORY)),
                                  .host_memory = gm_pool_open(budget, strict_memory_source(GM_HOST_MEMORY)),
                                  .lock_count = cpu->lock_count,
                                  .device_bytes = DEVICE_BYTES,
                                  .lender = &strict_lender},
                         .cpu = cpu};
    if (backend->base.memory && backend->base.host_memory)
        return &backend->base;
    gm_backend_close(&backend->base);
    gm_out_of_memory(err);
    return NULL;
}

/* These two calls never reach a driver, so the linker brings them here. */

/* Not by its driver, which a test may replace with one that watches it. */
static bool is_strict(const gm_backend *backend)
{
    return backend && strcmp(backend->device, "strict") == 0;
}

__typeof__(gm_backend_close) __real_gm_backend_close, __wrap_gm_backend_close;
__typeof__(gm_free) __real_gm_free, __wrap_gm_free;

void __wrap_gm_backend_close(gm_backend *backend)
{
    if (is_strict(backend))
        __real_gm_backend_close(((strict_backend *)backend)->cpu);
    __real_gm_backend_close(backend);
}

/* The host may write to its own memory as soon as it has that again, so that poison cannot wait. */
void __wrap_gm_free(gm_queue *queue, const void *memory)
{
    gm_block *block = is_strict(queue->backend) ? gm_keep(queue, memory) : NULL;
    if (block && block->pool == queue->backend->host_memory)
        strict_poison(block->memory, block->size);
    else if (block && gm_queue_ok(queue))
        defer(queue, &(step){.kind = POISON, .to = block->memory, .size = block->size}, NULL, 0);
    gm_block_release(block);
    __real_gm_free(queue, memory);
}
