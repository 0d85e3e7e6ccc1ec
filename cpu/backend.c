#include "cpu/backend.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "cpu/queue.h"

enum {
    IDLE_LIMIT = 512 << 20,
    LARGEST_ON_HUGE_PAGES = 256 << 20, /* Larger grids are mostly empty, and untouched pages are free. */
    SPAN_BYTES = 1 << 20,
    FEW_TRANSFERS = 8,
};

typedef struct {
    gm_backend base;
    gm_workers *workers;
} cpu_backend;

static unsigned vector_bits = 128;

__attribute__((constructor)) static void choose_vectors(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    const char *limit = getenv("GRIDMAPD_VECTOR_BITS");
    unsigned long most = limit ? strtoul(limit, NULL, 10) : 512;
    if (most >= 256 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        vector_bits = 256;
    if (most >= 512 && vector_bits == 256 && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512cd"))
        vector_bits = 512;
#endif
}

unsigned cpu_vector_bits(void)
{
    return vector_bits;
}

static void *map_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_DONTFORK); /* Or it would be doubled while a LAZ file is read. */
    if (size <= LARGEST_ON_HUGE_PAGES)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static void unmap_memory(void *memory, size_t size)
{
    munmap(memory, size);
}

gm_workers *cpu_settle(gm_queue *queue)
{
    cpu_queue *own = (cpu_queue *)queue;
    for (int i = 0; i < CPU_CHUNKS; i++)
        if (own->chunks[i])
            gm_workers_finish(own->workers, &own->binnings[i].work);
    return own->workers;
}

typedef struct {
    gm_queue *queue;
    gm_work_fn *run;
    void *context;
} spreading;

static void run_unless_cancelled(void *context, size_t part)
{
    const spreading *self = context;
    gm_error unused;
    if (gm_may_go_on(&unused))
        self->run(self->context, part);
    gm_queue_advance(self->queue);
}

void cpu_spread(gm_queue *queue, size_t items, size_t parts, gm_work_fn *run, void *context)
{
    gm_workers *workers = cpu_settle(queue);
    gm_workers_run(items > CPU_FEW_ITEMS ? workers : NULL, parts, run_unless_cancelled,
                   &(spreading){queue, run, context});
}

static void open_queue(gm_queue *queue)
{
    ((cpu_queue *)queue)->workers = ((cpu_backend *)queue->backend)->workers;
}

static void wait_for_queue(gm_queue *queue)
{
    cpu_settle(queue);
}

static void transfer_part(const gm_transfer *whole, size_t first, size_t size)
{
    if (whole->from)
        memcpy((char *)whole->to + first, (const char *)whole->from + first, size);
    else
        memset((char *)whole->to + first, 0, size);
}

static void transfer_span(void *context, size_t part)
{
    const gm_transfer *whole = context;
    transfer_part(whole, part * SPAN_BYTES, GM_MIN((size_t)SPAN_BYTES, whole->size - part * SPAN_BYTES));
}

static void transfer_item(void *list, size_t part)
{
    const gm_transfer *item = (const gm_transfer *)list + part;
    transfer_part(item, 0, item->size);
}

static void copy_all(gm_queue *queue, const gm_transfer *list, size_t count)
{
    gm_workers *workers = cpu_settle(queue);
    gm_workers_run(count > FEW_TRANSFERS ? workers : NULL, count, transfer_item, (void *)list);
}

static void copy(gm_queue *queue, void *to, const void *from, size_t size)
{
    cpu_spread(queue, size, gm_divide_up(size, SPAN_BYTES), transfer_span, &(gm_transfer){to, from, size});
}

static void zero(gm_queue *queue, void *memory, size_t size)
{
    copy(queue, memory, NULL, size);
}

static const gm_driver driver = {
    .queue_size = sizeof(cpu_queue),
    .open = open_queue,
    .close = wait_for_queue,
    .drain = wait_for_queue,
    .wait = wait_for_queue,
    .zero = zero,
    .copy = copy,
    .copy_all = copy_all,
    .stage = cpu_stage,
    .stage_lent = cpu_stage_lent,
    .bin = cpu_bin,
    .run = cpu_run,
    .reduce = cpu_reduce,
    .select = cpu_select,
    .sort = cpu_sort,
    .print = cpu_print,
    .copy_tiles = cpu_copy_tiles,
    .reduce_tiles = cpu_reduce_tiles,
};

gm_backend *gm_cpu_open(gm_workers *workers, gm_error *err)
{
    cpu_backend *backend = malloc(sizeof *backend);
    gm_budget *budget = gm_budget_open();
    gm_pool *pool = gm_pool_open(budget, (gm_memory_source){.obtain = map_memory,
                                                            .release = unmap_memory,
                                                            .is_plain = true,
                                                            .idle_limit = IDLE_LIMIT});
    if (!backend || !pool) {
        free(backend);
        gm_pool_close(pool);
        gm_budget_close(budget);
        gm_out_of_memory(err);
        return NULL;
    }
    *backend = (cpu_backend){.base = {.driver = &driver,
                                      .name = "cpu",
                                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                                      .budget = budget,
                                      .memory = pool,
                                      .host_memory = pool,
                                      .lock_count = (size_t)CPU_BANDS * CPU_LOCK_SPACING},
                             .workers = workers};
    unsigned threads = gm_workers_count(workers);
    snprintf(backend->base.device, sizeof backend->base.device, "%u thread%s", threads,
             threads == 1 ? "" : "s");
    return &backend->base;
}
