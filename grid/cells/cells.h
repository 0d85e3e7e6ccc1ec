/* grid/cells/cells.h: how an operation finds a cell, in a scan or in a map's tiles. */
#pragma once

#include "grid/cells/channels.h"
#include "grid/geometry/tile.h"

/* A scan's values as keys, in order of cell and then of value. Those that reached no cell come last. */
typedef struct {
    const uint32_t *cells;
    const uint64_t *keys;
    size_t count;
} gm_sorted;

typedef struct {
    gm_planes planes;                  /* All NULL for a tile with no cells. */
    uint32_t hidden_cols, hidden_rows; /* A bit for each that reads as empty. */
} gm_tile_view;

/* A grid's cells, in backend memory. */
typedef struct {
    gm_geometry grid;
    gm_field_rules field_rules;

    /* A scan's planes have every cell, by row and then column; or, with slots, only those that points reach.
     * Slot 0 stands for all the others, and stays empty. */
    gm_planes planes;
    const uint32_t *slots;
    gm_sorted points;
    const gm_sight *sights; /* One for every cell, if its rays were cast. */

    /* A map's lie in tiles: one for each place under the grid, by row and then column. */
    const gm_tile_view *tiles;
    double now, variance_growth; /* Its newest stamp, and what a second adds. */
    double oldest;               /* Cells last seen before this are forgotten. */

    const struct gm_column *columns; /* What terrain has read off every cell, side by side; may be NULL. */
} gm_cells;

typedef struct {
    const gm_planes *planes;
    size_t index;
} gm_cell;

#define GM_GET(cell, name) (&(cell).planes->name[(cell).index])

/* NULL if it has none. */
GM_INLINE uint64_t *gm_fields_of(gm_cell cell)
{
    return cell.planes->fields ? cell.planes->fields + cell.index * cell.planes->field_words : NULL;
}

/* By the grid's own column and row. Its planes are NULL in a tile that is hidden there. */
GM_INLINE gm_cell gm_cell_at(const gm_cells *cells, uint32_t col, uint32_t row)
{
    gm_cell cell = {&cells->planes, (size_t)row * cells->grid.width + col};
    if (cells->slots)
        cell.index = cells->slots[cell.index];
    if (!cells->tiles)
        return cell;
    uint32_t west = (uint32_t)cells->grid.col % GM_TILE_SIDE,
             south = (uint32_t)cells->grid.row % GM_TILE_SIDE;
    uint32_t across = (west + cells->grid.width - 1) / GM_TILE_SIDE + 1, x = west + col, y = south + row;
    const gm_tile_view *tile = &cells->tiles[(size_t)(y / GM_TILE_SIDE) * across + x / GM_TILE_SIDE];
    if (!((tile->hidden_cols >> x % GM_TILE_SIDE | tile->hidden_rows >> y % GM_TILE_SIDE) & 1))
        cell.planes = &tile->planes;
    cell.index = y % GM_TILE_SIDE * GM_TILE_SIDE + x % GM_TILE_SIDE;
    return cell;
}

/* Only then may its point channels be read. */
GM_INLINE bool gm_has_points(const gm_cells *cells, gm_cell cell)
{
    if (!cells->tiles)
        return cell.planes->details ? GM_GET(cell, details)->top : GM_GET(cell, stats)->count;
    return cell.planes->estimate && gm_estimate_exists(GM_GET(cell, estimate)) &&
           !(GM_GET(cell, estimate)->seen < cells->oldest);
}

/* NULL for a cell with no points, or beyond the grid. */
GM_INLINE const gm_details *gm_details_at(const gm_cells *cells, int64_t col, int64_t row)
{
    if ((uint64_t)col >= cells->grid.width || (uint64_t)row >= cells->grid.height)
        return NULL;
    gm_cell cell = gm_cell_at(cells, (uint32_t)col, (uint32_t)row);
    return gm_has_points(cells, cell) ? GM_GET(cell, details) : NULL;
}

/* All zeros where nothing is known. */
GM_INLINE gm_sight gm_sight_at(const gm_cells *cells, uint32_t col, uint32_t row)
{
    gm_sight sight = {0, 0, 0, 0, 0};
    if (!cells->tiles)
        return cells->sights ? cells->sights[(size_t)row * cells->grid.width + col] : sight;
    gm_cell cell = gm_cell_at(cells, col, row);
    if (cell.planes->sight)
        sight = *GM_GET(cell, sight);
    if (sight.seen < cells->oldest)
        gm_forget_passes(&sight);
    return sight;
}
