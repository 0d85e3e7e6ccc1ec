/* The statistics of arrays, by tree reductions in shared memory. One launch does all arrays: blockIdx.z
 * is the array and blockIdx.x its run, and the last of a run's blocks to finish folds the blocks' results. */
#include "gpu/part.cuh"

constexpr int STATS_WORDS = offsetof(gm_stats, padding) / sizeof(uint64_t);
constexpr int VALUES_PER_THREAD = 16; /* At the least, so that the tree is the smaller part of the work. */

struct reductions {
    gm_reduction arrays[GM_MAX_LAYERS];
};

/* Word by word, so that neighbouring threads use neighbouring banks. */
struct tree {
    uint64_t words[STATS_WORDS][GPU_BLOCK];

    __device__ void put(unsigned slot, const gm_stats &stats)
    {
        uint64_t flat[STATS_WORDS];
        memcpy(flat, &stats, sizeof flat);
        for (int word = 0; word < STATS_WORDS; word++)
            words[word][slot] = flat[word];
    }

    __device__ gm_stats get(unsigned slot) const
    {
        uint64_t flat[STATS_WORDS];
        for (int word = 0; word < STATS_WORDS; word++)
            flat[word] = words[word][slot];
        gm_stats stats{};
        memcpy(&stats, flat, sizeof flat);
        return stats;
    }

    /* Every thread of the block calls. Thread 0 ends with the result. */
    __device__ void reduce(gm_stats &stats)
    {
        put(threadIdx.x, stats);
        __syncthreads();
        for (unsigned half = GPU_BLOCK / 2; half; half /= 2) {
            if (threadIdx.x < half) {
                gm_stats other = get(threadIdx.x + half);
                gm_stats_merge(&stats, &other);
                put(threadIdx.x, stats);
            }
            __syncthreads();
        }
    }
};

/* The loads go out together, and the extremes stay numbers until the end, or arithmetic would set the pace.
 */
static __device__ __forceinline__ gm_stats thread_share(const gm_reduction &array, uint32_t size)
{
    constexpr uint32_t LOADS = 8;
    gm_stats stats{};
    uint32_t count = 0;
    double min = HUGE_VAL, max = -HUGE_VAL, empty = array.zero_is_empty ? 0 : gm_null();
    for (uint32_t first = blockIdx.y * GPU_BLOCK * LOADS + threadIdx.x; first < size;
         first += gridDim.y * GPU_BLOCK * LOADS) {
        double values[LOADS];
#pragma unroll
        for (uint32_t i = 0; i < LOADS; i++)
            values[i] =
                first + i * GPU_BLOCK < size ? __ldg(&array.values[first + i * GPU_BLOCK]) : gm_null();
#pragma unroll
        for (double value : values) {
            if (gm_is_null(value) || value == empty)
                continue;
            gm_stats_add_ticks(&stats, llrint(value * array.ticks_per_unit));
            count++;
            min = value < min ? value : min;
            max = value > max ? value : max;
        }
    }
    stats.count = count;
    stats.low = count ? ~gm_key_of(min) : 0;
    stats.high = count ? gm_key_of(max) : 0;
    return stats;
}

static __global__ void __launch_bounds__(GPU_BLOCK)
    reduce_kernel(const __grid_constant__ reductions all, size_t size, gm_stats *partial, unsigned *finished,
                  gm_stats *results)
{
    __shared__ tree shared;
    __shared__ bool is_last;
    gm_reduction array = all.arrays[blockIdx.z];
    array.values += blockIdx.x * size;
    size_t run = (size_t)blockIdx.z * gridDim.x + blockIdx.x;
    partial += run * gridDim.y;

    gm_stats stats = thread_share(array, (uint32_t)size);
    shared.reduce(stats);
    if (gridDim.y == 1) {
        if (threadIdx.x == 0)
            results[run] = stats;
        return;
    }
    if (threadIdx.x == 0) {
        partial[blockIdx.y] = stats;
        __threadfence(); /* The result comes before the count that announces it. */
        is_last = atomicAdd(&finished[run], 1) == gridDim.y - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last)
        return;

    stats = gm_stats{};
    for (unsigned block = threadIdx.x; block < gridDim.y; block += GPU_BLOCK) {
        gm_stats other = load_shared_by_all(&partial[block]);
        gm_stats_merge(&stats, &other);
    }
    shared.reduce(stats);
    if (threadIdx.x == 0)
        results[run] = stats;
}

extern "C" void gpu_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts,
                           size_t size, gm_stats *results)
{
    gpu_queue *own = (gpu_queue *)queue;
    reductions all{};
    memcpy(all.arrays, arrays, count * sizeof *arrays);
    static const int resident = blocks_per_processor(reduce_kernel);
    dim3 blocks(parts, gpu_blocks(own, size, GPU_BLOCK * VALUES_PER_THREAD, resident), count);
    count *= parts;
    gm_stats *partial = (gm_stats *)gm_alloc(queue, blocks.y * count * sizeof(gm_stats));
    unsigned *finished =
        blocks.y > 1 ? (unsigned *)gm_alloc_zeroed(queue, count * sizeof(unsigned)) : nullptr;
    /* The kernel writes these few bytes straight to the host. */
    gm_stats *pinned = (gm_stats *)gm_alloc_host(queue, count * sizeof(gm_stats));
    if (!gm_queue_ok(queue))
        return;
    launch(queue, reduce_kernel, blocks, GPU_BLOCK, all, size, partial, finished, pinned);
    gpu_drain(queue);
    if (gm_queue_ok(queue))
        memcpy(results, pinned, count * sizeof *results);
    gm_free(queue, partial);
    gm_free(queue, finished);
    gm_free(queue, pinned);
}
