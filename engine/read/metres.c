#include "engine/read/metres.h"

#include "engine/store/tile_codec.h"

static gm_planes new_planes(gm_queue *queue, unsigned channels, size_t cells)
{
    gm_planes planes = {0};
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        if (channels >> channel & 1)
            planes.of[channel] = gm_alloc_zeroed(queue, cells * gm_channel_size(0, channel));
    return planes;
}

static void make_scan_room(gm_queue *queue, gm_cells *cells)
{
    unsigned channels =
        (gm_channels_in(&cells->planes) & GM_ALL_POINT_CHANNELS) | (cells->sights ? GM_CHANNEL(sight) : 0);
    cells->planes = new_planes(queue, channels, gm_cell_count(&cells->grid));
    cells->sights = cells->planes.sight;
    cells->slots = NULL;
}

/* Only where the map has a tile. */
static bool make_map_room(gm_queue *queue, const gm_buffer *places, gm_cells *cells, gm_error *err)
{
    size_t count = 0, done = 0;
    GM_EACH(const gm_tile_view, place, places)
        count += gm_channels_in(&place->planes) != 0;
    gm_planes all = new_planes(queue, gm_stored_channels(), GM_MAX(count, (size_t)1) * GM_TILE_CELLS);
    gm_buffer tiles = {0};
    if (!gm_buffer_append(&tiles, places->bytes, places->size, err))
        return false;
    GM_EACH(gm_tile_view, tile, &tiles) {
        if (!gm_channels_in(&tile->planes))
            continue;
        for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
            tile->planes.of[channel] =
                all.of[channel] ? (char *)all.of[channel] + done * gm_channel_size(0, channel) : NULL;
        done += GM_TILE_CELLS;
    }
    cells->tiles = gm_upload(queue, tiles.bytes, tiles.size);
    gm_buffer_free(&tiles);
    return true;
}

bool gm_view_in_metres(const gm_view *view, gm_task *task, const gm_head *head, gm_units units,
                       gm_in_metres *metric, gm_error *err)
{
    gm_cells *cells = &metric->cells;
    gm_geometry *grid = &cells->grid;
    *cells = view->cells;
    for (int axis = 0; axis < 3; axis++) {
        metric->origin[axis] = head->origin[axis] * (axis < 2 ? units.across : units.up);
        metric->start[axis] = gm_start_of(head)[axis] * (axis < 2 ? units.across : units.up);
    }
    if (units.across != 1) {
        grid->resolution *= units.across;
        grid->inverse = 1 / grid->resolution;
        grid->anchor_x *= units.across;
        grid->anchor_y *= units.across;
    }
    if (units.up == 1)
        return true;
    if (!cells->tiles)
        make_scan_room(task->queue, cells);
    else if (!make_map_room(task->queue, &view->places, cells, err))
        return false;
    cells->variance_growth *= units.up * units.up;
    GM_RUN(task->queue, rescale_cells, grid->width, grid->height, .from = view->cells, .to = *cells,
           .scale = units.up);
    return true;
}

const double *gm_layer_in_units(gm_queue *queue, const gm_layer *layer, const double *values, size_t count,
                                gm_units units)
{
    double length = layer->is_across ? units.across : units.up;
    if (length == 1 || strcmp(layer->unit, "m") != 0)
        return values;
    double *converted = gm_alloc(queue, count * sizeof *converted);
    GM_RUN(queue, from_metres, (uint32_t)count, 1, .from = values, .length = length, .to = converted);
    return converted;
}
