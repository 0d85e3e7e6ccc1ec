#include "engine/engine.h"

#include <stdlib.h>

#include "base/log.h"
#include "engine/map/flush.h"
#include "engine/map/private.h"
#include "engine/map/residence.h"
#include "engine/map/upkeep.h"

/* About what a batch and a read of its terrain take. */
enum { RESERVE_A_MAP = 32 << 20, RESERVE_A_CELL = 1024 };

struct gm_engine {
    gm_resources resources;
    gm_state_dir dir;
    pthread_mutex_t founding; /* Held while a map is made or deleted, which waits for the disk. */
    pthread_mutex_t mutex;    /* For the list and the maps' references. */
    gm_buffer list;           /* By name. Each holds a reference. */
};

static gm_map **list_of(const gm_engine *engine, size_t *count)
{
    *count = engine->list.size / sizeof(gm_map *);
    return (gm_map **)engine->list.bytes;
}

/* The index of the first map whose name is not before this one. */
static size_t position_of(const gm_engine *engine, const char *name)
{
    size_t low = 0, high;
    gm_map **list = list_of(engine, &high);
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
static gm_map *acquire(gm_engine *engine, const char *name, bool next)
{
    size_t count;
    pthread_mutex_lock(&engine->mutex);
    gm_map **list = list_of(engine, &count);
    size_t at = position_of(engine, name);
    bool exact = at < count && strcmp(list[at]->name, name) == 0;
    gm_map *map = !next ? (exact ? list[at] : NULL) : at + exact < count ? list[at + exact] : NULL;
    if (map)
        map->references++;
    pthread_mutex_unlock(&engine->mutex);
    return map;
}

void gm_engine_release(gm_engine *engine, gm_map *map)
{
    if (!map)
        return;
    pthread_mutex_lock(&engine->mutex);
    bool last = --map->references == 0;
    pthread_mutex_unlock(&engine->mutex);
    if (last)
        gm_map_free(map);
}

static bool make_room(gm_engine *engine, gm_error *err)
{
    pthread_mutex_lock(&engine->mutex);
    bool ok = gm_buffer_reserve(&engine->list, sizeof(gm_map *), err);
    pthread_mutex_unlock(&engine->mutex);
    return ok;
}

static int64_t reserve_for(const gm_map *map)
{
    return map->damage.status ? 0 : RESERVE_A_MAP + RESERVE_A_CELL * (int64_t)gm_cell_count(&map->head.first);
}

static void enlist(gm_engine *engine, gm_map *map, unsigned references)
{
    size_t count;
    pthread_mutex_lock(&engine->mutex);
    gm_map **list = list_of(engine, &count);
    size_t at = position_of(engine, map->name);
    memmove((void *)&list[at + 1], (void *)&list[at], (count - at) * sizeof(gm_map *));
    list[at] = map;
    engine->list.size += sizeof(gm_map *);
    map->references = references;
    gm_budget_reserve(engine->resources.budget, reserve_for(map));
    pthread_mutex_unlock(&engine->mutex);
}

static void strike_off(gm_engine *engine, gm_map *map)
{
    size_t count;
    pthread_mutex_lock(&engine->mutex);
    gm_map **list = list_of(engine, &count);
    size_t at = position_of(engine, map->name);
    memmove((void *)&list[at], (void *)&list[at + 1], (count - at - 1) * sizeof(gm_map *));
    engine->list.size -= sizeof(gm_map *);
    map->references--;
    gm_budget_reserve(engine->resources.budget, -reserve_for(map));
    pthread_mutex_unlock(&engine->mutex);
}

bool gm_engine_each(gm_engine *engine, gm_map_visitor *visit, void *context, gm_error *err)
{
    char name[GM_LONGEST_MAP_NAME + 1] = "";
    bool ok = true;
    for (gm_map *map; ok && (map = acquire(engine, name, true)); gm_engine_release(engine, map)) {
        memcpy(name, map->name, sizeof name);
        ok = visit(context, map, map->damage.status ? &map->damage : NULL, err);
    }
    return ok;
}

gm_map *gm_engine_find(gm_engine *engine, const char *name, gm_error *err)
{
    if (!gm_check_map_name(name, err))
        return NULL;
    gm_map *map = acquire(engine, name, false);
    if (!map) {
        gm_fail(err, GM_NOT_FOUND,
                "there is no map %s; create it with PUT /v1/maps/%s, or list the maps with GET /v1/maps",
                name, name);
    } else if (map->damage.status) {
        *err = map->damage;
        gm_engine_release(engine, map);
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
static const char *difference(gm_map *map, const gm_options *options, const gm_geometry *window)
{
    gm_head head = gm_map_head(map);
    const char *ignored = !map->dir && options->persist == GM_PERSIST_NEVER ? "persist" : NULL;
    return gm_geometry_same(&head.first, window) || same_cells(&head.window, window)
               ? gm_options_difference(&map->options, options, ignored)
               : "grid";
}

static bool check_alike(gm_map *map, const gm_map_request *request, const gm_geometry *window, gm_error *err)
{
    if (map->damage.status)
        return gm_fail(err, GM_CONFLICT, "%s", map->damage.detail);
    const char *option = difference(map, request->options, window);
    if (option && request->in_release_1 && gm_map_head(map).preset_edition == 0)
        option = difference(map, request->in_release_1, window);
    return !option || gm_fail(err, GM_CONFLICT,
                              "map %s exists, and differs in its %s; delete it first, or choose another name",
                              map->name, option);
}

static gm_map *create(gm_engine *engine, const char *name, const gm_options *options,
                      const gm_geometry *window, gm_error *err)
{
    uint64_t limit = engine->resources.max_maps;
    if (engine->list.size / sizeof(gm_map *) >= limit) {
        gm_fail(err, GM_CONFLICT, "the daemon holds its limit of %ju maps; delete one, or raise max_maps",
                (uintmax_t)limit);
        return NULL;
    }
    gm_map *map = make_room(engine, err) ? gm_map_create(&engine->resources, engine->resources.dir, name,
                                                         &options->params, window, GM_PRESET_EDITION, err)
                                         : NULL;
    if (map)
        enlist(engine, map, 2);
    return map;
}

bool gm_check_map_options(const gm_options *options, uint64_t max_cells, gm_geometry *window, gm_error *err)
{
    if (!gm_options_check_spans(options, gm_options_changed(options), options->resolution, err))
        return false;
    if (gm_is_automatic(options->resolution))
        return gm_fail(err, GM_BAD_INPUT,
                       "a map cannot have resolution=auto, as it is made before its points; give a number");
    if (options->has.block && gm_block_layer(options)->needs_points)
        return gm_fail(err, GM_BAD_INPUT,
                       "block reads a percentile, and a map does not keep the points for one");
    if (options->bounds.is_automatic)
        return gm_fail(err, GM_BAD_INPUT,
                       "a map cannot have bounds=auto; give bounds or size, and follow=true to have it move "
                       "with the sensor");
    return gm_options_grid(options, max_cells, window, err);
}

gm_map *gm_engine_put(gm_engine *engine, const char *name, const gm_map_request *request, bool *created,
                      gm_error *err)
{
    gm_geometry window = {0};
    if (!gm_check_map_name(name, err) ||
        !gm_check_map_options(request->options, engine->resources.max_cells, &window, err))
        return NULL;
    pthread_mutex_lock(&engine->founding);
    gm_map *map = acquire(engine, name, false);
    *created = !map;
    if (!map)
        map = create(engine, name, request->options, &window, err);
    pthread_mutex_unlock(&engine->founding);
    if (*created || check_alike(map, request, &window, err))
        return map;
    gm_engine_release(engine, map);
    return NULL;
}

bool gm_engine_delete(gm_engine *engine, const char *name, gm_error *err)
{
    pthread_mutex_lock(&engine->founding);
    gm_map *map = gm_engine_find(engine, name, err);
    if (!map && err->status == GM_INTERNAL)
        err->status = GM_CONFLICT;
    bool ok = map && gm_map_delete(map, err);
    if (map && !map->current)
        strike_off(engine, map);
    pthread_mutex_unlock(&engine->founding);
    gm_engine_release(engine, map);
    return ok;
}

typedef struct {
    uint64_t round;
    bool all_stored;
} flushing;

static bool flush_one(void *context, gm_map *map, const gm_error *damage, gm_error *err)
{
    flushing *self = context;
    self->all_stored &= damage || gm_map_flush_once(map, self->round, err);
    return true;
}

bool gm_engine_flush(gm_engine *engine, uint64_t round)
{
    flushing self = {round, true};
    gm_engine_each(engine, flush_one, &self, &(gm_error){0});
    return self.all_stored;
}

static bool look_after_one(GM_UNUSED void *context, gm_map *map, const gm_error *damage,
                           GM_UNUSED gm_error *err)
{
    gm_share own = gm_task_for(map->resources).share, *callers = gm_share_enter(&own);
    if (!damage)
        gm_map_look_after(map);
    gm_share_enter(callers);
    return true;
}

void gm_engine_look_after(gm_engine *engine)
{
    gm_engine_each(engine, look_after_one, NULL, NULL);
}

/* The stored map that was last used soonest after *used, which becomes that time. */
static gm_map *acquire_idlest(gm_engine *engine, uint64_t *used)
{
    gm_map *idlest = NULL;
    uint64_t after = *used;
    pthread_mutex_lock(&engine->mutex);
    GM_EACH(gm_map *, map, &engine->list) {
        uint64_t own = (*map)->used_ns;
        if ((*map)->store && own > after && (!idlest || own < *used)) {
            idlest = *map;
            *used = own;
        }
    }
    if (idlest)
        idlest->references++;
    pthread_mutex_unlock(&engine->mutex);
    return idlest;
}

static bool unload_a_map(gm_resources *resources)
{
    gm_engine *engine = (gm_engine *)resources;
    bool any_left = false;
    uint64_t used = 0;
    for (gm_map *map; !any_left && (map = acquire_idlest(engine, &used)); gm_engine_release(engine, map))
        any_left = gm_map_unload(map);
    return any_left;
}

static bool dismiss(GM_UNUSED void *context, gm_map *map, GM_UNUSED const gm_error *damage,
                    GM_UNUSED gm_error *err)
{
    gm_history_close(&map->history);
    return true;
}

void gm_engine_dismiss_listeners(gm_engine *engine)
{
    gm_engine_each(engine, dismiss, NULL, NULL);
}

static bool load_one(void *context, const char *name, gm_error *err)
{
    gm_engine *engine = context;
    gm_map *map = make_room(engine, err) ? gm_map_load(&engine->resources, &engine->dir, name, err) : NULL;
    if (!map)
        return false;
    enlist(engine, map, 1);
    if (map->damage.status)
        gm_log(GM_LOG_ERROR, "%s", map->damage.detail);
    else
        gm_log(GM_LOG_INFO, "loaded map %s at version %ju", name, (uintmax_t)map->head.version);
    return true;
}

gm_resources *gm_engine_resources(gm_engine *engine)
{
    return &engine->resources;
}

gm_engine *gm_engine_open(gm_backend *backend, gm_workers *workers, const char *state_dir, gm_error *err)
{
    gm_engine *engine = malloc(sizeof *engine);
    if (!engine) {
        gm_backend_close(backend);
        gm_workers_close(workers);
        gm_out_of_memory(err);
        return NULL;
    }
    gm_budget *budget = gm_backend_budget(backend);
    gm_memory_source tiles = *gm_pool_source(gm_backend_pool(backend));
    /* A new map takes thousands of planes, and a GPU's driver serves one call at a time. */
    tiles.slab_size = tiles.is_plain ? 0 : 2 << 20;
    *engine = (gm_engine){.resources = {.backend = backend,
                                        .workers = workers,
                                        .budget = budget,
                                        .tile_pool = gm_pool_open(budget, tiles),
                                        .unload_a_map = unload_a_map,
                                        .dir = state_dir ? &engine->dir : NULL,
                                        .summing = PTHREAD_MUTEX_INITIALIZER,
                                        .max_points = 1ULL << 32,
                                        .max_cells = 1 << 30,
                                        .max_maps = UINT64_MAX},
                          .dir.handle = -1,
                          .founding = PTHREAD_MUTEX_INITIALIZER,
                          .mutex = PTHREAD_MUTEX_INITIALIZER};
    /* A batch takes every processor, unless a device does its work. */
    engine->resources.traffic.crowd = gm_backend_device_bytes(backend) ? gm_workers_count(workers) : 1;
    engine->resources.layers = gm_layer_cache_open(budget, tiles.kind);
    gm_share own = {.budget = budget, .rank = GM_URGENT}, *callers = gm_share_enter(&own);
    bool ok = ((engine->resources.tile_pool && engine->resources.layers) || gm_out_of_memory(err)) &&
              (!state_dir || (gm_state_dir_open(&engine->dir, state_dir, err) &&
                              gm_state_dir_each_map(&engine->dir, load_one, engine, err)));
    gm_share_enter(callers);
    if (ok)
        return engine;
    gm_engine_close(engine, &(gm_error){0});
    return NULL;
}

bool gm_engine_close(gm_engine *engine, gm_error *err)
{
    if (!engine)
        return true;
    bool ok = gm_engine_flush(engine, UINT64_MAX) ||
              gm_fail(err, GM_NO_SPACE, "the last changes of some maps could not be stored");
    GM_EACH(gm_map *, map, &engine->list)
        gm_map_free(*map);
    gm_buffer_free(&engine->list);
    gm_state_dir_close(&engine->dir);
    gm_layer_cache_close(engine->resources.layers);
    gm_pool_close(engine->resources.tile_pool);
    gm_backend_close(engine->resources.backend);
    gm_workers_close(engine->resources.workers);
    free(engine);
    return ok;
}
