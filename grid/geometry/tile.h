/* grid/geometry/tile.h: square tiles on a lattice. Tile x,y starts at lattice cell 32x,32y. */
#pragma once

#include "grid/geometry/geometry.h"

enum { GM_TILE_SIDE = 32, GM_TILE_CELLS = GM_TILE_SIDE * GM_TILE_SIDE };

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

#define GM_NO_TILES ((gm_tile_range){{0, 0}, {-1, -1}})
#define GM_ALL_TILES ((gm_tile_range){{INT64_MIN / 64, INT64_MIN / 64}, {INT64_MAX / 64, INT64_MAX / 64}})

GM_INLINE bool gm_range_holds(const gm_tile_range *outer, const gm_tile_range *inner)
{
    return gm_range_has(outer, inner->first) && gm_range_has(outer, inner->last);
}

/* Grows a range, which may be empty, until it has the place. */
GM_INLINE void gm_range_enclose(gm_tile_range *range, gm_tile_place place)
{
    if (range->last.x < range->first.x)
        range->first = range->last = place;
    range->first.x = GM_MIN(range->first.x, place.x);
    range->first.y = GM_MIN(range->first.y, place.y);
    range->last.x = GM_MAX(range->last.x, place.x);
    range->last.y = GM_MAX(range->last.y, place.y);
}

GM_INLINE size_t gm_range_width(const gm_tile_range *range)
{
    return (size_t)(range->last.x - range->first.x + 1);
}

GM_INLINE size_t gm_range_size(const gm_tile_range *range)
{
    return gm_range_width(range) * (size_t)(range->last.y - range->first.y + 1);
}

/* Places count by row and then column. */
GM_INLINE size_t gm_range_index(const gm_tile_range *range, gm_tile_place place)
{
    return (size_t)(place.y - range->first.y) * gm_range_width(range) + (size_t)(place.x - range->first.x);
}

GM_INLINE gm_tile_place gm_range_place(const gm_tile_range *range, size_t index)
{
    gm_tile_place place = {range->first.x + (int64_t)(index % gm_range_width(range)),
                           range->first.y + (int64_t)(index / gm_range_width(range))};
    return place;
}

/* A tile's cells, on a grid's lattice. */
GM_INLINE gm_geometry gm_tile_grid(const gm_geometry *lattice, gm_tile_place place)
{
    gm_geometry tile = *lattice;
    tile.col = place.x * GM_TILE_SIDE;
    tile.row = place.y * GM_TILE_SIDE;
    tile.width = tile.height = GM_TILE_SIDE;
    return tile;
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
