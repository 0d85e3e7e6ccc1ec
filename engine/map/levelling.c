#include "engine/map/levelling.h"

#include <stdlib.h>

enum { MOST_TILES = 16, MOST_TRIED = 256, FEWEST_SHARED = 200 };

typedef struct {
    gm_host_tile *theirs;
    double gaps[MOST_TILES * GM_TILE_CELLS]; /* The map's height less the state's, where both have one. */
    size_t count;
} overlap;

static bool compare_tile(overlap *shared, gm_incoming *incoming, const gm_snapshot *map, gm_tile_place place,
                         gm_error *err)
{
    gm_task task = gm_task_for(map->resources);
    gm_tile_list loaded = {0};
    const gm_tile_entry *entry = gm_tiles_find(&map->tiles, place);
    bool ok = gm_task_start(&task, err);
    if (ok && !entry && gm_snapshot_reaches_store(map, &(gm_tile_range){place, place})) {
        ok = gm_tiles_add(&loaded, (gm_tile_entry){.place = place}, err) &&
             gm_snapshot_load(map, &task, gm_backend_pool(map->resources->backend), &loaded, err);
        entry = gm_tiles_find(&loaded, place);
    }
    const gm_estimate *ours = NULL, *theirs = shared->theirs->estimate;
    shared->theirs->channels = 0;
    if (ok && entry && entry->tile && entry->tile->planes.estimate) {
        ours = gm_fetch(task.queue, entry->tile->planes.estimate, GM_TILE_CELLS * sizeof *ours);
        ok = gm_queue_check(task.queue, err) && gm_incoming_tile(incoming, place, shared->theirs, err);
    }
    for (size_t i = 0; ok && ours && (shared->theirs->channels & GM_CHANNEL(estimate)) && i < GM_TILE_CELLS;
         i++)
        if (gm_estimate_exists(&ours[i]) && gm_estimate_exists(&theirs[i]))
            shared->gaps[shared->count++] = ours[i].height - theirs[i].height;
    gm_task_end(&task);
    gm_tiles_free(&loaded);
    return ok;
}

/* Of the places that both have, some that are spread evenly. */
static bool compare_tiles(overlap *shared, gm_incoming *incoming, const gm_snapshot *map, gm_error *err)
{
    gm_tile_list theirs = {0}, stored = {0}, both = {0};
    bool ok = gm_incoming_places(incoming, &theirs, err) &&
              gm_snapshot_list_stored(map, gm_tiles_under(&incoming->taken), &stored, err);
    GM_EACH(const gm_tile_entry, entry, &theirs)
        if (ok && (gm_tiles_find(&map->tiles, entry->place) || gm_tiles_find(&stored, entry->place)))
            ok = gm_tiles_add(&both, *entry, err);
    size_t count;
    const gm_tile_entry *entries = gm_tiles_items(&both, &count);
    for (size_t i = 0; ok && i < count && shared->count <= (MOST_TILES - 1) * GM_TILE_CELLS;
         i += gm_divide_up(count, MOST_TRIED))
        ok = compare_tile(shared, incoming, map, entries[i].place, err);
    gm_tiles_free(&theirs);
    gm_tiles_free(&stored);
    gm_tiles_free(&both);
    return ok;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Either map's poses may have drifted or been put right, so the ground that both hold is the judge. With
 * none, the state keeps the heights that it showed. A gap that no offset explains is between storeys. */
static bool find_rise(gm_incoming *incoming, const gm_snapshot *map, gm_error *err)
{
    double shown = incoming->state->head.offset - map->head.offset;
    overlap *shared = calloc(1, sizeof *shared);
    if (!shared)
        return gm_out_of_memory(err);
    bool ok = (shared->theirs = gm_host_tile_new(incoming->fields, err)) &&
              compare_tiles(shared, incoming, map, err);
    incoming->rise = shown;
    if (ok && shared->count >= FEWEST_SHARED) {
        qsort(shared->gaps, shared->count, sizeof *shared->gaps, rising);
        double gap = shared->gaps[shared->count / 2], slack = 0.3;
        if (gap > fmin(shown, 0) - slack && gap < fmax(shown, 0) + slack)
            incoming->rise = fabs(gap) < 0.005 ? 0 : gap;
    }
    free(shared->theirs);
    free(shared);
    return ok;
}

bool gm_level_incoming(gm_incoming *incoming, const gm_snapshot *map, gm_error *err)
{
    const gm_state_head *state = &incoming->state->head;
    const gm_head *head = &map->head;
    incoming->rise = incoming->delay = 0;
    incoming->oldest = -HUGE_VAL;
    if (!isfinite(head->now) || !isfinite(state->now))
        return true;
    /* A backup from before the clock was set back must not come from the future. */
    if (head->clocks.shift != state->shift)
        incoming->delay = fmin(head->clocks.shift - state->shift, head->now - state->now);
    return (head->offset == 0 && state->offset == 0) || find_rise(incoming, map, err);
}
