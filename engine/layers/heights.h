/* engine/layers/heights.h: what every terrain recipe starts from. */
#pragma once

#include "engine/layers/recipe.h"

/* Sets the bench's highs and lows. */
void gm_need_heights(gm_workbench *bench);
/* The sensor's column and row, with the centre of cell 0,0 at 0,0. */
void gm_locate_sensor(const gm_workbench *bench, double at[2]);
/* `radius` in cells. */
int gm_reach_of(const gm_workbench *bench);
