/* engine/store/tile_codec.h: a tile as bytes, for a map's file and its exported state.
 * docs/file-format.md has the formats. */
#pragma once

#include "base/buffer.h"
#include "engine/options/table.h"
#include "grid/cells/channels.h"
#include "grid/geometry/tile.h"

/* A tile on the host. The planes of the channels that it lacks hold anything. */
#define GM_PLANE_ARRAY(name, type, ...) type name[GM_TILE_CELLS];
typedef struct {
    GM_CHANNELS(GM_PLANE_ARRAY)
    unsigned channels;
    bool is_patched; /* It was read from more than one piece. */
    const gm_field_list *field_list;
    _Alignas(16) uint64_t fields[];
} gm_host_tile;

size_t gm_host_tile_size(const gm_field_list *fields);
/* Makes that much memory a tile with no channels, which borrows the list. */
gm_host_tile *gm_host_tile_in(void *memory, const gm_field_list *fields);
gm_host_tile *gm_host_tile_new(const gm_field_list *fields, gm_error *err); /* For free(). */

gm_planes gm_host_tile_planes(gm_host_tile *tile); /* Of all channels. */
/* The channels that every map keeps, and those with a map's own fields. */
unsigned gm_stored_channels(void);
unsigned gm_channels_of_map(const gm_options *options);
/* The least and the greatest time at which a cell with points or rays was last seen; infinite if there is
 * none. */
void gm_host_tile_times(const gm_host_tile *tile, double *oldest, double *newest);

/* The cells that a patch replaces: a bit for each whose estimate and points it has, and for each whose sight.
 */
typedef struct {
    uint8_t points[GM_TILE_CELLS / 8], sights[GM_TILE_CELLS / 8];
} gm_tile_changes;

/* Fills an empty buffer, in the newest format: with the whole tile, or given changes with a patch. Spoils the
 * tile. */
bool gm_tile_encode(gm_host_tile *tile, gm_tile_place place, const gm_tile_changes *changes, gm_buffer *bytes,
                    gm_error *err);
/* Reads a whole tile in any format, or with `changes` to fill, a patch. Fails as bad input unless the bytes
 * are whole, are of that place, and hold only cells that points could make. */
bool gm_tile_decode(const void *bytes, size_t size, gm_tile_place place, gm_tile_changes *changes,
                    gm_host_tile *tile, gm_error *err);
/* Of the tile or patch that the bytes start with; all of them if that cannot be told. */
size_t gm_tile_piece_size(const void *bytes, size_t size);
/* Leaves no cell with a later time. */
void gm_host_tile_cap_times(gm_host_tile *tile, double now);
