/* engine/tile_room.h: room for the tiles of maps, which may fill half of the memory budget. */
#pragma once

#include "engine/resources.h"

/* Of one tile with these channels. */
uint64_t gm_tile_bytes(unsigned channels);
bool gm_has_tile_room(const gm_resources *resources, uint64_t size);
/* Waits, for as long as the budget's patience, until the changes under way leave that much for another. Were
 * all let in, none of their maps could leave for the others. Take the size off `tiles_booked` afterwards. */
void gm_book_tile_room(gm_resources *resources, uint64_t size);
/* For one tile's channels, if the pool is the maps'. Urgent work has idle maps leave for it. */
bool gm_make_tile_room(gm_resources *resources, const gm_pool *pool, unsigned channels, gm_error *err);
/* Fails, as GM_TOO_LARGE, if that much would not fit even with no other map. */
bool gm_could_hold_tiles(const gm_resources *resources, uint64_t size, gm_error *err);
