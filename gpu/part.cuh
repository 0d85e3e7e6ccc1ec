/* gpu/part.cuh: some of a cell's points, folded in registers, and their way into the cell. */
#pragma once

#include <type_traits>

#include "gpu/cell_lock.cuh"
#include "gpu/launch.cuh"

constexpr unsigned ALL_LANES = 0xffffffffU;

/* How many blocks of a kernel fit on a multiprocessor, given its registers and shared memory. */
template <class Kernel> static int blocks_per_processor(Kernel kernel)
{
    int blocks = 1;
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, GPU_BLOCK, 0);
    return GM_MAX(blocks, 1);
}

/* A cell moves in the widest words that make it up exactly. */
template <class T> struct words_of {
    using word = std::conditional_t<sizeof(T) % sizeof(uint4) == 0, uint4, uint32_t>;
    static_assert(sizeof(T) % sizeof(word) == 0, "a channel's cell must be whole 32-bit words");
    static constexpr unsigned COUNT = sizeof(T) / sizeof(word);
};

/* Through the second-level cache, which all multiprocessors share: the first may hold a stale cell. */
template <class T> static __device__ __forceinline__ T load_shared_by_all(const T *from)
{
    typename words_of<T>::word words[words_of<T>::COUNT];
    for (unsigned i = 0; i < words_of<T>::COUNT; i++)
        words[i] = __ldcg((const typename words_of<T>::word *)from + i);
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}

template <class T> static __device__ __forceinline__ void store_shared_by_all(T *to, const T &value)
{
    typename words_of<T>::word words[words_of<T>::COUNT];
    memcpy(words, &value, sizeof value);
    for (unsigned i = 0; i < words_of<T>::COUNT; i++)
        __stcg((typename words_of<T>::word *)to + i, words[i]);
}

template <class T> static __device__ __forceinline__ T from_lane_above(const T &value, int gap)
{
    uint32_t words[sizeof value / sizeof(uint32_t)];
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (uint32_t &word : words)
        word = __shfl_down_sync(ALL_LANES, word, gap);
    T other;
    memcpy(&other, words, sizeof other);
    return other;
}

#define PART_MEMBER(name, type, ...) type name;
#define PART_ADD(name, type, check, add_sample, merge_cells)                                                 \
    if constexpr (CHANNELS & GM_CHANNEL(name))                                                               \
        add_sample(&name, &sample);
#define PART_MERGE(name, type, check, add_sample, merge_cells)                                               \
    if constexpr (CHANNELS & GM_CHANNEL(name))                                                               \
        merge_cells(&name, &other.name);
#define PART_SHUFFLE(name, ...)                                                                              \
    if constexpr (CHANNELS & GM_CHANNEL(name))                                                               \
        other.name = from_lane_above(name, gap);
#define PART_STORE(name, type, check, add_sample, merge_cells)                                               \
    if constexpr (CHANNELS & GM_CHANNEL(name)) {                                                             \
        if (planes.name) {                                                                                   \
            type merged = load_shared_by_all(&planes.name[cell]);                                            \
            merge_cells(&merged, &name);                                                                     \
            store_shared_by_all(&planes.name[cell], merged);                                                 \
        }                                                                                                    \
    }

/* A sample without its x and y, which its cell stands for. */
struct lean_sample {
    double z, value, variance, intensity;
    uint32_t color;
    bool is_noise;
};

/* The members of other channels than these are never touched, and take no registers. */
template <unsigned CHANNELS> struct cell_part {
    GM_POINT_CHANNELS(PART_MEMBER)

    static constexpr bool IS_PLAIN = CHANNELS == GM_CHANNEL(stats);

    /* What it takes of a point. */
    using point = std::conditional_t<IS_PLAIN, double, lean_sample>;

    __device__ void add(const point &next)
    {
        gm_sample sample;
        if constexpr (IS_PLAIN)
            sample.value = next;
        else
            sample = {0, 0, next.z, next.value, next.variance, next.intensity, next.color, next.is_noise};
        GM_POINT_CHANNELS(PART_ADD)
    }

    __device__ void merge(const cell_part &other){GM_POINT_CHANNELS(PART_MERGE)}

    /* Lane 0 ends with the points of the first lanes, which are two at the least. */
    __device__ void merge_across_warp(uint32_t lanes = GPU_WARP)
    {
#pragma unroll 1
        for (int gap = 1 << (31 - __clz(min(lanes, (uint32_t)GPU_WARP) - 1)); gap; gap /= 2) {
            cell_part other;
            GM_POINT_CHANNELS(PART_SHUFFLE)
            merge(other);
        }
    }

    __device__ void store(const gm_planes &planes, uint32_t cell) const
    {
        GM_POINT_CHANNELS(PART_STORE)
    }
};

using plain_part = cell_part<GM_CHANNEL(stats)>;

/* The only way into a cell. */
template <class Part>
static __device__ __forceinline__ void commit(const gm_bin_job &job, uint32_t cell, const Part &part)
{
    with_cell_lock(&job.locks[cell], [&] { part.store(job.cells.planes, cell); });
}
