/* grid/geometry/tile.h: a map's cells, in square tiles on its lattice. Tile x,y starts at lattice cell
 * 32x,32y. A tile is never changed once it is shown: a change makes a new one. */
#pragma once

#include "grid/cells/cell.h"

enum { GM_TILE_SIDE = 32, GM_TILE_CELLS = GM_TILE_SIDE * GM_TILE_SIDE };

typedef struct {
    gm_stats stats[GM_TILE_CELLS];
    gm_details details[GM_TILE_CELLS];
    gm_estimate estimates[GM_TILE_CELLS];
} gm_tile;

typedef struct {
    int64_t x, y;
} gm_tile_place;

/* By row and then column, as strcmp orders. */
GM_INLINE int gm_place_order(const gm_tile_place *a, const gm_tile_place *b)
{
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

/* Both ends included. */
typedef struct {
    gm_tile_place first, last;
} gm_tile_range;

GM_INLINE int64_t gm_tile_of(int64_t cell)
{
    return (cell - (cell & (GM_TILE_SIDE - 1))) / GM_TILE_SIDE;
}

GM_INLINE gm_tile_range gm_tiles_under(const gm_geometry *grid)
{
    gm_tile_range range = {
        {gm_tile_of(grid->col), gm_tile_of(grid->row)},
        {gm_tile_of(grid->col + grid->width - 1), gm_tile_of(grid->row + grid->height - 1)}};
    return range;
}

GM_INLINE bool gm_range_has(const gm_tile_range *range, gm_tile_place place)
{
    return place.x >= range->first.x && place.x <= range->last.x && place.y >= range->first.y &&
           place.y <= range->last.y;
}

/* The lattice column and row of a tile's cell. */
GM_INLINE int64_t gm_tile_col(gm_tile_place place, uint32_t cell)
{
    return place.x * GM_TILE_SIDE + cell % GM_TILE_SIDE;
}

GM_INLINE int64_t gm_tile_row(gm_tile_place place, uint32_t cell)
{
    return place.y * GM_TILE_SIDE + cell / GM_TILE_SIDE;
}
