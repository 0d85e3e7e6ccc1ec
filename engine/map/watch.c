#include "engine/map/watch.h"

static void set_watch(gm_map *map, gm_watch *watch)
{
    pthread_mutex_lock(&map->turn);
    map->watch = watch;
    pthread_mutex_unlock(&map->turn);
}

bool gm_watch_try(gm_map *map, gm_watch *watch)
{
    *watch = (gm_watch){0};
    if (pthread_mutex_trylock(&map->watching) != 0)
        return false;
    set_watch(map, watch);
    return true;
}

void gm_watch_end(gm_map *map, gm_watch *watch)
{
    set_watch(map, NULL);
    gm_tiles_free(&watch->places);
    pthread_mutex_unlock(&map->watching);
}

gm_snapshot *gm_watch_catch_up(gm_map *map, gm_watch *news, gm_error *err)
{
    pthread_mutex_lock(&map->turn);
    *news = *map->watch;
    *map->watch = (gm_watch){0};
    gm_snapshot *snapshot = gm_map_snapshot(map, err);
    pthread_mutex_unlock(&map->turn);
    return snapshot;
}

static void sort(gm_watch *watch)
{
    gm_tiles_sort(&watch->places);
    watch->sorted_size = watch->places.size;
}

bool gm_watch_saw(gm_watch *watch, gm_tile_place place)
{
    if (watch->sorted_size != watch->places.size)
        sort(watch);
    return watch->is_everywhere || gm_tiles_find(&watch->places, place);
}

void gm_watch_note(gm_watch *watch, const gm_snapshot *snapshot)
{
    watch->is_everywhere |= snapshot->head.wiped_at == snapshot->head.version;
    GM_EACH(const gm_tile_entry, entry, &snapshot->tiles)
        if (entry->changed == snapshot->head.version && !watch->is_everywhere)
            watch->is_everywhere =
                !gm_tiles_add(&watch->places, (gm_tile_entry){.place = entry->place}, &(gm_error){0});
    if (watch->places.size > 2 * watch->sorted_size)
        sort(watch);
}
