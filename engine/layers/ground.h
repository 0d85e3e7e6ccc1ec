/* engine/layers/ground.h: the order of the operations in grid/terrain/ground.h. */
#pragma once

#include "engine/layers/recipe.h"

/* The ground under each cell that has points. */
const double *gm_seen_ground(gm_workbench *bench);
