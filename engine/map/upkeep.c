#include "engine/map/upkeep.h"

#include <stdlib.h>
#include <uv.h>

#include "engine/map/change.h"
#include "engine/map/flush.h"
#include "engine/map/residence.h"
#include "engine/map/watch.h"
#include "engine/store/tidy.h"

enum { IDLE_SECONDS = 30, MOST_REMOVED = 4096, ROW_BYTES = 80 };

static int oldest_first(const void *a, const void *b)
{
    const gm_stored_tile *one = a, *other = b;
    return one->newest != other->newest ? (one->newest < other->newest ? -1 : 1) : gm_place_order(a, b);
}

/* So many that the rest fill three quarters of max_disk, as the file has its index and gaps besides. */
static bool choose_oldest(const gm_snapshot *snapshot, gm_tile_list *places, gm_error *err)
{
    gm_store_view view = {.version = snapshot->view.version, snapshot->view.wiped_at, GM_NO_TILES};
    gm_tile_range window = gm_tiles_under(&snapshot->head.window);
    gm_buffer tiles = {0};
    int64_t excess = -(int64_t)(snapshot->options->max_disk / 4 * 3);
    bool ok = gm_store_list(snapshot->store, &view, GM_ALL_TILES, &tiles, err);
    GM_EACH(gm_stored_tile, tile, &tiles) {
        ok = ok && gm_store_measure(snapshot->store, tile, err);
        excess += tile->size + ROW_BYTES;
    }
    if (tiles.size)
        qsort(tiles.bytes, tiles.size / sizeof(gm_stored_tile), sizeof(gm_stored_tile), oldest_first);
    GM_EACH(const gm_stored_tile, tile, &tiles) {
        if (ok && excess > 0 && places->size < MOST_REMOVED * sizeof(gm_tile_entry) &&
            !gm_range_has(&window, tile->place) && !gm_tiles_find(&snapshot->tiles, tile->place)) {
            ok = gm_tiles_add(places, (gm_tile_entry){.place = tile->place}, err);
            excess -= tile->size + ROW_BYTES;
        }
    }
    gm_buffer_free(&tiles);
    gm_tiles_sort(places);
    return ok;
}

static void remove_unchanged(gm_map *map, const gm_tile_list *places)
{
    gm_task task = gm_task_for(map->resources);
    gm_change change = {0};
    gm_draft next;
    gm_tile_list removed = {0};
    if (gm_change_begin(map, &task, &change, 0, &next)) {
        gm_tile_range window = gm_tiles_under(&next.next->head.window);
        gm_draft_load_range(&next, window);
        GM_EACH(const gm_tile_entry, entry, places)
            if (gm_draft_ok(&next) && !gm_watch_saw(map->watch, entry->place) &&
                !gm_range_has(&window, entry->place))
                gm_tiles_add(&removed, *entry, &next.error);
        gm_draft_remove(&next, &removed);
    }
    gm_change_commit(map, &change, &next, &(gm_error){0});
    gm_tiles_free(&removed);
    gm_task_end(&task);
}

static void remove_oldest_tiles(gm_map *map)
{
    gm_watch watch;
    gm_error err;
    gm_tile_list places = {0};
    if (!gm_watch_try(map, &watch))
        return;
    gm_snapshot *snapshot = gm_map_snapshot(map, &err);
    bool ok = snapshot && choose_oldest(snapshot, &places, &err);
    gm_snapshot_release(snapshot);
    if (ok && places.size)
        remove_unchanged(map, &places);
    gm_tiles_free(&places);
    gm_watch_end(map, &watch);
    gm_map_flush(map, &err);
}

void gm_map_look_after(gm_map *map)
{
    uint64_t used = map->used_ns;
    if (!map->store)
        return;
    if (used && uv_hrtime() - used > IDLE_SECONDS * 1000000000ULL)
        gm_map_unload(map);
    if (map->options.has.max_age)
        gm_store_expire(map->store, map->trusted_now, map->options.max_age);
    if (map->options.has.max_disk && gm_store_outgrows(map->store, map->options.max_disk))
        remove_oldest_tiles(map);
    gm_store_tidy(map->store, 0.5, &(gm_error){0});
}
