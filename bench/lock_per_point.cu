#include "bench/lock_per_point.h"
#include "gpu/ranking.cuh"

static __global__ void lock_per_point_kernel(const __grid_constant__ gm_bin_job job, const uint8_t *records,
                                             size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        const uint8_t *record = records + i * job.layout.stride;
        double at[3], value;
        gm_tally unused{};
        gm_read_xyz(&job.layout, record, at);
        int32_t cell = place_point(job, record, at, &value, &unused);
        plain_part part{};
        gm_stats_add(&part.stats, value, GM_TICKS);
        if (cell >= 0)
            commit(job, cell, part);
    }
}

extern "C" void bin_with_a_lock_per_point(gm_queue *queue, const gm_bin_job *job, const uint8_t *records,
                                          size_t count)
{
    const gpu_queue *own = (gpu_queue *)queue;
    lock_per_point_kernel<<<gpu_blocks(own, count, GPU_BLOCK, blocks_per_processor(lock_per_point_kernel)),
                            GPU_BLOCK, 0, gpu_stream(queue)>>>(*job, records, count);
    gpu_check(queue, cudaGetLastError(), "binning with a lock per point");
}
