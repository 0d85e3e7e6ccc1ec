/* engine/options/fitting.h: a grid that goes by the points, for bounds=auto and resolution=auto. */
#pragma once

#include "engine/options/options.h"

/* For so many points, which lie within the extent. */
bool gm_grid_fitting(const gm_options *options, gm_box extent, uint64_t points, uint64_t max_cells,
                     gm_geometry *grid, gm_error *err);
