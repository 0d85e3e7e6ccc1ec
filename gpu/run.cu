/* One kernel for each operation of grid/backend/ops.h. No cell lock: a place has one thread. */
#include "gpu/queue.h"
#include "grid/backend/ops.h"

#define DEFINE_KERNEL(name, grain)                                                                           \
    static __global__ void __launch_bounds__(GPU_BLOCK)                                                      \
        name##_kernel(const __grid_constant__ gm_##name##_args args, uint32_t width, uint32_t places)        \
    {                                                                                                        \
        uint32_t place = blockIdx.x * blockDim.x + threadIdx.x;                                              \
        if (place < places)                                                                                  \
            gm_##name(&args, place % width, place / width);                                                  \
    }
GM_OPS(DEFINE_KERNEL)

enum { TILE_WIDTH = GPU_WARP, TILE_HEIGHT = GPU_BLOCK / GPU_WARP, SHARED_WITHOUT_ASKING = 48 << 10 };

static size_t tile_bytes(int margin)
{
    return sizeof(double) * (TILE_WIDTH + 2 * margin) * (TILE_HEIGHT + 2 * margin);
}

/* A block copies its tile and a margin to shared memory, a warp to a row. Every thread must call, also those
 * beyond the grid, for which it returns false. */
static __device__ __forceinline__ bool load_tile(gm_near_job job, uint32_t width, uint32_t height,
                                                 gm_near *near, size_t *cell)
{
    extern __shared__ double tile[];
    gm_sheet sheet = {job.from, width, height};
    uint32_t across = (width + TILE_WIDTH - 1) / TILE_WIDTH;
    int64_t col = (int64_t)(blockIdx.x % across) * TILE_WIDTH,
            row = (int64_t)(blockIdx.x / across) * TILE_HEIGHT;
    int margin = job.margin, stride = TILE_WIDTH + 2 * margin;
    for (int y = threadIdx.y; y < TILE_HEIGHT + 2 * margin; y += TILE_HEIGHT)
        for (int x = threadIdx.x; x < stride; x += TILE_WIDTH)
            tile[y * stride + x] = gm_sheet_at(sheet, col + x - margin, row + y - margin);
    __syncthreads();
    *near = gm_near_of(&tile[(threadIdx.y + margin) * stride + threadIdx.x + margin], stride, job.reach);
    *cell = (row + threadIdx.y) * width + col + threadIdx.x;
    return gm_within(col + threadIdx.x, row + threadIdx.y, width, height);
}

#define DEFINE_NEAR_KERNEL(name)                                                                             \
    static __global__ void __launch_bounds__(GPU_BLOCK)                                                      \
        name##_kernel(const __grid_constant__ gm_##name##_args args, uint32_t width, uint32_t height)        \
    {                                                                                                        \
        gm_near near;                                                                                        \
        size_t cell;                                                                                         \
        if (load_tile(args.job, width, height, &near, &cell))                                                \
            args.job.to[cell] =                                                                              \
                gm_is_null(*near.center) ? gm_null() : gm_tidy(gm_##name(&args, near, cell));                \
    }
GM_NEAR_OPS(DEFINE_NEAR_KERNEL)

#define KERNEL_ROW(name, grain) (const void *)name##_kernel,
#define NEAR_KERNEL_ROW(name) (const void *)name##_kernel,
static const void *const kernels[GM_OP_COUNT] = {GM_OPS(KERNEL_ROW) GM_NEAR_OPS(NEAR_KERNEL_ROW)};

static cudaError_t launch_near(const gpu_queue *queue, int op, const void *arguments, uint32_t width,
                               uint32_t height)
{
    size_t shared = tile_bytes(((const gm_near_job *)arguments)->margin);
    /* Always the same amount, as other threads launch the same kernel. */
    if (shared > SHARED_WITHOUT_ASKING)
        if (cudaError_t status = cudaFuncSetAttribute(
                kernels[op], cudaFuncAttributeMaxDynamicSharedMemorySize, (int)tile_bytes(GM_MAX_REACH)))
            return status;
    void *parameters[] = {(void *)arguments, &width, &height};
    return cudaLaunchKernel(kernels[op],
                            (unsigned)(gm_divide_up(width, TILE_WIDTH) * gm_divide_up(height, TILE_HEIGHT)),
                            dim3(TILE_WIDTH, TILE_HEIGHT), parameters, shared, queue->stream);
}

static cudaError_t launch(const gpu_queue *queue, int op, const void *arguments, uint32_t width,
                          uint32_t places)
{
    /* Operations on lines have few places, which small blocks spread over every processor. */
    unsigned threads = places < queue->processors * GPU_BLOCK ? GPU_WARP : GPU_BLOCK;
    void *parameters[] = {(void *)arguments, &width, &places};
    return cudaLaunchKernel(kernels[op], (unsigned)gm_divide_up(places, threads), threads, parameters, 0,
                            queue->stream);
}

extern "C" void gpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    const gpu_queue *own = (gpu_queue *)queue;
    gpu_check(queue,
              gm_is_near_op(op) ? launch_near(own, op, arguments, width, height)
                                : launch(own, op, arguments, width, width * height),
              "computing layers");
}

extern "C" cudaError_t gpu_try_kernels(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernels[0]);
}
