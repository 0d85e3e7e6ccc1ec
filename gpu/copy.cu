/* Many short copies in one launch, as a call to the runtime for each takes longer than its copy. */
#include "gpu/queue.h"

constexpr unsigned BLOCKS_A_TRANSFER = 4;

/* The list is in pinned memory, so one thread of a block fetches its item. */
static __global__ void __launch_bounds__(GPU_BLOCK) copy_kernel(const gm_transfer *list)
{
    __shared__ gm_transfer item;
    if (threadIdx.x == 0)
        item = list[blockIdx.x];
    __syncthreads();
    uint4 *__restrict__ to = (uint4 *)item.to;
    const uint4 *__restrict__ from = (const uint4 *)item.from;
    size_t count = item.size / sizeof(uint4);
#pragma unroll 8
    for (size_t i = blockIdx.y * GPU_BLOCK + threadIdx.x; i < count; i += gridDim.y * GPU_BLOCK)
        to[i] = from ? from[i] : uint4{};
}

extern "C" void gpu_copy_all(gm_queue *queue, const gm_transfer *list, size_t count)
{
    const gm_transfer *pinned = (const gm_transfer *)gm_host_copy(queue, list, count * sizeof *list);
    if (!pinned)
        return;
    dim3 blocks((unsigned)count, count < ((gpu_queue *)queue)->processors ? BLOCKS_A_TRANSFER : 1);
    copy_kernel<<<blocks, GPU_BLOCK, 0, ((gpu_queue *)queue)->stream>>>(pinned);
    gpu_check(queue, cudaGetLastError(), "copying tiles");
}
