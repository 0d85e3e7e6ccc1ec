/* A map's birth, loading and end. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "engine/map/internal.h"

const char *map_name(const gm_map *map)
{
    return map->name;
}

const gm_settings *map_settings(const gm_map *map)
{
    return &map->settings;
}

bool map_is_stored(const gm_map *map)
{
    return map->stored;
}

bool map_cannot_be_stored(const gm_map *map)
{
    return map->flush_failed;
}

uint64_t map_lineage(const gm_map *map)
{
    return map->lineage;
}

map_head map_current_head(gm_map *map)
{
    pthread_rwlock_rdlock(&map->showing);
    map_head head = map->head;
    pthread_rwlock_unlock(&map->showing);
    return head;
}

map_wait_result map_wait(gm_map *map, uint64_t seen, unsigned seconds, map_news *news)
{
    return map_history_wait(&map->history, seen, seconds, news);
}

bool map_check_alive(const gm_map *map, gm_error *err)
{
    return !map->deleted ||
           gm_fail(err, GM_NOT_FOUND, "map %s was deleted while this request was under way", map->name);
}

static uint64_t random_id(void)
{
    uint64_t id;
    return uv_random(NULL, NULL, &id, sizeof id, 0, NULL) == 0 ? id : uv_hrtime();
}

static gm_map *new_map(const map_home *home, const char *name, gm_error *err)
{
    gm_map *map = calloc(1, sizeof *map);
    if (!map) {
        gm_out_of_memory(err);
        return NULL;
    }
    map->home = home;
    snprintf(map->name, sizeof map->name, "%s", name);
    pthread_mutex_init(&map->changing, NULL);
    pthread_mutex_init(&map->flushing, NULL);
    /* Or a crowd of readers would keep the robot's batches out. */
    pthread_rwlockattr_t attributes;
    pthread_rwlockattr_init(&attributes);
    pthread_rwlockattr_setkind_np(&attributes, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&map->showing, &attributes);
    pthread_rwlockattr_destroy(&attributes);
    map_history_init(&map->history);
    return map;
}

static void start(gm_map *map)
{
    /* Where a crash can take versions back, their numbers come again. */
    map->lineage = map->settings.map.persist == GM_PERSIST_SYNC ? map->head.id : random_id();
    map->stored_version = map->head.version;
    map_history_add(&map->history, &map->head, false);
}

static bool create_file(gm_map *map, const gm_params *options, gm_error *err)
{
    const state_dir *dir = map->home->dir;
    if (!map_store_create(dir, map->name, &map->head, options, err))
        return false;
    gm_params read_back = {0};
    map->store = map_store_open(dir, map->name, &map->head, &read_back, &map->receipts, err);
    gm_params_free(&read_back);
    if (map->store)
        return true;
    /* Opening makes the log beside the file, which a full disk refuses. */
    if (err->status == GM_INTERNAL)
        err->status = GM_NO_SPACE;
    state_dir_remove(dir, map->name, &(bool){false}, &(gm_error){0});
    return false;
}

gm_map *map_create(const map_home *home, const char *name, gm_settings *settings, const gm_geometry *window,
                   gm_error *err)
{
    gm_map *map = new_map(home, name, err);
    if (!map)
        return NULL;
    map->stored = home->dir && settings->map.persist != GM_PERSIST_NEVER;
    map->head = (map_head){
        .id = random_id(), .first = *window, .window = *window, .extent = *window, .now = -HUGE_VAL};
    if (map->stored && !create_file(map, &settings->params, err)) {
        map_free(map);
        return NULL;
    }
    map->settings = *settings;
    settings->params = (gm_params){0};
    start(map);
    return map;
}

static bool load_window(gm_map *map, gm_error *err)
{
    tile_set places = {0};
    gm_queue *queue = gm_queue_open(map->home->backend, err);
    bool ok = queue && tile_set_add_range(&places, gm_tiles_under(&map->head.window), err) &&
              map_hold_tiles(map, queue, &places, err);
    gm_queue_close(queue);
    tile_set_free(&places);
    return ok;
}

gm_map *map_load(const map_home *home, const char *name, gm_error *err)
{
    gm_map *map = new_map(home, name, err);
    if (!map)
        return NULL;
    gm_params options = {0};
    gm_error cause;
    map->stored = true;
    map->store = map_store_open(home->dir, name, &map->head, &options, &map->receipts, &cause);
    /* With no configuration: the options were frozen when the map was made. */
    gm_settings_source source = {.kinds = GM_STORED_OPTIONS, .own = &options};
    bool ok = map->store && gm_settings_read(&map->settings, &source, &(gm_config){0}, &cause) &&
              load_window(map, &cause);
    gm_params_free(&options);
    if (ok) {
        start(map);
        return map;
    }
    gm_fail(&map->damage, GM_INTERNAL,
            "map %s cannot be loaded: %s. %s.sqlite is left as it is; mend the cause, restore the file or "
            "move it out of "
            "the state directory, and restart",
            name, cause.detail, name);
    map_store_close(map->store, true);
    map->store = NULL;
    tile_set_free(&map->tiles);
    return map;
}

bool map_delete(gm_map *map, gm_error *err)
{
    pthread_mutex_lock(&map->changing);
    pthread_mutex_lock(&map->flushing);
    bool gone = true, ok = !map->stored || state_dir_remove(map->home->dir, map->name, &gone, err);
    if (gone) {
        pthread_rwlock_wrlock(&map->showing);
        map->deleted = true;
        map_store_close(map->store, true);
        map->store = NULL;
        tile_set_free(&map->tiles);
        pthread_rwlock_unlock(&map->showing);
        map_history_close(&map->history);
    }
    pthread_mutex_unlock(&map->flushing);
    pthread_mutex_unlock(&map->changing);
    return ok;
}

void map_free(gm_map *map)
{
    map_store_close(map->store, false);
    tile_set_free(&map->tiles);
    map_receipts_free(&map->receipts);
    gm_settings_free(&map->settings);
    map_history_destroy(&map->history);
    pthread_rwlock_destroy(&map->showing);
    pthread_mutex_destroy(&map->flushing);
    pthread_mutex_destroy(&map->changing);
    free(map);
}
