/* Output whose size only the data knows: printed numbers, and the indices of set flags.
 * Blocks measure their share, a scan turns the sizes into offsets, and the blocks then write. */
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "gpu/queue.h"

constexpr int PER_THREAD = 4, PER_BLOCK = PER_THREAD * GPU_BLOCK;
constexpr int SCAN_THREADS = 1024;

using block_scan = cub::BlockScan<uint32_t, GPU_BLOCK>;

static __device__ size_t first_item()
{
    return (size_t)blockIdx.x * PER_BLOCK + threadIdx.x * PER_THREAD;
}

struct flag_source {
    const uint8_t *flags;
    size_t items;

    __device__ uint32_t size_of(size_t index) const
    {
        return flags[index] != 0;
    }
};

struct text_source {
    gm_table table;
    size_t items;

    __device__ gm_item item(size_t index) const
    {
        return gm_table_item(&table, index, index % table.column_count, index / table.column_count,
                             (index + 1) % table.row_length == 0);
    }

    __device__ uint32_t size_of(size_t index) const
    {
        gm_item one = item(index);
        return gm_item_length(&table, &one);
    }
};

template <class Source> static __device__ uint32_t thread_size(const Source &source)
{
    uint32_t size = 0;
    for (size_t i = first_item(); i < first_item() + PER_THREAD && i < source.items; i++)
        size += source.size_of(i);
    return size;
}

template <class Source>
static __global__ void __launch_bounds__(GPU_BLOCK)
    measure_kernel(const __grid_constant__ Source source, uint64_t *sizes)
{
    using block_reduce = cub::BlockReduce<uint32_t, GPU_BLOCK>;
    __shared__ block_reduce::TempStorage scratch;
    uint32_t size = block_reduce(scratch).Sum(thread_size(source));
    if (threadIdx.x == 0)
        sizes[blockIdx.x] = size;
}

/* One block: there are a thousand times fewer sizes than items. */
static __global__ void __launch_bounds__(SCAN_THREADS)
    offsets_kernel(uint64_t *sizes, unsigned count, uint64_t *total)
{
    using scan = cub::BlockScan<uint64_t, SCAN_THREADS>;
    __shared__ scan::TempStorage scratch;
    uint64_t before = 0;
    for (unsigned base = 0; base < count; base += SCAN_THREADS) {
        unsigned i = base + threadIdx.x;
        uint64_t offset, round;
        scan(scratch).ExclusiveSum(i < count ? sizes[i] : 0, offset, round);
        if (i < count)
            sizes[i] = before + offset;
        before += round;
        __syncthreads();
    }
    if (threadIdx.x == 0)
        *total = before;
}

static __global__ void __launch_bounds__(GPU_BLOCK)
    select_kernel(flag_source source, const uint64_t *offsets, uint32_t *indices)
{
    __shared__ block_scan::TempStorage scratch;
    uint32_t offset;
    block_scan(scratch).ExclusiveSum(thread_size(source), offset);
    indices += offsets[blockIdx.x] + offset;
    for (size_t i = first_item(); i < first_item() + PER_THREAD && i < source.items; i++)
        if (source.flags[i])
            *indices++ = (uint32_t)i;
}

/* Threads print into shared memory, from where the block's text leaves in whole lines of cache. */
static __global__ void __launch_bounds__(GPU_BLOCK)
    print_kernel(const __grid_constant__ text_source source, const uint64_t *offsets, char *text)
{
    __shared__ block_scan::TempStorage scratch;
    __shared__ char block_text[PER_BLOCK * GM_ITEM_ROOM];
    uint32_t offset, block_size;
    block_scan(scratch).ExclusiveSum(thread_size(source), offset, block_size);
    char *to = block_text + offset;
    for (size_t i = first_item(); i < first_item() + PER_THREAD && i < source.items; i++) {
        gm_item item = source.item(i);
        to = gm_put_item(to, &source.table, &item);
    }
    __syncthreads();
    text += offsets[blockIdx.x];
    for (uint32_t i = threadIdx.x; i < block_size; i += GPU_BLOCK)
        text[i] = block_text[i];
}

struct packing {
    unsigned blocks;
    uint64_t *offsets;
    size_t size;
};

/* Waits for the total, so that the output takes no more memory than it fills. */
template <class Source> static packing measure(gm_queue *queue, const Source &source)
{
    cudaStream_t stream = ((gpu_queue *)queue)->stream;
    packing plan = {(unsigned)gm_divide_up(source.items, PER_BLOCK), nullptr, 0};
    plan.offsets = (uint64_t *)gm_alloc(queue, plan.blocks * sizeof(uint64_t));
    uint64_t *total = (uint64_t *)gm_alloc_host(queue, sizeof(uint64_t));
    if (!gm_queue_ok(queue))
        return plan;
    measure_kernel<<<plan.blocks, GPU_BLOCK, 0, stream>>>(source, plan.offsets);
    offsets_kernel<<<1, SCAN_THREADS, 0, stream>>>(plan.offsets, plan.blocks, total);
    if (gpu_check(queue, cudaGetLastError(), "measuring the answer") &&
        gpu_check(queue, cudaStreamSynchronize(stream), "measuring the answer"))
        plan.size = *total;
    gm_free(queue, total);
    return plan;
}

extern "C" const uint32_t *gpu_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected)
{
    flag_source source = {flags, size};
    packing plan = measure(queue, source);
    uint32_t *indices = (uint32_t *)gm_alloc(queue, plan.size * sizeof(uint32_t));
    if (!indices)
        return nullptr;
    select_kernel<<<plan.blocks, GPU_BLOCK, 0, ((gpu_queue *)queue)->stream>>>(source, plan.offsets, indices);
    gpu_check(queue, cudaGetLastError(), "selecting cells");
    gm_free(queue, plan.offsets);
    *selected = plan.size;
    return indices;
}

extern "C" void gpu_print(gm_queue *queue, const gm_table *table, gm_rope *rope)
{
    text_source source = {*table, table->items};
    packing plan = measure(queue, source);
    char *text = (char *)gm_alloc(queue, plan.size), *pinned = (char *)gm_alloc_host(queue, plan.size);
    if (!gm_queue_ok(queue))
        return;
    print_kernel<<<plan.blocks, GPU_BLOCK, 0, ((gpu_queue *)queue)->stream>>>(source, plan.offsets, text);
    gpu_check(queue, cudaGetLastError(), "printing numbers");
    gm_copy(queue, pinned, text, plan.size);
    if (gm_queue_ok(queue))
        gm_rope_borrow(rope, pinned, plan.size, &queue->error);
    gm_free(queue, text);
    gm_free(queue, plan.offsets);
}
