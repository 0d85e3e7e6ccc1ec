#include "engine/map/flush.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/map/private.h"
#include "engine/packing.h"

/* In tiles. With less, a small window on a fast robot would wait for the disk at every step. */
enum { SMALLEST_BACKLOG = 32 };

/* One version in this many stores every patched tile whole. Patches that go together leave whole pages free;
 * taken out one by one, they would cost more in rewritten pages than they save. */
enum { PATCH_CYCLE = 12 };

/* Patches are for the window alone, or a long drive would take several times the disk. So a tile that leaves
 * it is stored whole. */
static bool pack_beside(gm_map *map, gm_task *task, const gm_snapshot *base, const gm_snapshot *next,
                        const gm_tile_list *changed, gm_buffer *packed, gm_error *err)
{
    gm_tile_range patched =
        next->head.version % PATCH_CYCLE ? gm_tiles_under(&next->head.window) : GM_NO_TILES;
    gm_buffer patches = {0}, wholes = {0};
    bool ok = true;
    GM_EACH(const gm_tile_entry, entry, changed)
        ok = ok && gm_buffer_append(gm_range_has(&patched, entry->place) ? &patches : &wholes, entry,
                                    sizeof *entry, err);
    GM_EACH(const gm_tile_entry, entry, &base->tiles)
        if (ok && entry->tile && entry->tile->is_patched && !gm_range_has(&patched, entry->place) &&
            !gm_tiles_find(changed, entry->place) && next->head.wiped_at == base->head.wiped_at)
            ok = gm_buffer_append(&wholes, &(gm_tile_entry){entry->place, entry->tile, next->head.version},
                                  sizeof *entry, err);
    gm_workers *workers = map->resources->workers;
    ok = ok && gm_pack_tiles(task, workers, &map->options.channels, &wholes, NULL, packed, err) &&
         gm_pack_tiles(task, workers, &map->options.channels, &patches, &base->tiles, packed, err);
    gm_buffer_free(&patches);
    gm_buffer_free(&wholes);
    return ok;
}

static void note_patches(const gm_snapshot *stored, const gm_buffer *packed)
{
    GM_EACH(const gm_packed_tile, one, packed) {
        const gm_tile_entry *entry = gm_tiles_find(&stored->tiles, one->place);
        if (entry && entry->tile)
            entry->tile->is_patched = one->is_patch, entry->tile->takes_patches = true;
    }
}

/* With a base, that is what the store has, and the snapshot is not shown yet. */
static bool store(gm_map *map, gm_task *task, gm_workers *workers, const gm_snapshot *base,
                  const gm_snapshot *snapshot, const gm_buffer *receipts, const gm_buffer *staged_but,
                  gm_error *err)
{
    gm_buffer changed = {0}, packed = {0};
    bool ok = gm_task_start(task, err);
    GM_EACH(const gm_tile_entry, entry, &snapshot->tiles)
        if (ok && entry->changed > map->stored_version)
            ok = gm_buffer_append(&changed, entry, sizeof *entry, err);
    ok = ok &&
         (base ? pack_beside(map, task, base, snapshot, &changed, &packed, err)
               : gm_pack_tiles(task, workers, &map->options.channels, &changed, NULL, &packed, err)) &&
         gm_store_commit(map->store,
                         &(gm_commit){&snapshot->head, &packed, receipts, staged_but, snapshot->zones}, err);
    if (ok)
        map->stored_version = snapshot->head.version;
    if (ok && base)
        note_patches(snapshot, &packed);
    gm_free_packed(&packed);
    gm_buffer_free(&changed);
    return ok;
}

