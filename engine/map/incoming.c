#include "engine/map/incoming.h"

#include <stdlib.h>

#include "grid/fusion/rebasing.h"

bool gm_incoming_line_up(const gm_geometry *ours, gm_incoming *self, gm_error *err)
{
    const gm_geometry *theirs = &self->state->head.area;
    double cols = (theirs->anchor_x - ours->anchor_x) * ours->inverse,
           rows = (theirs->anchor_y - ours->anchor_y) * ours->inverse;
    if (theirs->resolution != ours->resolution ||
        !(fabs(cols - rint(cols)) < 1e-6 && fabs(rows - rint(rows)) < 1e-6) ||
        fabs(cols) + fabs(rows) >= GM_FARTHEST_CELL)
        return gm_fail(err, GM_CONFLICT,
                       "the state's cells do not line up with the map's: it has resolution %.15g and a "
                       "corner at %.15g,%.15g, and the map %.15g and %.15g,%.15g",
                       theirs->resolution, theirs->anchor_x, theirs->anchor_y, ours->resolution,
                       ours->anchor_x, ours->anchor_y);
    self->cols = llrint(cols);
    self->rows = llrint(rows);
    self->taken = *ours;
    self->taken.col = theirs->col + self->cols;
    self->taken.row = theirs->row + self->rows;
    self->taken.width = theirs->width;
    self->taken.height = theirs->height;
    return true;
}

/* One of the state's tiles, on the map's lattice. */
static gm_geometry cells_of(const gm_incoming *self, gm_tile_place place)
{
    gm_geometry cells = gm_tile_grid(&self->taken, place);
    cells.col += self->cols;
    cells.row += self->rows;
    return cells;
}

static void rebase(const gm_incoming *self, gm_host_tile *tile)
{
    gm_planes planes = gm_host_tile_planes(tile);
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        planes.of[channel] = tile->channels >> channel & 1 ? planes.of[channel] : NULL;
    for (uint32_t cell = 0; cell < GM_TILE_CELLS; cell++)
        gm_rebase_cell((gm_cell){&planes, cell}, self->fields->rules, self->rise, self->delay);
}

/* Leaves only the cells that are part of the state, and that the map would keep. No channels, if it has no
 * such tile. */
static bool decode(const gm_incoming *self, gm_tile_place place, gm_host_tile *tile, gm_error *err)
{
    const gm_state_head *head = &self->state->head;
    gm_buffer bytes = {0};
    tile->channels = 0;
    bool ok = gm_state_load(self->state, place, &bytes, err) &&
              (!bytes.size || gm_tile_decode(bytes.bytes, bytes.size, place, NULL, tile, err) ||
               gm_fail_at(err, "in the state"));
    gm_buffer_free(&bytes);
    if (ok)
        gm_host_tile_cap_times(tile, head->now);
    if (ok && (self->rise != 0 || self->delay != 0))
        rebase(self, tile);
    for (uint32_t cell = 0; ok && (tile->channels & GM_CHANNEL(estimate)) && cell < GM_TILE_CELLS; cell++) {
        gm_estimate *estimate = &tile->estimate[cell];
        if (estimate->seen < self->oldest ||
            !gm_grid_has(&head->area, gm_tile_col(place, cell), gm_tile_row(place, cell)))
            *estimate = (gm_estimate){0};
    }
    for (uint32_t cell = 0; ok && (tile->channels & GM_CHANNEL(sight)) && cell < GM_TILE_CELLS; cell++) {
        gm_sight *sight = &tile->sight[cell];
        if (!sight->lowest || sight->seen < self->oldest ||
            !gm_grid_has(&head->area, gm_tile_col(place, cell), gm_tile_row(place, cell)))
            gm_forget_passes(sight);
        if (!gm_grid_has(&head->area, gm_tile_col(place, cell), gm_tile_row(place, cell)))
            sight->topside = 0;
    }
    return ok;
}

static void copy_cells(gm_host_tile *to, const gm_geometry *to_grid, gm_host_tile *from,
                       const gm_geometry *from_grid, const gm_geometry *cells)
{
    gm_planes target = gm_host_tile_planes(to), source = gm_host_tile_planes(from);
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++) {
        size_t size = gm_channel_size(from->channels, channel);
        if (!(from->channels >> channel & 1))
            continue;
        if (!(to->channels >> channel & 1))
            memset(target.of[channel], 0, GM_TILE_CELLS * size);
        for (int64_t row = cells->row; row < cells->row + cells->height; row++)
            memcpy((char *)target.of[channel] + gm_index_in(to_grid, cells->col, row) * size,
                   (char *)source.of[channel] + gm_index_in(from_grid, cells->col, row) * size,
                   cells->width * size);
    }
    to->channels |= from->channels;
}

/* One of the map's tiles takes from up to four of the state's. */
bool gm_incoming_tile(void *context, gm_tile_place place, gm_host_tile *tile, gm_error *err)
{
    const gm_incoming *self = context;
    gm_geometry own = gm_tile_grid(&self->taken, place), wanted = gm_geometry_overlap(&own, &self->taken),
                theirs = wanted;
    theirs.col -= self->cols;
    theirs.row -= self->rows;
    gm_tile_range range = gm_tiles_under(&theirs);
    gm_host_tile *part = gm_host_tile_new(self->fields, err);
    if (!part)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < gm_range_size(&range); i++) {
        gm_geometry cells = cells_of(self, gm_range_place(&range, i)),
                    shared = gm_geometry_overlap(&cells, &wanted);
        if ((ok = decode(self, gm_range_place(&range, i), part, err)))
            copy_cells(tile, &own, part, &cells, &shared);
    }
    free(part);
    return ok;
}

bool gm_incoming_places(const gm_incoming *self, gm_tile_list *places, gm_error *err)
{
    for (size_t i = 0; i < self->state->head.tile_count; i++) {
        gm_geometry cells = cells_of(self, gm_state_place(self->state, i));
        cells = gm_geometry_overlap(&cells, &self->taken);
        gm_tile_range range = gm_tiles_under(&cells);
        for (size_t k = 0; cells.width && k < gm_range_size(&range); k++)
            if (!gm_tiles_add(places, (gm_tile_entry){.place = gm_range_place(&range, k)}, err))
                return false;
    }
    gm_tiles_sort(places);
    return true;
}

/* It decodes the tiles that are left out, so a damaged one is refused there too. */
bool gm_warn_of_cells_left_out(const gm_incoming *self, gm_warnings *warnings, gm_error *err)
{
    gm_host_tile *tile = gm_host_tile_new(self->fields, err);
    if (!tile)
        return false;
    uint64_t left_out = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < self->state->head.tile_count; i++) {
        gm_tile_place place = gm_state_place(self->state, i);
        gm_geometry cells = cells_of(self, place);
        if (gm_geometry_holds(&self->taken, &cells) ||
            !(ok = gm_may_go_on(err) && decode(self, place, tile, err)))
            continue;
        for (uint32_t cell = 0; (tile->channels & GM_CHANNEL(estimate)) && cell < GM_TILE_CELLS; cell++)
            left_out +=
                gm_estimate_exists(&tile->estimate[cell]) &&
                !gm_grid_has(&self->taken, cells.col + cell % GM_TILE_SIDE, cells.row + cell / GM_TILE_SIDE);
    }
    if (left_out)
        gm_warn(warnings,
                "%ju cells of the state lie outside the window and were left out, as this map is not stored",
                (uintmax_t)left_out);
    free(tile);
    return ok;
}
