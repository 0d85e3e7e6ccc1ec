/* Brings another map's state onto this map's lattice, whose cell 0,0 may be another. */
#include <stdlib.h>

#include "engine/map/internal.h"
#include "engine/store/tile_codec.h"

typedef struct {
    const gm_state *state;
    int64_t cols, rows; /* To add to the state's. */
    gm_geometry taken;  /* On the map's lattice. */
    incoming_tiles *incoming;
    gm_tile *tiles; /* On the host. */
    double oldest;
    uint64_t left_out;
} unpacking;

static bool line_up(const gm_geometry *ours, unpacking *self, gm_error *err)
{
    const gm_geometry *theirs = &self->state->area;
    double cols = (theirs->anchor_x - ours->anchor_x) * ours->inverse,
           rows = (theirs->anchor_y - ours->anchor_y) * ours->inverse;
    if (theirs->resolution != ours->resolution ||
        !(fabs(cols - rint(cols)) < 1e-6 && fabs(rows - rint(rows)) < 1e-6) ||
        fabs(cols) + fabs(rows) >= GM_FARTHEST_CELL)
        return gm_fail(err, GM_CONFLICT,
                       "the state's cells do not line up with the map's: it has resolution %.15g and a "
                       "corner at %.15g,%.15g, "
                       "and the map %.15g and %.15g,%.15g",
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

static bool list_places(unpacking *self, uint64_t max_cells, gm_error *err)
{
    tile_set *places = &self->incoming->places;
    for (size_t i = 0; i < self->state->tile_count; i++) {
        gm_tile_place place = self->state->tiles[i].place;
        gm_geometry cells = {.col = gm_tile_col(place, 0) + self->cols,
                             .row = gm_tile_row(place, 0) + self->rows,
                             .width = GM_TILE_SIDE,
                             .height = GM_TILE_SIDE};
        cells = gm_geometry_overlap(&cells, &self->taken);
        if (cells.width && !tile_set_add_range(places, gm_tiles_under(&cells), err))
            return false;
    }
    tile_set_sort(places);
    size_t count;
    tile_set_items(places, &count);
    /* A grid within the limit may still touch more tiles than its cells would fill. */
    return count <= max_cells / GM_TILE_CELLS * 2 + 16 ||
           gm_fail(err, GM_TOO_LARGE,
                   "the state's %zu tiles are past the limit of %ju cells; export it in parts, with window",
                   count, (uintmax_t)max_cells);
}

static void place_cells(unpacking *self, const gm_tile *from, gm_tile_place place)
{
    size_t count;
    const map_tile *places = tile_set_items(&self->incoming->places, &count);
    for (uint32_t cell = 0; cell < GM_TILE_CELLS; cell++) {
        int64_t col = gm_tile_col(place, cell), row = gm_tile_row(place, cell);
        double seen = fmin(from->estimates[cell].seen, fmax(self->state->now, -GM_STAMP_LIMIT));
        if (!from->stats[cell].count || seen < self->oldest || !gm_grid_has(&self->state->area, col, row))
            continue;
        col += self->cols;
        row += self->rows;
        if (!gm_grid_has(&self->taken, col, row)) {
            self->left_out++;
            continue;
        }
        gm_tile *to = &self->tiles[tile_set_find(&self->incoming->places,
                                                 (gm_tile_place){gm_tile_of(col), gm_tile_of(row)}) -
                                   places];
        size_t at = (size_t)(row & (GM_TILE_SIDE - 1)) * GM_TILE_SIDE + (size_t)(col & (GM_TILE_SIDE - 1));
        to->stats[at] = from->stats[cell];
        to->details[at] = from->details[cell];
        to->estimates[at] = from->estimates[cell];
        to->estimates[at].seen = seen;
    }
}

bool map_unpack_state(const gm_map *map, gm_queue *queue, const gm_state *state, const map_head *next,
                      incoming_tiles *incoming, gm_warnings *warnings, gm_error *err)
{
    unpacking self = {.state = state, .incoming = incoming, .oldest = map_oldest_kept(map, next)};
    if (!line_up(&map->head.window, &self, err))
        return false;
    if (!map->stored)
        self.taken = gm_geometry_overlap(&self.taken, &next->window);
    if (!list_places(&self, map->home->max_cells, err))
        return false;
    size_t count;
    tile_set_items(&incoming->places, &count);
    self.tiles = gm_alloc_host(queue, (count + 1) * sizeof(gm_tile));
    if (!self.tiles)
        return gm_wait(queue, err);
    memset(self.tiles, 0, count * sizeof(gm_tile));

    gm_tile *decoded = &self.tiles[count];
    for (size_t i = 0; i < state->tile_count; i++) {
        const gm_state_tile *tile = &state->tiles[i];
        if (!gm_tile_decode(tile->bytes, tile->size, tile->place, decoded, err))
            return gm_fail_at(err, "in the state");
        place_cells(&self, decoded, tile->place);
    }
    if (self.left_out)
        gm_warn(warnings,
                "%ju cells of the state lie outside the window and were left out, as this map is not stored",
                (uintmax_t)self.left_out);
    gm_tile *tiles = gm_alloc(queue, count * sizeof(gm_tile));
    gm_copy(queue, tiles, self.tiles, count * sizeof(gm_tile));
    incoming->tiles = tiles;
    incoming->area = self.taken;
    return gm_wait(queue, err);
}
