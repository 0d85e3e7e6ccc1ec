#include "engine/map/change.h"

#include <stdlib.h>
#include <uv.h>

#include "engine/map/clock.h"
#include "engine/map/flush.h"
#include "engine/map/watch.h"
#include "engine/packing.h"

static void repeat(const gm_receipt *earlier, uint64_t points, gm_change *change, gm_error *err)
{
    if (earlier->received != points)
        gm_fail(
            err, GM_CONFLICT,
            "this Idempotency-Key made version %ju, from %ju points, not %ju; give each batch its own key",
            (uintmax_t)earlier->version, (uintmax_t)earlier->received, (uintmax_t)points);
    change->is_repeat = earlier->received == points;
    change->receipt = *earlier;
    change->receipt.key = NULL;
}

bool gm_change_is_known(gm_map *map, const gm_change *change)
{
    pthread_mutex_lock(&map->noting);
    bool is_known = change->key && gm_receipts_find(&map->receipts, change->key);
    pthread_mutex_unlock(&map->noting);
    return is_known;
}

/* Its window's tiles, and a copy of each. Only a stored map has anything to gain by waiting. */
static uint64_t room_to_book(gm_map *map)
{
    gm_head head = gm_map_head(map);
    gm_tile_range window = gm_tiles_under(&head.first);
    return map->store ? 2 * gm_range_size(&window) * gm_tile_bytes(gm_channels_of_map(&map->options)) : 0;
}

bool gm_change_begin(gm_map *map, gm_task *task, gm_change *change, uint64_t points, gm_draft *draft)
{
    *draft = (gm_draft){.task = task};
    gm_promote(GM_URGENT); /* Batches wait for it. */
    if (map->store)
        gm_book_tile_room(map->resources, room_to_book(map));
    pthread_mutex_lock(&map->turn);
    map->used_ns = uv_hrtime();
    const gm_receipt *earlier = change->key ? gm_receipts_find(&map->receipts, change->key) : NULL;
    if (earlier)
        repeat(earlier, points, change, &draft->error);
    else
        change->receipt = (gm_receipt){.version = map->head.version + 1};
    if (!gm_draft_ok(draft) || (!earlier && !gm_map_catch_up(map, &draft->error)))
        return false;
    draft->base = gm_map_snapshot(map, &draft->error);
    return draft->base && !earlier && gm_draft_open(draft, task, draft->base);
}

static bool reserve_receipt(gm_map *map, const char *key, gm_receipt *receipt, gm_error *err)
{
    pthread_mutex_lock(&map->noting);
    bool ok =
        gm_receipts_reserve(&map->receipts, err) && ((receipt->key = strdup(key)) || gm_out_of_memory(err));
    pthread_mutex_unlock(&map->noting);
    return ok;
}

/* One wrong stamp moves the map's time, but not this. */
static void note_stamp(gm_map *map, const gm_change *batch)
{
    /* A batch with no stamp goes on from the newest, which may be the wrong one, so the one before counts. */
    double clock = gm_system_time(), stamp = batch->stamp;
    if (batch->has_stamp || !map->batches) {
        map->leads[0] = map->batches ? map->leads[1] : stamp - clock;
        map->leads[1] = stamp - clock;
    } else {
        stamp = fmin(stamp, clock + map->leads[0]);
    }
    map->stamps[map->batches++ % GM_BATCHES_TO_TRUST] = stamp;
    for (size_t i = 0; i < GM_BATCHES_TO_TRUST; i++)
        stamp = GM_MIN(stamp, map->stamps[i]);
    if (map->batches >= GM_BATCHES_TO_TRUST)
        map->trusted_now = stamp;
}

/* Nothing may fail once the change is stored, so all else comes first. */
static bool publish(gm_map *map, gm_change *change, gm_draft *draft, gm_error *err)
{
    gm_snapshot *next = draft->next;
    gm_tile_range window = gm_tiles_under(&next->head.window);
    if (!gm_draft_seal(draft, window, map->store ? map->stored_version : UINT64_MAX, err) ||
        (change->show && !change->show(change->context, next, err)))
        return false;
    gm_receipt receipt = change->receipt;
    bool stores_now = map->store && (map->options.persist == GM_PERSIST_SYNC || change->staged_but);
    if ((change->key && !reserve_receipt(map, change->key, &receipt, err)) ||
        (stores_now && !gm_map_store_next(map, draft->task, next, &receipt, change->staged_but, err))) {
        free(receipt.key);
        return false;
    }
    pthread_mutex_lock(&map->noting);
    if (receipt.key)
        gm_receipts_add(&map->receipts, receipt);
    pthread_mutex_unlock(&map->noting);
    if (change->is_batch)
        note_stamp(map, change);
    if (map->watch)
        gm_watch_note(map->watch, next);
    gm_map_publish(map, next);
    gm_map_trim(map, window);
    return true;
}

