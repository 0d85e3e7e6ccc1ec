/* A thread takes a slice of records, finds their cells with vector code, deals them into bands of cells, and
 * adds each band's points under its lock. Slices run at once, and beside the upload. */
#include <sched.h>

#include "cpu/queue.h"
#include "cpu/samples.h"
#include "cpu/summing.h"

enum {
    CHUNK_BYTES = 1 << 20,
    SLICE = 16384,   /* Points; their working arrays stay in the second-level cache. */
    BAND_ROOM = 992, /* Not a power of two, or all bands would share a few sets of the cache. */
    ADDED_AT_ONCE = 512,
    LOOKAHEAD = 32,
    FEW_THREADS = 2, /* For these, dealing values costs more than taking turns at one lock. */
};

typedef struct {
    _Alignas(64) int32_t places[SLICE];
    double values[SLICE];
    uint16_t bands[CPU_BANDS + 1][BAND_ROOM]; /* The last is for points with no cell. */
    uint32_t sizes[CPU_BANDS + 1];
    unsigned band_mask;
    cpu_samples samples; /* Where cells need more than the values. Such a slice is shorter. */
} slice;

GM_INLINE unsigned band_of(int32_t place, unsigned mask)
{
    return place < 0 ? CPU_BANDS : (unsigned)place / 32 & mask;
}

/* With no order, the points are those of the whole slice. */
GM_INLINE size_t point_at(const uint16_t *order, size_t i)
{
    return order ? order[i] : i;
}

/* Not inlined: in AVX-512 code, GCC moves the two maxima to vector registers and back, which is slower. */
__attribute__((noinline)) static void add_to_cells(gm_stats *const *cells, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(cells[i + LOOKAHEAD], 1);
        gm_stats_add(cells[i], values[i], GM_TICKS);
    }
}

/* Addresses are worked out first, so that no store waits for one. Points with no cell go to a spare. */
GM_INLINE void add_values(const gm_bin_job *job, const slice *points, const uint16_t *order, size_t count)
{
    gm_stats spare = {0}, *cells[ADDED_AT_ONCE + LOOKAHEAD];
    for (size_t first = 0; first < count; first += ADDED_AT_ONCE) {
        size_t size = GM_MIN((size_t)ADDED_AT_ONCE, count - first),
               known = GM_MIN(size + LOOKAHEAD, count - first);
        for (size_t i = 0; i < known; i++) {
            int32_t place = points->places[point_at(order, first + i)];
            cells[i] = place < 0 ? &spare : &job->cells.planes.stats[place];
        }
        for (size_t i = known; i < size + LOOKAHEAD; i++)
            cells[i] = &spare;
        for (size_t i = 0; first == 0 && i < LOOKAHEAD; i++)
            __builtin_prefetch(cells[i], 1);
        double gathered[ADDED_AT_ONCE];
        for (size_t i = 0; order && i < size; i++)
            gathered[i] = points->values[order[first + i]];
        add_to_cells(cells, order ? gathered : points->values + first, size);
    }
}

GM_INLINE void add_points(const gm_bin_job *job, const slice *points, const uint16_t *order, size_t count)
{
    if (!gm_needs_samples(job))
        add_values(job, points, order, count);
    else
        cpu_add_samples(&points->samples, order, count);
}

GM_INLINE int *try_lock(const gm_bin_job *job, unsigned band)
{
    int *lock = &job->locks[(size_t)band * CPU_LOCK_SPACING];
    return __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE) ? NULL : lock;
}

/* Empties the bands in the mask. One that another thread holds is left for the next round. */
GM_INLINE void add_bands(const gm_bin_job *job, slice *points, uint64_t waiting)
{
    while (waiting) {
        uint64_t before = waiting;
        for (uint64_t round = waiting; round; round &= round - 1) {
            unsigned band = (unsigned)__builtin_ctzll(round);
            int *lock = try_lock(job, band);
            if (!lock)
                continue;
            add_points(job, points, points->bands[band], points->sizes[band]);
            __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
            points->sizes[band] = 0;
            waiting &= ~(1ULL << band);
        }
        if (waiting == before)
            sched_yield();
    }
}

GM_INLINE uint64_t bands_above(const slice *points, uint32_t size)
{
    uint64_t mask = 0;
    for (uint64_t band = 0; band < CPU_BANDS; band++)
        mask |= (uint64_t)(points->sizes[band] > size) << band;
    return mask;
}

GM_INLINE void deal_block(slice *points, size_t first, size_t count)
{
    uint32_t bands[BLOCK];
    for (size_t i = 0; i < count; i++)
        bands[i] = band_of(points->places[first + i], points->band_mask);
    points->sizes[CPU_BANDS] = 0;
    for (size_t i = 0; i < count; i++)
        points->bands[bands[i]][points->sizes[bands[i]]++] = (uint16_t)(first + i);
}

/* Threads would take turns at a pile of points in one cell, so such blocks are summed apart from the grid. */
typedef struct {
    int32_t place;
    gm_stats stats;
} pile;

GM_INLINE int *take_lock(const gm_bin_job *job, unsigned band)
{
    int *lock;
    while (!(lock = try_lock(job, band)))
        sched_yield();
    return lock;
}

GM_INLINE void unload_pile(const gm_bin_job *job, pile *heap, bool banded)
{
    if (heap->stats.count == 0)
        return;
    int *lock = take_lock(job, banded ? band_of(heap->place, CPU_BANDS - 1) : 0);
    gm_stats_merge(&job->cells.planes.stats[heap->place], &heap->stats);
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    heap->stats = (gm_stats){0};
}

