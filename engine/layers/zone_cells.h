/* engine/layers/zone_cells.h: a map's zones on the grid of a read. */
#pragma once

#include "engine/layers/recipe.h"

/* For each cell of a grid on the map's lattice, whether a zone touches it. NULL if none is near. */
uint8_t *gm_zone_flags(gm_queue *queue, const gm_zones *zones, const gm_geometry *grid);
/* The grid, grown over the zones that lie within so many cells of it. */
gm_geometry gm_grid_with_zones(const gm_zones *zones, const gm_geometry *grid, double margin);
