#include "grid/geometry/geometry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The first lattice line at or above a coordinate, with the slack turned the other way. */
static double line_above(double coordinate, double anchor, double inverse)
{
    return -gm_lattice(-coordinate, -anchor, inverse);
}

static double anchor_for(double origin, double inverse)
{
    return gm_lattice(origin, 0, inverse) == line_above(origin, 0, inverse) ? 0 : origin;
}

static gm_geometry lattice_of(double resolution)
{
    return (gm_geometry){.resolution = resolution, .inverse = 1 / resolution};
}

static bool within_reach(double anchor, double inverse, double first, double count)
{
    return fabs(anchor) * inverse + fabs(first) + count < GM_FARTHEST_CELL;
}

static bool set_window(gm_geometry *grid, double col, double row, double width, double height,
                       uint64_t max_cells, gm_error *err)
{
    if (width * height > (double)max_cells || fmax(width, height) > UINT32_MAX)
        return gm_fail(err, GM_TOO_LARGE,
                       "a grid of %.6gx%.6g cells is past the limit of %" PRIu64
                       " cells; choose a coarser resolution or a smaller area, or raise max_cells",
                       width, height, max_cells);
    if (!within_reach(grid->anchor_x, grid->inverse, col, width) ||
        !within_reach(grid->anchor_y, grid->inverse, row, height))
        return gm_fail(err, GM_BAD_INPUT,
                       "the grid lies too far from 0,0 for float64 to tell cells of %g apart; choose a "
                       "coarser resolution, or move the points with pose",
                       grid->resolution);
    grid->col = (int64_t)col;
    grid->row = (int64_t)row;
    grid->width = (uint32_t)width;
    grid->height = (uint32_t)height;
    return true;
}

/* The cells of the grid's lattice that the box touches, in the grid or not. */
static bool cells_touching(const gm_geometry *grid, gm_box box, uint64_t max_cells, gm_geometry *touched,
                           gm_error *err)
{
    *touched = *grid;
    double col = gm_lattice(box.xmin, grid->anchor_x, grid->inverse);
    double row = gm_lattice(box.ymin, grid->anchor_y, grid->inverse);
    double width = line_above(box.xmax, grid->anchor_x, grid->inverse) - col;
    double height = line_above(box.ymax, grid->anchor_y, grid->inverse) - row;
    return set_window(touched, col, row, fmax(width, 1), fmax(height, 1), max_cells, err);
}

bool gm_geometry_from_bounds(double resolution, gm_box bounds, uint64_t max_cells, gm_geometry *grid,
                             gm_error *err)
{
    gm_geometry lattice = lattice_of(resolution);
    lattice.anchor_x = anchor_for(bounds.xmin, lattice.inverse);
    lattice.anchor_y = anchor_for(bounds.ymin, lattice.inverse);
    return cells_touching(&lattice, bounds, max_cells, grid, err);
}

static bool set_around(gm_geometry *grid, const double size[2], const double center[2], uint64_t max_cells,
                       gm_error *err)
{
    /* An even count of cells is centred on the nearest line, an odd one on the cell that holds x,y. */
    const double anchors[2] = {grid->anchor_x, grid->anchor_y};
    double first[2];
    for (int axis = 0; axis < 2; axis++) {
        double nudge = fmod(size[axis], 2) == 0 ? grid->resolution / 2 : 0;
        first[axis] = gm_lattice(center[axis] + nudge, anchors[axis], grid->inverse) - floor(size[axis] / 2);
    }
    return set_window(grid, first[0], first[1], size[0], size[1], max_cells, err);
}

bool gm_geometry_from_size(double resolution, const double size[2], const double center[2],
                           uint64_t max_cells, gm_geometry *grid, gm_error *err)
{
    *grid = lattice_of(resolution);
    return set_around(grid, size, center, max_cells, err);
}

bool gm_geometry_center(gm_geometry *grid, const double center[2], gm_error *err)
{
    return set_around(grid, (double[]){grid->width, grid->height}, center, UINT64_MAX, err);
}

