/* gpu/ranking.cuh: the first step of either way of binning: a point's cell, its rank, and the tally. */
#pragma once

#include "gpu/part.cuh"

constexpr uint32_t NO_RANK = UINT32_MAX;

/* The cell of a record at that position, or why it has none. */
static __device__ __forceinline__ int32_t place_point(const gm_bin_job &job, const uint8_t *record,
                                                      const double at[3], double *value, gm_tally *tally)
{
    gm_sample sample;
    gm_sample_locate(&sample, &job.rules, &job.layout, record, at);
    bool dropped = gm_is_dropped(&job.rules, &job.layout, record, at);
    int32_t place =
        gm_place(&job.rules, &job.cells.grid, sample.x, sample.y, sample.z, sample.value, dropped);
    gm_tally_add(tally, place, sample.x, sample.y, gm_is_origin(at[0], at[1], at[2]));
    *value = sample.value;
    return place;
}

/* Neighbouring lanes in one cell, as a lidar gives them, ask for their ranks with one atomic. */
static __device__ uint32_t claim_rank(uint32_t *counts, int32_t place)
{
    unsigned lane = threadIdx.x % GPU_WARP, up_to_me = ALL_LANES >> (31 - lane);
    int32_t before = __shfl_up_sync(ALL_LANES, place, 1);
    unsigned leaders = __ballot_sync(ALL_LANES, lane == 0 || place != before);
    unsigned leader = 31 - __clz(leaders & up_to_me), later = leaders & ~up_to_me;
    uint32_t first = 0;
    if (lane == leader && place >= 0)
        first = atomicAdd(&counts[place], (later ? __ffs(later) - 1 : GPU_WARP) - lane);
    first = __shfl_sync(ALL_LANES, first, leader);
    return place >= 0 ? first + lane - leader : NO_RANK;
}

static __device__ void merge_tally_word(uint64_t *into, int word, uint64_t value)
{
    if (value && word < GM_TALLY_SUMS)
        atomicAdd((unsigned long long *)into, value);
    else if (value)
        atomicMax((unsigned long long *)into, value);
}

/* Warp, then block, then grid, as atomics on one address take turns. Synchronises the block. */
static __device__ void publish_tally(const gm_tally &own, gm_tally *all)
{
    __shared__ gm_tally block;
    if (threadIdx.x < GM_TALLY_WORDS)
        block.words[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (int word = 0; word < GM_TALLY_WORDS; word++) {
        uint64_t value = own.words[word];
        if (!__any_sync(ALL_LANES, value != 0))
            continue;
        for (int gap = GPU_WARP / 2; gap; gap /= 2)
            value = gm_tally_merged(word, value, __shfl_down_sync(ALL_LANES, value, gap));
        if (threadIdx.x % GPU_WARP == 0)
            merge_tally_word(&block.words[word], word, value);
    }
    __syncthreads();
    if (threadIdx.x < GM_TALLY_WORDS)
        merge_tally_word(&all->words[threadIdx.x], threadIdx.x, block.words[threadIdx.x]);
}

/* Room that the next work on the queue may use again once the lease ends. */
template <class T> struct lease {
    gm_queue *queue;
    T *memory;

    lease(gm_queue *owner, size_t count) : queue(owner), memory((T *)gm_alloc(owner, count * sizeof(T)))
    {
    }

    ~lease()
    {
        gm_free(queue, memory);
    }
};
