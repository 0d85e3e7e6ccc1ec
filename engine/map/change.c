/* From one version to the next: plan it, make the tiles that differ, store them, show them. */
#include <stdlib.h>
#include <time.h>

#include "engine/map/internal.h"

enum { LATE_SECONDS = 60 };

typedef struct {
    gm_map *map;
    gm_queue *queue;
    const map_edit *edit;
    map_head head;
    gm_change change;
    incoming_tiles incoming;
    tile_set candidates; /* The places to look at. */
    tile_set fresh;      /* The tiles that differ. */
    bool drops;          /* Some of them are stored tiles that are emptied without being loaded. */
    bool wipes;          /* All of them are. */
    map_receipt receipt;
} transition;

static double system_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* With no stamp, the map's time goes on from its newest at the pace of the system's. */
static void plan_time(transition *self)
{
    map_head *head = &self->head;
    const map_edit *edit = self->edit;
    double clock = system_time(), stamp = edit->state ? edit->state->now : head->now;
    if (edit->batch)
        stamp = edit->stamp           ? *edit->stamp
                : isfinite(head->now) ? fmin(head->now + fmax(clock - head->clock, 0), GM_STAMP_LIMIT)
                                      : clock;
    if (edit->batch && stamp < map_oldest_kept(self->map, head))
        gm_warn(
            edit->warnings,
            "the stamp is %.6g s before the map's newest, past max_age, so these points were dropped; give "
            "all senders one clock, or to start its time anew, delete the map",
            head->now - stamp);
    else if (edit->batch && head->now - stamp > LATE_SECONDS)
        gm_warn(edit->warnings,
                "the stamp is %.6g s before the map's newest, so these points count as old; do all senders "
                "use one clock?",
                head->now - stamp);
    if (stamp > head->now) {
        head->now = stamp;
        head->clock = clock;
    }
    self->change.stamp = stamp;
    self->change.oldest = map_oldest_kept(self->map, head);
}

static void plan_batch(transition *self)
{
    const gm_settings *settings = self->edit->settings ? self->edit->settings : &self->map->settings;
    const gm_fusion_options *fusion = &settings->fusion;
    gm_change *change = &self->change;
    change->filter = (gm_filter){self->map->settings.map.variance_growth, fusion->noise_floor, fusion->gate,
                                 fusion->min_jump};
    if (!self->edit->batch || change->stamp < change->oldest)
        return;
    change->batch = *self->edit->batch;
    change->sight = (gm_sight){.rays = self->edit->rays, .reach = fusion->clear_range};
    change->clear_after = (uint32_t)fusion->clear_after;
    memcpy(change->sight.origin, settings->rules.origin, sizeof change->sight.origin);
    memcpy(self->head.origin, settings->rules.origin, sizeof self->head.origin);
}

static bool reach_over(transition *self, const gm_geometry *area, gm_error *err)
{
    return !self->map->stored || !area->width || gm_geometry_enclose(&self->head.extent, area, err);
}

static bool plan_window(transition *self, gm_error *err)
{
    map_head *head = &self->head;
    if (self->edit->center && !gm_geometry_center(&head->window, self->edit->center, err))
        return false;
    if (head->window.col != self->map->head.window.col || head->window.row != self->map->head.window.row)
        head->moved_at = head->version;
    self->change.kept = head->window;
    self->change.bounded = !self->map->stored;
    if (!self->map->stored)
        head->extent = head->window;
    /* The window may have moved on while the batch came in. A stored map keeps it all the same. */
    const gm_geometry *batch = &self->change.batch.grid;
    return reach_over(self, &head->window, err) &&
           tile_set_add_range(&self->candidates, gm_tiles_under(&head->window), err) &&
           (!self->map->stored || !batch->width ||
            tile_set_add_range(&self->candidates, gm_tiles_under(batch), err));
}

/* A tile's cells beyond the extent are empty already. */
static bool is_erased_whole(const transition *self, gm_tile_place place)
{
    gm_geometry tile = {.col = gm_tile_col(place, 0),
                        .row = gm_tile_row(place, 0),
                        .width = GM_TILE_SIDE,
                        .height = GM_TILE_SIDE};
    gm_geometry used = gm_geometry_overlap(&tile, &self->head.extent),
                erased = gm_geometry_overlap(&tile, &self->change.erased);
    return gm_cell_count(&erased) == gm_cell_count(&used);
}

/* Drops every tile, so it needs no memory and frees it all. No cell is left to tell `since` what changed. */
static bool plan_wiping(transition *self, gm_error *err)
{
    self->head.moved_at = self->head.version;
    self->drops = self->wipes = true;
    return map_list_tiles(self->map, gm_tiles_under(&self->head.extent), &self->fresh, err);
}

