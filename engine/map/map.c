/* A map's birth, loading and end, and the snapshot that it shows. */
#include <stdio.h>
#include <stdlib.h>

#include "engine/map/map.h"
#include "engine/map/private.h"

enum { TILES_TRIED = 16 };

const char *gm_map_name(const gm_map *map)
{
    return map->name;
}

const gm_options *gm_map_options(const gm_map *map)
{
    return &map->options;
}

bool gm_map_is_stored(const gm_map *map)
{
    return map->dir;
}

bool gm_map_takes_patches(const gm_map *map)
{
    return map->options.persist == GM_PERSIST_SYNC && !map->options.has.max_disk;
}

bool gm_map_cannot_be_stored(const gm_map *map)
{
    return map->flush_failed;
}

uint64_t gm_map_lineage(const gm_map *map)
{
    return map->lineage;
}

gm_history *gm_map_history(gm_map *map)
{
    return &map->history;
}

gm_head gm_map_head(gm_map *map)
{
    pthread_mutex_lock(&map->showing);
    gm_head head = map->head;
    pthread_mutex_unlock(&map->showing);
    return head;
}

gm_snapshot *gm_map_snapshot(gm_map *map, gm_error *err)
{
    pthread_mutex_lock(&map->showing);
    gm_snapshot *snapshot = map->current ? gm_snapshot_hold(map->current) : NULL;
    pthread_mutex_unlock(&map->showing);
    if (!snapshot)
        gm_fail(err, GM_NOT_FOUND, "map %s was deleted while this request was under way", map->name);
    return snapshot;
}

void gm_map_publish(gm_map *map, gm_snapshot *snapshot)
{
    gm_snapshot *old = map->current;
    /* First, as a reader may ask it about any version that is shown. */
    if (snapshot && (!old || old->head.version != snapshot->head.version))
        gm_history_add(&map->history, &snapshot->head);
    pthread_mutex_lock(&map->showing);
    map->current = snapshot ? gm_snapshot_hold(snapshot) : NULL;
    map->head = snapshot ? snapshot->head : map->head;
    pthread_mutex_unlock(&map->showing);
    gm_snapshot_release(old);
}

void gm_map_publish_same(gm_map *map, gm_snapshot *snapshot)
{
    snapshot->serial = map->current->serial;
    map->current->passes_layers_on = true;
    gm_snapshot_seal(snapshot);
    gm_map_publish(map, snapshot);
}

bool gm_map_trim(gm_map *map, gm_tile_range kept)
{
    gm_snapshot *current = map->current;
    uint64_t stored = map->stored_version;
    bool has_any = false;
    if (!current || !map->store)
        return false;
    GM_EACH(const gm_tile_entry, entry, &current->tiles)
        has_any |= entry->changed <= stored && !gm_range_has(&kept, entry->place);
    gm_snapshot *trimmed = has_any ? gm_snapshot_like(current, &(gm_error){0}) : NULL;
    if (!trimmed)
        return false;
    gm_tiles_evict(&trimmed->tiles, kept, stored);
    trimmed->view.resident =
        gm_range_holds(&kept, &current->view.resident) ? current->view.resident : GM_NO_TILES;
    gm_map_publish_same(map, trimmed);
    gm_snapshot_release(trimmed);
    return true;
}

