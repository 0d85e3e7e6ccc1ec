/* proto/in/axes.h: which columns are x, y and z, where their names carry a unit, a qualifier or an index. */
#pragma once

#include "proto/in/columns.h"

/* The axis that a name such as Easting_m or LAT_TOP speaks of; GM_ROLES for none, as for normal_x. */
gm_role gm_axis_in(const char *name);
/* Plain names win. False if the names give no position, or more than one; `axes` then has the plain ones. */
bool gm_find_axes(const gm_columns *columns, const gm_column *axes[3]);
/* The column of an image's pixels that is called `depth`, or NULL. */
const gm_column *gm_find_depth(const gm_columns *columns);
