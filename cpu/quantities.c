/* gm_read_quantities a layer at a time over a few cells, so that the default layers vectorise. */
#include "grid/ops/quantities.h"
#include "cpu/narrow.h"
#include "cpu/queue.h"

enum { RUN = 64, GRAIN = 8192 };

typedef struct {
    const gm_read_quantities_args *args;
    size_t width, places;
} reading;

/* The first five quantities, if every cell is narrow. */
GM_INLINE bool read_narrow(const gm_stats *cells, size_t count, double found[restrict][RUN])
{
    int64_t wide = 0;
    for (size_t i = 0; i < count; i++) {
        gm_narrow_stats cell = gm_narrow_of(&cells[i]);
        bool empty = cell.count == 0;
        wide |= !empty & !gm_narrow_fits(&cell, GM_TICKS);
        double mean = gm_narrow_mean(&cell, GM_TICKS), variance = gm_narrow_variance(&cell, mean, GM_TICKS);
        found[GM_COUNT][i] = cell.size;
        found[GM_MINIMUM][i] = empty ? gm_null() : cell.min;
        found[GM_MAXIMUM][i] = empty ? gm_null() : cell.max;
        found[GM_MEAN][i] = empty ? gm_null() : mean;
        found[GM_VARIANCE][i] = empty ? gm_null() : variance;
    }
    return !wide;
}

GM_INLINE void derive(int quantity, size_t count, double found[restrict][RUN])
{
    for (size_t i = 0; quantity == GM_STDDEV && i < count; i++)
        found[GM_STDDEV][i] = found[GM_COUNT][i] == 0 ? gm_null() : sqrt(found[GM_VARIANCE][i]);
    for (size_t i = 0; quantity == GM_RANGE && i < count; i++)
        found[GM_RANGE][i] =
            found[GM_COUNT][i] == 0 ? gm_null() : found[GM_MAXIMUM][i] - found[GM_MINIMUM][i];
}

GM_INLINE void read_part_body(void *context, size_t part)
{
    const reading *whole = context;
    const gm_read_quantities_args *args = whole->args;
    bool any_plain = false;
    for (uint32_t i = 0; i < args->count; i++)
        any_plain |= args->quantities[i] <= GM_RANGE;
    size_t end = GM_MIN((part + 1) * GRAIN, whole->places);
    for (size_t count, place = part * GRAIN; place < end; place += count) {
        size_t row = place / whole->width, col = place % whole->width;
        size_t cell =
            gm_index_in(&args->cells.grid, args->area.col + (int64_t)col, args->area.row + (int64_t)row);
        count = GM_MIN(GM_MIN((size_t)RUN, whole->width - col), end - place);
        _Alignas(64) double found[GM_RANGE + 1][RUN];
        bool narrow = any_plain && read_narrow(&args->cells.stats[cell], count, found);
        for (uint32_t i = 0; i < args->count; i++) {
            int quantity = args->quantities[i];
            if (narrow && quantity <= GM_RANGE) {
                derive(quantity, count, found);
                memcpy(&args->outputs[i][place], found[quantity], count * sizeof(double));
                continue;
            }
            for (size_t k = 0; k < count; k++)
                args->outputs[i][place + k] = gm_quantity_of(&args->cells, cell + k, quantity);
        }
    }
}

CPU_VECTORISED(read_part, read_part_body)

void cpu_read_quantities(gm_workers *workers, const void *arguments, uint32_t width, uint32_t height)
{
    reading whole = {arguments, width, (size_t)width * height};
    gm_workers_run(whole.places > CPU_FEW_ITEMS ? workers : NULL, gm_divide_up(whole.places, GRAIN),
                   read_part, &whole);
}
