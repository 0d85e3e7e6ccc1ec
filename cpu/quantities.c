/* gm_read_quantities a layer at a time over a few cells, so that the default layers vectorise. */
#include "grid/cells/quantities.h"
#include "cpu/narrow.h"
#include "cpu/queue.h"

enum { RUN = 32, LANES = 8, GRAIN = 8192 };

typedef struct {
    const gm_read_quantities_args *args;
    size_t width, places;
} reading;

/* The cells of a run that have points, a column for each word. */
typedef struct {
    _Alignas(64) uint64_t sums[RUN];
    uint64_t squares[RUN], counts[RUN], lows[RUN], highs[RUN];
    uint8_t places[RUN];
    size_t count;
} seen_cells;

GM_INLINE void gather_seen(const gm_stats *cells, size_t count, seen_cells *restrict seen)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const char *)&cells[i] + RUN * sizeof *cells);
        seen->places[found] = (uint8_t)i;
        found += cells[i].count != 0;
    }
    seen->count = found;
    /* The last is repeated to fill a vector. */
    for (size_t i = 0; i < gm_divide_up(found, LANES) * LANES; i++) {
        const gm_stats *cell = &cells[seen->places[GM_MIN(i, found - 1)]];
        seen->sums[i] = (uint64_t)cell->sum;
        seen->squares[i] = (uint64_t)cell->squares;
        seen->counts[i] = cell->count;
        seen->lows[i] = cell->low;
        seen->highs[i] = cell->high;
    }
}

/* The first five quantities, if every cell is narrow. */
GM_INLINE bool read_narrow(const seen_cells *seen, double found[restrict][RUN])
{
    int64_t wide = 0;
    for (size_t i = 0; i < gm_divide_up(seen->count, LANES) * LANES; i++) {
        gm_narrow_stats cell = {seen->sums[i],
                                seen->squares[i],
                                seen->counts[i],
                                gm_word_to_double(seen->counts[i]),
                                gm_from_key(~seen->lows[i]),
                                gm_from_key(seen->highs[i])};
        wide |= !gm_narrow_fits(&cell, GM_TICKS);
        double mean = gm_narrow_mean(&cell, GM_TICKS);
        found[GM_COUNT][i] = cell.size;
        found[GM_MINIMUM][i] = cell.min;
        found[GM_MAXIMUM][i] = cell.max;
        found[GM_MEAN][i] = mean;
        found[GM_VARIANCE][i] = gm_narrow_variance(&cell, mean, GM_TICKS);
    }
    return !wide;
}

GM_INLINE void derive(int quantity, size_t count, double found[restrict][RUN])
{
    for (size_t i = 0; quantity == GM_STDDEV && i < count; i++)
        found[GM_STDDEV][i] = sqrt(found[GM_VARIANCE][i]);
    for (size_t i = 0; quantity == GM_RANGE && i < count; i++)
        found[GM_RANGE][i] = found[GM_MAXIMUM][i] - found[GM_MINIMUM][i];
}

GM_INLINE void put_back(const seen_cells *seen, const double *found, double empty, size_t count,
                        double *restrict output)
{
    if (seen->count == count) {
        for (size_t i = 0; i < count; i++)
            output[i] = found[i];
        return;
    }
    for (size_t i = 0; i < count; i++)
        output[i] = empty;
    for (size_t i = 0; i < seen->count; i++)
        output[seen->places[i]] = found[i];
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
        seen_cells seen;
        gather_seen(&args->cells.stats[cell], any_plain ? count : 0, &seen);
        bool narrow = read_narrow(&seen, found);
        for (uint32_t i = 0; i < args->count; i++) {
            int quantity = args->quantities[i];
            if (narrow && quantity <= GM_RANGE) {
                derive(quantity, seen.count, found);
                put_back(&seen, found[quantity], quantity == GM_COUNT ? 0 : gm_null(), count,
                         &args->outputs[i][place]);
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
