/* engine/map/private.h: a map's insides, and the part of map.c that only the engine calls.
 * Locks are taken in the order in which they stand here, and then the store's or the history's. */
#pragma once

#include "engine/snapshot.h"

typedef struct gm_map gm_map;

struct gm_map {
    gm_resources *resources;
    const gm_state_dir *dir; /* NULL if it is not stored. */
    char name[GM_LONGEST_MAP_NAME + 1];
    gm_options options;
    uint64_t lineage;
    gm_error damage;     /* Set, its file could not be loaded, and the rest is unused. */
    unsigned references; /* Under the engine's lock. */
    gm_store *store;
    gm_history history;

    pthread_mutex_t turn; /* Held for a whole change, and by whoever replaces `current`. */

    pthread_mutex_t flushing;
    _Atomic uint64_t stored_version;
    atomic_bool flush_failed;

    pthread_mutex_t noting; /* To change the receipts, or to read them without the turn. */
    gm_receipts receipts;

    pthread_mutex_t showing; /* Only ever held for a moment. */
    gm_snapshot *current;    /* NULL once it is deleted. */
    gm_head head;
};

/* `dir` may be NULL. */
gm_map *gm_map_create(gm_resources *resources, const gm_state_dir *dir, const char *name,
                      const gm_params *options, const gm_geometry *window, uint64_t preset_edition,
                      gm_error *err);
/* A file that cannot be loaded gives a map with its damage set. NULL is out of memory. */
gm_map *gm_map_load(gm_resources *resources, const gm_state_dir *dir, const char *name, gm_error *err);
/* Ends its changes and listeners, and removes its file. */
bool gm_map_delete(gm_map *map, gm_error *err);
void gm_map_free(gm_map *map);

/* The caller of these two holds the turn. */
void gm_map_publish(gm_map *map, gm_snapshot *snapshot);
/* Lets go of the tiles outside a range that the store has. */
void gm_map_trim(gm_map *map, gm_tile_range kept);
