#include "gpu/part.cuh"
#include "tests/backend/contend.h"

static __global__ void contend_kernel(const __grid_constant__ gm_bin_job job)
{
    plain_part part{};
    gm_stats_add(&part.stats, 1, GM_TICKS);
    commit(job, 0, part);
}

extern "C" void contend_for_one_cell(gm_queue *on, const gm_bin_job *job, unsigned blocks, unsigned threads)
{
    contend_kernel<<<blocks, threads, 0, gpu_stream(on)>>>(*job);
    gpu_check(on, cudaGetLastError(), "contending for a cell");
}
