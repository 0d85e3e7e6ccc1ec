#include "engine/read/read.h"

#include "engine/read/recipes.h"
#include "engine/read/summary.h"

enum {
    /* Of what is read from the store: a long track holds far more than the budget could. */
    TILES_A_PIECE = 32,
    BYTES_A_VALUE = 24, /* With its text. */
    BYTES_A_TERRAIN_CELL = 256,
};

typedef struct {
    gm_task *task;
    const gm_snapshot *snapshot;
    const gm_options *options;
    gm_raster *raster;
    gm_geometry context;                /* What recipes see. */
    const double *whole[GM_MAX_LAYERS]; /* Each band's values before they are cropped. */
    uint64_t recalled, summarised;      /* A bit for each band. */
} reading;

bool gm_check_map_layers(const gm_options *options, const gm_layer_list *layers, double resolution,
                         gm_error *err)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].layer->needs_points)
            return gm_fail(err, GM_BAD_INPUT,
                           "%s needs every point, and a map does not keep them; ask /v1/rasterize",
                           layers->items[i].name);
    gm_layer needs = gm_layers_needs(layers, options);
    if (needs.needs_points)
        return gm_fail(err, GM_BAD_INPUT,
                       "block reads a percentile, and a map does not keep the points for one");
    return gm_options_check_spans(options, needs.options, resolution, err);
}

/* A cell's side in metres may only be known once the points are in. */
static bool check_spans(const gm_options *options, const gm_layer_list *layers, double resolution,
                        gm_units units, gm_error *err)
{
    return gm_options_check_spans(options, gm_layers_joined(layers).options, resolution * units.across,
                                  err) ||
           (units.across != 1 && gm_fail_at(err, "in metres"));
}

/* A misnamed field would leave free what was meant to be blocked. */
static void warn_of_unfed_channels(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
                                   const gm_layer_list *layers)
{
    if (snapshot->scanned || !options->has.block || !(gm_layers_joined(layers).options & GM_OPTION(block)))
        return;
    uint64_t unfed = gm_block_layer(options)->roles >> GM_FIELD & ~snapshot->head.fed_fields;
    for (; unfed; unfed &= unfed - 1)
        gm_warn(&task->warnings, "block reads the channel %s, but no batch has had a field named %s yet",
                options->channels.items[__builtin_ctzll(unfed)].name,
                options->channels.items[__builtin_ctzll(unfed)].field);
}

static uint64_t most_cells(const gm_snapshot *snapshot)
{
    return GM_MAX(snapshot->resources->max_cells, gm_cell_count(&snapshot->head.window));
}

static bool choose_area(const gm_snapshot *snapshot, const gm_box *box, gm_geometry *area, gm_error *err)
{
    *area = snapshot->head.window;
    if (box && !gm_geometry_window(&snapshot->head.extent, *box, area, err))
        return false;
    return gm_cell_count(area) <= most_cells(snapshot) ||
           gm_fail(err, GM_TOO_LARGE,
                   "that spans %ux%u cells, past the limit of %ju; read the map in smaller parts",
                   area->width, area->height, (uintmax_t)most_cells(snapshot));
}

/* The area, with a margin as far as the extent reaches. */
static gm_geometry surroundings(const gm_geometry *area, const gm_geometry *extent, int64_t cols,
                                int64_t rows)
{
    gm_geometry grid = *area;
    grid.col = GM_MAX(area->col - cols, extent->col);
    grid.row = GM_MAX(area->row - rows, extent->row);
    grid.width = (uint32_t)(GM_MIN(area->col + area->width + cols, extent->col + extent->width) - grid.col);
    grid.height =
        (uint32_t)(GM_MIN(area->row + area->height + rows, extent->row + extent->height) - grid.row);
    return grid;
}

/* Layers that look at neighbours see the whole window, so that any part of it reads as the whole does.
 * Elsewhere they see as far as a robot in the middle of a window would, or else a roof would pass for ground.
 */
static gm_geometry context_of(const gm_snapshot *snapshot, const gm_geometry *area)
{
    const gm_geometry *window = &snapshot->head.window;
    if (gm_geometry_holds(window, area))
        return *window;
    for (int64_t cols = window->width / 2, rows = window->height / 2;; cols /= 2, rows /= 2) {
        gm_geometry grid = surroundings(area, &snapshot->head.extent, cols, rows);
        if (gm_cell_count(&grid) <= most_cells(snapshot))
            return grid;
    }
}

