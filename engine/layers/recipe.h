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
    bool is_all_ground;
    const gm_options *options;
    const gm_zones *zones;
    const gm_geometry *grid;      /* That of `source`, in the units of the map and its zones. */
    double percent;               /* Of the percentile that is being made. */
    gm_evaluate_args *evaluation; /* Likewise of the formula. */
    const double *blocked;        /* What `block` gives, if there is one. */
    uint32_t width, height, cells;

    /* The steps, in backend memory. Those named `seen` have values only where there are points. */
    double *highs, *lows; /* Each cell's top surface, and its lowest. */
    const double *tops;   /* The highs, less ceilings. */
    const double *seen_ground, *seen_floors;
    const double *filled, *ground, *floors; /* The three above, with gaps and the blind spot closed. */
    float *seen_standing, *standing; /* How far the floor is above the ground, before and after that. */
    float *passes;                   /* The height of the lowest ray over each cell. */
    uint8_t *has_seen_floor;
    uint8_t *is_vouched;       /* The cell is unseen only as it lies between two neighbouring beams. */
    uint8_t *voids;            /* Rays show a hole there. */
    uint8_t *props;            /* How many bridges between standing things cross the cell. */
    const gm_fit *start_plane; /* Of the ground around the blind spot... */
    const uint8_t *assumed;    /* ...and the cells that are taken to lie on it. */
    const double *risks, *occupancy, *distances;
    const uint8_t *hidden; /* From the sensor, behind a blocked cell. */
    const uint8_t *forced; /* Blocked by a zone. */
    bool has_forced;       /* `forced` has been looked for. It stays NULL if no cell is. */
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
