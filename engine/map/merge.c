/* A large state is merged beside the map's batches. Its tiles outside the window are merged with a
 * snapshot's, and staged in the file. Those that the map has changed meanwhile are done again. One short
 * change then merges the rest, and adopts the staged ones. */
#include "engine/map/merge.h"

#include "engine/map/align.h"
#include "engine/map/clock.h"
#include "engine/map/flush.h"
#include "engine/map/levelling.h"
#include "engine/map/watch.h"

enum { TILES_AT_ONCE = 64, TILES_STAGED_AT_ONCE = 16, MOST_PASSES = 8, RETRY_MS = 10 };

typedef struct {
    gm_map *map;
    gm_task *task;
    gm_incoming incoming;
    gm_tile_list places; /* All. In `changed`, 1 marks one whose staged tile is up to date. */
    bool has_staged;
    bool map_was_new; /* When the state was levelled... */
    bool is_outdated; /* ...and it is no longer, which matters. */
} merging;

static void merge_some(gm_draft *draft, gm_incoming *self, const gm_tile_entry *places, size_t count)
{
    gm_task *task = draft->task;
    gm_tile_list others = {0};
    if (gm_draft_ok(draft) && gm_buffer_append(&others, places, count * sizeof *places, &draft->error))
        gm_unpack_tiles(task, gm_incoming_tile, self, self->fields, gm_backend_pool(task->resources->backend),
                        &others, &draft->error);
    gm_planes planes[TILES_AT_ONCE] = {0};
    unsigned channels = GM_CHANNEL(estimate);
    for (size_t i = 0; gm_draft_ok(draft) && i < count; i++) {
        const gm_tile *tile = ((const gm_tile_entry *)others.bytes)[i].tile;
        planes[i] = tile ? tile->planes : planes[i];
        channels |= gm_channels_in(&planes[i]);
    }
    if (channels & GM_CHANNEL(fields))
        draft->next->head.fed_fields = (1U << GM_MOST_FIELDS) - 1;
    gm_draft_load_places(draft, &others);
    gm_forget(draft, &others, NULL);
    gm_merge_tiles_args args = {.others = gm_upload(task->queue, planes, sizeof planes),
                                .filter = gm_filter_for(draft, draft->next->options)};
    uint32_t jobs = gm_draft_edit(draft, &others, channels, -HUGE_VAL, &args.edit);
    gm_run(task->queue, GM_OP_merge_tiles, &args, GM_TILE_CELLS, jobs);
    gm_draft_collect(draft);
    gm_free(task->queue, args.others);
    gm_tiles_free(&others);
}

/* The newer stamp wins. A tie goes by the positions' bytes, so that the order of merges does not count. */
static bool has_newer_sensor(const gm_incoming *incoming, const gm_head *head)
{
    const gm_state_head *state = &incoming->state->head;
    if (state->now + incoming->delay != head->now || incoming->delay != 0)
        return state->now + incoming->delay > head->now;
    int order = memcmp((const uint8_t *)state->sensor, (const uint8_t *)head->origin, sizeof head->origin);
    if (!order)
        order = memcmp((const uint8_t *)state->start, (const uint8_t *)gm_start_of(head), sizeof head->start);
    return isfinite(state->now) && order > 0;
}

/* The newest pose says where the ground is. A map that is not aligned keeps its own heights. */
static void take_sensor(gm_draft *draft, const gm_incoming *incoming)
{
    gm_head *head = &draft->next->head;
    const gm_state_head *state = &incoming->state->head;
    memcpy(head->origin, state->sensor, sizeof head->origin);
    gm_set_start(head, state->start);
    head->origin[2] += incoming->rise;
    head->start[2] += incoming->rise;
    if (!isfinite(head->now))
        head->clocks.shift = state->shift;
    head->stay = (gm_stay){0};
    if (!isfinite(head->now) || draft->next->options->align)
        gm_set_offset(head, state->offset - incoming->rise);
}

