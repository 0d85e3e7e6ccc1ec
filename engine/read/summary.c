#include "engine/read/summary.h"

#include "engine/read/view.h"

/* Fine enough for nine decimals, and exact for nearly any layer. */
#define TICKS 0x1p32

static double largest_of(const gm_stats *stats)
{
    return fmax(fabs(gm_stats_min(stats)), fabs(gm_stats_max(stats)));
}

static bool fits_ticks(const gm_stats *stats)
{
    return !stats->count || (largest_of(stats) * TICKS < 0x1p62 && gm_stats_spread_fits(stats, TICKS));
}

static gm_summary summary_of(const gm_stats *stats, double ticks)
{
    if (stats->count == 0)
        return (gm_summary){0, gm_null(), gm_null(), gm_null(), gm_null()};
    return (gm_summary){stats->count, gm_stats_min(stats), gm_stats_max(stats), gm_stats_mean(stats, ticks),
                        gm_stats_stddev(stats, ticks)};
}

void gm_summarise_bands(gm_raster *raster, uint64_t bands)
{
    gm_reduction arrays[GM_MAX_LAYERS] = {0};
    gm_stats stats[GM_MAX_LAYERS];
    gm_band *chosen[GM_MAX_LAYERS];
    size_t count = 0, cells = gm_cell_count(&raster->grid);
    for (gm_band *band = raster->bands; band < raster->bands + raster->band_count; band++, bands >>= 1) {
        chosen[count] = band;
        if (bands & 1)
            arrays[count++] = (gm_reduction){band->values, TICKS, band->choice.layer->zero_is_empty};
    }
    gm_reduce(raster->queue, arrays, count, 1, cells, stats);
    for (size_t i = 0; i < count; i++) {
        if (!fits_ticks(&stats[i])) {
            /* The extremes are right all the same, and give ticks whose squares fit for 2^31 cells. */
            arrays[i].ticks_per_unit = ldexp(1, 46 - ilogb(largest_of(&stats[i])));
            gm_reduce(raster->queue, &arrays[i], 1, 1, cells, &stats[i]);
        }
        chosen[i]->summary = summary_of(&stats[i], arrays[i].ticks_per_unit);
    }
}

typedef struct {
    gm_raster *raster;
    const gm_snapshot *snapshot;
    gm_read_cell_layers_args read;
    uint64_t layers, timeless;
    gm_stats totals[GM_MAX_LAYERS];
    gm_buffer tiles, views; /* Those that must compute theirs. */
} summing;

/* A bit for each of a tile's columns or rows, from `first` on, that lies outside a span. */
static uint32_t outside(int64_t first, int64_t start, int64_t length)
{
    int64_t low = GM_MAX(start - first, 0), high = GM_MIN(start + length - first, GM_TILE_SIDE);
    return ~(uint32_t)((1ULL << high) - (1ULL << low));
}

/* Forgets what does not hold for this view. */
static gm_tile_summary *summary_for(const summing *self, gm_tile *tile, const gm_tile_view *view)
{
    gm_tile_summary *summary = &tile->summary;
    if (summary->hidden_cols != view->hidden_cols || summary->hidden_rows != view->hidden_rows)
        summary->known = 0;
    if (summary->now != self->snapshot->head.now)
        summary->known &= self->timeless;
    summary->hidden_cols = view->hidden_cols;
    summary->hidden_rows = view->hidden_rows;
    summary->now = self->snapshot->head.now;
    return summary;
}

/* False if a cell may have expired, as then it counts for one version and not for the next. */
static bool add_known_tiles(summing *self)
{
    const gm_geometry *area = &self->raster->grid;
    gm_tile_range range = gm_tiles_under(area);
    double oldest = gm_snapshot_oldest(self->snapshot);
    gm_error never;
    GM_EACH(const gm_tile_entry, entry, &self->snapshot->tiles) {
        if (!entry->tile || !gm_range_has(&range, entry->place))
            continue;
        if (entry->tile->oldest < oldest)
            return false;
        gm_tile_view view = {entry->tile->planes,
                             outside(gm_tile_col(entry->place, 0), area->col, area->width),
                             outside(gm_tile_row(entry->place, 0), area->row, area->height)};
        const gm_tile_summary *summary = summary_for(self, entry->tile, &view);
        if ((summary->known & self->layers) == self->layers) {
            for (size_t i = 0; i < self->read.count; i++)
                gm_stats_merge(&self->totals[i], &summary->of[self->read.layers[i]]);
        } else {
            gm_buffer_append(&self->tiles, entry, sizeof *entry, &never);
            gm_buffer_append(&self->views, &view, sizeof view, &never);
        }
    }
    return true;
}