static bool plan_erasing(transition *self, gm_error *err)
{
    gm_geometry *erased = &self->change.erased;
    if (!gm_geometry_window(&self->head.extent, *self->edit->erased, erased, err))
        return false;
    gm_tile_range window = gm_tiles_under(&self->head.window);
    tile_set places = {0};
    bool ok = map_list_tiles(self->map, gm_tiles_under(erased), &places, err);
    size_t count;
    const map_tile *tiles = tile_set_items(&places, &count);
    for (size_t i = 0; ok && i < count; i++) {
        bool dropped = !gm_range_has(&window, tiles[i].place) && is_erased_whole(self, tiles[i].place);
        ok = tile_set_add(dropped ? &self->fresh : &self->candidates, tiles[i].place, err);
        self->drops |= dropped;
    }
    tile_set_free(&places);
    return ok;
}

/* The newer stamp wins. Any total order would do for a tie, so long as that of the merges does not count. */
static bool has_newer_sensor(const gm_state *state, const map_head *head)
{
    if (state->now != head->now)
        return state->now > head->now;
    return isfinite(state->now) &&
           memcmp((const uint8_t *)state->sensor, (const uint8_t *)head->origin, sizeof head->origin) > 0;
}

static bool plan_merging(transition *self, gm_error *err)
{
    if (has_newer_sensor(self->edit->state, &self->map->head))
        memcpy(self->head.origin, self->edit->state->sensor, sizeof self->head.origin);
    incoming_tiles *incoming = &self->incoming;
    return map_unpack_state(self->map, self->queue, self->edit->state, &self->head, incoming,
                            self->edit->warnings, err) &&
           reach_over(self, &incoming->area, err) &&
           gm_buffer_append(&self->candidates.list, incoming->places.list.bytes, incoming->places.list.size,
                            err);
}

static bool plan(transition *self, gm_error *err)
{
    self->head = self->map->head;
    self->change.version = ++self->head.version;
    plan_time(self);
    plan_batch(self);
    if (self->edit->erase && !self->edit->erased)
        return plan_wiping(self, err);
    if (!plan_window(self, err) || (self->edit->erase && !plan_erasing(self, err)) ||
        (self->edit->state && !plan_merging(self, err)))
        return false;
    tile_set_sort(&self->candidates);
    return map_hold_tiles(self->map, self->queue, &self->candidates, err);
}

static size_t list_jobs(const transition *self, gm_tile_job *jobs)
{
    size_t count, used = 0, incoming_count;
    const map_tile *candidates = tile_set_items(&self->candidates, &count);
    const map_tile *incoming = tile_set_items(&self->incoming.places, &incoming_count);
    for (size_t i = 0; i < count; i++) {
        gm_tile_place place = candidates[i].place;
        const gm_block *old = tile_set_find(&self->map->tiles, place)->block;
        const map_tile *merged = tile_set_find(&self->incoming.places, place);
        if (!old && !merged && !self->change.batch.stats)
            continue;
        jobs[used] = (gm_tile_job){.place = place,
                                   .old = old ? old->memory : NULL,
                                   .merged = merged ? &self->incoming.tiles[merged - incoming] : NULL,
                                   .slot = used};
        used++;
    }
    return used;
}

static bool add_fresh_tile(transition *self, gm_tile_job *job, gm_error *err)
{
    gm_block *block = gm_pool_take(self->map->home->tile_pool, sizeof(gm_tile), err);
    if (!block)
        return false;
    job->fresh = block->memory;
    if (gm_buffer_append(&self->fresh.list, &(map_tile){.place = job->place, .block = block},
                         sizeof(map_tile), err))
        return true;
    gm_pool_give(block);
    return false;
}

static bool make_tiles(transition *self, gm_tile_job *jobs, gm_error *err)
{
    gm_queue *queue = self->queue;
    size_t count = list_jobs(self, jobs), renewed = 0;
    uint8_t *fates = gm_alloc(queue, count * GM_TILE_CELLS), *flags = gm_alloc_zeroed(queue, count);
    GM_RUN(queue, judge_cells, GM_TILE_CELLS, (uint32_t)count, .change = self->change,
           .jobs = gm_upload(queue, jobs, count * sizeof *jobs), .fates = fates, .changed = flags);
    const uint8_t *changed = gm_fetch(queue, flags, count);
    if (!changed)
        return gm_wait(queue, err);
    for (size_t i = 0; i < count; i++) {
        jobs[renewed] = jobs[i];
        if (changed[i] && !add_fresh_tile(self, &jobs[renewed++], err))
            return false;
    }
    GM_RUN(queue, renew_cells, GM_TILE_CELLS, (uint32_t)renewed, .change = self->change,
           .jobs = gm_upload(queue, jobs, renewed * sizeof *jobs), .fates = fates);
    return gm_wait(queue, err);
}

