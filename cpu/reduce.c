/* The calls that boil arrays down: statistics, and the list of set flags. */
#include "cpu/queue.h"
#include "cpu/summing.h"

enum { SPAN = 65536 };

typedef struct {
    const gm_reduction *arrays;
    size_t runs, size, spans;
    gm_stats *partial;
} reduction;

GM_INLINE void reduce_span_body(void *context, size_t part)
{
    const reduction *whole = context;
    size_t run = part / whole->spans;
    gm_reduction array = whole->arrays[run / whole->runs];
    array.values += run % whole->runs * whole->size;
    size_t first = part % whole->spans * SPAN, end = GM_MIN(first + SPAN, whole->size);
    gm_stats stats = {0};
    for (size_t i = first; i < end; i += MOST_SUMMED)
        sum_values(&stats, &array, i, GM_MIN(i + MOST_SUMMED, end));
    whole->partial[part] = stats;
}

CPU_VECTORISED(reduce_span, reduce_span_body)

void cpu_reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
                gm_stats *results)
{
    reduction whole = {.arrays = arrays, .runs = parts, .size = size, .spans = gm_divide_up(size, SPAN)};
    size_t spans = count * parts * whole.spans;
    whole.partial = gm_alloc(queue, spans * sizeof(gm_stats));
    if (!whole.partial)
        return;
    cpu_spread(queue, count * parts * size / 2, spans, reduce_span, &whole);
    for (size_t part = 0; part < spans; part++)
        gm_stats_merge(&results[part / whole.spans], &whole.partial[part]);
    gm_free(queue, whole.partial);
}

const uint32_t *cpu_select(gm_queue *queue, const uint8_t *flags, size_t size, size_t *selected)
{
    cpu_settle(queue);
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += flags[i] != 0;
    uint32_t *indices = gm_alloc(queue, count * sizeof *indices);
    if (!indices)
        return NULL;
    for (size_t i = 0, next = 0; next < count; i++) {
        indices[next] = (uint32_t)i;
        next += flags[i] != 0;
    }
    *selected = count;
    return indices;
}
