/* persist=interval: copies what has changed under the readers' lock, and stores it while batches go on. */
#include <stdlib.h>

#include "base/log.h"
#include "engine/map/internal.h"

typedef struct {
    map_head head;
    packed_tiles tiles;
    map_receipts receipts;
} snapshot;

static bool copy_receipts(const gm_map *map, map_receipts *copies, gm_error *err)
{
    size_t count;
    const map_receipt *receipts = map_receipts_items(&map->receipts, &count);
    size_t first = count;
    while (first && receipts[first - 1].version > map->stored_version)
        first--;
    for (; first < count; first++) {
        map_receipt copy = receipts[first];
        copy.key = map_receipts_reserve(copies, err) ? strdup(copy.key) : NULL;
        if (!copy.key)
            return gm_out_of_memory(err);
        map_receipts_add(copies, copy);
    }
    return true;
}

static bool take_snapshot(gm_map *map, gm_queue *queue, snapshot *taken, gm_error *err)
{
    gm_buffer changed = {0};
    size_t count;
    pthread_rwlock_rdlock(&map->showing);
    const map_tile *tiles = tile_set_items(&map->tiles, &count);
    bool ok = copy_receipts(map, &taken->receipts, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = tiles[i].changed <= map->stored_version ||
             gm_buffer_append(&changed, &tiles[i], sizeof *tiles, err);
    ok = ok && map_fetch_tiles(queue, NULL, (map_tile *)changed.bytes, changed.size / sizeof *tiles,
                               &taken->tiles, err);
    taken->head = map->head;
    pthread_rwlock_unlock(&map->showing);
    gm_buffer_free(&changed);
    return ok;
}

static bool store_changes(gm_map *map, gm_error *err)
{
    snapshot taken = {0};
    gm_queue *queue = gm_queue_open(map->home->backend, err);
    bool ok = queue && take_snapshot(map, queue, &taken, err) && map_pack_tiles(&taken.tiles, err);
    if (ok) {
        map_commit commit = {.head = taken.head, .tiles = taken.tiles.items, .tile_count = taken.tiles.count};
        commit.receipts = map_receipts_items(&taken.receipts, &commit.receipt_count);
        ok = map_store_commit(map->store, &commit, err);
    }
    if (ok)
        map->stored_version = taken.head.version;
    map_free_packed(&taken.tiles);
    map_receipts_free(&taken.receipts);
    gm_queue_close(queue);
    return ok;
}

bool map_flush(gm_map *map, gm_error *err)
{
    if (map->settings.map.persist != GM_PERSIST_INTERVAL)
        return true;
    pthread_mutex_lock(&map->flushing);
    bool ok = !map->store || map_current_head(map).version == map->stored_version || store_changes(map, err);
    if (!ok && !map->flush_failed)
        gm_log(GM_LOG_ERROR, "map %s takes no changes until it can be stored: %s", map->name, err->detail);
    map->flush_failed = !ok;
    pthread_mutex_unlock(&map->flushing);
    return ok;
}

bool map_flush_and_shed(gm_map *map, gm_error *err)
{
    bool ok = map_flush(map, err);
    /* A change under way sheds them itself, or leaves them to the next flush. */
    if (map->settings.map.persist == GM_PERSIST_INTERVAL && pthread_mutex_trylock(&map->changing) == 0) {
        map_shed_tiles(map);
        pthread_mutex_unlock(&map->changing);
    }
    return ok;
}
