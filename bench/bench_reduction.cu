/* Times the statistics of a 4096x4096 layer in turns with CUB's DeviceReduce, and prints the milliseconds as
 * JSON. */
#include <chrono>
#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <thrust/iterator/transform_iterator.h>
#include <vector>

#include "gpu/backend.h"
#include "gpu/queue.h"

constexpr int VALUES = 4096 * 4096, ROUNDS = 101;
constexpr double TICKS = 0x1p32;

static __global__ void fill_kernel(double *values)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
    values[i] = (i * 2654435761U) * 0x1p-30 - 2;
}

struct stats_of_one {
    __host__ __device__ gm_stats operator()(double value) const
    {
        gm_stats stats{};
        gm_reduction array = {nullptr, TICKS, false};
        gm_reduction_add(&array, &stats, value);
        return stats;
    }
};

struct merged {
    __host__ __device__ gm_stats operator()(gm_stats into, const gm_stats &from) const
    {
        gm_stats_merge(&into, &from);
        return into;
    }
};

int main()
{
    gm_error err;
    gm_backend *backend = gm_gpu_open(&err);
    gm_queue *queue = backend ? gm_queue_open(backend, &err) : nullptr;
    if (!queue)
        return fprintf(stderr, "bench_reduction: %s\n", err.detail), 1;
    size_t room = 16 << 20;
    void *scratch = gm_alloc(queue, room);
    double *values = (double *)gm_alloc(queue, VALUES * sizeof(double)),
           *sum = (double *)gm_alloc_host(queue, sizeof(double));
    gm_stats ours, *theirs = (gm_stats *)gm_alloc_host(queue, sizeof(gm_stats));
    fill_kernel<<<VALUES / GPU_BLOCK, GPU_BLOCK, 0, gpu_stream(queue)>>>(values);

    const char *names[] = {"gridmapd", "CUB, the same exact statistics", "CUB, a float64 sum alone"};
    std::vector<double> times[3];
    gm_reduction array = {values, TICKS, false};
    for (int turn = -3; turn < 3 * ROUNDS; turn++) {
        int who = (turn + 3) % 3;
        auto start = std::chrono::steady_clock::now();
        if (who == 0)
            gm_reduce(queue, &array, 1, 1, VALUES, &ours);
        else if (who == 1)
            cub::DeviceReduce::Reduce(scratch, room, thrust::make_transform_iterator(values, stats_of_one{}),
                                      theirs, VALUES, merged{}, gm_stats{}, gpu_stream(queue));
        else
            cub::DeviceReduce::Sum(scratch, room, values, sum, VALUES, gpu_stream(queue));
        if (!gm_wait(queue, &err))
            return fprintf(stderr, "bench_reduction: %s\n", err.detail), 1;
        if (turn >= 0)
            times[who].push_back(
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
    }
    if (memcmp(&ours, theirs, offsetof(gm_stats, padding)) != 0 ||
        fabs(*sum / VALUES - gm_stats_mean(&ours, TICKS)) > 1e-9)
        return fprintf(stderr, "bench_reduction: the results differ\n"), 1;
    for (int who = 0; who < 3; who++)
        for (int i = 0; i < ROUNDS; i++)
            i ? printf(",%.4f", times[who][i])
              : printf("%s\"%s\":[%.4f", who ? "]," : "{", names[who], times[who][i]);
    puts("]}");
    gm_queue_close(queue);
    gm_backend_close(backend);
}
