/* Two stable radix sorts, by key and then by cell, so that a crowded cell costs no more than any other. */
#include <cub/device/device_radix_sort.cuh>

#include "gpu/queue.h"

template <typename Key, typename Value>
static void sort_pairs(gm_queue *queue, cub::DoubleBuffer<Key> &keys, cub::DoubleBuffer<Value> &values,
                       size_t count, int bits)
{
    cudaStream_t stream = gpu_stream(queue);
    size_t size = 0;
    gpu_check(queue, cub::DeviceRadixSort::SortPairs(nullptr, size, keys, values, count, 0, bits, stream),
              "planning a sort");
    void *scratch = gm_alloc(queue, size);
    if (scratch)
        gpu_check(queue, cub::DeviceRadixSort::SortPairs(scratch, size, keys, values, count, 0, bits, stream),
                  "sorting points");
    gm_free(queue, scratch);
}

extern "C" void gpu_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count)
{
    uint32_t *other_cells = (uint32_t *)gm_alloc(queue, count * sizeof *cells);
    uint64_t *other_keys = (uint64_t *)gm_alloc(queue, count * sizeof *keys);
    cub::DoubleBuffer<uint32_t> both_cells(cells, other_cells);
    cub::DoubleBuffer<uint64_t> both_keys(keys, other_keys);
    sort_pairs(queue, both_keys, both_cells, count, 64);
    sort_pairs(queue, both_cells, both_keys, count, 32 - __builtin_clz(cell_count));
    if (both_cells.Current() != cells)
        gm_copy(queue, cells, other_cells, count * sizeof *cells);
    if (both_keys.Current() != keys)
        gm_copy(queue, keys, other_keys, count * sizeof *keys);
    gm_free(queue, other_cells);
    gm_free(queue, other_keys);
}
