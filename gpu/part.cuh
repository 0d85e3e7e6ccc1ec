/* gpu/part.cuh: some of a cell's points, folded in registers, and their way into the cell. */
#pragma once

#include "gpu/cell_lock.cuh"
#include "gpu/queue.h"

constexpr unsigned ALL_LANES = 0xffffffffU;

/* How many blocks of a kernel fit on a multiprocessor, given its registers and shared memory. */
template <class Kernel> static int blocks_per_processor(Kernel kernel)
{
    int blocks = 1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, GPU_BLOCK, 0);
    return GM_MAX(blocks, 1);
}

/* Through the second-level cache, which all multiprocessors share: the first may hold a stale cell. */
template <class T> static __device__ __forceinline__ T load_shared_by_all(const T *from)
{
    uint4 words[sizeof(T) / sizeof(uint4)];
    for (unsigned i = 0; i < GM_COUNT_OF(words); i++)
        words[i] = __ldcg((const uint4 *)from + i);
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}

template <class T, class Merge>
static __device__ __forceinline__ void merge_into(T *cell, const T &part, Merge merge)
{
    T merged = load_shared_by_all(cell);
    merge(&merged, &part);
    uint4 words[sizeof(T) / sizeof(uint4)];
    memcpy(words, &merged, sizeof merged);
    for (unsigned i = 0; i < GM_COUNT_OF(words); i++)
        __stcg((uint4 *)cell + i, words[i]);
}

/* Each point is one word to a part: here, its value. */
struct plain_part {
    gm_stats stats;

    static __device__ uint64_t word_of(double value, uint32_t /* point */)
    {
        return gm_bits_of(value);
    }

    __device__ void add(const gm_bin_job & /* job */, const uint8_t * /* records */, uint64_t word)
    {
        gm_stats_add(&stats, gm_double_of(word), GM_TICKS);
    }

    __device__ void merge(const plain_part &other)
    {
        gm_stats_merge(&stats, &other.stats);
    }

    __device__ void store(const gm_cells &cells, uint32_t cell) const
    {
        merge_into(&cells.stats[cell], stats, gm_stats_merge);
    }
};

/* Here the word is the point's number, and its record is read again. */
struct full_part {
    gm_stats stats;
    gm_details details;

    static __device__ uint64_t word_of(double /* value */, uint32_t point)
    {
        return point;
    }

    __device__ gm_sample add(const gm_bin_job &job, const uint8_t *records, uint64_t word)
    {
        gm_sample sample = gm_sample_of(&job.rules, &job.layout, records + word * job.layout.stride);
        gm_stats_add(&stats, sample.value, GM_TICKS);
        gm_details_add(&details, &sample);
        return sample;
    }

    __device__ void merge(const full_part &other)
    {
        gm_stats_merge(&stats, &other.stats);
        gm_details_merge(&details, &other.details);
    }

    __device__ void store(const gm_cells &cells, uint32_t cell) const
    {
        merge_into(&cells.stats[cell], stats, gm_stats_merge);
        merge_into(&cells.details[cell], details, gm_details_merge);
    }
};

/* For a batch that joins a map. */
struct mapping_part {
    full_part full;
    gm_top_slabs tops;

    static __device__ uint64_t word_of(double value, uint32_t point)
    {
        return full_part::word_of(value, point);
    }

    __device__ void add(const gm_bin_job &job, const uint8_t *records, uint64_t word)
    {
        gm_sample sample = full.add(job, records, word);
        gm_top_slabs_add(&tops, sample.z, gm_sample_variance(&job.rules, &sample));
    }

    __device__ void merge(const mapping_part &other)
    {
        full.merge(other.full);
        gm_top_slabs_merge(&tops, &other.tops);
    }

    __device__ void store(const gm_cells &cells, uint32_t cell) const
    {
        full.store(cells, cell);
        merge_into(&cells.tops[cell], tops, gm_top_slabs_merge);
    }
};

/* The only way into a cell. */
template <class Part>
static __device__ __forceinline__ void commit(const gm_bin_job &job, uint32_t cell, const Part &part)
{
    with_cell_lock(&job.locks[cell], [&] { part.store(job.cells, cell); });
}

/* Lane 0 ends with the whole warp's points. */
template <class Part> static __device__ __forceinline__ void merge_across_warp(Part &part)
{
#pragma unroll 1
    for (int gap = GPU_WARP / 2; gap; gap /= 2) {
        uint32_t words[sizeof part / sizeof(uint32_t)];
        memcpy(words, &part, sizeof part);
#pragma unroll
        for (uint32_t &word : words)
            word = __shfl_down_sync(ALL_LANES, word, gap);
        Part other;
        memcpy(&other, words, sizeof other);
        part.merge(other);
    }
}
