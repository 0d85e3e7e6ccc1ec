/* engine/map/internal.h: a map's insides, for the files of this folder.
 *
 * Locks are taken in the order: changing, flushing, showing, then the store's or the history's.
 * For a stored map, `tiles` is the window, and what is not yet stored; the store has the rest. A tile is put
 * in `tiles` before it is changed, so a reader never finds in the store what is not yet shown. */
#pragma once

#include <pthread.h>

#include "engine/map/history.h"
#include "engine/map/map.h"
#include "engine/map/packing.h"
#include "engine/store/store.h"
#include "grid/backend/ops.h"

/* What all maps share. */
typedef struct {
    _Atomic uint64_t max_cells, max_maps;
    gm_backend *backend;
    gm_workers *workers;
    gm_pool *tile_pool;
    const state_dir *dir; /* NULL if there is none. */
} map_home;

struct gm_map {
    const map_home *home;
    char name[MAP_LONGEST_NAME + 1];
    gm_settings settings;
    bool stored;
    uint64_t lineage;
    gm_error damage;     /* Set, its file could not be loaded, and the rest is unused. */
    unsigned references; /* Under the registry's lock. */

    pthread_mutex_t changing; /* Held for a whole change. Whoever writes to this group holds it too. */
    pthread_rwlock_t showing;
    map_head head;
    tile_set tiles;
    map_receipts receipts;
    map_store *store; /* NULL if not stored, or deleted. */
    bool deleted;

    pthread_mutex_t flushing;
    _Atomic uint64_t stored_version;
    _Atomic bool flush_failed;

    map_history history;
};

/* Takes the settings over if it succeeds. */
gm_map *map_create(const map_home *home, const char *name, gm_settings *settings, const gm_geometry *window,
                   gm_error *err);
/* A file that cannot be loaded gives a map with its damage set. NULL is out of memory. */
gm_map *map_load(const map_home *home, const char *name, gm_error *err);
/* Ends its changes and listeners, and removes its file. */
bool map_delete(gm_map *map, gm_error *err);
void map_free(gm_map *map);
bool map_check_alive(const gm_map *map, gm_error *err);

/* Cells last seen before this are forgotten. */
static inline double map_oldest_kept(const gm_map *map, const map_head *head)
{
    return head->now - map->settings.map.max_age;
}

/* tiles.c: between memory and the store. */

/* Puts the places in `tiles`, from the store if it has them. The caller holds `changing`. */
bool map_hold_tiles(gm_map *map, gm_queue *queue, const tile_set *places, gm_error *err);
/* Adds the places in the range that may hold cells. The caller holds a lock, as for the rest. */
bool map_list_tiles(gm_map *map, gm_tile_range range, tile_set *places, gm_error *err);
/* Splits the range's tiles into those in memory, borrowed, and the places of those only in the store. */
bool map_find_tiles(gm_map *map, gm_tile_range range, gm_buffer *held, tile_set *stored, gm_error *err);
/* Gives back the tiles that are neither in the window nor waiting to be stored. The caller holds `changing`,
 * and `showing` for writing. */
void map_evict_tiles(gm_map *map);
/* As map_evict_tiles, for a caller that holds `changing` alone. Readers wait only if there is any to give. */
void map_shed_tiles(gm_map *map);
/* Whether more tiles wait outside the window to be stored than it has itself. The caller holds `changing`. */
bool map_has_backlog(const gm_map *map);

/* flush.c: stores what has changed, for persist=interval. */
bool map_flush(gm_map *map, gm_error *err);
/* Also gives back the tiles that only waited for it. The caller holds no lock. */
bool map_flush_and_shed(gm_map *map, gm_error *err);

/* merge.c: a state's cells in tiles of the map's own lattice. */
typedef struct {
    tile_set places;
    const gm_tile *tiles; /* In backend memory, one for each place. */
    gm_geometry area;
} incoming_tiles;

/* Leaves out the cells that the `next` version would not keep. Free the places also after a failure. */
bool map_unpack_state(const gm_map *map, gm_queue *queue, const gm_state *state, const map_head *next,
                      incoming_tiles *incoming, gm_warnings *warnings, gm_error *err);
