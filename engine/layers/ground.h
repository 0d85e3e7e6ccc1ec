/* engine/layers/ground.h: telling the ground from what stands on it.
 *
 * The work is done on blocks of cells, each of which has its lowest height. Ghosts are dropped; openings of
 * growing width take away what stands out; the ground grows back along smooth surfaces, such as a ramp or a
 * ridge; and it is interpolated under the rest. */
#pragma once

#include "engine/layers/recipe.h"

/* Whether `classes` keeps only what a survey has already found to be ground: the LAS class 2, and perhaps
 * key points (8), water (9) or road (11). */
bool gm_keeps_only_ground(const gm_options *options);
/* The ground under each cell that has points. */
const double *gm_seen_ground(gm_workbench *bench);
/* Fills the cells between the points of a survey, where they lie amid them. */
void gm_fill_ground_amid(gm_workbench *bench, double *ground);
