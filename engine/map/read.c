/* A copy of one version's cells, for layers to be computed from. */
#include "engine/map/internal.h"
#include "engine/store/tile_codec.h"

enum { LOADED_AT_ONCE = 8 };

bool map_check_layers(const gm_layer_list *layers, gm_error *err)
{
    for (size_t i = 0; i < layers->count; i++)
        if (layers->items[i].layer->planes & GM_PLANE_POINTS)
            return gm_fail(err, GM_BAD_INPUT,
                           "%s needs every point, and a map does not keep them; ask /v1/rasterize",
                           layers->items[i].name);
    return true;
}

static uint64_t most_cells(const gm_map *map)
{
    return GM_MAX(map->home->max_cells, gm_cell_count(&map->head.window));
}

static bool holds_position(const gm_geometry *grid, double x, double y)
{
    double col = gm_lattice(x, grid->anchor_x, grid->inverse) - (double)grid->col,
           row = gm_lattice(y, grid->anchor_y, grid->inverse) - (double)grid->row;
    return col >= 0 && col < grid->width && row >= 0 && row < grid->height;
}

static bool choose_area(const gm_map *map, map_reading *reading, gm_error *err)
{
    const gm_geometry *window = &map->head.window, *bounds = &map->head.extent;
    reading->area = *window;
    if (!reading->box)
        return true;
    gm_box box = *reading->box;
    if (reading->around_positions) {
        /* Terrain in the window is made from the window alone, so there the margin stops at its edge. */
        if (!gm_layers_are_local(reading->layers) && holds_position(window, box.xmin, box.ymin) &&
            holds_position(window, box.xmax, box.ymax))
            bounds = window;
        /* Two cells hold every corner that is interpolated from. */
        double margin = 2 * window->resolution;
        box = (gm_box){box.xmin - margin, box.ymin - margin, box.xmax + margin, box.ymax + margin};
    }
    if (!gm_geometry_window(bounds, box, &reading->area, err)) {
        reading->area = *bounds;
        reading->area.col--;
        reading->area.width = reading->area.height = 1;
        return reading->around_positions;
    }
    return gm_cell_count(&reading->area) <= most_cells(map) ||
           gm_fail(err, GM_TOO_LARGE,
                   "that spans %ux%u cells, past the limit of %ju; read the map in smaller parts",
                   reading->area.width, reading->area.height, (uintmax_t)most_cells(map));
}

/* The area, with a margin as far as the extent reaches. */
static gm_geometry surroundings(const gm_geometry *area, const gm_geometry *extent, int64_t cols,
                                int64_t rows)
{
    gm_geometry grid = *area;
    grid.col = GM_MAX(area->col - cols, extent->col);
    grid.row = GM_MAX(area->row - rows, extent->row);
    grid.width = (uint32_t)(GM_MIN(area->col + area->width + cols, extent->col + extent->width) - grid.col);
    grid.height =
        (uint32_t)(GM_MIN(area->row + area->height + rows, extent->row + extent->height) - grid.row);
    return grid;
}

static bool encloses(const gm_geometry *outer, const gm_geometry *inner)
{
    gm_geometry shared = gm_geometry_overlap(outer, inner);
    return gm_cell_count(&shared) == gm_cell_count(inner);
}

/* Layers that look at neighbours see the whole window, so that any part of it reads as the whole does.
 * Elsewhere they see as far as a robot in the middle of a window would, or else a roof would pass for ground.
 */
static gm_geometry grid_to_gather(const gm_map *map, const map_reading *reading)
{
    const gm_geometry *window = &map->head.window, *area = &reading->area;
    if (gm_layers_are_local(reading->layers) || !encloses(&map->head.extent, area))
        return *area;
    if (encloses(window, area))
        return *window;
    for (int64_t cols = window->width / 2, rows = window->height / 2;; cols /= 2, rows /= 2) {
        gm_geometry grid = surroundings(area, &map->head.extent, cols, rows);
        if (gm_cell_count(&grid) <= most_cells(map))
            return grid;
    }
}

static void gather(const gm_map *map, gm_queue *queue, const gm_tile_job *jobs, size_t count,
                   const gm_cells *cells)
{
    if (count)
        GM_RUN(queue, gather_cells, GM_TILE_CELLS, (uint32_t)count, .jobs = jobs, .cells = *cells,
               .oldest = map_oldest_kept(map, &map->head));
}

static void gather_held(const gm_map *map, gm_queue *queue, const gm_buffer *held, const gm_cells *cells)
{
    const map_tile *tiles = (const map_tile *)held->bytes;
    size_t count = held->size / sizeof *tiles;
    gm_tile_job *jobs = count ? gm_alloc_host(queue, count * sizeof *jobs) : NULL;
    if (!jobs)
        return;
    for (size_t i = 0; i < count; i++)
        jobs[i] = (gm_tile_job){.place = tiles[i].place, .old = tiles[i].block->memory};
    gather(map, queue, gm_upload(queue, jobs, count * sizeof *jobs), count, cells);
}

typedef struct {
    gm_tile tiles[LOADED_AT_ONCE];
    gm_tile_job jobs[LOADED_AT_ONCE];
} tile_group;

/* A few at a time, in the request's own memory: a long track holds far more than the maps' share could. */
static bool gather_stored(gm_map *map, gm_queue *queue, const tile_set *stored, const gm_cells *cells,
                          gm_error *err)
{
    size_t count, used = 0;
    const map_tile *places = tile_set_items(stored, &count);
    if (count == 0)
        return true;
    tile_group *staged = gm_alloc_host(queue, sizeof *staged), *group = gm_alloc(queue, sizeof *group);
    gm_buffer bytes = {0};
    bool ok = gm_wait(queue, err);
    for (size_t i = 0; ok && i < count; i++) {
        gm_tile_place place = places[i].place;
        ok = map_store_load(map->store, place, &bytes, err);
        if (ok && bytes.size) {
            ok = gm_tile_decode_stored(bytes.bytes, bytes.size, place, &staged->tiles[used], err);
            staged->jobs[used] = (gm_tile_job){.place = place, .old = &group->tiles[used]};
            used++;
        }
        if (ok && (used == LOADED_AT_ONCE || i + 1 == count)) {
            gm_copy(queue, group->tiles, staged->tiles, used * sizeof *staged->tiles);
            gm_copy(queue, group->jobs, staged->jobs, used * sizeof *staged->jobs);
            gather(map, queue, group->jobs, used, cells);
            ok = gm_wait(queue, err);
            used = 0;
        }
    }
    gm_buffer_free(&bytes);
    return ok;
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
    bool ok = map_find_tiles(map, gm_tiles_under(&grid), &held, &stored, err);
    if (ok)
        gather_held(map, queue, &held, cells);
    ok = ok && gather_stored(map, queue, &stored, cells, err) &&
         (!reading->since || mark_changes(map, queue, reading, err));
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
