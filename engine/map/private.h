/* engine/map/private.h: a map's insides, and the part of map.c that only the engine calls.
 * Locks are taken in the order in which they stand here, and then the store's or the history's. */
#pragma once

#include "engine/snapshot.h"

typedef struct gm_map gm_map;

enum { GM_BATCHES_TO_TRUST = 100 };

/* Where a map has changed, for a long task that works beside its changes. */
typedef struct {
    gm_tile_list places;
    size_t sorted_size;
    bool is_everywhere;
} gm_watch;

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

    _Atomic uint64_t used_ns; /* When it was last changed or read; 0 once it has left memory. */
    atomic_bool is_waking;

    pthread_mutex_t watching; /* Held by the one long task that `watch` is for. */

    /* Held for a whole change, and by whoever replaces `current`. Guards the next four. */
    pthread_mutex_t turn;
    gm_watch *watch;
    double stamps[GM_BATCHES_TO_TRUST]; /* Of the latest batches. */
    double leads[2];                    /* Of the last two stamps that were given, over the system's clock. */
    uint64_t batches;
    _Atomic double trusted_now; /* The least of `stamps`, once that is full. */

    pthread_mutex_t flushing; /* Held while a version is stored. */
    _Atomic uint64_t stored_version;
    _Atomic uint64_t flush_round;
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

/* Not under max_disk, where patches would push out old tiles. */
bool gm_map_takes_patches(const gm_map *map);

/* The caller of these holds the turn. */
void gm_map_publish(gm_map *map, gm_snapshot *snapshot);
/* One that is not yet sealed, and differs from the current one only in which tiles are in memory. */
void gm_map_publish_same(gm_map *map, gm_snapshot *snapshot);
/* Lets go of the tiles outside a range that the store has, and says whether there were any. */
bool gm_map_trim(gm_map *map, gm_tile_range kept);
