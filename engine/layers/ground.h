/* engine/layers/ground.h: telling the ground from what stands on it.
 *
 * The work is done on blocks of cells, each of which has its lowest height. Ghosts are dropped; openings of
 * growing width take away what stands out; the ground grows back along smooth surfaces, such as a ramp or a
 * ridge; and it is interpolated under the rest. */
#pragma once

#include "engine/layers/recipe.h"

/* The ground under each cell that has points. */
const double *gm_seen_ground(gm_workbench *bench);
/* Fills the cells between the points of a survey, where they lie amid them. */
void gm_fill_ground_amid(gm_workbench *bench, double *ground);
