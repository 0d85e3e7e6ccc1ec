/* engine/packing.h: tiles between backend memory and bytes, a few at a time. Each call waits for its work. */
#pragma once

#include "engine/store/store.h"
#include "engine/store/tile_codec.h"
#include "engine/task.h"
#include "engine/tiles.h"

/* Appends a gm_packed_tile for each entry. With no workers, the caller's thread does the packing.
 * Given the list of the tiles that the store has, those that differ little from them become patches. */
bool gm_pack_tiles(gm_task *task, gm_workers *workers, const gm_field_list *fields, const gm_tile_list *tiles,
                   const gm_tile_list *stored, gm_buffer *packed, gm_error *err);
void gm_free_packed(gm_buffer *packed);

/* Fills a tile on the host, on any thread. One with no channels stands for none. */
typedef bool gm_tile_source(void *context, gm_tile_place place, gm_host_tile *tile, gm_error *err);
/* Gives each entry the tile that the source has for its place, in the pool's memory. */
bool gm_unpack_tiles(gm_task *task, gm_tile_source *source, void *context, const gm_field_list *fields,
                     gm_pool *pool, gm_tile_list *tiles, gm_error *err);

/* Maps may fill half of the budget. */
uint64_t gm_tile_bytes(unsigned channels);
bool gm_has_tile_room(const gm_resources *resources, uint64_t size);
/* Waits, for as long as the budget's patience, until the changes under way leave that much for another. Were
 * all let in, none of their maps could leave for the others. Take the size off `tiles_booked` afterwards. */
void gm_book_tile_room(gm_resources *resources, uint64_t size);
/* For one tile's channels, if the pool is the maps'. Urgent work has idle maps leave for it. */
bool gm_make_tile_room(gm_resources *resources, const gm_pool *pool, unsigned channels, gm_error *err);
/* Fails, as GM_TOO_LARGE, if that much would not fit even with no other map. */
bool gm_could_hold_tiles(const gm_resources *resources, uint64_t size, gm_error *err);
