/* engine/layers/gaps.h: heights for cells with no points. */
#pragma once

#include "engine/layers/recipe.h"

/* A copy of a surface with its gaps closed. `standing` may be NULL. */
double *gm_close_gaps(gm_workbench *bench, const double *seen, float *standing);
/* The blind spot and its plane. NULL if there is none on the grid. */
const gm_fit *gm_start_plane(gm_workbench *bench, gm_disc *disc);
/* Gives the blind spot's empty cells the height of that plane. */
void gm_fill_blind_spot(gm_workbench *bench, double *surface);
