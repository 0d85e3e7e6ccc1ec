/* One kernel for each operation of grid/backend/ops.h. No cell lock: a place has one thread. */
#include "gpu/launch.cuh"
#include "grid/backend/ops.h"

#define DEFINE_KERNEL(name, grain)                                                                           \
    static __global__ void __launch_bounds__(GPU_BLOCK)                                                      \
        name##_kernel(const __grid_constant__ gm_##name##_args args, uint32_t width, uint32_t places)        \
    {                                                                                                        \
        uint64_t place = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;                                    \
        if (place < places)                                                                                  \
            gm_##name(&args, (uint32_t)place % width, (uint32_t)place / width);                              \
    }
GM_PLAIN_OPS(DEFINE_KERNEL)

/* A block takes a part of a row. Returns whether this thread has one of its due places, which fill whole
 * warps. */
template <class Sift>
static __device__ __forceinline__ bool sift_block(uint32_t width, uint32_t height, uint32_t *col,
                                                  uint32_t *row, Sift sift)
{
    __shared__ uint32_t due[GPU_BLOCK], counts[GPU_BLOCK / GPU_WARP];
    uint32_t across = (width + GPU_BLOCK - 1) / GPU_BLOCK,
             own = blockIdx.x % across * GPU_BLOCK + threadIdx.x;
    *row = blockIdx.x / across;
    bool is_due = own < width && *row < height && sift(own, *row);
    uint32_t votes = gm_votes(is_due), warp = threadIdx.x / GPU_WARP, before = 0, total = 0;
    if (gm_leads())
        counts[warp] = __popc(votes);
    __syncthreads();
    for (uint32_t other = 0; other < GPU_BLOCK / GPU_WARP; other++) {
        before += other < warp ? counts[other] : 0;
        total += counts[other];
    }
    if (is_due)
        due[before + __popc(votes & ((1U << gm_member()) - 1))] = own;
    __syncthreads();
    *col = threadIdx.x < total ? due[threadIdx.x] : 0;
    return threadIdx.x < total;
}

#define DEFINE_SIFTED_KERNEL(name, grain)                                                                    \
    static __global__ void __launch_bounds__(GPU_BLOCK)                                                      \
        name##_kernel(const __grid_constant__ gm_##name##_args args, uint32_t width, uint32_t height)        \
    {                                                                                                        \
        uint32_t col, row;                                                                                   \
        if (sift_block(width, height, &col, &row,                                                            \
                       [&](uint32_t x, uint32_t y) { return gm_##name##_sift(&args, x, y); }))               \
            gm_##name(&args, col, row);                                                                      \
    }
GM_SIFTED_OPS(DEFINE_SIFTED_KERNEL)

enum { TEAM_THREADS = GM_TEAMS_A_BLOCK * GPU_WARP };

/* A team sifts `share` places, in runs that lie far apart, as the due ones come in clusters. */
struct team_places {
    uint32_t width, places, share, run;

    __device__ bool find_own(uint32_t *col, uint32_t *row) const
    {
        uint32_t member = gm_member(), team = blockIdx.x * GM_TEAMS_A_BLOCK + threadIdx.x / GPU_WARP;
        uint64_t place =
            ((uint64_t)(member / run) * gridDim.x * GM_TEAMS_A_BLOCK + team) * run + member % run;
        *col = (uint32_t)place % width, *row = (uint32_t)place / width;
        return member < share && place < places;
    }
};

#define DEFINE_TEAM_KERNEL(name, grain)                                                                      \
    static __global__ void __launch_bounds__(TEAM_THREADS)                                                   \
        name##_kernel(const __grid_constant__ gm_##name##_args args, team_places places)                     \
    {                                                                                                        \
        gm_##name##_case own{};                                                                              \
        uint32_t col, row;                                                                                   \
        bool is_due = places.find_own(&col, &row) && gm_##name##_sift(&args, col, row, &own);                \
        gm_team_meet();                                                                                      \
        for (uint32_t due = gm_votes(is_due); due; due &= due - 1) {                                         \
            const gm_##name##_case found = GM_OF_MEMBER(own, gm_first_voter(due));                           \
            gm_##name(&args, &found);                                                                        \
        }                                                                                                    \
    }
GM_TEAM_OPS(DEFINE_TEAM_KERNEL)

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

#define SIZE_ROW(name, grain) sizeof(gm_##name##_args),
#define NEAR_SIZE_ROW(name) sizeof(gm_##name##_args),
static const size_t argument_sizes[GM_OP_COUNT] = {GM_OPS(SIZE_ROW) GM_NEAR_OPS(NEAR_SIZE_ROW)};

template <class... More>
static void launch_op(gm_queue *queue, int op, const void *arguments, gpu_shape shape, const More &...more)
{
    shape.kernel = kernels[op];
    const gpu_argument all[] = {{arguments, argument_sizes[op]}, {&more, sizeof more}..., {}};
    gpu_launch(queue, &shape, all);
}

static void launch_near(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    unsigned shared = (unsigned)tile_bytes(((const gm_near_job *)arguments)->margin);
    /* Always the same amount, as other threads launch the same kernel. */
    if (shared > SHARED_WITHOUT_ASKING)
        gpu_check(queue,
                  cudaFuncSetAttribute(kernels[op], cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       (int)tile_bytes(GM_MAX_REACH)),
                  "computing layers");
    unsigned blocks = (unsigned)(gm_divide_up(width, TILE_WIDTH) * gm_divide_up(height, TILE_HEIGHT));
    launch_op(queue, op, arguments, {nullptr, blocks, dim3(TILE_WIDTH, TILE_HEIGHT), shared}, width, height);
}

static void launch_teams(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t places)
{
    /* Enough teams to fill the device. Where there are far more, clusters even out by themselves. */
    size_t wanted = ((gpu_queue *)queue)->processors * 48;
    team_places dealt = {width, places, 1, 1};
    while (dealt.share < GPU_WARP && dealt.share * wanted < places)
        dealt.share *= 2;
    while (dealt.run < GPU_WARP && dealt.run * 8 * wanted < places)
        dealt.run *= 2;
    unsigned blocks = steady_blocks(gm_divide_up(places, dealt.share * GM_TEAMS_A_BLOCK));
    launch_op(queue, op, arguments, {nullptr, blocks, TEAM_THREADS, 0}, dealt);
}

static void launch_plain(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t places)
{
    /* Operations on lines have few places, which small blocks spread over every processor. */
    unsigned threads = places < ((gpu_queue *)queue)->processors * GPU_BLOCK ? GPU_WARP : GPU_BLOCK;
    launch_op(queue, op, arguments, {nullptr, steady_blocks(gm_divide_up(places, threads)), threads, 0},
              width, places);
}

#define OR_IS(name, grain) || op == GM_OP_##name
extern "C" void gpu_run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    if (gm_is_near_op(op))
        launch_near(queue, op, arguments, width, height);
    else if (false GM_TEAM_OPS(OR_IS))
        launch_teams(queue, op, arguments, width, width * height);
    else if (false GM_SIFTED_OPS(OR_IS))
        launch_op(queue, op, arguments,
                  {nullptr, steady_blocks(gm_divide_up(width, GPU_BLOCK) * height), GPU_BLOCK, 0}, width,
                  height);
    else
        launch_plain(queue, op, arguments, width, width * height);
}

extern "C" cudaError_t gpu_try_kernels(void)
{
    cudaFuncAttributes attributes;
    return cudaFuncGetAttributes(&attributes, kernels[0]);
}
