#include "engine/read/sample.h"

#include "engine/read/read.h"

/* A group of positions is read as one rectangle, if that has no more cells than this for each, and in all. */
enum { CELLS_A_POSITION = 1024, MOST_CELLS = 1 << 18 };

typedef struct {
    gm_task *task;
    const gm_snapshot *snapshot;
    const gm_options *options;
    gm_layer_list layers;
    bool has_recipes;
    const double *positions, *uploaded;
    gm_raster *samples;
} sampling;

static gm_box box_around(const sampling *self, const uint32_t *chosen, size_t count)
{
    gm_box box = {HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
    for (size_t i = 0; i < count; i++) {
        const double *at = &self->positions[2 * (size_t)chosen[i]];
        box = (gm_box){fmin(box.xmin, at[0]), fmin(box.ymin, at[1]), fmax(box.xmax, at[0]),
                       fmax(box.ymax, at[1])};
    }
    return box;
}

/* With no raster, they lie off the map. */
static void look_up(const sampling *self, gm_queue *queue, const gm_raster *raster, const uint32_t *chosen,
                    size_t count)
{
    const uint32_t *uploaded = count ? gm_upload(queue, chosen, count * sizeof *chosen) : NULL;
    for (size_t i = 0; i < self->layers.count; i++)
        GM_RUN(queue, sample_layer, (uint32_t)count, 1, .grid = raster ? raster->grid : (gm_geometry){0},
               .layer = raster ? raster->bands[i].values : NULL,
               .outside = self->layers.items[i].layer->zero_is_empty ? 0 : gm_null(),
               .positions = self->uploaded, .chosen = uploaded,
               .bilinear =
                   raster && self->options->method == GM_BILINEAR && !self->layers.items[i].layer->is_code,
               .values = (double *)self->samples->bands[i].values);
}

/* In a task of its own, so that its memory goes before the next group comes. */
static bool sample_box(const sampling *self, const gm_box *box, const uint32_t *chosen, size_t count,
                       gm_error *err)
{
    gm_task part = gm_task_for(self->task->resources);
    gm_raster raster;
    bool ok = gm_read(&part, self->snapshot, self->options, &self->layers, box, &raster, err);
    if (ok)
        look_up(self, part.queue, &raster, chosen, count);
    ok = ok && gm_wait(part.queue, err);
    gm_task_end(&part);
    return ok;
}

/* Moves those that pass the test to the front, and counts them. */
static size_t partition(const sampling *self, uint32_t *chosen, size_t count,
                        bool (*test)(const double *at, const void *), const void *against)
{
    size_t passed = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t one = chosen[i];
        if (test(&self->positions[2 * (size_t)one], against)) {
            chosen[i] = chosen[passed];
            chosen[passed++] = one;
        }
    }
    return passed;
}

static bool is_in_grid(const double *at, const void *geometry)
{
    const gm_geometry *grid = geometry;
    double col = gm_lattice(at[0], grid->anchor_x, grid->inverse) - (double)grid->col,
           row = gm_lattice(at[1], grid->anchor_y, grid->inverse) - (double)grid->row;
    return col >= 0 && col < grid->width && row >= 0 && row < grid->height;
}

static bool is_in_lower_half(const double *at, const void *box)
{
    const gm_box *whole = box;
    return whole->xmax - whole->xmin >= whole->ymax - whole->ymin ? at[0] < (whole->xmin + whole->xmax) / 2
                                                                  : at[1] < (whole->ymin + whole->ymax) / 2;
}

/* Halves the group until its rectangle is worth reading. Terrain looks half a window around anyway. */
static bool sample_group(const sampling *self, uint32_t *chosen, size_t count, gm_error *err)
{
    if (count == 0)
        return true;
    const gm_geometry *window = &self->snapshot->head.window;
    gm_box box = box_around(self, chosen, count);
    double width = (box.xmax - box.xmin) * window->inverse, height = (box.ymax - box.ymin) * window->inverse;
    if (self->has_recipes ? width > window->width || height > window->height
                          : (width + 4) * (height + 4) > fmin((double)count * CELLS_A_POSITION, MOST_CELLS)) {
        size_t lower = partition(self, chosen, count, is_in_lower_half, &box);
        if (lower && lower < count)
            return sample_group(self, chosen, lower, err) &&
                   sample_group(self, chosen + lower, count - lower, err);
    }
    /* Two cells hold every corner that is interpolated from. */
    double margin = 2 * window->resolution;
    return sample_box(self,
                      &(gm_box){box.xmin - margin, box.ymin - margin, box.xmax + margin, box.ymax + margin},
                      chosen, count, err);
}

bool gm_sample_map(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
                   const gm_layer_list *layers, const double *positions, size_t count, gm_raster *raster,
                   gm_error *err)
{
    gm_buffer order = {0};
    if (!gm_check_map_layers(options, layers, snapshot->head.window.resolution, err) ||
        !gm_task_start(task, err) || !gm_buffer_reserve(&order, (count + 1) * sizeof(uint32_t), err))
        return false;
    sampling self = {task,
                     snapshot,
                     options,
                     *layers,
                     gm_layers_joined(layers).recipe,
                     positions,
                     gm_upload(task->queue, positions, 2 * count * sizeof *positions),
                     raster};
    self.layers.values_only = true;
    *raster = (gm_raster){
        .queue = task->queue, .grid = {.width = (uint32_t)count, .height = 1}, .band_count = layers->count};
    for (size_t i = 0; i < layers->count; i++)
        raster->bands[i] =
            (gm_band){.choice = layers->items[i], .values = gm_alloc(task->queue, count * sizeof(double))};
    uint32_t *chosen = (uint32_t *)order.bytes;
    for (size_t i = 0; i < count; i++)
        chosen[i] = (uint32_t)i;
    size_t on_map = partition(&self, chosen, count, is_in_grid, &snapshot->head.extent);
    look_up(&self, task->queue, NULL, chosen + on_map, count - on_map);
    /* Terrain in the window is made from the window alone, and is kept. */
    size_t in_window =
        self.has_recipes ? partition(&self, chosen, on_map, is_in_grid, &snapshot->head.window) : 0;
    bool ok = gm_wait(task->queue, err) && (!in_window || sample_box(&self, NULL, chosen, in_window, err)) &&
              sample_group(&self, chosen + in_window, on_map - in_window, err);
    gm_buffer_free(&order);
    return ok;
}
