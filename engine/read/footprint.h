/* engine/read/footprint.h: a robot's outline, as path checks take it. */
#pragma once

#include "grid/planning/cell_bits.h"

enum { GM_MOST_CORNERS = 256 };

typedef struct {
    /* In the robot's frame, either way round. The first may come again. */
    gm_xy corners[GM_MOST_CORNERS + 1];
    size_t count;
} gm_footprint;

/* Gives it in cells, with no corner twice. Refuses one that is no simple polygon, or too large. */
bool gm_footprint_in_cells(const gm_footprint *given, const gm_geometry *grid, gm_footprint *cells,
                           gm_error *err);
double gm_footprint_radius(const gm_footprint *footprint);
double gm_footprint_perimeter(const gm_footprint *footprint);
