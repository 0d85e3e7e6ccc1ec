/* engine/layers/recipe.h: a layer as a sequence of operations on a whole grid. */
#pragma once

#include "engine/layers/table.h"
#include "engine/zones.h"
#include "grid/backend/ops.h"

/* One read's work. A step is NULL until a layer needs it, and is then kept for the others. */
typedef struct {
    gm_queue *queue;
    gm_cells *source;
    const double *origin; /* Where the sensor is in the map's frame; for a map, that of its last batch. */
    const double *start;  /* Where it was when the map began. */
    bool is_robots;       /* The points are of a sensor on a robot, so its storey counts. */
    const gm_options *options;
    const gm_zones *zones;
    const gm_geometry *grid;      /* That of `source`, in the units of the map and its zones. */
    double percent;               /* Of the percentile that is being made. */
    gm_evaluate_args *evaluation; /* Likewise of the formula. */
    const double *blocked;        /* What `block` gives, if there is one. */
    uint32_t width, height, cells;

    double *highs, *lows;
    const double *seen_ground, *ground, *tops, *filled;
    const double *seen_floors, *floors;
    float *standing, *passes;
    uint8_t *has_seen_floor, *is_vouched, *voids, *props;
    const gm_fit *start_plane;
    const uint8_t *assumed;
    const double *risks, *occupancy, *distances;
    const uint8_t *hidden, *forced;
    bool has_forced; /* `forced` has been looked for. It stays NULL if no cell is. */
} gm_workbench;

/* Returns a value for each cell of the grid, in backend memory that it never frees. */
typedef const double *gm_recipe(gm_workbench *bench);

#define GM_DECLARE_RECIPE(name, ...) gm_recipe gm_make_##name;
GM_RECIPE_LAYERS(GM_DECLARE_RECIPE)
gm_recipe gm_make_formula;

static inline double *gm_new_values(const gm_workbench *bench)
{
    return gm_alloc(bench->queue, bench->cells * sizeof(double));
}

static inline gm_sheet gm_sheet_of(const gm_workbench *bench, const double *values)
{
    return (gm_sheet){values, bench->width, bench->height};
}
