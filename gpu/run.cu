/* One kernel for each operation of grid/ops.h. No cell lock: a place has one thread. */
#include "gpu/queue.h"
#include "grid/ops.h"

#define DEFINE_KERNEL(name, grain)                                                                           \
    static __global__ void __launch_bounds__(GPU_BLOCK)                                                      \
        name##_kernel(const __grid_constant__ gm_##name##_args args, uint32_t width, uint32_t places)        \
    {                                                                                                        \
        uint32_t place = blockIdx.x * GPU_BLOCK + threadIdx.x;                                               \
        if (place < places)                                                                                  \
            gm_##name(&args, place % width, place / width);                                                  \
    }
GM_OPS(DEFINE_KERNEL)

#define KERNEL_ROW(name, grain) (const void *)name##_kernel,
static const void *const kernels[GM_OP_COUNT] = {GM_OPS(KERNEL_ROW)};

extern "C" void gpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    uint32_t places = width * height;
    void *parameters[] = {(void *)arguments, &width, &places};
    gpu_check(queue,
              cudaLaunchKernel(kernels[op], (unsigned)gm_divide_up(places, GPU_BLOCK), GPU_BLOCK, parameters,
                               0, ((gpu_queue *)queue)->stream),
              "computing layers");
}

extern "C" cudaError_t gpu_try_kernels(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernels[0]);
}
