#include "engine/read/view.h"

#include "engine/store/tile_codec.h"

gm_cells gm_cells_in_tiles(gm_queue *queue, const gm_snapshot *snapshot, const gm_geometry *grid,
                           const gm_buffer *tiles)
{
    double up = gm_units_or_metres(snapshot->head.crs.units).up;
    return (gm_cells){.grid = *grid,
                      .field_rules = snapshot->options->channels.rules,
                      .tiles = gm_upload(queue, tiles->bytes, tiles->size),
                      .now = snapshot->head.now,
                      .variance_growth = snapshot->options->variance_growth / (up * up),
                      .oldest = gm_snapshot_oldest(snapshot)};
}

static void place_tiles(const gm_tile_list *tiles, const gm_tile_range *range, gm_tile_view *views)
{
    GM_EACH(const gm_tile_entry, entry, tiles)
        if (entry->tile && gm_range_has(range, entry->place))
            views[gm_range_index(range, entry->place)].planes = entry->tile->planes;
}

bool gm_view_open(gm_view *view, gm_task *task, const gm_snapshot *snapshot, const gm_geometry *grid,
                  gm_error *err)
{
    *view = (gm_view){0};
    if (snapshot->scanned) {
        view->cells = *snapshot->scanned;
        return true;
    }
    gm_tile_range range = gm_tiles_under(grid);
    gm_pool *pool = gm_backend_pool(task->resources->backend);
    gm_buffer *views = &view->places;
    size_t size = gm_range_size(&range) * sizeof(gm_tile_view),
           tile_size = GM_TILE_CELLS * gm_bytes_a_cell(gm_channels_of_map(snapshot->options));
    if (!gm_snapshot_list_stored(snapshot, range, &view->loaded, err) ||
        !gm_budget_could_hold(task->resources->budget, gm_pool_source(pool)->kind,
                              view->loaded.size / sizeof(gm_tile_entry) * tile_size, err) ||
        !gm_snapshot_load(snapshot, task, pool, &view->loaded, err) || !gm_buffer_reserve(views, size, err))
        return false;
    memset(views->bytes, 0, views->size = size);
    place_tiles(&snapshot->tiles, &range, (gm_tile_view *)views->bytes);
    place_tiles(&view->loaded, &range, (gm_tile_view *)views->bytes);
    view->cells = gm_cells_in_tiles(task->queue, snapshot, grid, views);
    return gm_queue_check(task->queue, err);
}

void gm_view_close(gm_view *view, gm_task *task)
{
    if (view->loaded.size)
        gm_wait(task->queue, &(gm_error){0});
    gm_tiles_free(&view->loaded);
    gm_buffer_free(&view->places);
    gm_free(task->queue, view->cells.tiles);
}
