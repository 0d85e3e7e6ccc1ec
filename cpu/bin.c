/* A thread takes a slice of records, finds their cells with vector code, groups them by band, and adds each
 * group under its band's lock. Slices run at once, and beside the upload. */
#include <sched.h>

#include "cpu/queue.h"

enum {
    CHUNK_BYTES = 1 << 20,
    SLICE = 16384, /* Points; their working arrays stay in the second-level cache. */
    BLOCK = 256,   /* Points; their coordinates stay in the first-level cache. */
    LOOKAHEAD = 12,
};

typedef struct {
    double x[BLOCK], y[BLOCK], z[BLOCK];
    int64_t dropped[BLOCK], at_origin[BLOCK]; /* As wide as the coordinates, to share their vectors. */
} point_block;

typedef struct {
    int32_t places[SLICE];
    double values[SLICE];
    uint16_t order[SLICE + LOOKAHEAD]; /* The binned points, band after band. */
    uint32_t band_starts[CPU_BANDS + 1];
} slice;

GM_INLINE unsigned band_of(int32_t cell)
{
    return (unsigned)cell / 32 % CPU_BANDS;
}

GM_INLINE void read_column_as(gm_field field, unsigned type, const uint8_t *records, size_t stride,
                              size_t count, double *restrict column)
{
    for (size_t i = 0; i < count; i++)
        column[i] = gm_field_read_as(&field, type, records + i * stride);
}

GM_INLINE void read_column(const gm_layout *layout, gm_role role, const uint8_t *records, size_t count,
                           double *restrict column)
{
    gm_field field = layout->fields[role];
    if (field.big_endian)
        read_column_as(field, field.type, records, layout->stride, count, column);
    else if (field.type == GM_U8)
        read_column_as(field, GM_U8, records, layout->stride, count, column);
    else if (field.type == GM_F32)
        read_column_as(field, GM_F32, records, layout->stride, count, column);
    else if (field.type == GM_F64)
        read_column_as(field, GM_F64, records, layout->stride, count, column);
    else if (field.type == GM_I32)
        read_column_as(field, GM_I32, records, layout->stride, count, column);
    else
        read_column_as(field, field.type, records, layout->stride, count, column);
}

GM_INLINE void filter_block(const gm_bin_job *job, const uint8_t *records, size_t count,
                            point_block *restrict block)
{
    const gm_rules *rules = &job->rules;
    for (size_t i = 0; i < count; i++) {
        block->at_origin[i] = gm_is_origin(block->x[i], block->y[i], block->z[i]);
        block->dropped[i] = 0;
    }
    if (rules->has_range)
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_out_of_range(rules, block->x[i], block->y[i], block->z[i]);
    if (rules->has_exclude)
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_excluded(rules, block->x[i], block->y[i], block->z[i]);
    if (rules->has_classes || rules->returns) {
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= gm_wrong_label(rules, &job->layout, records + i * job->layout.stride);
    } else if (gm_layout_has(&job->layout, GM_WITHHELD)) {
        /* Every LAS file has this flag, so it is read by the column too. */
        double withheld[BLOCK];
        read_column(&job->layout, GM_WITHHELD, records, count, withheld);
        for (size_t i = 0; i < count; i++)
            block->dropped[i] |= withheld[i] > 0;
    }
}

GM_INLINE void pose_block(const gm_rules *rules, size_t count, point_block *restrict block)
{
    for (size_t i = 0; i < count; i++) {
        double x = block->x[i], y = block->y[i], z = block->z[i];
        block->x[i] = gm_pose_row(rules->pose[0], x, y, z);
        block->y[i] = gm_pose_row(rules->pose[1], x, y, z);
        block->z[i] = gm_pose_row(rules->pose[2], x, y, z);
    }
}

