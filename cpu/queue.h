/* cpu/queue.h: what the files of the CPU backend share.
 * Only the binning of staged chunks runs behind the caller's back; other work waits for it first. */
#pragma once

#include "base/workers.h"
#include "grid/backend/driver.h"

/* The widest vectors that the processor has and GRIDMAPD_VECTOR_BITS allows: 128, 256 or 512. */
unsigned cpu_vector_bits(void);

#define CPU_AVX512 "avx512f,avx512dq,avx512bw,avx512vl,avx512cd,bmi,bmi2,lzcnt,prfchw"

/* Defines NAME(context, part), which runs the inline BODY as compiled for the processor at hand. */
#ifdef __x86_64__
#define CPU_VECTORISED(name, body)                                                                           \
    __attribute__((target(CPU_AVX512))) static void name##_avx512(void *context, size_t part)                \
    {                                                                                                        \
        body(context, part);                                                                                 \
    }                                                                                                        \
    __attribute__((target("avx2,bmi,bmi2,lzcnt"))) static void name##_avx2(void *context, size_t part)       \
    {                                                                                                        \
        body(context, part);                                                                                 \
    }                                                                                                        \
    static void name(void *context, size_t part)                                                             \
    {                                                                                                        \
        if (cpu_vector_bits() == 512)                                                                        \
            name##_avx512(context, part);                                                                    \
        else if (cpu_vector_bits() == 256)                                                                   \
            name##_avx2(context, part);                                                                      \
        else                                                                                                 \
            body(context, part);                                                                             \
    }
#else
#define CPU_VECTORISED(name, body)                                                                           \
    static void name(void *context, size_t part)                                                             \
    {                                                                                                        \
        body(context, part);                                                                                 \
    }
#endif

enum {
    CPU_FEW_ITEMS = 32768, /* Done sooner than another thread wakes. */
    CPU_CHUNKS = 4,
    CPU_BANDS = 64,        /* Cells are dealt into bands, and each band has a lock... */
    CPU_LOCK_SPACING = 16, /* ...on a cache line of its own. */
};

typedef struct {
    gm_work work;
    gm_bin_job job;
    const uint8_t *records;
    size_t count;
    unsigned threads;
} cpu_binning;

typedef struct {
    gm_queue base;
    gm_workers *workers;
    uint8_t *chunks[CPU_CHUNKS];
    cpu_binning binnings[CPU_CHUNKS];
    unsigned staged;
    char *text; /* What is left of the last block for printing. */
    size_t text_room;
} cpu_queue;

/* Waits for the binning in flight, and returns the workers for what follows. */
gm_workers *cpu_settle(gm_queue *queue);

/* Settles, and runs the parts, on the caller's thread alone if the items are few. Once the work is cancelled
 * it skips the rest, and the queue fails as the driver's call returns. */
void cpu_spread(gm_queue *queue, size_t items, size_t parts, gm_work_fn *run, void *context);

uint8_t *cpu_stage(gm_queue *queue, size_t *capacity);
const uint8_t *cpu_stage_lent(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                              bool read_once);
void cpu_bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count);
void cpu_copy_tiles(gm_queue *queue, const gm_tile_copy *list, size_t count);
void cpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height);
void cpu_read_cell_layers(gm_queue *queue, const void *arguments, uint32_t width, uint32_t height);
void cpu_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
                gm_stats *results);
void cpu_reduce_tiles(gm_queue *queue, const gm_read_cell_layers_args *read, const gm_reduction *arrays,
                      gm_stats *results);
const uint32_t *cpu_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected);
void cpu_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count);
void cpu_print(gm_queue *queue, const gm_printout *table, gm_rope *rope);
