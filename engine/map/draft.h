/* engine/map/draft.h: a map's next version while it is being made.
 * It shares all tiles with its base, and copies a tile's channel only when an operation is to write it.
 * The first failure sticks: later calls do nothing, and gm_draft_seal reports it. */
#pragma once

#include "engine/snapshot.h"
#include "grid/backend/ops.h"

typedef struct {
    gm_task *task;
    gm_pool *pool; /* For its tiles: the maps', unless it is only a rehearsal. */
    const gm_snapshot *base;
    gm_snapshot *next;   /* Its head is the caller's to change. */
    gm_tile_list edited; /* Tiles of its own, which may yet turn out not to differ. */
    gm_buffer edits;
    size_t near_edited, near_next; /* Where the last looks into the two lists ended. */
    gm_error error;
} gm_draft;

/* The base must be held until the draft is freed. Free it also after a failure. */
bool gm_draft_open(gm_draft *draft, gm_task *task, const gm_snapshot *base);
void gm_draft_free(gm_draft *draft);

static inline bool gm_draft_ok(const gm_draft *draft)
{
    return draft->error.status == GM_OK;
}

/* Brings the stored tiles in a range, or at some places, into the next version's list. */
void gm_draft_load_range(gm_draft *draft, gm_tile_range range);
void gm_draft_load_places(gm_draft *draft, const gm_tile_list *places);
/* NULL if there is none in memory. Quickest for places in order. */
const gm_tile *gm_draft_tile(gm_draft *draft, gm_tile_place place);
/* Leaves no tile at these places, which need not be loaded. */
void gm_draft_remove(gm_draft *draft, gm_tile_list *places);

/* Makes these channels writable at each of the places, which are sorted and loaded, and with any point
 * channel all that a tile has. Its sight goes with its estimate. The operation gives no cell a time before
 * `oldest`; null is for gm_forget_cells, which finds out. Returns the number of jobs: 0 after a failure. */
uint32_t gm_draft_edit(gm_draft *draft, const gm_tile_list *places, unsigned channels, double oldest,
                       gm_edit *edit);
/* Waits for the edits so far, and notes what they changed. */
void gm_draft_collect(gm_draft *draft);
/* Collects, and puts the tiles that differ into the next version, which can then be read. */
bool gm_draft_seal(gm_draft *draft, gm_tile_range resident, uint64_t stored_version, gm_error *err);
