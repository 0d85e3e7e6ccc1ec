#include "engine/map/residence.h"

#include <uv.h>

#include "engine/map/flush.h"
#include "engine/map/private.h"
#include "engine/packing.h"

static gm_snapshot *with_window(const gm_snapshot *asleep, gm_tile_range window)
{
    gm_resources *resources = asleep->resources;
    gm_task task = gm_task_for(resources);
    gm_tile_list tiles = {0};
    gm_error err;
    bool ok = gm_snapshot_list_stored(asleep, window, &tiles, &err) &&
              gm_has_tile_room(resources, tiles.size / sizeof(gm_tile_entry) *
                                              gm_tile_bytes(gm_channels_of_map(asleep->options))) &&
              gm_task_start(&task, &err) &&
              gm_snapshot_load(asleep, &task, resources->tile_pool, &tiles, &err);
    gm_task_end(&task);
    gm_snapshot *awake = ok ? gm_snapshot_like(asleep, &err) : NULL;
    if (awake && gm_tiles_put(&awake->tiles, &tiles, &err)) {
        awake->view.resident = window;
    } else {
        gm_snapshot_release(awake);
        awake = NULL;
    }
    gm_tiles_free(&tiles);
    return awake;
}

/* Without the turn, so that no change waits for a reader. */
void gm_map_wake(gm_map *map)
{
    map->used_ns = uv_hrtime();
    gm_snapshot *asleep = gm_map_snapshot(map, &(gm_error){0});
    gm_tile_range window = asleep ? gm_tiles_under(&asleep->head.window) : GM_NO_TILES;
    if (asleep && gm_snapshot_reaches_store(asleep, &window) && !atomic_exchange(&map->is_waking, true)) {
        gm_snapshot *awake = with_window(asleep, window);
        if (awake && pthread_mutex_trylock(&map->turn) == 0) {
            if (map->current == asleep)
                gm_map_publish_same(map, awake);
            pthread_mutex_unlock(&map->turn);
        }
        gm_snapshot_release(awake);
        map->is_waking = false;
    }
    gm_snapshot_release(asleep);
}

bool gm_map_unload(gm_map *map)
{
    if (pthread_mutex_trylock(&map->turn) != 0)
        return false;
    bool is_stored = gm_map_flush(map, &(gm_error){0}), any_left = gm_map_trim(map, GM_NO_TILES);
    if (is_stored)
        map->used_ns = 0;
    pthread_mutex_unlock(&map->turn);
    return any_left;
}
