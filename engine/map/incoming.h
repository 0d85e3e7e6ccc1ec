/* engine/map/incoming.h: a state's tiles, cut anew for the lattice of the map that takes them. */
#pragma once

#include "engine/packing.h"
#include "engine/store/state.h"

typedef struct {
    const gm_state *state;
    const gm_field_list *fields; /* The map's. */
    int64_t cols, rows;          /* To add to the state's. */
    gm_geometry taken;           /* On the map's lattice. */
    double rise, delay;          /* To add to its heights and times. */
    double oldest;               /* Cells last seen before this are left out. */
} gm_incoming;

/* Sets the offsets, and takes the whole state. */
bool gm_incoming_line_up(const gm_geometry *ours, gm_incoming *self, gm_error *err);
/* Fills an empty list with the places of the map that gain cells. */
bool gm_incoming_places(const gm_incoming *self, gm_tile_list *places, gm_error *err);
gm_tile_source gm_incoming_tile;
bool gm_warn_of_cells_left_out(const gm_incoming *self, gm_warnings *warnings, gm_error *err);
