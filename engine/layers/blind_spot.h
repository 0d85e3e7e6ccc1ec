/* engine/layers/blind_spot.h: the ground that is assumed where the map began. */
#pragma once

#include "engine/layers/recipe.h"

/* Gives its empty cells the height of the plane around it; or, with a max_rise above 0, that plane's risk. */
void gm_fill_blind_spot(gm_workbench *bench, double *values, double max_rise);
