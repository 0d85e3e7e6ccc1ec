/* engine/map/packing.h: tiles on their way from backend memory to bytes. */
#pragma once

#include "base/workers.h"
#include "engine/map/tile_set.h"
#include "engine/store/state.h"
#include "grid/backend/backend.h"

typedef struct {
    gm_state_tile *items;
    size_t count;
    struct packed_tile {
        const gm_tile *copy; /* On the host, until it is packed. */
        gm_buffer bytes;
    } * held;
    gm_workers *workers;
} packed_tiles;

/* Takes copies of the tiles, after which the caller's lock may go. Free them also after a failure.
 * With no workers, the caller's thread does the packing. */
bool map_fetch_tiles(gm_queue *queue, gm_workers *workers, const map_tile *tiles, size_t count,
                     packed_tiles *packed, gm_error *err);
bool map_pack_tiles(packed_tiles *packed, gm_error *err);
/* Leaves out of a packed tile the cells last seen before `oldest`. With none left, its size is 0. */
bool map_expire_packed(packed_tiles *packed, size_t index, double oldest, gm_tile *scratch, gm_error *err);
void map_free_packed(packed_tiles *packed);
