/* engine/store/store.h: one map's SQLite file. docs/storage.md has the format.
 * A call that fails has changed nothing that this process can see. Any thread may call; calls take turns. */
#pragma once

#include "engine/map/tile_set.h"
#include "engine/options/params.h"
#include "engine/store/head.h"
#include "engine/store/receipts.h"
#include "engine/store/state.h"
#include "engine/store/state_dir.h"

typedef struct map_store map_store;

bool map_store_create(const state_dir *dir, const char *name, const map_head *head, const gm_params *options,
                      gm_error *err);
/* Checks the file and reads all but its tiles. A file that does not pass is left as it is. */
map_store *map_store_open(const state_dir *dir, const char *name, map_head *head, gm_params *options,
                          map_receipts *receipts, gm_error *err);
/* Folds the log into the file, unless `untouched`. Accepts NULL. */
void map_store_close(map_store *store, bool untouched);

/* Replaces the buffer's contents with the tile's bytes; none if it is not stored. */
bool map_store_load(map_store *store, gm_tile_place place, gm_buffer *bytes, gm_error *err);
/* Adds the places of the stored tiles in the range. */
bool map_store_list(map_store *store, gm_tile_range range, tile_set *places, gm_error *err);

typedef struct {
    map_head head;
    const gm_state_tile *tiles; /* One of no bytes is removed. */
    size_t tile_count;
    const map_receipt *receipts;
    size_t receipt_count;
} map_commit;

/* Once this returns true, the commit survives a power cut. A disk that will not take it is GM_NO_SPACE. */
bool map_store_commit(map_store *store, const map_commit *commit, gm_error *err);
