/* engine/layers/steps.h: the steps that terrain recipes share. Arrays are in backend memory. */
#pragma once

#include "engine/layers/recipe.h"

#define GM_GROUND_BITS GM_TERRAIN_BIT(object_size)
#define GM_FILL_BITS                                                                                         \
    (GM_GROUND_BITS | GM_TERRAIN_BIT(fill) | GM_TERRAIN_BIT(start_radius) | GM_TERRAIN_BIT(max_step))
#define GM_RELIEF_BITS (GM_FILL_BITS | GM_TERRAIN_BIT(radius))

static inline gm_sheet gm_sheet_of(const gm_workbench *bench, const double *values)
{
    return (gm_sheet){values, bench->width, bench->height};
}

/* Sets the bench's tops and lows. */
void gm_need_heights(gm_workbench *bench);
/* The sensor's column and row, with the centre of cell 0,0 at 0,0. */
void gm_locate_sensor(const gm_workbench *bench, double at[2]);
/* The ground under each cell that has points. */
const double *gm_seen_ground(gm_workbench *bench);

/* A copy of a surface with its gaps closed. `standing` may be NULL. */
double *gm_close_gaps(gm_workbench *bench, const double *seen, float *standing);
/* The blind spot and its plane. NULL if there is none on the grid. */
const gm_fit *gm_start_plane(gm_workbench *bench, gm_disc *disc);
/* Gives the blind spot's empty cells the height of that plane. */
void gm_fill_blind_spot(gm_workbench *bench, double *surface);
/* `radius` in cells. */
int gm_reach_of(const gm_workbench *bench);
