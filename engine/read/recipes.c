#include "engine/read/recipes.h"

#include "engine/layers/ground.h"
#include "engine/layers/own_layers.h"

static bool start(gm_recipes *self, gm_error *err)
{
    const gm_options *of_map = self->snapshot->options;
    self->bench =
        (gm_workbench){.queue = self->task->queue,
                       .origin = self->metric.origin,
                       .start = self->metric.start,
                       .is_robots = self->options->start_radius > 0 || (of_map && of_map->clear_rays),
                       /* A batch's own `classes` say nothing of the points that came before it. */
                       .is_all_ground = gm_keeps_only_ground(of_map ? of_map : self->options),
                       .options = self->options,
                       .zones = self->snapshot->zones,
                       .grid = self->grid,
                       .width = self->grid->width,
                       .height = self->grid->height,
                       .cells = (uint32_t)gm_cell_count(self->grid)};
    return gm_view_open(&self->view, self->task, self->snapshot, self->grid, err);
}

static const double *read_cell_layer(gm_recipes *self, const gm_layer *layer)
{
    double *values = gm_new_values(&self->bench);
    GM_RUN(self->task->queue, read_cell_layers, self->grid->width, self->grid->height,
           .cells = self->view.cells, .area = *self->grid, .stride = self->grid->width, .outputs = {values},
           .layers = {layer->number}, .count = 1);
    return values;
}

/* A formula sees its layers as an answer would show them. */
static bool evaluate(gm_recipes *self, const gm_layer *layer, const double **values, gm_error *err)
{
    gm_evaluate_args args = {.program = layer->formula->program, .rise = self->snapshot->head.offset};
    for (size_t i = 0; i < layer->formula->input_count; i++) {
        gm_layer_choice input = gm_input_of(self->options, layer->formula, i);
        args.heights |= (uint32_t)input.layer->is_height << i;
        if (!gm_make_layer(self, &input, &args.inputs[i], err))
            return false;
    }
    self->bench.evaluation = &args;
    *values = gm_make_formula(&self->bench);
    self->bench.evaluation = NULL;
    for (size_t i = 0; i < layer->formula->input_count; i++)
        if (!gm_input_of(self->options, layer->formula, i).layer->recipe)
            gm_free(self->task->queue, args.inputs[i]);
    return gm_queue_check(self->task->queue, err);
}

bool gm_make_layer(gm_recipes *self, const gm_layer_choice *choice, const double **values, gm_error *err)
{
    gm_workbench *bench = &self->bench;
    const gm_layer *layer = choice->layer;
    if (!bench->queue && !start(self, err))
        return false;
    if (layer->formula)
        return evaluate(self, layer, values, err);
    if ((layer->options & GM_OPTION(block)) && self->options->has.block && !bench->blocked &&
        !evaluate(self, gm_block_layer(self->options), &bench->blocked, err))
        return false;
    bool is_terrain = layer->options;
    if (is_terrain && !self->metric.cells.grid.width &&
        !gm_view_in_metres(&self->view, self->task, &self->snapshot->head, self->units, &self->metric, err))
        return false;
    bench->source = is_terrain ? &self->metric.cells : &self->view.cells;
    bench->percent = choice->percent;
    *values = layer->recipe ? layer->recipe(bench) : read_cell_layer(self, layer);
    if (is_terrain)
        *values = gm_layer_in_units(bench->queue, layer, *values, bench->cells, self->units);
    return true;
}

void gm_recipes_end(gm_recipes *self)
{
    gm_view_close(&self->view, self->task);
}
