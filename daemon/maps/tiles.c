/* Tiles between backend memory and the store. */
#include <stdatomic.h>
#include <stdlib.h>

#include "daemon/maps/internal.h"
#include "proto/tile_codec.h"

/* In tiles. With less, a small window on a fast robot would wait for the disk at every step. */
enum { SMALLEST_BACKLOG = 32 };

static bool load_tile(gm_map *map, gm_queue *queue, map_tile *tile, gm_tile *staging, gm_buffer *bytes,
                      gm_error *err)
{
    if (!map_store_load(map->store, tile->place, bytes, err))
        return false;
    if (bytes->size == 0)
        return true;
    if (!gm_tile_decode(bytes->bytes, bytes->size, tile->place, staging, err)) {
        if (err->status == GM_BAD_INPUT)
            err->status = GM_INTERNAL;
        return gm_fail_at(err, "in the map's file");
    }
    tile->block = gm_pool_take(map->home->tile_pool, sizeof(gm_tile), err);
    if (!tile->block)
        return false;
    gm_copy(queue, tile->block->memory, staging, sizeof *staging);
    return gm_wait(queue, err);
}

bool map_load_tiles(gm_map *map, gm_queue *queue, tile_set *tiles, gm_error *err)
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
    if (ok && missing.list.size && (ok = map_load_tiles(map, queue, &missing, err))) {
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

bool map_fetch_tiles(gm_queue *queue, const map_tile *tiles, size_t count, packed_tiles *packed,
                     gm_error *err)
{
    *packed = (packed_tiles){.items = calloc(count + 1, sizeof *packed->items),
                             .held = calloc(count + 1, sizeof *packed->held)};
    if (!packed->items || !packed->held)
        return gm_out_of_memory(err);
    packed->count = count;
    size_t filled = 0;
    for (size_t i = 0; i < count; i++)
        filled += tiles[i].block != NULL;
    gm_tile *copy = gm_alloc_host(queue, filled * sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        packed->items[i].place = tiles[i].place;
        if (tiles[i].block) {
            gm_copy(queue, copy, tiles[i].block->memory, sizeof *copy);
            packed->held[i].copy = copy++;
        }
    }
    return gm_wait(queue, err);
}

typedef struct {
    packed_tiles *packed;
    atomic_bool failed;
} packing;

static void pack_one(void *context, size_t i)
{
    packing *all = context;
    gm_state_tile *item = &all->packed->items[i];
    struct packed_tile *held = &all->packed->held[i];
    gm_error err;
    if (!held->copy || all->failed)
        return;
    if (!gm_tile_encode(held->copy, item->place, &held->bytes, &err))
        all->failed = true;
    item->bytes = held->bytes.bytes;
    item->size = held->bytes.size;
}

bool map_pack_tiles(gm_workers *workers, packed_tiles *packed, gm_error *err)
{
    packing all = {.packed = packed};
    gm_workers_run(workers, packed->count, pack_one, &all);
    return !all.failed || gm_out_of_memory(err);
}

void map_free_packed(packed_tiles *packed)
{
    for (size_t i = 0; i < packed->count; i++)
        gm_buffer_free(&packed->held[i].bytes);
    free(packed->items);
    free(packed->held);
    *packed = (packed_tiles){0};
}
