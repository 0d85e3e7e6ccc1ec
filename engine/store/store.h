/* engine/store/store.h: one map's tiles on disk, as each version that is being read has them.
 *
 * A tile that is replaced stays for as long as a view needs it. A call that fails has changed nothing that
 * this process can see. Any thread may call; calls that reach the file take turns. */
#pragma once

#include "engine/store/map_file.h"
#include "engine/store/receipts.h"
#include "engine/store/view.h"
#include "engine/zones.h"

/* Reads all but the tiles. A file that cannot be read is left as it is. */
gm_store *gm_store_open(const gm_state_dir *dir, const char *name, gm_head *head, gm_params *options,
                        gm_receipts *receipts, gm_error *err);
/* Those of the last commit. They last until the next. */
gm_zones *gm_store_zones(gm_store *store);
/* Lets go of the file, and leaves its log as it is. Later calls fail. */
void gm_store_abandon(gm_store *store);
void gm_store_close(gm_store *store); /* Folds the log into the file. Accepts NULL. */

/* Neither waits for the disk. A view must stay as it is while it is pinned. */
void gm_store_pin(gm_store *store, gm_store_view *view);
void gm_store_unpin(gm_store *store, gm_store_view *view);

/* Replaces the buffer's contents with the tile's bytes and then its patches'; none if the view has no such
 * tile. */
bool gm_store_load(gm_store *store, const gm_store_view *view, gm_tile_place place, gm_buffer *bytes,
                   gm_error *err);

typedef struct {
    gm_tile_place place;
    int64_t size;  /* Negative until gm_store_measure, for one from format 1. */
    double newest; /* None of its cells was seen later. */
    bool is_patched;
} gm_stored_tile;

/* Appends, in order, the view's tiles that lie in the range and are not resident. */
bool gm_store_list(gm_store *store, const gm_store_view *view, gm_tile_range range, gm_buffer *tiles,
                   gm_error *err);
bool gm_store_measure(gm_store *store, gm_stored_tile *tile, gm_error *err);

typedef struct {
    gm_tile_place place;
    uint64_t changed; /* The version that made it. */
    double newest;    /* The time at which any of its cells was last seen. */
    gm_buffer bytes;  /* None, to remove the tile. */
    bool is_patch;    /* To the tile that the store has. */
} gm_packed_tile;

typedef struct {
    const gm_head *head;
    const gm_buffer *tiles, *receipts; /* Of gm_packed_tile and gm_receipt. */
    /* Unless this is NULL, the staged tiles become part of the commit, but for those at these places. */
    const gm_buffer *staged_but;
    gm_zones *zones;
} gm_commit;

/* Once this returns true, the commit survives a power cut. A disk that will not take it is GM_NO_SPACE. */
bool gm_store_commit(gm_store *store, const gm_commit *commit, gm_error *err);

/* A change that is too large for memory writes its tiles beforehand, where no version sees them. These
 * replace any that were staged at the places. One caller stages at a time, and then ends, with a commit or
 * without. */
bool gm_store_stage(gm_store *store, const gm_buffer *places, const gm_buffer *tiles, gm_error *err);
void gm_store_end_staging(gm_store *store);

uint64_t gm_random_id(void); /* From the kernel, or failing that from the clock. */
