/* Copies of one version: cells for layers, and the exact state. */
#include <stdlib.h>

#include "daemon/maps/internal.h"

bool map_check_layers(const gm_layer_list *layers, gm_error *err)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].layer->planes & GM_PLANE_POINTS)
            return gm_fail(err, GM_BAD_INPUT,
                           "%s needs every point, and a map does not keep them; ask /v1/rasterize",
                           layers->items[i].name);
    return true;
}

static bool choose_area(const gm_map *map, map_reading *reading, gm_error *err)
{
    reading->area = map->head.window;
    if (reading->box && !gm_geometry_window(&map->head.extent, *reading->box, &reading->area, err)) {
        reading->area = map->head.extent;
        reading->area.col--;
        reading->area.width = reading->area.height = 1;
        return reading->box_may_miss;
    }
    uint64_t limit = GM_MAX(map->home->max_cells, gm_cell_count(&map->head.window));
    return gm_cell_count(&reading->area) <= limit ||
           gm_fail(err, GM_TOO_LARGE,
                   "that spans %ux%u cells, past the limit of %ju; read the map in smaller parts",
                   reading->area.width, reading->area.height, (uintmax_t)limit);
}

/* Layers that look at neighbours see the whole window, so that any part of it reads as the whole does. */
static gm_geometry grid_to_gather(const gm_map *map, const map_reading *reading)
{
    gm_geometry shared = gm_geometry_overlap(&reading->area, &map->head.window);
    bool within = gm_cell_count(&shared) == gm_cell_count(&reading->area);
    return within && !gm_layers_are_local(reading->layers) ? map->head.window : reading->area;
}

/* Splits the range's tiles into those in memory, borrowed, and the places of those only in the store. */
static bool find_tiles(gm_map *map, gm_tile_range range, gm_buffer *held, tile_set *stored, gm_error *err)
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

static void gather(const gm_map *map, gm_queue *queue, const gm_buffer *list, const gm_cells *cells)
{
    const map_tile *tiles = (const map_tile *)list->bytes;
    size_t count = list->size / sizeof *tiles, used = 0;
    gm_tile_job *jobs = count ? gm_alloc_host(queue, count * sizeof *jobs) : NULL;
    for (size_t i = 0; jobs && i < count; i++)
        if (tiles[i].block)
            jobs[used++] = (gm_tile_job){.place = tiles[i].place, .old = tiles[i].block->memory};
    if (used)
        GM_RUN(queue, gather_cells, GM_TILE_CELLS, (uint32_t)used,
               .jobs = gm_upload(queue, jobs, used * sizeof *jobs), .cells = *cells,
               .oldest = map->head.now - map->settings.map.max_age);
}

static bool mark_changes(gm_map *map, gm_queue *queue, map_reading *reading, gm_error *err)
{
    if (*reading->since > map->head.version)
        return gm_fail(err, GM_CONFLICT,
                       "since=%ju is ahead of the map, which is at version %ju; read all its cells again",
                       (uintmax_t)*reading->since, (uintmax_t)map->head.version);
    gm_geometry steady = map_history_steady(&map->history, *reading->since, &map->head);
    /* Any change may reach any cell of a layer that looks at its neighbours. */
    if (!gm_layers_are_local(reading->layers) && *reading->since < map->head.version)
        steady.width = 0;
    uint8_t *flags = gm_alloc(queue, gm_cell_count(&reading->area));
    GM_RUN(queue, mark_changed, reading->area.width, reading->area.height, .cells = reading->source.cells,
           .area = reading->area, .steady = steady, .since = *reading->since, .flags = flags);
    reading->changed = flags;
    return true;
}

static bool read_locked(gm_map *map, gm_queue *queue, map_reading *reading, gm_error *err)
{
    if (!map_check_alive(map, err) || !choose_area(map, reading, err))
        return false;
    gm_geometry grid = grid_to_gather(map, reading);
    gm_cells *cells = &reading->source.cells;
    reading->head = map->head;
    /* Terrain is made from the fused heights. */
    bool with_estimates = reading->since || !gm_layers_are_local(reading->layers);
    *cells = gm_cells_alloc(queue, &grid,
                            gm_layer_planes(reading->layers) | (with_estimates ? GM_PLANE_ESTIMATES : 0));
    cells->now = map->head.now;
    cells->variance_growth = map->settings.map.variance_growth;
    memcpy(reading->source.origin, map->head.origin, sizeof reading->source.origin);

    gm_buffer held = {0};
    tile_set stored = {0};
    bool ok = find_tiles(map, gm_tiles_under(&grid), &held, &stored, err) &&
              map_load_tiles(map, queue, &stored, err);
    if (ok) {
        gather(map, queue, &held, cells);
        gather(map, queue, &stored.list, cells);
        ok = !reading->since || mark_changes(map, queue, reading, err);
    }
    ok = gm_wait(queue, err) && ok;
    tile_set_free(&stored);
    gm_buffer_free(&held);
    return ok;
}

bool map_read(gm_map *map, gm_queue *queue, map_reading *reading, gm_error *err)
{
    pthread_rwlock_rdlock(&map->showing);
    bool ok = read_locked(map, queue, reading, err);
    pthread_rwlock_unlock(&map->showing);
    return ok;
}

/* Tiles that are only in the store go out as they are. */
static bool fetch_state(gm_map *map, gm_queue *queue, const gm_geometry *area, packed_tiles *packed,
                        gm_error *err)
{
    gm_buffer all = {0};
    tile_set stored = {0};
    bool ok = find_tiles(map, gm_tiles_under(area), &all, &stored, err);
    size_t held = all.size / sizeof(map_tile);
    ok = ok && gm_buffer_append(&all, stored.list.bytes, stored.list.size, err) &&
         map_fetch_tiles(queue, (map_tile *)all.bytes, all.size / sizeof(map_tile), packed, err);
    for (size_t i = held; ok && i < packed->count; i++) {
        gm_buffer *bytes = &packed->held[i].bytes;
        ok = map_store_load(map->store, packed->items[i].place, bytes, err);
        packed->items[i].bytes = bytes->bytes;
        packed->items[i].size = bytes->size;
    }
    tile_set_free(&stored);
    gm_buffer_free(&all);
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
    if (ok && (ok = map_pack_tiles(map->home->workers, &packed, err))) {
        qsort(packed.items, packed.count, sizeof *packed.items, by_place);
        gm_state state = {.area = area, .now = head->now, .tiles = packed.items, .tile_count = packed.count};
        memcpy(state.sensor, head->origin, sizeof state.sensor);
        ok = gm_state_write(&state, body, err);
    }
    map_free_packed(&packed);
    return ok;
}