bool gm_map_store_next(gm_map *map, gm_task *task, const gm_snapshot *next, const gm_receipt *receipt,
                       const gm_buffer *staged_but, gm_error *err)
{
    gm_buffer receipts = {.bytes = (uint8_t *)receipt, .size = receipt->key ? sizeof *receipt : 0};
    if (!gm_map_flush(map, err))
        return false;
    pthread_mutex_lock(&map->flushing);
    /* A merge's staged tiles replace what a patch would build on. */
    const gm_snapshot *base = gm_map_takes_patches(map) && !staged_but ? map->current : NULL;
    bool ok = store(map, task, map->resources->workers, base, next, &receipts, staged_but, err);
    pthread_mutex_unlock(&map->flushing);
    return ok;
}

static bool copy_receipts(gm_map *map, uint64_t last_version, gm_receipts *copies, gm_error *err)
{
    size_t count;
    pthread_mutex_lock(&map->noting);
    const gm_receipt *receipts = gm_receipts_items(&map->receipts, &count);
    size_t first = count;
    while (first && receipts[first - 1].version > map->stored_version)
        first--;
    bool ok = true;
    for (; ok && first < count && receipts[first].version <= last_version; first++) {
        gm_receipt copy = receipts[first];
        ok = gm_receipts_reserve(copies, err) && ((copy.key = strdup(copy.key)) || gm_out_of_memory(err));
        if (ok)
            gm_receipts_add(copies, copy);
    }
    pthread_mutex_unlock(&map->noting);
    return ok;
}

/* In a task of its own, which nobody cancels. */
static bool store_shown(gm_map *map, const gm_snapshot *snapshot, gm_error *err)
{
    gm_task task = gm_task_for(map->resources);
    task.share.rank = GM_URGENT;
    gm_share *callers = gm_share_enter(&task.share);
    gm_receipts receipts = {0};
    bool ok = copy_receipts(map, snapshot->head.version, &receipts, err) &&
              store(map, &task, NULL, NULL, snapshot, &receipts.list, NULL, err);
    gm_receipts_free(&receipts);
    gm_task_end(&task);
    gm_share_enter(callers);
    return ok;
}

bool gm_map_flush(gm_map *map, gm_error *err)
{
    if (!map->store || map->options.persist != GM_PERSIST_INTERVAL)
        return true;
    pthread_mutex_lock(&map->flushing);
    gm_snapshot *snapshot = gm_map_snapshot(map, &(gm_error){0});
    bool ok = !snapshot || snapshot->head.version <= map->stored_version || store_shown(map, snapshot, err);
    gm_snapshot_release(snapshot);
    if (!ok && !map->flush_failed)
        gm_log(GM_LOG_ERROR, "map %s takes no changes until it can be stored: %s", map->name, err->detail);
    map->flush_failed = !ok;
    pthread_mutex_unlock(&map->flushing);
    return ok;
}

/* Whether more tiles wait outside the window to be stored than it has itself. */
static bool has_backlog(const gm_map *map)
{
    gm_tile_range window = gm_tiles_under(&map->head.window);
    size_t waiting = 0;
    GM_EACH(const gm_tile_entry, entry, &map->current->tiles)
        waiting += entry->changed > map->stored_version && !gm_range_has(&window, entry->place);
    return waiting > GM_MAX(gm_range_size(&window), (size_t)SMALLEST_BACKLOG);
}

bool gm_map_catch_up(gm_map *map, gm_error *err)
{
    if (!map->current || (!map->flush_failed && !has_backlog(map)))
        return true;
    bool ok = gm_map_flush(map, err);
    gm_map_trim(map, gm_tiles_under(&map->head.window));
    return ok;
}

bool gm_map_flush_once(gm_map *map, uint64_t round, gm_error *err)
{
    uint64_t last = map->flush_round;
    if (!map->store || last >= round || !atomic_compare_exchange_strong(&map->flush_round, &last, UINT64_MAX))
        return true;
    bool ok = gm_map_flush(map, err);
    /* A change under way trims the map itself, or leaves that to the next time. */
    if (pthread_mutex_trylock(&map->turn) == 0) {
        gm_map_trim(map, gm_tiles_under(&map->head.window));
        pthread_mutex_unlock(&map->turn);
    }
    map->flush_round = round;
    return ok;
}
