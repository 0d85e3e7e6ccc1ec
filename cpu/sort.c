/* A counting sort by cell, and then each cell's keys on their own. */
#include <stdlib.h>

#include "cpu/queue.h"

enum { CELLS_A_PART = 1024, LONGEST_INSERTION = 48 };

typedef struct {
    const size_t *ends;
    const uint64_t *grouped;
    size_t cell_count;
    uint32_t *cells;
    uint64_t *keys;
} sorting;

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void sort_into(uint64_t *to, const uint64_t *from, size_t count)
{
    if (count > LONGEST_INSERTION) {
        qsort(memcpy(to, from, count * sizeof *to), count, sizeof *to, compare_keys);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at && to[at - 1] > from[i]; at--)
            to[at] = to[at - 1];
        to[at] = from[i];
    }
}

static void sort_cells(void *context, size_t part)
{
    const sorting *self = context;
    for (size_t cell = part * CELLS_A_PART; cell < GM_MIN((part + 1) * CELLS_A_PART, self->cell_count);
         cell++) {
        size_t first = cell ? self->ends[cell - 1] : 0, end = self->ends[cell];
        sort_into(&self->keys[first], &self->grouped[first], end - first);
        for (size_t i = first; i < end; i++)
            self->cells[i] = (uint32_t)cell;
    }
}

void cpu_sort(gm_queue *queue, uint32_t *cells, uint64_t *keys, size_t count, uint32_t cell_count)
{
    cpu_settle(queue);
    size_t *places = gm_alloc_zeroed(queue, ((size_t)cell_count + 2) * sizeof *places);
    uint64_t *grouped = gm_alloc(queue, count * sizeof *grouped);
    if (!gm_queue_ok(queue))
        return;
    for (size_t i = 0; i < count; i++)
        places[cells[i] + 1]++;
    for (size_t cell = 0; cell < cell_count; cell++)
        places[cell + 1] += places[cell];
    for (size_t i = 0; i < count; i++)
        grouped[places[cells[i]]++] = keys[i];
    cpu_spread(queue, SIZE_MAX, gm_divide_up(cell_count, CELLS_A_PART), sort_cells,
               &(sorting){places, grouped, cell_count, cells, keys});
    for (size_t i = places[cell_count - 1]; i < count; i++)
        cells[i] = cell_count;
    gm_free(queue, places);
    gm_free(queue, grouped);
}