static gm_layer_key key_of(const reading *self, size_t band)
{
    const gm_layer_choice *choice = &self->raster->bands[band].choice;
    return (gm_layer_key){self->snapshot->serial, choice, self->options,
                          choice->layer->recipe ? &self->context : &self->raster->grid, self->raster->units};
}

static bool is_cropped(const reading *self, size_t band)
{
    return gm_cell_count(key_of(self, band).grid) != gm_cell_count(&self->raster->grid);
}

static void recall_layers(reading *self)
{
    for (size_t i = 0; self->snapshot->serial && i < self->raster->band_count; i++) {
        if (self->raster->bands[i].choice.layer->is_own)
            continue;
        gm_layer_key key = key_of(self, i);
        bool has_summary;
        self->whole[i] = gm_layer_cache_find(self->task->resources->layers, &key, self->task->queue,
                                             &self->raster->bands[i].summary, &has_summary);
        self->recalled |= (uint64_t)(self->whole[i] != NULL) << i;
        self->summarised |= (uint64_t)(has_summary && !is_cropped(self, i)) << i;
    }
}

static void remember_layers(const reading *self)
{
    for (size_t i = 0; self->snapshot->serial && i < self->raster->band_count; i++) {
        if (self->raster->bands[i].choice.layer->is_own)
            continue;
        gm_layer_key key = key_of(self, i);
        bool has_summary = (self->summarised >> i & 1) && !is_cropped(self, i);
        gm_layer_cache_add(self->task->resources->layers, &key, self->task->queue, self->whole[i],
                           has_summary ? &self->raster->bands[i].summary : NULL);
    }
}

static bool make_recipe_layers(reading *self, gm_error *err)
{
    gm_recipes recipes = {self->task, self->snapshot, self->options, &self->context,
                          .units = self->raster->units};
    bool ok = true;
    for (size_t i = 0; ok && i < self->raster->band_count; i++)
        if (self->raster->bands[i].choice.layer->recipe && !self->whole[i])
            ok = gm_make_layer(&recipes, &self->raster->bands[i].choice, &self->whole[i], err);
    gm_recipes_end(&recipes);
    return ok;
}

static bool read_piece(reading *self, gm_read_cell_layers_args read, gm_mark_changed_args mark,
                       const gm_geometry *piece, gm_error *err)
{
    gm_view view;
    size_t start = gm_index_in(&self->raster->grid, piece->col, piece->row);
    bool ok = gm_may_go_on(err) && gm_queue_check(self->task->queue, err);
    if (!ok)
        return false;
    ok = gm_view_open(&view, self->task, self->snapshot, piece, err);
    read.cells = mark.cells = view.cells;
    read.area = mark.area = *piece;
    for (size_t i = 0; i < read.count; i++)
        read.outputs[i] += start;
    if (ok && read.count)
        gm_run(self->task->queue, GM_OP_read_cell_layers, &read, piece->width, piece->height);
    if (ok && mark.flags) {
        mark.flags += start;
        gm_run(self->task->queue, GM_OP_mark_changed, &mark, piece->width, piece->height);
    }
    gm_view_close(&view, self->task);
    return ok;
}

static bool plan_changes(reading *self, bool has_recipes, gm_mark_changed_args *mark, gm_error *err)
{
    const gm_head *head = &self->snapshot->head;
    mark->since = self->options->since;
    if (mark->since > head->version)
        return gm_fail(err, GM_CONFLICT,
                       "since=%ju is ahead of the map, which is at version %ju; read all its cells again",
                       (uintmax_t)mark->since, (uintmax_t)head->version);
    /* Any change may reach any cell of a layer that looks at its neighbours. */
    if (!has_recipes || mark->since == head->version)
        mark->steady = gm_history_steady(self->snapshot->history, mark->since, head);
    self->raster->listed = mark->flags = gm_alloc(self->task->queue, gm_cell_count(&self->raster->grid));
    return true;
}

