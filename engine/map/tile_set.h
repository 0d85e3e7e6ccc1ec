/* engine/map/tile_set.h: sorted lists of tiles. All zeros is an empty one. */
#pragma once

#include "base/buffer.h"
#include "base/pool.h"
#include "grid/geometry/tile.h"

typedef struct {
    gm_tile_place place;
    gm_block *block;  /* A gm_tile in backend memory; NULL for a tile known to be empty. */
    uint64_t changed; /* The version that made it; 0 if it came from the store. */
} map_tile;

typedef struct {
    gm_buffer list;
} tile_set;

map_tile *tile_set_items(const tile_set *set, size_t *count);
map_tile *tile_set_find(const tile_set *set, gm_tile_place place); /* NULL if absent. */

/* Adding leaves the set unsorted, and may repeat a place that has no block. tile_set_sort mends both. */
bool tile_set_add(tile_set *set, gm_tile_place place, gm_error *err);
bool tile_set_add_range(tile_set *set, gm_tile_range range, gm_error *err);
void tile_set_sort(tile_set *set);

/* Makes sure that absorbing `other` cannot fail. */
bool tile_set_reserve(tile_set *set, const tile_set *other, gm_error *err);
/* Moves the tiles of `other` in, and gives back the blocks that they replace. */
void tile_set_absorb(tile_set *set, tile_set *other);
/* Drops the tiles outside the range that have not changed since a version. */
void tile_set_evict(tile_set *set, gm_tile_range kept, uint64_t since);
void tile_set_free(tile_set *set);
