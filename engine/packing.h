/* engine/packing.h: tiles between backend memory and bytes, a few at a time. Each call waits for its work. */
#pragma once

#include "engine/store/store.h"
#include "engine/store/tile_codec.h"
#include "engine/task.h"
#include "engine/tile_room.h"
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
