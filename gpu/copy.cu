/* Many short copies in one launch, as a call to the runtime for each takes longer than its copy. */
#include "gpu/queue.h"

constexpr unsigned BLOCKS_A_TRANSFER = 4;

static __global__ void __launch_bounds__(GPU_BLOCK) copy_kernel(const gm_transfer *list)
{
    gm_transfer item = list[blockIdx.x];
    for (size_t i = blockIdx.y * GPU_BLOCK + threadIdx.x; i < item.size / sizeof(uint4);
         i += gridDim.y * GPU_BLOCK)
        ((uint4 *)item.to)[i] = item.from ? ((const uint4 *)item.from)[i] : uint4{};
}

extern "C" void gpu_copy_all(gm_queue *queue, const gm_transfer *list, size_t count)
{
    const gm_transfer *uploaded = (const gm_transfer *)gm_upload(queue, list, count * sizeof *list);
    if (!gm_queue_ok(queue))
        return;
    copy_kernel<<<dim3((unsigned)count, BLOCKS_A_TRANSFER), GPU_BLOCK, 0, ((gpu_queue *)queue)->stream>>>(
        uploaded);
    gpu_check(queue, cudaGetLastError(), "copying tiles");
    gm_free(queue, uploaded);
}