static bool read_cell_layers(reading *self, const gm_mark_changed_args *mark, gm_error *err)
{
    const gm_geometry *area = &self->raster->grid;
    gm_read_cell_layers_args read = {.stride = area->width};
    for (size_t i = 0; i < self->raster->band_count; i++) {
        const gm_layer *layer = self->raster->bands[i].choice.layer;
        if (layer->recipe || self->whole[i])
            continue;
        self->whole[i] = read.outputs[read.count] =
            gm_alloc(self->task->queue, gm_cell_count(area) * sizeof(double));
        read.layers[read.count++] = layer->number;
    }
    gm_tile_range range = gm_tiles_under(area);
    if (!read.count && !mark->flags)
        return true;
    if (!gm_snapshot_reaches_store(self->snapshot, &range))
        return read_piece(self, read, *mark, area, err);
    int64_t across = GM_MIN((int64_t)gm_range_width(&range), TILES_A_PIECE), down = TILES_A_PIECE / across;
    for (int64_t y = range.first.y; y <= range.last.y; y += down) {
        for (int64_t x = range.first.x; x <= range.last.x; x += across) {
            gm_geometry piece = gm_tile_grid(area, (gm_tile_place){x, y});
            piece.width *= (uint32_t)across;
            piece.height *= (uint32_t)down;
            piece = gm_geometry_overlap(&piece, area);
            if (!read_piece(self, read, *mark, &piece, err) || !gm_wait(self->task->queue, err))
                return false;
        }
    }
    return true;
}

/* Recipes read each other's values as the map stores them, so this comes after them all. */
static void raise_heights(reading *self)
{
    for (size_t i = 0; self->snapshot->head.offset != 0 && i < self->raster->band_count; i++) {
        if (!self->raster->bands[i].choice.layer->is_height || (self->recalled >> i & 1))
            continue;
        size_t cells = gm_cell_count(key_of(self, i).grid);
        /* A recipe's values may be another band's too, so they are copied. */
        bool in_place = !self->raster->bands[i].choice.layer->recipe;
        double *raised =
            in_place ? (double *)self->whole[i] : gm_alloc(self->task->queue, cells * sizeof *raised);
        GM_RUN(self->task->queue, raise_heights, (uint32_t)cells, 1, .from = self->whole[i],
               .rise = self->snapshot->head.offset, .to = raised);
        self->whole[i] = raised;
    }
}

static void crop_bands(reading *self)
{
    gm_raster *raster = self->raster;
    for (size_t i = 0; i < raster->band_count; i++) {
        double *part =
            is_cropped(self, i) ? gm_alloc(raster->queue, gm_cell_count(&raster->grid) * sizeof *part) : NULL;
        if (part)
            GM_RUN(raster->queue, crop, raster->grid.width, raster->grid.height, .from = self->whole[i],
                   .grid = self->context, .area = raster->grid, .to = part);
        raster->bands[i].values = part ? part : self->whole[i];
    }
}

bool gm_read(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
             const gm_layer_list *layers, const gm_box *box, gm_raster *raster, gm_error *err)
{
    gm_geometry area;
    gm_units units =
        gm_units_or_metres(options->units.across != 0 ? options->units : snapshot->head.crs.units);
    if (!gm_task_start(task, err) || !choose_area(snapshot, box, &area, err) ||
        (!snapshot->scanned && !gm_check_map_layers(options, layers, area.resolution, err)) ||
        !check_spans(options, layers, area.resolution, units, err))
        return false;
    gm_step(task->queue, "layers");
    warn_of_unfed_channels(task, snapshot, options, layers);
    *raster = (gm_raster){.queue = task->queue, .grid = area, .units = units, .band_count = layers->count};
    for (size_t i = 0; i < layers->count; i++)
        raster->bands[i].choice = layers->items[i];
    bool has_recipes = gm_layers_joined(layers).recipe;
    if (layers->summary_only && !has_recipes && gm_summarise_tiles(raster, snapshot))
        return true;

    reading self = {task, snapshot, options, raster, .context = context_of(snapshot, &area)};
    if (!gm_geometry_holds(&snapshot->head.window, &area) || snapshot->scanned)
        gm_book(task->queue, gm_cell_count(&area) * layers->count * BYTES_A_VALUE +
                                 has_recipes * gm_cell_count(&self.context) * BYTES_A_TERRAIN_CELL *
                                     (units.up == 1 ? 1 : 2));
    else
        gm_promote(GM_ROUTINE);
    gm_mark_changed_args mark = {.stride = area.width};
    recall_layers(&self);
    bool ok = (!options->has.since || plan_changes(&self, has_recipes, &mark, err)) &&
              make_recipe_layers(&self, err) && read_cell_layers(&self, &mark, err);
    if (ok) {
        raise_heights(&self);
        crop_bands(&self);
    }
    if (ok && !layers->values_only) {
        gm_summarise_bands(raster, ~self.summarised);
        self.summarised = UINT64_MAX;
    }
    ok = gm_wait(task->queue, ok ? err : &(gm_error){0}) && ok;
    if (ok)
        remember_layers(&self);
    return ok;
}
