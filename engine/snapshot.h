/* engine/snapshot.h: one version's cells, of a map or a scan. It never changes, so a reader holds no lock.
 * A map's must be released before the map is, and after the work that reads it has been waited for. */
#pragma once

#include "engine/history.h"
#include "engine/store/store.h"
#include "engine/task.h"
#include "engine/tiles.h"

typedef struct {
    gm_resources *resources;
    gm_head head;
    const gm_cells *scanned; /* Of a scan, which has none of the rest. */

    const gm_options *options; /* The map's. */
    gm_history *history;
    gm_zones *zones; /* Held. */
    uint64_t serial; /* Snapshots with the same hold the same cells. */
    /* All that there are in view.resident, and elsewhere those that the store does not have yet. */
    gm_tile_list tiles;
    gm_store *store; /* NULL if not stored. */
    gm_store_view view;

    atomic_uint holders;
    bool is_pinned;
    bool passes_layers_on; /* Its successor has its serial. */
} gm_snapshot;

/* A copy, which its one holder may change until it is sealed. */
gm_snapshot *gm_snapshot_like(const gm_snapshot *other, gm_error *err);
/* From now on the store keeps its tiles, and it may be shared. */
void gm_snapshot_seal(gm_snapshot *snapshot);
gm_snapshot *gm_snapshot_hold(gm_snapshot *snapshot);
void gm_snapshot_release(gm_snapshot *snapshot); /* Accepts NULL. */

/* Cells last seen before this are forgotten. */
double gm_snapshot_oldest(const gm_snapshot *snapshot);
/* Whether the store may have tiles in the range that its list has not. */
bool gm_snapshot_reaches_store(const gm_snapshot *snapshot, const gm_tile_range *range);
/* Fills an empty list with the places of those. */
bool gm_snapshot_list_stored(const gm_snapshot *snapshot, gm_tile_range range, gm_tile_list *places,
                             gm_error *err);
/* Gives those places their tiles, in the pool's memory. */
bool gm_snapshot_load(const gm_snapshot *snapshot, gm_task *task, gm_pool *pool, gm_tile_list *places,
                      gm_error *err);
