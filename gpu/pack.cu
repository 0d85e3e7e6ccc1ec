/* Output whose size only the data knows: printed numbers, and the indices of set flags.
 * Blocks measure their share, a scan turns the sizes into offsets, and the blocks then write. */
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "gpu/launch.cuh"

constexpr int PER_THREAD = 4, PER_BLOCK = PER_THREAD * GPU_BLOCK;
constexpr int SCAN_THREADS = 1024;

using block_scan = cub::BlockScan<uint32_t, GPU_BLOCK>;

static __device__ size_t first_item()
{
    return (size_t)blockIdx.x * PER_BLOCK + threadIdx.x * PER_THREAD;
}

/* Blocks in order, table after table. */
static __device__ size_t block_number()
{
    return (size_t)blockIdx.y * gridDim.x + blockIdx.x;
}

struct flag_source {
    const uint8_t *flags;
    size_t items;

    __device__ uint32_t thread_size() const
    {
        uint32_t size = 0;
        for (size_t i = first_item(); i < first_item() + PER_THREAD && i < items; i++)
            size += flags[i] != 0;
        return size;
    }
};

/* blockIdx.y is the table. */
struct text_source {
    gm_printout tables[GPU_TABLES];

    template <class Visit> __device__ void each_item(Visit visit) const
    {
        const gm_printout &table = tables[blockIdx.y];
        size_t first = first_item(), element = first / table.column_count, in_row = first % table.row_length;
        uint32_t column = (uint32_t)(first - element * table.column_count);
        for (size_t i = first; i < first + PER_THREAD && i < table.items; i++) {
            in_row = in_row + 1 == table.row_length ? 0 : in_row + 1;
            visit(table, gm_printout_item(&table, i, column, element, in_row == 0));
            column = column + 1 == table.column_count ? 0 : column + 1;
            element += column == 0;
        }
    }

    __device__ uint32_t thread_size() const
    {
        uint32_t size = 0;
        each_item(
            [&](const gm_printout &table, const gm_item &item) { size += gm_item_length(&table, &item); });
        return size;
    }
};

template <class Source>
static __global__ void __launch_bounds__(GPU_BLOCK)
    measure_kernel(const __grid_constant__ Source source, uint64_t *sizes)
{
    using block_reduce = cub::BlockReduce<uint32_t, GPU_BLOCK>;
    __shared__ block_reduce::TempStorage scratch;
    uint32_t size = block_reduce(scratch).Sum(source.thread_size());
    if (threadIdx.x == 0)
        sizes[block_number()] = size;
}

/* One block: there are a thousand times fewer sizes than items. */
static __global__ void __launch_bounds__(SCAN_THREADS)
    offsets_kernel(uint64_t *sizes, unsigned count, unsigned per_table, uint64_t *ends)
{
    using scan = cub::BlockScan<uint64_t, SCAN_THREADS>;
    __shared__ scan::TempStorage scratch;
    uint64_t before = 0;
    for (unsigned base = 0; base < count; base += SCAN_THREADS) {
        unsigned i = base + threadIdx.x;
        uint64_t size = i < count ? sizes[i] : 0, offset, round;
        scan(scratch).ExclusiveSum(size, offset, round);
        if (i < count)
            sizes[i] = before + offset;
        if (i < count && (i + 1) % per_table == 0)
            ends[i / per_table] = before + offset + size;
        before += round;
        __syncthreads();
    }
}

static __global__ void __launch_bounds__(GPU_BLOCK)
    select_kernel(flag_source source, const uint64_t *offsets, uint32_t *indices)
{
    __shared__ block_scan::TempStorage scratch;
    uint32_t offset;
    block_scan(scratch).ExclusiveSum(source.thread_size(), offset);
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
    block_scan(scratch).ExclusiveSum(source.thread_size(), offset, block_size);
    char *to = block_text + offset;
    source.each_item(
        [&](const gm_printout &table, const gm_item &item) { to = gm_put_item(to, &table, &item); });
    __syncthreads();
    text += offsets[block_number()];
    for (uint32_t i = threadIdx.x; i < block_size; i += GPU_BLOCK)
        text[i] = block_text[i];
}

struct packing {
    dim3 blocks;
    uint64_t *offsets;
    size_t ends[GPU_TABLES]; /* Of each table's output, in that of all. */
};

/* Waits for the sizes, so that the output takes no more memory than it fills. */
template <class Source>
static packing measure(gm_queue *queue, const Source &source, size_t most_items, unsigned tables)
{
    packing plan = {dim3((unsigned)gm_divide_up(most_items, PER_BLOCK), tables), nullptr, {}};
    plan.offsets = (uint64_t *)gm_alloc(queue, (size_t)plan.blocks.x * tables * sizeof(uint64_t));
    uint64_t *ends = (uint64_t *)gm_alloc_host(queue, sizeof plan.ends);
    if (!gm_queue_ok(queue))
        return plan;
    launch(queue, measure_kernel<Source>, plan.blocks, GPU_BLOCK, source, plan.offsets);
    launch(queue, offsets_kernel, 1, SCAN_THREADS, plan.offsets, plan.blocks.x * tables, plan.blocks.x, ends);
    gpu_drain(queue);
    if (gm_queue_ok(queue))
        memcpy(plan.ends, ends, tables * sizeof *ends);
    gm_free(queue, ends);
    return plan;
}

extern "C" const uint32_t *gpu_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected)
{
    flag_source source = {flags, size};
    packing plan = measure(queue, source, size, 1);
    uint32_t *indices = (uint32_t *)gm_alloc(queue, plan.ends[0] * sizeof(uint32_t));
    if (!indices)
        return nullptr;
    launch(queue, select_kernel, plan.blocks, GPU_BLOCK, source, plan.offsets, indices);
    gm_free(queue, plan.offsets);
    *selected = plan.ends[0];
    return indices;
}

extern "C" void gpu_print_now(gm_queue *queue)
{
    gpu_printing &waiting = ((gpu_queue *)queue)->printing;
    unsigned count = waiting.count;
    waiting.count = 0;
    if (count == 0 || !gm_queue_ok(queue))
        return;
    text_source source;
    memcpy(source.tables, waiting.tables, sizeof source.tables);
    size_t most_items = 0;
    for (unsigned i = 0; i < count; i++)
        most_items = GM_MAX(most_items, source.tables[i].items);
    packing plan = measure(queue, source, most_items, count);
    size_t size = plan.ends[count - 1];
    char *text = (char *)gm_alloc(queue, size), *pinned = (char *)gm_alloc_host(queue, size);
    if (!gm_queue_ok(queue))
        return;
    launch(queue, print_kernel, plan.blocks, GPU_BLOCK, source, plan.offsets, text);
    gm_copy(queue, pinned, text, size);
    for (size_t start = 0, i = 0; i < count; start = plan.ends[i++])
        gm_rope_fill_in(waiting.ropes[i], waiting.pieces[i], pinned + start, plan.ends[i] - start);
    gm_free(queue, text);
    gm_free(queue, plan.offsets);
}

extern "C" void gpu_print(gm_queue *queue, const gm_printout *table, gm_rope *rope)
{
    gpu_printing &waiting = ((gpu_queue *)queue)->printing;
    if (waiting.count == GPU_TABLES)
        gpu_print_now(queue);
    gm_rope_pieces(rope, &waiting.pieces[waiting.count]);
    waiting.tables[waiting.count] = *table;
    waiting.ropes[waiting.count] = rope;
    waiting.count += gm_rope_borrow(rope, "", 0, &queue->error);
}