bool gm_change_commit(gm_map *map, gm_change *change, gm_draft *draft, gm_error *err)
{
    bool ok = gm_draft_ok(draft);
    if (!ok)
        *err = draft->error;
    else if (change->is_repeat)
        ok = !change->show || change->show(change->context, draft->base, err);
    else
        ok = publish(map, change, draft, err);
    /* The next change may need the memory of the tiles that this one replaced. */
    gm_draft_free(draft);
    gm_snapshot_release((gm_snapshot *)draft->base);
    pthread_mutex_unlock(&map->turn);
    map->resources->tiles_booked -= room_to_book(map);
    return ok;
}

void gm_reach_over(gm_draft *draft, const gm_geometry *area)
{
    if (gm_draft_ok(draft) && draft->next->store && area->width)
        gm_geometry_enclose(&draft->next->head.extent, area, &draft->error);
}

void gm_place_window(gm_draft *draft, const double *center)
{
    gm_head *head = &draft->next->head;
    if (!gm_draft_ok(draft) || (center && !gm_geometry_center(&head->window, center, &draft->error)))
        return;
    if (!gm_geometry_same(&head->window, &draft->base->head.window))
        head->moved_at = head->version;
    if (!draft->next->store)
        head->extent = head->window;
    gm_reach_over(draft, &head->window);
    gm_draft_load_range(draft, gm_tiles_under(&head->window));
}

static size_t cells_shared(const gm_geometry *a, const gm_geometry *b)
{
    gm_geometry shared = gm_geometry_overlap(a, b);
    return gm_cell_count(&shared);
}

static bool may_lose_cells(gm_draft *draft, gm_tile_place place, const gm_forget_cells_args *args)
{
    const gm_tile *tile = gm_draft_tile(draft, place);
    gm_geometry cells = gm_tile_grid(&args->kept, place),
                had = gm_geometry_overlap(&cells, &draft->base->head.window);
    return tile && (tile->planes.estimate || tile->planes.sight) &&
           (tile->oldest < args->oldest || args->now < draft->base->head.now ||
            cells_shared(&cells, &args->erased) ||
            (args->kept.width && cells_shared(&had, &args->kept) < gm_cell_count(&had)));
}

void gm_forget(gm_draft *draft, const gm_tile_list *places, const gm_geometry *erased)
{
    const gm_snapshot *next = draft->next;
    gm_forget_cells_args args = {.kept = next->store ? (gm_geometry){0} : next->head.window,
                                 .erased = erased ? *erased : (gm_geometry){0},
                                 .oldest = gm_snapshot_oldest(next),
                                 .now = next->head.now};
    gm_tile_list chosen = {0};
    GM_EACH(const gm_tile_entry, entry, places)
        if (gm_draft_ok(draft) && may_lose_cells(draft, entry->place, &args))
            gm_tiles_add(&chosen, (gm_tile_entry){.place = entry->place}, &draft->error);
    uint32_t count = gm_draft_edit(draft, &chosen, GM_CHANNEL(estimate), gm_null(), &args.edit);
    gm_run(draft->task->queue, GM_OP_forget_cells, &args, GM_TILE_CELLS, count);
    gm_tiles_free(&chosen);
}

void gm_forget_under(gm_draft *draft, const gm_geometry *area, const gm_geometry *erased)
{
    gm_tile_range range = gm_tiles_under(area);
    gm_tile_list places = {0};
    GM_EACH(const gm_tile_entry, entry, &draft->next->tiles)
        if (gm_draft_ok(draft) && gm_range_has(&range, entry->place))
            gm_tiles_add(&places, (gm_tile_entry){.place = entry->place}, &draft->error);
    gm_forget(draft, &places, erased);
    gm_tiles_free(&places);
}

gm_filter gm_filter_for(const gm_draft *draft, const gm_options *options)
{
    double up = gm_units_or_metres(draft->next->head.crs.units).up;
    return (gm_filter){draft->next->options->variance_growth / (up * up), options->noise_floor / up,
                       options->gate, options->min_jump / up};
}
