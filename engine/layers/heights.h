/* engine/layers/heights.h: what every terrain recipe starts from. */
#pragma once

#include "engine/layers/recipe.h"
#include "engine/options/options.h"

/* Sets the bench's highs and lows. */
void gm_need_heights(gm_workbench *bench);
/* A position in the map's frame, on the bench's grid. */
gm_eye gm_locate(const gm_workbench *bench, const double position[3]);
/* The ground under a sensor, in backend memory. */
const gm_feet *gm_feet_under(const gm_workbench *bench, gm_eye eye);
/* `radius` in cells. */
int gm_reach_of(const gm_workbench *bench);
/* max_slope as a rise for each metre. */
double gm_max_gradient(const gm_workbench *bench);
bool gm_takes_stairs(const gm_workbench *bench);