static void advance_clock(gm_draft *draft, gm_incoming *incoming)
{
    gm_advance_clock(draft, incoming->state->head.now + incoming->delay);
    incoming->oldest = fmax(incoming->state->head.oldest + incoming->delay, gm_snapshot_oldest(draft->next));
}

/* In a draft that is thrown away, and a task of its own, so that nothing adds up. */
static bool stage_some(merging *self, const gm_snapshot *base, const gm_tile_entry *entries, size_t count,
                       gm_error *err)
{
    gm_task task = gm_task_for(base->resources);
    gm_draft draft;
    gm_buffer places = {0}, packed = {0};
    if (gm_draft_open(&draft, &task, base)) {
        draft.pool = gm_backend_pool(base->resources->backend);
        advance_clock(&draft, &self->incoming);
        merge_some(&draft, &self->incoming, entries, count);
        gm_tiles_evict(&draft.edited, GM_NO_TILES, 0);
    }
    for (size_t i = 0; gm_draft_ok(&draft) && i < count; i++)
        gm_buffer_append(&places, &entries[i].place, sizeof(gm_tile_place), &draft.error);
    if (!gm_draft_ok(&draft))
        *err = draft.error;
    bool ok = gm_draft_ok(&draft) &&
              gm_pack_tiles(&task, base->resources->workers, self->incoming.fields, &draft.edited, NULL,
                            &packed, err) &&
              gm_store_stage(base->store, &places, &packed, err);
    self->has_staged |= ok;
    gm_free_packed(&packed);
    gm_buffer_free(&places);
    gm_draft_free(&draft);
    gm_task_end(&task);
    return ok;
}

/* Lists the places that have no staged tile that is up to date. Tiles in memory hide the file's, so none of
 * those counts as staged, and `far_only` leaves them out. */
static bool list_left(merging *self, gm_watch *news, const gm_snapshot *snapshot, bool far_only,
                      gm_tile_list *left, gm_error *err)
{
    gm_tile_range window = gm_tiles_under(&snapshot->head.window);
    GM_EACH(gm_tile_entry, entry, &self->places) {
        bool is_near = gm_range_has(&window, entry->place) || gm_tiles_find(&snapshot->tiles, entry->place);
        if (is_near || (entry->changed && gm_watch_saw(news, entry->place)))
            entry->changed = 0;
        if (!entry->changed && !(far_only && is_near) && !gm_tiles_add(left, *entry, err))
            return false;
    }
    return true;
}

/* Sets *is_done, and stages nothing, if so few are left that the change can take them. */
static bool stage_far_tiles(merging *self, bool *is_done, gm_error *err)
{
    gm_watch news = {0};
    gm_tile_list left = {0};
    gm_snapshot *base = gm_map_flush(self->map, err) ? gm_watch_catch_up(self->map, &news, err) : NULL;
    bool ok = base && list_left(self, &news, base, true, &left, err);
    size_t count;
    const gm_tile_entry *entries = gm_tiles_items(&left, &count);
    *is_done = count <= TILES_STAGED_AT_ONCE;
    for (size_t done = 0; ok && !*is_done && done < count; done += TILES_STAGED_AT_ONCE)
        ok = stage_some(self, base, entries + done, GM_MIN((size_t)TILES_STAGED_AT_ONCE, count - done), err);
    for (size_t i = 0; ok && !*is_done && i < count; i++)
        gm_tiles_find(&self->places, entries[i].place)->changed = 1;
    gm_snapshot_release(base);
    gm_tiles_free(&left);
    gm_tiles_free(&news.places);
    return ok;
}

