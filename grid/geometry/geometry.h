/* grid/geometry/geometry.h: a grid is a whole-number window on a lattice of square cells.
 * Row 0 is the lowest y and column 0 the lowest x. Lengths are in the points' unit. */
#pragma once

#include "base/error.h"

GM_BEGIN_C

/* Beyond this many cells from 0, the slack in gm_lattice is no longer small against a cell. */
#define GM_FARTHEST_CELL 0x1p44

typedef struct {
    double resolution, inverse; /* A cell's side, and 1 / that. */
    double anchor_x, anchor_y;  /* The corner of lattice cell 0,0. */
    int64_t col, row;           /* The lattice cell that is the grid's cell 0,0. */
    uint32_t width, height;
} gm_geometry;

typedef struct {
    double xmin, ymin, xmax, ymax;
} gm_box;

/* Boxes that only touch meet too. */
GM_INLINE bool gm_boxes_meet(gm_box a, gm_box b)
{
    return a.xmin <= b.xmax && a.xmax >= b.xmin && a.ymin <= b.ymax && a.ymax >= b.ymin;
}

/* The lattice column or row of a coordinate. The slack puts a number typed on an edge, such as 0.3
 * at 0.1, in the cell that it starts. */
GM_INLINE double gm_lattice(double coordinate, double anchor, double inverse)
{
    return floor((coordinate - anchor + (fabs(coordinate) + fabs(anchor)) * 0x1p-49) * inverse);
}

GM_INLINE size_t gm_cell_count(const gm_geometry *grid)
{
    return (size_t)grid->width * grid->height;
}

GM_INLINE bool gm_grid_has(const gm_geometry *grid, int64_t col, int64_t row)
{
    return (uint64_t)(col - grid->col) < grid->width && (uint64_t)(row - grid->row) < grid->height;
}

/* The index of a lattice cell that lies in the grid. */
GM_INLINE size_t gm_index_in(const gm_geometry *grid, int64_t col, int64_t row)
{
    return (size_t)(row - grid->row) * grid->width + (size_t)(col - grid->col);
}

/* Each fails if the grid has more than max_cells, or lies where float64 cannot tell its cells apart. */

/* Starts at the box's lower corner, and grows to whole cells at the upper edges. */
bool gm_geometry_from_bounds(double resolution, gm_box bounds, uint64_t max_cells, gm_geometry *grid,
                             gm_error *err);
/* On multiples of the resolution, as near as can be around x,y. */
bool gm_geometry_from_size(double resolution, const double size[2], const double center[2],
                           uint64_t max_cells, gm_geometry *grid, gm_error *err);
/* The least grid on multiples of the resolution that holds the box, upper edges included. */
bool gm_geometry_holding(double resolution, gm_box extent, uint64_t max_cells, gm_geometry *grid,
                         gm_error *err);

/* Slides the grid on its lattice until it lies as near as can be around x,y. */
bool gm_geometry_center(gm_geometry *grid, const double center[2], gm_error *err);
/* The part of the grid that the box touches. Fails if there is none. */
bool gm_geometry_window(const gm_geometry *grid, gm_box box, gm_geometry *window, gm_error *err);
/* The cells that two grids on one lattice share; 0 by 0 if none. */
gm_geometry gm_geometry_overlap(const gm_geometry *a, const gm_geometry *b);
/* Grows the grid until it holds another on its lattice. */
bool gm_geometry_enclose(gm_geometry *grid, const gm_geometry *other, gm_error *err);
bool gm_geometry_holds(const gm_geometry *outer, const gm_geometry *inner);
bool gm_geometry_same(const gm_geometry *a, const gm_geometry *b);
/* The grid's edges as a person would type them: 0.3, not 0.30000000000000004. */
gm_box gm_geometry_bounds(const gm_geometry *grid);

GM_END_C
