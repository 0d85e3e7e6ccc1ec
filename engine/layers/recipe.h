/* engine/layers/recipe.h: layers that take more than their own cell, as sequences of operations on a whole
 * grid. */
#pragma once

#include "engine/layers/layers.h"
#include "grid/backend/ops.h"

/* One request's work. A step is NULL until a layer needs it, and is then kept for the others. */
typedef struct {
    gm_queue *queue;
    const gm_layer_source *source;
    uint32_t width, height, cells;

    double *tops, *lows;
    const double *seen_ground, *ground, *filled;
    const gm_fit *start_plane;
    const double *risks, *occupancy, *distances;
    const uint8_t *hidden;
} gm_workbench;

/* Returns a value for each cell of the source's grid, in backend memory. */
typedef const double *gm_recipe_fn(gm_workbench *bench, const gm_layer_choice *choice);

struct gm_recipe {
    gm_recipe_fn *make;
    unsigned options; /* The terrain options that it reads, as GM_TERRAIN_BIT. */
};

extern const struct gm_recipe gm_percentile_recipe, gm_median_recipe;
extern const struct gm_recipe gm_filled_recipe, gm_ground_recipe, gm_height_recipe;
extern const struct gm_recipe gm_slope_recipe, gm_normal_recipe, gm_roughness_recipe, gm_step_recipe;
extern const struct gm_recipe gm_traversability_recipe, gm_occupancy_recipe, gm_distance_recipe,
    gm_cost_recipe;

gm_workbench gm_workbench_for(gm_queue *queue, const gm_layer_source *source);
double *gm_new_values(const gm_workbench *bench);
