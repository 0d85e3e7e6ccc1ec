/* Copying and clearing by kernels, which do many short pieces in one launch, and can be part of a graph. */
#include "gpu/launch.cuh"

constexpr unsigned BLOCKS_A_TRANSFER = 4, BYTES_A_BLOCK = 4 * GPU_BLOCK * sizeof(uint4);

/* The blocks of a row of the grid share it. */
static __device__ __forceinline__ void transfer(const gm_transfer &item)
{
    uint4 *__restrict__ to = (uint4 *)item.to;
    const uint4 *__restrict__ from = (const uint4 *)item.from;
    size_t count = item.size / sizeof(uint4), own = (size_t)blockIdx.y * GPU_BLOCK + threadIdx.x;
#pragma unroll 8
    for (size_t i = own; i < count; i += (size_t)gridDim.y * GPU_BLOCK)
        to[i] = from ? from[i] : uint4{};
    if (size_t byte = count * sizeof(uint4) + own; byte < item.size)
        ((uint8_t *)to)[byte] = from ? ((const uint8_t *)from)[byte] : 0;
}

static __global__ void __launch_bounds__(GPU_BLOCK) transfer_kernel(const __grid_constant__ gpu_transfers few)
{
    transfer(few.items[blockIdx.x]);
}

/* The list is in pinned memory, so one thread of a block fetches its item. */
static __global__ void __launch_bounds__(GPU_BLOCK) copy_kernel(const gm_transfer *list, size_t count)
{
    __shared__ gm_transfer item;
    if (blockIdx.x >= count)
        return;
    if (threadIdx.x == 0)
        item = list[blockIdx.x];
    __syncthreads();
    transfer(item);
}

extern "C" void gpu_launch_transfers(gm_queue *queue)
{
    gpu_queue *own = (gpu_queue *)queue;
    gpu_transfers few = own->transfers;
    own->transfers = {};
    size_t largest = 1;
    for (size_t i = 0; i < few.count; i++)
        largest = GM_MAX(largest, few.items[i].size);
    if (few.count)
        launch(queue, transfer_kernel,
               dim3(few.count, steady_blocks(gpu_blocks(own, largest, BYTES_A_BLOCK, 4))), GPU_BLOCK, few);
}

static bool overlap(const void *a, size_t a_size, const void *b, size_t b_size)
{
    return a && b && (uintptr_t)a < (uintptr_t)b + b_size && (uintptr_t)b < (uintptr_t)a + a_size;
}

extern "C" void gpu_transfer(gm_queue *queue, gm_transfer next)
{
    gpu_transfers &few = ((gpu_queue *)queue)->transfers;
    bool must_follow = few.count == GPU_MOST_TRANSFERS;
    for (const gm_transfer *other = few.items; other < few.items + few.count; other++)
        must_follow |= overlap(other->to, other->size, next.to, next.size) ||
                       overlap(other->to, other->size, next.from, next.size) ||
                       overlap(other->from, other->size, next.to, next.size);
    if (must_follow)
        gpu_launch_transfers(queue);
    few.items[few.count++] = next;
}

extern "C" void gpu_copy_all(gm_queue *queue, const gm_transfer *list, size_t count)
{
    if (count <= GPU_MOST_TRANSFERS) {
        for (size_t i = 0; i < count; i++)
            gpu_transfer(queue, list[i]);
        return;
    }
    const gm_transfer *pinned = (const gm_transfer *)gm_host_copy(queue, list, count * sizeof *list);
    dim3 blocks(steady_blocks(count), count < 2 * ((gpu_queue *)queue)->processors ? BLOCKS_A_TRANSFER : 1);
    launch(queue, copy_kernel, blocks, GPU_BLOCK, pinned, count);
}