GM_INLINE void place_block(const gm_bin_job *job, const uint8_t *records, size_t count,
                           int32_t *restrict places, double *restrict values, gm_tally *tally)
{
    point_block block;
    read_column(&job->layout, GM_X, records, count, block.x);
    read_column(&job->layout, GM_Y, records, count, block.y);
    read_column(&job->layout, GM_Z, records, count, block.z);
    filter_block(job, records, count, &block);
    if (job->rules.has_pose)
        pose_block(&job->rules, count, &block);
    if (gm_layout_has(&job->layout, GM_VALUE))
        read_column(&job->layout, GM_VALUE, records, count, values);
    else
        memcpy(values, block.z, count * sizeof *values);

    if (job->rules.by_direction)
        for (size_t i = 0; i < count; i++)
            gm_sight_project(job->rules.origin, &block.x[i], &block.y[i], &block.z[i], &values[i]);

    int64_t notable = 0;
    for (size_t i = 0; i < count; i++) {
        places[i] = gm_place(&job->rules, &job->cells.grid, block.x[i], block.y[i], block.z[i], values[i],
                             block.dropped[i] != 0);
        notable |= (places[i] < 0) | block.at_origin[i];
    }
    for (size_t i = 0; notable && i < count; i++)
        gm_tally_add(tally, places[i], block.x[i], block.y[i], block.at_origin[i] != 0);
}

GM_INLINE void group_by_band(slice *points, size_t count)
{
    uint32_t next[CPU_BANDS] = {0};
    for (size_t i = 0; i < count; i++)
        next[band_of(points->places[i])] += points->places[i] >= 0;
    points->band_starts[0] = 0;
    for (int band = 0; band < CPU_BANDS; band++) {
        points->band_starts[band + 1] = points->band_starts[band] + next[band];
        next[band] = points->band_starts[band];
    }
    for (size_t i = 0; i < count; i++)
        if (points->places[i] >= 0)
            points->order[next[band_of(points->places[i])]++] = (uint16_t)i;
    /* So that prefetching may look past the end. */
    for (uint32_t i = 0, end = points->band_starts[CPU_BANDS]; end && i < LOOKAHEAD; i++)
        points->order[end + i] = points->order[0];
}

GM_INLINE void add_band(const gm_bin_job *job, const uint8_t *records, const slice *points, unsigned band)
{
    gm_stats *stats = job->cells.stats;
    uint32_t first = points->band_starts[band], end = points->band_starts[band + 1];
    for (uint32_t i = first; i < end; i++) {
        __builtin_prefetch(&stats[points->places[points->order[i + LOOKAHEAD]]], 1);
        size_t point = points->order[i];
        gm_stats_add(&stats[points->places[point]], points->values[point], GM_TICKS);
    }
    for (uint32_t i = first; gm_needs_samples(job) && i < end; i++) {
        __builtin_prefetch(&job->cells.details[points->places[points->order[i + LOOKAHEAD]]], 1);
        size_t point = points->order[i];
        gm_sample sample = gm_sample_of(&job->rules, &job->layout, records + point * job->layout.stride);
        gm_details_add(&job->cells.details[points->places[point]], &sample);
        if (job->cells.tops)
            gm_tops_add(&job->cells.tops[points->places[point]], sample.z,
                        gm_sample_variance(&job->rules, &sample));
    }
}

/* A band that another thread holds is left for the next round. */
GM_INLINE void add_bands(const gm_bin_job *job, const uint8_t *records, const slice *points)
{
    uint64_t waiting = 0;
    for (int band = 0; band < CPU_BANDS; band++)
        waiting |= (uint64_t)(points->band_starts[band + 1] > points->band_starts[band]) << band;
    while (waiting) {
        uint64_t before = waiting;
        for (uint64_t round = waiting; round; round &= round - 1) {
            unsigned band = (unsigned)__builtin_ctzll(round);
            int *lock = &job->locks[(size_t)band * CPU_LOCK_SPACING];
            if (__atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE) == 0) {
                add_band(job, records, points, band);
                __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
                waiting &= ~(1ULL << band);
            }
        }
        if (waiting == before)
            sched_yield();
    }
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

GM_INLINE void bin_slice_body(void *context, size_t part)
{
    const cpu_binning *binning = context;
    /* A copy, which the compiler knows that no store can change. */
    const gm_bin_job job = binning->job;
    size_t stride = job.layout.stride, count = GM_MIN((size_t)SLICE, binning->count - part * SLICE);
    const uint8_t *records = binning->records + part * SLICE * stride;
    slice points;
    gm_tally tally = {0};
    for (size_t first = 0; first < count; first += BLOCK)
        place_block(&job, records + first * stride, GM_MIN((size_t)BLOCK, count - first),
                    points.places + first, points.values + first, &tally);
    group_by_band(&points, count);
    add_bands(&job, records, &points);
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
    cpu_binning binning = {.job = *job, .records = records, .count = count};
    size_t slices = gm_divide_up(count, SLICE);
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
