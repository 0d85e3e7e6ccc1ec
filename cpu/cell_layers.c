/* gm_read_cell_layers a layer at a time over a few cells, so that the default layers vectorise. */
#include "grid/cells/cell_layers.h"
#include "cpu/queue.h"
#include "cpu/summing.h"

enum { RUN = 32, LANES = 8, GRAIN = 8192 };

typedef struct {
    const gm_read_cell_layers_args *args;
    size_t width, places;
} reading;

/* The cells of a run that have points, a column for each word. */
typedef struct {
    _Alignas(64) uint64_t sums[RUN];
    uint64_t squares[RUN], counts[RUN], lows[RUN], highs[RUN];
    uint8_t places[RUN];
    size_t count;
} seen_cells;

GM_INLINE void set_seen(seen_cells *restrict seen, size_t i, const gm_stats *cell)
{
    seen->sums[i] = (uint64_t)cell->sum;
    seen->squares[i] = (uint64_t)cell->squares;
    seen->counts[i] = cell->count;
    seen->lows[i] = cell->low;
    seen->highs[i] = cell->high;
}

GM_INLINE void gather_seen(const gm_cells *cells, gm_cell first, size_t count, seen_cells *restrict seen)
{
    size_t found = 0;
    const gm_stats *stats = first.planes->stats ? GM_GET(first, stats) : NULL;
    for (size_t i = 0; stats && i < count; i++) {
        __builtin_prefetch((const char *)&stats[i] + RUN * sizeof *stats);
        seen->places[found] = (uint8_t)i;
        found += cells->tiles ? gm_has_points(cells, (gm_cell){first.planes, first.index + i})
                              : stats[i].count != 0;
    }
    seen->count = found;
    /* The last is repeated to fill a vector. */
    for (size_t i = 0; i < gm_divide_up(found, LANES) * LANES; i++)
        set_seen(seen, i, &stats[seen->places[GM_MIN(i, found - 1)]]);
}

/* The first five layers, if every cell is narrow. */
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
        found[GM_LAYER_count][i] = cell.size;
        found[GM_LAYER_min][i] = cell.min;
        found[GM_LAYER_max][i] = cell.max;
        found[GM_LAYER_mean][i] = mean;
        found[GM_LAYER_variance][i] = gm_narrow_variance(&cell, mean, GM_TICKS);
    }
    return !wide;
}

