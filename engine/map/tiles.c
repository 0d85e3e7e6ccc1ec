/* Tiles between backend memory and the store. */
#include "engine/map/internal.h"
#include "engine/store/tile_codec.h"

/* In tiles. With less, a small window on a fast robot would wait for the disk at every step. */
enum { SMALLEST_BACKLOG = 32 };

static bool load_tile(gm_map *map, gm_queue *queue, map_tile *tile, gm_tile *staging, gm_buffer *bytes,
                      gm_error *err)
{
    if (!map_store_load(map->store, tile->place, bytes, err))
        return false;
    if (bytes->size == 0)
        return true;
    if (!gm_tile_decode_stored(bytes->bytes, bytes->size, tile->place, staging, err))
        return false;
    tile->block = gm_pool_take(map->home->tile_pool, sizeof(gm_tile), err);
    if (!tile->block)
        return false;
    gm_copy(queue, tile->block->memory, staging, sizeof *staging);
    return gm_wait(queue, err);
}

/* Gives each tile of the set a new block with what the store has for its place, if anything. */
static bool load_tiles(gm_map *map, gm_queue *queue, tile_set *tiles, gm_error *err)
{
    size_t count;
    map_tile *items = tile_set_items(tiles, &count);
    if (!map->store || count == 0)
        return true;
    gm_tile *staging = gm_alloc_host(queue, sizeof *staging);
    gm_buffer bytes = {0};
    bool ok = gm_wait(queue, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = load_tile(map, queue, &items[i], staging, &bytes, err);
    gm_buffer_free(&bytes);
    return ok;
}

bool map_hold_tiles(gm_map *map, gm_queue *queue, const tile_set *places, gm_error *err)
{
    size_t count;
    const map_tile *wanted = tile_set_items(places, &count);
    tile_set missing = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = tile_set_find(&map->tiles, wanted[i].place) || tile_set_add(&missing, wanted[i].place, err);
    if (ok && missing.list.size && (ok = load_tiles(map, queue, &missing, err))) {
        pthread_rwlock_wrlock(&map->showing);
        ok = tile_set_reserve(&map->tiles, &missing, err);
        if (ok)
            tile_set_absorb(&map->tiles, &missing);
        pthread_rwlock_unlock(&map->showing);
    }
    tile_set_free(&missing);
    return ok;
}

bool map_list_tiles(gm_map *map, gm_tile_range range, tile_set *places, gm_error *err)
{
    size_t count;
    const map_tile *held = tile_set_items(&map->tiles, &count);
    for (size_t i = 0; i < count; i++)
        if (held[i].block && gm_range_has(&range, held[i].place) && !tile_set_add(places, held[i].place, err))
            return false;
    gm_tile_range window = gm_tiles_under(&map->head.window);
    bool all_held = gm_range_has(&window, range.first) && gm_range_has(&window, range.last);
    bool ok = !map->store || all_held || map_store_list(map->store, range, places, err);
    tile_set_sort(places);
    return ok;
}

bool map_find_tiles(gm_map *map, gm_tile_range range, gm_buffer *held, tile_set *stored, gm_error *err)
{
    tile_set places = {0};
    bool ok = map_list_tiles(map, range, &places, err);
    size_t count;
    const map_tile *listed = tile_set_items(&places, &count);
    for (size_t i = 0; ok && i < count; i++) {
        const map_tile *tile = tile_set_find(&map->tiles, listed[i].place);
        ok = tile ? !tile->block || gm_buffer_append(held, tile, sizeof *tile, err)
                  : tile_set_add(stored, listed[i].place, err);
    }
    tile_set_free(&places);
    return ok;
}

static uint64_t last_expendable_version(const gm_map *map)
{
    return map->stored ? map->stored_version : UINT64_MAX;
}

void map_evict_tiles(gm_map *map)
{
    tile_set_evict(&map->tiles, gm_tiles_under(&map->head.window), last_expendable_version(map));
}

typedef struct {
    int64_t expendable, waiting;
} outside_tiles;

static outside_tiles count_outside(const gm_map *map)
{
    size_t count;
    const map_tile *tiles = tile_set_items(&map->tiles, &count);
    gm_tile_range window = gm_tiles_under(&map->head.window);
    uint64_t last = last_expendable_version(map);
    outside_tiles outside = {0};
    for (size_t i = 0; i < count; i++) {
        if (!tiles[i].block || gm_range_has(&window, tiles[i].place))
            continue;
        if (tiles[i].changed > last)
            outside.waiting++;
        else
            outside.expendable++;
    }
    return outside;
}

void map_shed_tiles(gm_map *map)
{
    if (!count_outside(map).expendable)
        return;
    pthread_rwlock_wrlock(&map->showing);
    map_evict_tiles(map);
    pthread_rwlock_unlock(&map->showing);
}

bool map_has_backlog(const gm_map *map)
{
    gm_tile_range window = gm_tiles_under(&map->head.window);
    int64_t under_window = (window.last.x - window.first.x + 1) * (window.last.y - window.first.y + 1);
    return count_outside(map).waiting > GM_MAX(under_window, SMALLEST_BACKLOG);
}
