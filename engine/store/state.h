/* engine/store/state.h: a map's exact state, as it is exported and merged. docs/storage.md has the format. */
#pragma once

#include "base/rope.h"
#include "grid/geometry/tile.h"

typedef struct {
    gm_tile_place place;
    const uint8_t *bytes; /* As engine/store/tile_codec.h makes them. */
    size_t size;
} gm_state_tile;

typedef struct {
    gm_geometry area;     /* Cells of the tiles that lie outside it are not part of the state. */
    double now;           /* Minus infinity for a map that has had no batch. */
    double sensor[3];     /* Of the last batch, in the map's frame. */
    gm_state_tile *tiles; /* By row and then column. */
    size_t tile_count;
} gm_state;

/* Copies the tiles' bytes. */
bool gm_state_write(const gm_state *state, gm_rope *body, gm_error *err);
/* The tiles point into the body. Free the array, also after a failure. */
bool gm_state_read(const uint8_t *body, size_t size, gm_state *state, gm_error *err);