GM_INLINE bool is_one_place(const int32_t *places, size_t count)
{
    int32_t differs = 0;
    for (size_t i = 0; i < count; i++)
        differs |= places[i] ^ places[0];
    return !differs;
}

static void merge_tally(gm_tally *into, const gm_tally *from)
{
    for (int word = 0; word < GM_TALLY_WORDS; word++) {
        uint64_t *at = &into->words[word], seen = __atomic_load_n(at, __ATOMIC_RELAXED);
        while (from->words[word] &&
               !__atomic_compare_exchange_n(at, &seen, gm_tally_merged(word, seen, from->words[word]), true,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        }
    }
}

GM_INLINE void place_block(const gm_bin_job *job, const uint8_t *records, size_t index, size_t count,
                           point_block *restrict block, int32_t *restrict places, double *restrict values,
                           gm_tally *tally)
{
    bool is_notable = cpu_place_block(&job->layout, &job->rules, &job->cells.grid, records, index, count,
                                      block, places, values);
    for (size_t i = 0; job->cells.slots && i < count; i++)
        places[i] = gm_slot_of(job, places[i]);
    if (!is_notable)
        return;
    gm_tally own = *tally;
    for (size_t i = 0; i < count; i++)
        gm_tally_add(&own, places[i], block->x[i], block->y[i], block->at_origin[i] != 0);
    *tally = own;
}

GM_INLINE size_t slice_length(const gm_bin_job *job)
{
    return gm_needs_samples(job) ? MOST_MEASURED : SLICE;
}

GM_INLINE void bin_slice_body(void *context, size_t part)
{
    const cpu_binning *binning = context;
    size_t length = slice_length(&binning->job), start = part * length;
    const gm_bin_job job = gm_job_from(&binning->job, start);
    size_t stride = job.layout.stride, count = GM_MIN(length, binning->count - start);
    const uint8_t *records = binning->records + start * stride;
    slice points;
    points.samples.job = &job, points.samples.records = records;
    points.samples.places = points.places, points.samples.values = points.values;
    /* Samples are fetched ahead only within a band, so they get no more bands than the threads need. */
    points.band_mask = CPU_BANDS - 1;
    while (gm_needs_samples(&job) && points.band_mask / 4 >= binning->threads)
        points.band_mask /= 2;
    memset(points.sizes, 0, sizeof points.sizes);
    gm_tally tally = {0};
    pile heap = {0};
    bool banded = binning->threads > (gm_needs_samples(&job) ? 1 : FEW_THREADS);
    size_t end_of_loose = 0;
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t size = GM_MIN((size_t)BLOCK, count - first);
        int32_t *places = points.places + first;
        point_block block;
        place_block(&job, records + first * stride, first, size, &block, places, points.values + first,
                    &tally);
        if (gm_needs_samples(&job))
            cpu_measure_block(&points.samples, &block, first, size);
        if (places[0] >= 0 && !gm_needs_samples(&job) && is_one_place(places, size)) {
            if (heap.place != places[0])
                unload_pile(&job, &heap, banded);
            heap.place = places[0];
            sum_values(&heap.stats, &(gm_reduction){points.values, GM_TICKS, false}, first, first + size);
            memset(places, -1, size * sizeof *places);
        } else if (banded) {
            deal_block(&points, first, size);
        } else {
            end_of_loose = first + size;
        }
        if (banded)
            add_bands(&job, &points, bands_above(&points, first + size < count ? BAND_ROOM - BLOCK : 0));
    }
    unload_pile(&job, &heap, banded);
    if (end_of_loose) {
        int *lock = take_lock(&job, 0);
        add_points(&job, &points, NULL, end_of_loose);
        __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
    }
    merge_tally(job.tally, &tally);
}

CPU_VECTORISED(bin_slice, bin_slice_body)

uint8_t *cpu_stage(gm_queue *queue, size_t *capacity)
{
    cpu_queue *own = (cpu_queue *)queue;
    own->staged = (own->staged + 1) % CPU_CHUNKS;
    gm_workers_finish(own->workers, &own->binnings[own->staged].work);
    if (!own->chunks[own->staged])
        own->chunks[own->staged] = gm_alloc_host(queue, CHUNK_BYTES);
    *capacity = CHUNK_BYTES;
    return own->chunks[own->staged];
}

const uint8_t *cpu_stage_lent(gm_queue *queue, const uint8_t *records, size_t stride, size_t *count,
                              bool read_once)
{
    if (read_once)
        return records;
    size_t capacity;
    uint8_t *chunk = cpu_stage(queue, &capacity);
    *count = GM_MIN(*count, capacity / stride);
    return chunk ? memcpy(chunk, records, *count * stride) : NULL;
}

void cpu_bin(gm_queue *queue, const gm_bin_job *job, const uint8_t *records, size_t count)
{
    cpu_queue *own = (cpu_queue *)queue;
    cpu_binning binning = {
        .job = *job, .records = records, .count = count, .threads = gm_workers_count(own->workers)};
    size_t slices = gm_divide_up(count, slice_length(job));
    if (records != own->chunks[own->staged] || slices == 1) {
        gm_workers_run(own->workers, slices, bin_slice, &binning);
        return;
    }
    cpu_binning *background = &own->binnings[own->staged];
    gm_workers_finish(own->workers, &background->work);
    *background = binning;
    background->work = (gm_work){.run = bin_slice, .context = background, .parts = slices};
    gm_workers_start(own->workers, &background->work);
}