GM_INLINE void derive(int layer, size_t count, double found[restrict][RUN])
{
    for (size_t i = 0; layer == GM_LAYER_stddev && i < count; i++)
        found[GM_LAYER_stddev][i] = sqrt(found[GM_LAYER_variance][i]);
    for (size_t i = 0; layer == GM_LAYER_range && i < count; i++)
        found[GM_LAYER_range][i] = found[GM_LAYER_max][i] - found[GM_LAYER_min][i];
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

/* How many cells, from the first on, lie side by side in its planes. */
GM_INLINE size_t adjoining(const gm_read_cell_layers_args *args, gm_cell first, size_t col, size_t row,
                           size_t most)
{
    if (!args->cells.tiles)
        return most;
    size_t count = GM_MIN(most, GM_TILE_SIDE - first.index % GM_TILE_SIDE);
    if (first.planes != &args->cells.planes && !((const gm_tile_view *)first.planes)->hidden_cols)
        return count;
    size_t same = 1;
    while (same < count &&
           gm_cell_of_area(&args->cells, &args->area, (uint32_t)(col + same), (uint32_t)row).planes ==
               first.planes)
        same++;
    return same;
}

GM_INLINE void read_part_body(void *context, size_t part)
{
    const reading *whole = context;
    const gm_read_cell_layers_args *args = whole->args;
    bool any_plain = false;
    for (uint32_t i = 0; i < args->count; i++)
        any_plain |= args->layers[i] <= GM_LAYER_range;
    size_t end = GM_MIN((part + 1) * GRAIN, whole->places);
    for (size_t count, place = part * GRAIN; place < end; place += count) {
        size_t row = place / whole->width, col = place % whole->width;
        count = GM_MIN(GM_MIN((size_t)RUN, whole->width - col), end - place);
        gm_cell first = gm_cell_of_area(&args->cells, &args->area, (uint32_t)col, (uint32_t)row);
        count = adjoining(args, first, col, row, count);
        _Alignas(64) double found[GM_LAYER_range + 1][RUN];
        seen_cells seen;
        gather_seen(&args->cells, first, any_plain ? count : 0, &seen);
        bool narrow = read_narrow(&seen, found);
        for (uint32_t i = 0; i < args->count; i++) {
            int layer = args->layers[i];
            double *output = &args->outputs[i][row * args->stride + col];
            if (narrow && layer <= GM_LAYER_range) {
                derive(layer, seen.count, found);
                put_back(&seen, found[layer], layer == GM_LAYER_count ? 0 : gm_null(), count, output);
                continue;
            }
            for (gm_cell cell = first; cell.index < first.index + count; cell.index++)
                *output++ = gm_cell_layer_value(&args->cells, cell, gm_has_points(&args->cells, cell), layer);
        }
    }
}

CPU_VECTORISED(read_part, read_part_body)

void cpu_read_cell_layers(gm_queue *queue, const void *arguments, uint32_t width, uint32_t height)
{
    reading whole = {arguments, width, (size_t)width * height};
    cpu_spread(queue, whole.places, gm_divide_up(whole.places, GRAIN), read_part, &whole);
}

typedef struct {
    const gm_read_cell_layers_args *args;
    const gm_reduction *arrays;
    gm_stats *results;
    size_t tiles;
} tile_reduction;

GM_INLINE size_t list_seen(const gm_cells *cells, const gm_tile_view *tile, uint16_t places[GM_TILE_CELLS])
{
    size_t count = 0;
    for (uint32_t row = 0; tile->planes.estimate && row < GM_TILE_SIDE; row++) {
        uint32_t shown = tile->hidden_rows >> row & 1 ? 0 : ~tile->hidden_cols;
        for (uint32_t col = 0; col < GM_TILE_SIDE; col++) {
            const gm_estimate *estimate =
                &tile->planes.estimate[places[count] = (uint16_t)(row * GM_TILE_SIDE + col)];
            count += gm_estimate_exists(estimate) & !(estimate->seen < cells->oldest) & shown >> col;
        }
    }
    return count;
}

/* The first five layers of the listed cells, if every one is narrow. */
GM_INLINE bool read_listed(const gm_stats *stats, const uint16_t *places, size_t count,
                           double values[restrict][GM_TILE_CELLS])
{
    bool narrow = stats;
    for (size_t first = 0; narrow && first < count; first += RUN) {
        _Alignas(64) double found[GM_LAYER_variance + 1][RUN];
        seen_cells seen;
        seen.count = RUN;
        for (size_t i = 0; i < RUN; i++) {
            __builtin_prefetch(&stats[places[GM_MIN(first + i + RUN, count - 1)]]);
            set_seen(&seen, i, &stats[places[GM_MIN(first + i, count - 1)]]);
        }
        narrow = read_narrow(&seen, found);
        for (size_t layer = 0; layer < GM_COUNT_OF(found); layer++)
            memcpy(&values[layer][first], found[layer], sizeof found[layer]);
    }
    return narrow;
}

/* A cell with no points has no value that counts, in any layer. */
GM_INLINE void reduce_tile_body(void *context, size_t tile)
{
    const tile_reduction *whole = context;
    const gm_read_cell_layers_args *args = whole->args;
    const gm_planes *planes = &args->cells.tiles[tile].planes;
    uint16_t places[GM_TILE_CELLS];
    _Alignas(64) double plain[GM_LAYER_variance + 1][GM_TILE_CELLS], other[GM_TILE_CELLS];
    size_t count = list_seen(&args->cells, &args->cells.tiles[tile], places);
    bool narrow = read_listed(planes->stats, places, count, plain);
    for (uint32_t i = 0; count && i < args->count; i++) {
        int layer = args->layers[i];
        gm_reduction array = whole->arrays[i];
        array.values = narrow && layer <= GM_LAYER_variance ? plain[layer] : other;
        for (size_t cell = 0; array.values == other && cell < count; cell++)
            other[cell] = gm_cell_layer_value(&args->cells, (gm_cell){planes, places[cell]}, true, layer);
        sum_values(&whole->results[i * whole->tiles + tile], &array, 0, count);
    }
}

CPU_VECTORISED(reduce_tile, reduce_tile_body)

void cpu_reduce_tiles(gm_queue *queue, const gm_read_cell_layers_args *read, const gm_reduction *arrays,
                      gm_stats *results)
{
    tile_reduction whole = {read, arrays, results, read->area.height / GM_TILE_SIDE};
    cpu_spread(queue, whole.tiles * GM_TILE_CELLS * 4, whole.tiles, reduce_tile, &whole);
}