static bool compute(transition *self, gm_error *err)
{
    size_t count;
    tile_set_items(&self->candidates, &count);
    gm_buffer jobs = {0};
    bool ok = count == 0 || (gm_buffer_reserve(&jobs, count * sizeof(gm_tile_job), err) &&
                             make_tiles(self, (gm_tile_job *)jobs.bytes, err));
    gm_buffer_free(&jobs);
    map_tile *fresh = tile_set_items(&self->fresh, &count);
    for (size_t i = 0; i < count; i++)
        fresh[i].changed = self->head.version;
    return ok;
}

static bool store_now(transition *self, gm_error *err)
{
    gm_map *map = self->map;
    if (!map->stored || map->settings.map.persist != GM_PERSIST_SYNC)
        return true;
    size_t count;
    const map_tile *tiles = tile_set_items(&self->fresh, &count);
    packed_tiles packed;
    bool ok =
        map_fetch_tiles(self->queue, map->home->workers, tiles, count, &packed, err) &&
        map_pack_tiles(&packed, err) &&
        map_store_commit(
            map->store,
            &(map_commit){self->head, packed.items, count, &self->receipt, self->receipt.key != NULL}, err);
    map_free_packed(&packed);
    if (ok)
        map->stored_version = self->head.version;
    return ok;
}

/* Nothing may fail once the change is stored, so room is made first. Readers go on during the commit, unless
 * it removes tiles that they would look for in the store. */
static bool store_and_show(transition *self, gm_error *err)
{
    gm_map *map = self->map;
    pthread_rwlock_wrlock(&map->showing);
    bool ok = tile_set_reserve(&map->tiles, &self->fresh, err) && map_receipts_reserve(&map->receipts, err);
    if (!self->drops)
        pthread_rwlock_unlock(&map->showing);
    ok = ok && store_now(self, err);
    if (!self->drops)
        pthread_rwlock_wrlock(&map->showing);
    if (ok) {
        tile_set_absorb(&map->tiles, &self->fresh);
        map->head = self->head;
        if (self->receipt.key)
            map_receipts_add(&map->receipts, self->receipt);
        self->receipt.key = NULL;
        map_history_add(&map->history, &map->head, self->wipes);
    }
    map_evict_tiles(map);
    pthread_rwlock_unlock(&map->showing);
    return ok;
}

static map_receipt receipt_for(const map_edit *edit)
{
    const gm_point_counts *points = edit->points ? edit->points : &(gm_point_counts){0};
    return (map_receipt){
        NULL, 0, points->received, points->binned, points->outside, points->filtered, points->invalid};
}

static bool advance(gm_map *map, gm_queue *queue, const map_edit *edit, map_outcome *outcome, gm_error *err)
{
    transition self = {.map = map, .queue = queue, .edit = edit, .receipt = receipt_for(edit)};
    self.receipt.version = map->head.version + 1;
    self.receipt.key = edit->key ? strdup(edit->key) : NULL;
    bool ok = (!edit->key || self.receipt.key || gm_out_of_memory(err)) && plan(&self, err) &&
              compute(&self, err) && store_and_show(&self, err);
    if (ok) {
        outcome->receipt = self.receipt;
    } else {
        gm_wait(queue, &(gm_error){0});
        map_shed_tiles(map);
    }
    free(self.receipt.key);
    tile_set_free(&self.fresh);
    tile_set_free(&self.candidates);
    tile_set_free(&self.incoming.places);
    return ok;
}

static bool repeat(const map_receipt *earlier, const map_edit *edit, map_outcome *outcome, gm_error *err)
{
    if (earlier->received != receipt_for(edit).received)
        return gm_fail(
            err, GM_CONFLICT,
            "this Idempotency-Key made version %ju, from %ju points, not %ju; give each batch its own key",
            (uintmax_t)earlier->version, (uintmax_t)earlier->received, (uintmax_t)receipt_for(edit).received);
    *outcome = (map_outcome){.receipt = *earlier, .repeated = true};
    outcome->receipt.key = NULL;
    return true;
}

/* What waits in memory stays bounded: a map goes no faster than its disk, and stops when that fails. */
static bool catch_up(gm_map *map, gm_error *err)
{
    if (!map->flush_failed && !map_has_backlog(map))
        return true;
    bool ok = map_flush(map, err);
    map_shed_tiles(map);
    return ok;
}

bool map_change(gm_map *map, gm_queue *queue, const map_edit *edit, map_outcome *outcome, gm_error *err)
{
    *outcome = (map_outcome){0};
    pthread_mutex_lock(&map->changing);
    const map_receipt *earlier = edit->key ? map_receipts_find(&map->receipts, edit->key) : NULL;
    bool ok = map_check_alive(map, err) &&
              (earlier ? repeat(earlier, edit, outcome, err)
                       : catch_up(map, err) && advance(map, queue, edit, outcome, err)) &&
              (!edit->reading || map_read(map, queue, edit->reading, err));
    pthread_mutex_unlock(&map->changing);
    return ok;
}