bool gm_geometry_holding(double resolution, gm_box extent, uint64_t max_cells, gm_geometry *grid,
                         gm_error *err)
{
    *grid = lattice_of(resolution);
    double col = gm_lattice(extent.xmin, 0, grid->inverse), row = gm_lattice(extent.ymin, 0, grid->inverse);
    return set_window(grid, col, row, gm_lattice(extent.xmax, 0, grid->inverse) - col + 1,
                      gm_lattice(extent.ymax, 0, grid->inverse) - row + 1, max_cells, err);
}

gm_geometry gm_geometry_overlap(const gm_geometry *a, const gm_geometry *b)
{
    gm_geometry shared = *a;
    shared.col = GM_MAX(a->col, b->col);
    shared.row = GM_MAX(a->row, b->row);
    int64_t width = GM_MIN(a->col + a->width, b->col + b->width) - shared.col;
    int64_t height = GM_MIN(a->row + a->height, b->row + b->height) - shared.row;
    bool meet = width > 0 && height > 0;
    shared.width = meet ? (uint32_t)width : 0;
    shared.height = meet ? (uint32_t)height : 0;
    return shared;
}

bool gm_geometry_enclose(gm_geometry *grid, const gm_geometry *other, gm_error *err)
{
    int64_t col = GM_MIN(grid->col, other->col), row = GM_MIN(grid->row, other->row);
    int64_t width = GM_MAX(grid->col + grid->width, other->col + other->width) - col;
    int64_t height = GM_MAX(grid->row + grid->height, other->row + other->height) - row;
    if (GM_MAX(width, height) > INT32_MAX)
        return gm_fail(err, GM_BAD_INPUT, "that place is over 2^31 cells from where the map has been");
    return set_window(grid, (double)col, (double)row, (double)width, (double)height, UINT64_MAX, err);
}

bool gm_geometry_holds(const gm_geometry *outer, const gm_geometry *inner)
{
    gm_geometry shared = gm_geometry_overlap(outer, inner);
    return gm_cell_count(&shared) == gm_cell_count(inner);
}

bool gm_geometry_same(const gm_geometry *a, const gm_geometry *b)
{
    return a->resolution == b->resolution && a->anchor_x == b->anchor_x && a->anchor_y == b->anchor_y &&
           a->col == b->col && a->row == b->row && a->width == b->width && a->height == b->height;
}

bool gm_geometry_window(const gm_geometry *grid, gm_box box, gm_geometry *window, gm_error *err)
{
    /* Cut to a cell beyond the grid first, so that a window may be as large as its user likes. */
    gm_box edges = gm_geometry_bounds(grid);
    double west = edges.xmin - 2 * grid->resolution, east = edges.xmax + grid->resolution;
    double south = edges.ymin - 2 * grid->resolution, north = edges.ymax + grid->resolution;
    gm_box near = {fmin(fmax(box.xmin, west), east), fmin(fmax(box.ymin, south), north),
                   fmin(fmax(box.xmax, west), east), fmin(fmax(box.ymax, south), north)};
    gm_geometry touched;
    if (!cells_touching(grid, near, UINT64_MAX, &touched, err))
        return false;
    *window = gm_geometry_overlap(grid, &touched);
    return window->width > 0 ||
           gm_fail(err, GM_BAD_INPUT, "the window misses the grid, whose bounds are %.15g,%.15g,%.15g,%.15g",
                   edges.xmin, edges.ymin, edges.xmax, edges.ymax);
}

/* Rounds away what the product and the sum added past the 15 digits that float64 holds. */
static double edge(double anchor, int64_t line, double resolution)
{
    double span = (double)line * resolution;
    if (line == 0)
        return anchor;
    char text[64];
    snprintf(text, sizeof text, "%.14e", fmax(fabs(anchor), fabs(span)));
    int decimals = 14 - (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (decimals < 0)
        return anchor + span;
    snprintf(text, sizeof text, "%.*f", decimals, anchor + span);
    return strtod(text, NULL) + 0.0;
}

gm_box gm_geometry_bounds(const gm_geometry *grid)
{
    return (gm_box){edge(grid->anchor_x, grid->col, grid->resolution),
                    edge(grid->anchor_y, grid->row, grid->resolution),
                    edge(grid->anchor_x, grid->col + grid->width, grid->resolution),
                    edge(grid->anchor_y, grid->row + grid->height, grid->resolution)};
}
