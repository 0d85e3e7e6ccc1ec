/* proto/grid_options.h: the options that say where a grid lies. */
#pragma once

#include "engine/options/option.h"
#include "grid/geometry/geometry.h"

typedef struct {
    double resolution;
    gm_box bounds;
    double size[2], center[2];
    bool by_bounds, by_size, automatic;
} gm_grid_options;

extern const gm_option gm_grid_option_table[];
gm_grid_options gm_grid_defaults(void);

/* Refuses a grid that is given in two ways. */
bool gm_grid_check(const gm_grid_options *options, gm_error *err);
/* With automatic bounds, only the grid's resolution is set. */
bool gm_grid_settle(const gm_grid_options *options, uint64_t max_cells, gm_geometry *grid, gm_error *err);

/* XMIN,YMIN,XMAX,YMAX. It may have no area. */
bool gm_parse_box(const char *text, gm_box *box, gm_error *err);
