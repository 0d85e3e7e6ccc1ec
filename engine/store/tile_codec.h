/* engine/store/tile_codec.h: a tile as bytes, for a map's file and its exported state. docs/storage.md has
 * the format. */
#pragma once

#include "base/buffer.h"
#include "grid/geometry/tile.h"

/* Fills an empty buffer. The tile is in host memory. */
bool gm_tile_encode(const gm_tile *tile, gm_tile_place place, gm_buffer *bytes, gm_error *err);
/* Fails as bad input unless the bytes are whole, are of that place, and hold only cells that points could
 * make. */
bool gm_tile_decode(const void *bytes, size_t size, gm_tile_place place, gm_tile *tile, gm_error *err);
/* The same for a map's own bytes, whose damage is not the client's fault. */
bool gm_tile_decode_stored(const void *bytes, size_t size, gm_tile_place place, gm_tile *tile, gm_error *err);
