#include "engine/map/registry.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "engine/map/internal.h"

struct gm_maps {
    map_home home;
    state_dir dir;
    pthread_mutex_t founding; /* Held while a map is made or deleted, which waits for the disk. */
    pthread_mutex_t mutex;    /* For the list and the maps' references. */
    gm_buffer list;           /* By name. Each holds a reference. */
};

static gm_map **list_of(const gm_maps *maps, size_t *count)
{
    *count = maps->list.size / sizeof(gm_map *);
    return (gm_map **)maps->list.bytes;
}

/* The index of the first map whose name is not before this one. */
static size_t position_of(const gm_maps *maps, const char *name)
{
    size_t low = 0, high;
    gm_map **list = list_of(maps, &high);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(list[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The map of that name, or with `next` the one after it. */
static gm_map *acquire(gm_maps *maps, const char *name, bool next)
{
    size_t count;
    pthread_mutex_lock(&maps->mutex);
    gm_map **list = list_of(maps, &count);
    size_t at = position_of(maps, name);
    bool exact = at < count && strcmp(list[at]->name, name) == 0;
    gm_map *map = !next ? (exact ? list[at] : NULL) : at + exact < count ? list[at + exact] : NULL;
    if (map)
        map->references++;
    pthread_mutex_unlock(&maps->mutex);
    return map;
}

void maps_release(gm_maps *maps, gm_map *map)
{
    if (!map)
        return;
    pthread_mutex_lock(&maps->mutex);
    bool last = --map->references == 0;
    pthread_mutex_unlock(&maps->mutex);
    if (last)
        map_free(map);
}

static bool make_room(gm_maps *maps, gm_error *err)
{
    pthread_mutex_lock(&maps->mutex);
    bool ok = gm_buffer_reserve(&maps->list, sizeof(gm_map *), err);
    pthread_mutex_unlock(&maps->mutex);
    return ok;
}

static void enlist(gm_maps *maps, gm_map *map, unsigned references)
{
    size_t count;
    pthread_mutex_lock(&maps->mutex);
    gm_map **list = list_of(maps, &count);
    size_t at = position_of(maps, map->name);
    memmove((void *)&list[at + 1], (void *)&list[at], (count - at) * sizeof(gm_map *));
    list[at] = map;
    maps->list.size += sizeof(gm_map *);
    map->references = references;
    pthread_mutex_unlock(&maps->mutex);
}

static void strike_off(gm_maps *maps, gm_map *map)
{
    size_t count;
    pthread_mutex_lock(&maps->mutex);
    gm_map **list = list_of(maps, &count);
    size_t at = position_of(maps, map->name);
    memmove((void *)&list[at], (void *)&list[at + 1], (count - at - 1) * sizeof(gm_map *));
    maps->list.size -= sizeof(gm_map *);
    map->references--;
    pthread_mutex_unlock(&maps->mutex);
}

bool maps_each(gm_maps *maps, maps_visitor *visit, void *context, gm_error *err)
{
    char name[MAP_LONGEST_NAME + 1] = "";
    bool ok = true;
    for (gm_map *map; ok && (map = acquire(maps, name, true)); maps_release(maps, map)) {
        memcpy(name, map->name, sizeof name);
        ok = visit(context, map, map->damage.status ? &map->damage : NULL, err);
    }
    return ok;
}

gm_map *maps_find(gm_maps *maps, const char *name, gm_error *err)
{
    if (!map_check_name(name, err))
        return NULL;
    gm_map *map = acquire(maps, name, false);
    if (!map) {
        gm_fail(err, GM_NOT_FOUND,
                "there is no map %s; create it with PUT /v1/maps/%s, or list the maps with GET /v1/maps",
                name, name);
    } else if (map->damage.status) {
        *err = map->damage;
        maps_release(maps, map);
        map = NULL;
    }
    return map;
}

/* Also where their lattices are counted from different corners. */
static bool same_cells(const gm_geometry *a, const gm_geometry *b)
{
    gm_box first = gm_geometry_bounds(a), second = gm_geometry_bounds(b);
    return a->resolution == b->resolution && a->width == b->width && a->height == b->height &&
           first.xmin == second.xmin && first.ymin == second.ymin;
}

/* A map is like what it was made with, and like its description: the window as it is now, and persist=never
 * if there is nowhere to store it. */
static bool check_alike(const gm_map *map, const gm_settings *settings, const gm_geometry *window,
                        gm_error *err)
{
    if (map->damage.status)
        return gm_fail(err, GM_CONFLICT, "%s", map->damage.detail);
    map_head head = map_current_head((gm_map *)map);
    const char *ignored = !map->stored && settings->map.persist == GM_PERSIST_NEVER ? "persist" : NULL;
    const char *option = gm_geometry_same(&head.first, window) || same_cells(&head.window, window)
                             ? gm_settings_difference(&map->settings, settings, ignored)
                             : "grid";
    return !option || gm_fail(err, GM_CONFLICT,
                              "map %s exists, and differs in its %s; delete it first, or choose another name",
                              map->name, option);
}

static gm_map *found(gm_maps *maps, const char *name, gm_settings *settings, const gm_geometry *window,
                     gm_error *err)
{
    uint64_t limit = maps->home.max_maps;
    if (maps->list.size / sizeof(gm_map *) >= limit) {
        gm_fail(err, GM_CONFLICT, "the daemon holds its limit of %ju maps; delete one, or raise max_maps",
                (uintmax_t)limit);
        return NULL;
    }
    gm_map *map = make_room(maps, err) ? map_create(&maps->home, name, settings, window, err) : NULL;
    if (map)
        enlist(maps, map, 2);
    return map;
}

gm_map *maps_put(gm_maps *maps, const char *name, gm_settings *settings, bool *created, gm_error *err)
{
    gm_geometry window;
    if (!map_check_name(name, err) || !gm_settings_check_map(settings, err) ||
        !gm_grid_settle(&settings->grid, maps->home.max_cells, &window, err))
        return NULL;
    pthread_mutex_lock(&maps->founding);
    gm_map *map = acquire(maps, name, false);
    *created = !map;
    if (!map)
        map = found(maps, name, settings, &window, err);
    pthread_mutex_unlock(&maps->founding);
    if (*created || check_alike(map, settings, &window, err))
        return map;
    maps_release(maps, map);
    return NULL;
}

bool maps_delete(gm_maps *maps, const char *name, gm_error *err)
{
    pthread_mutex_lock(&maps->founding);
    gm_map *map = maps_find(maps, name, err);
    if (!map && err->status == GM_INTERNAL)
        err->status = GM_CONFLICT;
    bool ok = map && map_delete(map, err);
    if (map && map->deleted)
        strike_off(maps, map);
    pthread_mutex_unlock(&maps->founding);
    maps_release(maps, map);
    return ok;
}

static bool flush_one(void *all_stored, gm_map *map, const gm_error *damage, gm_error *err)
{
    if (!damage && !map_flush_and_shed(map, err))
        *(bool *)all_stored = false;
    return true;
}

bool maps_flush(gm_maps *maps)
{
    bool all_stored = true;
    maps_each(maps, flush_one, &all_stored, &(gm_error){0});
    return all_stored;
}

static bool dismiss(GM_UNUSED void *context, gm_map *map, GM_UNUSED const gm_error *damage,
                    GM_UNUSED gm_error *err)
{
    map_history_close(&map->history);
    return true;
}

void maps_dismiss_listeners(gm_maps *maps)
{
    maps_each(maps, dismiss, NULL, NULL);
}

static bool load_one(void *context, const char *name, gm_error *err)
{
    gm_maps *maps = context;
    gm_map *map = make_room(maps, err) ? map_load(&maps->home, name, err) : NULL;
    if (!map)
        return false;
    enlist(maps, map, 1);
    if (map->damage.status)
        gm_log(GM_LOG_ERROR, "%s", map->damage.detail);
    else
        gm_log(GM_LOG_INFO, "loaded map %s at version %ju", name, (uintmax_t)map->head.version);
    return true;
}

gm_maps *maps_open(const gm_config *config, gm_backend *backend, gm_workers *workers, gm_error *err)
{
    gm_maps *maps = calloc(1, sizeof *maps);
    if (!maps) {
        gm_out_of_memory(err);
        return NULL;
    }
    maps->dir.handle = -1;
    maps->home = (map_home){config->max_cells,
                            config->max_maps,
                            backend,
                            workers,
                            gm_backend_new_pool(backend),
                            config->state_dir[0] ? &maps->dir : NULL};
    pthread_mutex_init(&maps->founding, NULL);
    pthread_mutex_init(&maps->mutex, NULL);
    if ((maps->home.tile_pool || gm_out_of_memory(err)) &&
        (!maps->home.dir || (state_dir_open(&maps->dir, config->state_dir, err) &&
                             state_dir_each_map(&maps->dir, load_one, maps, err))))
        return maps;
    maps_close(maps, &(gm_error){0});
    return NULL;
}

void maps_set_limits(gm_maps *maps, const gm_config *config)
{
    maps->home.max_cells = config->max_cells;
    maps->home.max_maps = config->max_maps;
}

bool maps_close(gm_maps *maps, gm_error *err)
{
    if (!maps)
        return true;
    bool ok =
        maps_flush(maps) || gm_fail(err, GM_NO_SPACE, "the last changes of some maps could not be stored");
    size_t count;
    gm_map **list = list_of(maps, &count);
    for (size_t i = 0; i < count; i++)
        map_free(list[i]);
    gm_buffer_free(&maps->list);
    gm_pool_close(maps->home.tile_pool);
    state_dir_close(&maps->dir);
    pthread_mutex_destroy(&maps->mutex);
    pthread_mutex_destroy(&maps->founding);
    free(maps);
    return ok;
}
