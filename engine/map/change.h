/* engine/map/change.h: what every change to a map goes through. Changes take turns. Each makes the next
 * version, shows it to its caller, stores it if it must, and only then publishes it: an error means that
 * nothing changed. */
#pragma once

#include "engine/map/draft.h"
#include "engine/map/map.h"

typedef struct {
    const char *key; /* An earlier change with this key makes this one do nothing. May be NULL. */
    /* Makes the caller's answer from the version that is about to be published; for a repeat, from the
     * current one. If it fails, so does the change. May be NULL. */
    bool (*show)(void *context, const gm_snapshot *snapshot, gm_error *err);
    void *context;
    const gm_crs *crs; /* Of a batch's points, after their pose. May be NULL. */

    /* The kind of change sets these. */
    bool is_batch, has_stamp;
    double stamp;
    const gm_buffer *staged_but; /* As gm_commit has it. */

    gm_receipt receipt; /* Filled before `show`, with the first one's for a repeat. It has no key. */
    bool is_repeat;
} gm_change;

/* Whether a change with this key has been made. */
bool gm_change_is_known(gm_map *map, const gm_change *change);
/* Takes the turn, and opens a draft of the next version. If it returns false there is nothing to do, as it
 * has failed or the change is a repeat. Either way, gm_change_commit follows. */
bool gm_change_begin(gm_map *map, gm_task *task, gm_change *change, uint64_t points, gm_draft *draft);
bool gm_change_commit(gm_map *map, gm_change *change, gm_draft *draft, gm_error *err);

/* Steps that the kinds of change share. */

/* Slides the window, unless the centre is NULL, and loads it. */
void gm_place_window(gm_draft *draft, const double *center);
/* A stored map keeps what lies outside its window. */
void gm_reach_over(gm_draft *draft, const gm_geometry *area);
/* In these tiles, empties the cells that have expired, that a map in memory has left, or that lie in
 * `erased`, which may be NULL. */
void gm_forget(gm_draft *draft, const gm_tile_list *places, const gm_geometry *erased);
/* The same for all the loaded tiles under an area. */
void gm_forget_under(gm_draft *draft, const gm_geometry *area, const gm_geometry *erased);
gm_filter gm_filter_for(const gm_draft *draft, const gm_options *options);