/* They are stacked into one narrow grid, so that each tile's values are one run. */
static bool add_other_tiles(summing *self)
{
    gm_queue *queue = self->raster->queue;
    gm_read_cell_layers_args *read = &self->read;
    size_t count;
    const gm_tile_entry *entries = gm_tiles_items(&self->tiles, &count);
    gm_buffer results = {0};
    if (count == 0 || !gm_buffer_reserve(&results, count * read->count * sizeof(gm_stats), &(gm_error){0}))
        return count == 0;
    read->area = (gm_geometry){.width = GM_TILE_SIDE, .height = (uint32_t)count * GM_TILE_SIDE};
    read->cells = gm_cells_in_tiles(queue, self->snapshot, &read->area, &self->views);
    gm_reduction arrays[GM_MAX_LAYERS];
    for (size_t i = 0; i < read->count; i++)
        arrays[i] = (gm_reduction){NULL, TICKS, gm_layer_table[read->layers[i]].zero_is_empty};
    gm_stats *stats = (gm_stats *)results.bytes;
    gm_reduce_tiles(queue, read, arrays, stats);
    bool ok = gm_queue_check(queue, &(gm_error){0});
    pthread_mutex_lock(&self->snapshot->resources->summing);
    for (size_t tile = 0; ok && tile < count; tile++) {
        gm_tile_summary *summary =
            summary_for(self, entries[tile].tile, (const gm_tile_view *)self->views.bytes + tile);
        summary->known |= self->layers;
        for (size_t i = 0; i < read->count; i++) {
            summary->of[read->layers[i]] = stats[i * count + tile];
            gm_stats_merge(&self->totals[i], &stats[i * count + tile]);
        }
    }
    pthread_mutex_unlock(&self->snapshot->resources->summing);
    gm_buffer_free(&results);
    return ok;
}

bool gm_summarise_tiles(gm_raster *raster, const gm_snapshot *snapshot)
{
    gm_tile_range range = gm_tiles_under(&raster->grid);
    if (snapshot->scanned || gm_snapshot_reaches_store(snapshot, &range))
        return false;
    summing self = {.raster = raster, .snapshot = snapshot, .read = {.count = (uint32_t)raster->band_count}};
    for (size_t i = 0; i < raster->band_count; i++) {
        if (raster->bands[i].choice.layer->is_own)
            return false;
        self.read.layers[i] = raster->bands[i].choice.layer->number;
        self.layers |= 1ULL << self.read.layers[i];
    }
    for (int layer = 0; layer < GM_CELL_LAYER_COUNT; layer++)
        self.timeless |= (uint64_t) !(gm_layer_table[layer].channels & GM_CHANNEL(estimate)) << layer;
    /* Room comes first, as a claim may wait. */
    gm_error lack;
    bool ok = gm_buffer_reserve(&self.tiles, snapshot->tiles.size, &lack) &&
              gm_buffer_reserve(&self.views,
                                snapshot->tiles.size / sizeof(gm_tile_entry) * sizeof(gm_tile_view), &lack);
    pthread_mutex_lock(&snapshot->resources->summing);
    ok = ok && add_known_tiles(&self);
    pthread_mutex_unlock(&snapshot->resources->summing);
    ok = ok && add_other_tiles(&self);
    for (size_t i = 0; ok && i < raster->band_count; i++) {
        if (raster->bands[i].choice.layer->is_height)
            gm_stats_raise(&self.totals[i], snapshot->head.offset, TICKS);
        if ((ok = fits_ticks(&self.totals[i])))
            raster->bands[i].summary = summary_of(&self.totals[i], TICKS);
    }
    gm_buffer_free(&self.tiles);
    gm_buffer_free(&self.views);
    return ok;
}