static void merge_rest(gm_draft *draft, merging *self, gm_buffer *merged_places)
{
    gm_head *head = &draft->next->head;
    gm_incoming *incoming = &self->incoming;
    const gm_state_head *state = &incoming->state->head;
    self->is_outdated =
        self->map_was_new && isfinite(head->now) &&
        (state->offset != 0 || state->shift != 0 || head->offset != 0 || head->clocks.shift != 0);
    if (self->is_outdated)
        gm_fail(&draft->error, GM_CONFLICT, "the map had its first batch during the merge");
    if (gm_draft_ok(draft))
        gm_zones_merge(&draft->next->zones, state->zones, &draft->task->warnings, &draft->error);
    gm_crs_join(&head->crs, &state->crs, "the map and the state", &draft->task->warnings);
    if (has_newer_sensor(incoming, head))
        take_sensor(draft, incoming);
    advance_clock(draft, incoming);
    gm_place_window(draft, NULL);
    gm_forget_under(draft, &head->window, NULL);
    if (gm_draft_ok(draft) && !draft->next->store) {
        incoming->taken = gm_geometry_overlap(&incoming->taken, &head->window);
        if (gm_warn_of_cells_left_out(incoming, &draft->task->warnings, &draft->error))
            gm_incoming_places(incoming, &self->places, &draft->error);
    }
    gm_reach_over(draft, &incoming->taken);
    gm_tile_list left = {0};
    if (gm_draft_ok(draft))
        list_left(self, self->map->watch, draft->next, false, &left, &draft->error);
    size_t count;
    const gm_tile_entry *entries = gm_tiles_items(&left, &count);
    for (size_t done = 0; gm_draft_ok(draft) && done < count; done += TILES_AT_ONCE)
        merge_some(draft, incoming, entries + done, GM_MIN((size_t)TILES_AT_ONCE, count - done));
    for (size_t i = 0; gm_draft_ok(draft) && i < count; i++)
        gm_buffer_append(merged_places, &entries[i].place, sizeof(gm_tile_place), &draft->error);
    gm_tiles_free(&left);
}

static bool commit(merging *self, gm_change *change, gm_error *err)
{
    gm_draft next;
    gm_buffer merged_places = {0};
    change->staged_but = self->has_staged ? &merged_places : NULL;
    if (gm_change_begin(self->map, self->task, change, 0, &next))
        merge_rest(&next, self, &merged_places);
    bool ok = gm_change_commit(self->map, change, &next, err);
    change->staged_but = NULL;
    gm_buffer_free(&merged_places);
    return ok;
}

static bool merge_beside_batches(merging *self, gm_change *change, gm_error *err)
{
    gm_watch watch;
    while (!gm_watch_try(self->map, &watch)) {
        if (!gm_may_go_on(err))
            return false;
        gm_rest(RETRY_MS);
    }
    bool ok = true, is_done = self->places.size <= TILES_STAGED_AT_ONCE * sizeof(gm_tile_entry) ||
                              gm_change_is_known(self->map, change);
    for (int pass = 0; ok && !is_done && pass < MOST_PASSES; pass++)
        ok = stage_far_tiles(self, &is_done, err);
    ok = ok && commit(self, change, err);
    gm_store_end_staging(self->map->store);
    gm_watch_end(self->map, &watch);
    return ok;
}

static bool try_merge(merging *self, gm_change *change, gm_error *err)
{
    gm_snapshot *map = gm_map_snapshot(self->map, err);
    bool ok = map && gm_incoming_line_up(&map->head.window, &self->incoming, err) &&
              gm_level_incoming(&self->incoming, map, err);
    self->map_was_new = ok && !isfinite(map->head.now);
    gm_snapshot_release(map);
    ok = ok && (self->map->store ? gm_incoming_places(&self->incoming, &self->places, err) &&
                                       merge_beside_batches(self, change, err)
                                 : commit(self, change, err));
    gm_tiles_free(&self->places);
    return ok;
}

bool gm_map_merge(gm_map *map, gm_task *task, const gm_state *state, gm_change *change, gm_error *err)
{
    merging first = {.map = map,
                     .task = task,
                     .incoming = {.state = state, .fields = &map->options.channels}},
            second = first;
    if (map->store && map->options.has.max_disk && state->received > map->options.max_disk / 4 * 3)
        gm_warn(&task->warnings,
                "the state is too large for the map's max_disk, so its oldest tiles will go");
    return try_merge(&first, change, err) || (first.is_outdated && try_merge(&second, change, err));
}