static gm_map *new_map(gm_resources *resources, const char *name, gm_error *err)
{
    gm_map *map = GM_NEW(gm_map, err, .resources = resources, .trusted_now = -HUGE_VAL);
    if (!map)
        return NULL;
    snprintf(map->name, sizeof map->name, "%s", name);
    map->watching = map->turn = map->flushing = map->noting = map->showing =
        (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gm_history_init(&map->history);
    return map;
}

/* Options of other tables, such as how a body is read, stay as text for the map's callers. */
static bool take_options(gm_map *map, const gm_params *options, gm_error *err)
{
    const gm_params none = {0};
    gm_option_sources sources = {.kinds = GM_STORED_OPTIONS, .own = &none, .map = options};
    return gm_options_read(&map->options, &sources, err) &&
           gm_params_inherit(&map->options.params, options, err);
}

static gm_snapshot *first_snapshot(gm_map *map, gm_error *err)
{
    gm_tile_range window = gm_tiles_under(&map->head.window);
    gm_snapshot empty = {.resources = map->resources,
                         .head = map->head,
                         .options = &map->options,
                         .history = &map->history,
                         .zones = map->store ? gm_store_zones(map->store) : NULL,
                         .store = map->store,
                         .view.resident = window};
    return gm_snapshot_like(&empty, err);
}

static void start(gm_map *map, gm_snapshot *first)
{
    /* Where a crash can take versions back, their numbers come again. */
    map->lineage = map->options.persist == GM_PERSIST_SYNC ? map->head.id : gm_random_id();
    map->stored_version = map->head.version;
    gm_map_publish(map, first);
}

static bool create_file(gm_map *map, const gm_params *options, gm_error *err)
{
    if (!gm_map_file_create(map->dir, map->name, &map->head, options, gm_map_takes_patches(map), err))
        return false;
    map->store = gm_store_open(map->dir, map->name, &map->head, NULL, &map->receipts, err);
    if (map->store)
        return true;
    /* Opening makes the log beside the file, which a full disk refuses. */
    if (err->status == GM_INTERNAL)
        err->status = GM_NO_SPACE;
    gm_state_dir_remove(map->dir, map->name, &(bool){false}, &(gm_error){0});
    return false;
}

gm_map *gm_map_create(gm_resources *resources, const gm_state_dir *dir, const char *name,
                      const gm_params *options, const gm_geometry *window, uint64_t preset_edition,
                      gm_error *err)
{
    gm_map *map = new_map(resources, name, err);
    if (!map)
        return NULL;
    map->head = (gm_head){.id = gm_random_id(),
                          .first = *window,
                          .window = *window,
                          .extent = *window,
                          .now = -HUGE_VAL,
                          .preset_edition = preset_edition,
                          .start_flags = GM_STARTS_ANEW};
    gm_snapshot *first = take_options(map, options, err) ? first_snapshot(map, err) : NULL;
    map->dir = map->options.persist == GM_PERSIST_NEVER ? NULL : dir;
    bool ok = first && (!map->dir || create_file(map, options, err));
    if (ok) {
        first->store = map->store;
        gm_snapshot_seal(first);
        start(map, first);
    }
    gm_snapshot_release(first);
    if (ok)
        return map;
    gm_map_free(map);
    return NULL;
}

/* A few tiles tell a file that is ruined. The window is loaded when the map is first used. */
static bool try_tiles(gm_map *map, gm_error *err)
{
    gm_snapshot *first = first_snapshot(map, err);
    if (!first)
        return false;
    first->view.resident = GM_NO_TILES;
    gm_snapshot_seal(first);
    gm_task task = gm_task_for(map->resources);
    gm_tile_list tiles = {0};
    bool ok = gm_task_start(&task, err) &&
              gm_snapshot_list_stored(first, gm_tiles_under(&map->head.window), &tiles, err);
    tiles.size = GM_MIN(tiles.size, TILES_TRIED * sizeof(gm_tile_entry));
    ok = ok && gm_snapshot_load(first, &task, gm_backend_pool(map->resources->backend), &tiles, err);
    gm_task_end(&task);
    gm_tiles_free(&tiles);
    if (ok)
        start(map, first);
    gm_snapshot_release(first);
    return ok;
}

/* Claims the zones' memory, if it can. The map loads either way, as a lack of room is no damage. */
static void count_zones(gm_map *map)
{
    gm_zones *zones = gm_store_zones(map->store);
    if (!zones)
        return;
    gm_share share = {.budget = map->resources->budget, .rank = GM_URGENT}, *callers = gm_share_enter(&share);
    gm_claim_drop(&zones->bytes.claim);
    gm_claim_raise(&zones->bytes.claim, zones->bytes.capacity, &(gm_error){0});
    gm_share_enter(callers);
}

gm_map *gm_map_load(gm_resources *resources, const gm_state_dir *dir, const char *name, gm_error *err)
{
    gm_map *map = new_map(resources, name, err);
    if (!map)
        return NULL;
    gm_params options = {0};
    gm_error cause;
    map->dir = dir;
    map->store = gm_store_open(dir, name, &map->head, &options, &map->receipts, &cause);
    if (map->store)
        count_zones(map);
    bool ok = map->store && take_options(map, &options, &cause) && try_tiles(map, &cause);
    gm_params_free(&options);
    if (ok)
        return map;
    gm_fail(&map->damage, GM_INTERNAL,
            "map %s cannot be loaded: %s. %s.sqlite is left as it is; mend the cause, restore the file or "
            "move it out of the state directory, and restart",
            name, cause.detail, name);
    if (map->store)
        gm_store_abandon(map->store);
    return map;
}

bool gm_map_delete(gm_map *map, gm_error *err)
{
    pthread_mutex_lock(&map->turn);
    pthread_mutex_lock(&map->flushing);
    bool gone = true, ok = !map->dir || gm_state_dir_remove(map->dir, map->name, &gone, err);
    if (gone) {
        gm_map_publish(map, NULL);
        if (map->store)
            gm_store_abandon(map->store);
        gm_history_close(&map->history);
    }
    pthread_mutex_unlock(&map->flushing);
    pthread_mutex_unlock(&map->turn);
    return ok;
}

void gm_map_free(gm_map *map)
{
    gm_snapshot_release(map->current);
    gm_store_close(map->store);
    gm_receipts_free(&map->receipts);
    gm_options_free(&map->options);
    gm_history_destroy(&map->history);
    free(map);
}
