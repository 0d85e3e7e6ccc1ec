/* engine/tiles.h: a map's tiles in backend memory, and lists of them.
 * Versions share tiles, and tiles share planes. Neither changes once a snapshot shows it. */
#pragma once

#include <stdatomic.h>

#include "base/buffer.h"
#include "base/pool.h"
#include "grid/cells/cell_layers.h"

/* The statistics of some layers, over the cells that are not hidden. */
typedef struct {
    uint32_t hidden_cols, hidden_rows;
    double now;
    uint64_t known; /* A bit for each layer. */
    gm_stats of[GM_CELL_LAYER_COUNT];
} gm_tile_summary;

typedef struct {
    atomic_uint holders;
    gm_block *blocks[GM_CHANNEL_COUNT];
    gm_planes planes;
    unsigned own_channels; /* Those that it did not take over from the tile before it. */
    _Atomic double oldest; /* None of its cells was last seen before this. */
    bool is_patched;    /* The store has it in more than one piece. Under the map's turn, as is the next. */
    bool takes_patches; /* The store has it byte for byte. */
    gm_tile_summary summary; /* Under the engine's lock for it. */
} gm_tile;

/* Shares the other's planes. With NULL, it has none. */
gm_tile *gm_tile_like(const gm_tile *other, gm_error *err);
/* Gives one of the channels a plane of its own, with nothing in it yet. */
bool gm_tile_renew(gm_tile *tile, unsigned channels, int channel, gm_pool *pool, gm_error *err);

typedef struct {
    gm_tile_place place;
    gm_tile *tile;    /* NULL where there is none, or only the place is meant. */
    uint64_t changed; /* The version that made it; 0 if it came from the store. */
} gm_tile_entry;

/* Entries, which hold their tiles. All zeros is an empty one. */
typedef gm_buffer gm_tile_list;

gm_tile_entry *gm_tiles_items(const gm_tile_list *list, size_t *count);
/* Takes over the hold on the entry's tile, also on failure. */
bool gm_tiles_add(gm_tile_list *list, gm_tile_entry entry, gm_error *err);
/* By row and then column. Of entries for one place, which must have no tile, it leaves one. */
void gm_tiles_sort(gm_tile_list *list);
/* The rest take sorted lists. */
gm_tile_entry *gm_tiles_find(const gm_tile_list *list, gm_tile_place place); /* NULL if absent. */
/* The same, and quicker for places in order: it walks from index *near, which it leaves where it ends. */
gm_tile_entry *gm_tiles_walk(const gm_tile_list *list, gm_tile_place place, size_t *near);
/* Puts the other's entries in, in place of any for the same places. */
bool gm_tiles_put(gm_tile_list *list, const gm_tile_list *other, gm_error *err);
/* Drops the entries outside the range that have not changed since a version. */
void gm_tiles_evict(gm_tile_list *list, gm_tile_range kept, uint64_t since);
void gm_tiles_free(gm_tile_list *list);
