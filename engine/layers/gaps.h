/* engine/layers/gaps.h: heights for cells with no points. */
#pragma once

#include "engine/layers/recipe.h"

/* Sets the bench's seen_floors, and with them `standing` and `voids`. */
void gm_need_seen_floors(gm_workbench *bench);
/* A copy of a surface with its gaps closed. For the seen floors, it also fills `standing` and sets `props`.
 */
double *gm_close_gaps(gm_workbench *bench, const double *seen);
