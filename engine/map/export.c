/* The exact state of one version. */
#include <stdlib.h>

#include "engine/map/internal.h"

/* Each tile's bytes are a small claim, which is never refused, and so is their copy in the answer. So room
 * for the copies is asked for here, as the tiles come. */
static bool check_room(size_t size, gm_error *err)
{
    if (!gm_budget_could_hold(GM_HOST_MEMORY, 2 * size, err) || !gm_budget_claim(GM_HOST_MEMORY, size, err))
        return gm_fail_at(err, "an export is built in memory, so ask for a large map in parts, with window");
    gm_budget_release(GM_HOST_MEMORY, size);
    return true;
}

/* Tiles that are only in the store go out as they are. */
static bool fetch_state(gm_map *map, gm_queue *queue, const gm_geometry *area, packed_tiles *packed,
                        gm_error *err)
{
    gm_buffer all = {0};
    tile_set stored = {0};
    bool ok = map_find_tiles(map, gm_tiles_under(area), &all, &stored, err);
    size_t held = all.size / sizeof(map_tile);
    ok = ok && gm_buffer_append(&all, stored.list.bytes, stored.list.size, err) &&
         map_fetch_tiles(queue, map->home->workers, (map_tile *)all.bytes, all.size / sizeof(map_tile),
                         packed, err);
    for (size_t i = held, size = 0; ok && i < packed->count; i++) {
        gm_buffer *bytes = &packed->held[i].bytes;
        ok = map_store_load(map->store, packed->items[i].place, bytes, err);
        packed->items[i].bytes = bytes->bytes;
        packed->items[i].size = bytes->size;
        size += bytes->size;
        ok = ok && check_room(size, err);
    }
    tile_set_free(&stored);
    gm_buffer_free(&all);
    return ok;
}

/* Changes forget only the cells in the window, so the others are judged here. */
static bool drop_expired(const gm_map *map, gm_queue *queue, const map_head *head, packed_tiles *packed,
                         gm_error *err)
{
    double oldest = map_oldest_kept(map, head);
    if (!isfinite(oldest))
        return true;
    gm_tile_range window = gm_tiles_under(&head->window);
    gm_tile *scratch = gm_alloc_host(queue, sizeof *scratch);
    bool ok = gm_wait(queue, err);
    for (size_t i = 0; ok && i < packed->count; i++)
        ok = !packed->items[i].size || gm_range_has(&window, packed->items[i].place) ||
             map_expire_packed(packed, i, oldest, scratch, err);
    return ok;
}

static int by_place(const void *a, const void *b)
{
    return gm_place_order(&((const gm_state_tile *)a)->place, &((const gm_state_tile *)b)->place);
}

bool map_export(gm_map *map, gm_queue *queue, const gm_box *box, gm_rope *body, map_head *head, gm_error *err)
{
    packed_tiles packed = {0};
    pthread_rwlock_rdlock(&map->showing);
    *head = map->head;
    gm_geometry area = head->extent;
    bool ok = map_check_alive(map, err) && (!box || gm_geometry_window(&head->extent, *box, &area, err)) &&
              fetch_state(map, queue, &area, &packed, err);
    pthread_rwlock_unlock(&map->showing);
    if (ok && (ok = map_pack_tiles(&packed, err) && drop_expired(map, queue, head, &packed, err))) {
        gm_state state = {.area = area, .now = head->now, .tiles = packed.items};
        for (size_t i = 0; i < packed.count; i++)
            if (packed.items[i].size)
                state.tiles[state.tile_count++] = packed.items[i];
        qsort(state.tiles, state.tile_count, sizeof *state.tiles, by_place);
        memcpy(state.sensor, head->origin, sizeof state.sensor);
        ok = gm_state_write(&state, body, err);
    }
    size_t freed = 0;
    for (size_t i = 0; i < packed.count; i++)
        freed += packed.held[i].bytes.size;
    map_free_packed(&packed);
    gm_return_freed(freed);
    return ok;
}
