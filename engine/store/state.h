/* engine/store/state.h: a map's exact state, as it is exported and merged. See docs/file-format.md.
 */
#pragma once

#include "base/buffer.h"
#include "engine/crs.h"
#include "engine/store/state_dir.h"
#include "engine/zones.h"
#include "grid/geometry/tile.h"

typedef struct {
    gm_geometry area; /* Cells of the tiles that lie outside it are not part of the state... */
    double oldest;    /* ...nor are those last seen before this. */
    double now;       /* Minus infinity for a map that has had no batch. */
    double sensor[3]; /* Of the last batch, in the map's frame. */
    double start[3];  /* Where the map began. */
    double offset;    /* As the map's head has it... */
    double shift;     /* ...and that of its clock. */
    uint64_t tile_count;
    gm_crs crs;
    gm_zones *zones; /* A state that is read has them once it is finished, and holds them. */
} gm_state_head;

/* A state is its head with its zones, and then for each tile, by row and then column, this and its bytes. */
typedef struct {
    gm_tile_place place;
    uint64_t size;
} gm_state_record;

bool gm_state_write_head(const gm_state_head *head, gm_buffer *bytes, gm_error *err);

/* A state that is being read, from bytes that are cut anywhere. All zeros is a new one. */
typedef struct {
    gm_state_head head;
    uint64_t received, next_part; /* Where the next head or record starts. */
    gm_buffer part;               /* What has come of it. */
    gm_buffer index, zone_bytes;
    uint32_t zones_checksum;
    gm_buffer bytes;         /* The tiles', but for the first `spooled`. */
    const gm_state_dir *dir; /* Where a large one waits. With none, it must fit in memory. */
    int spool;
    uint64_t spooled;
} gm_state;

bool gm_state_feed(gm_state *state, const uint8_t *bytes, size_t size, gm_error *err);
bool gm_state_finish(gm_state *state, gm_error *err);
void gm_state_free(gm_state *state);

/* Of a finished one. Any thread may call. */
gm_tile_place gm_state_place(const gm_state *state, size_t number);
/* Replaces the buffer's contents with a tile's bytes; none if the state has no such tile. */
bool gm_state_load(const gm_state *state, gm_tile_place place, gm_buffer *bytes, gm_error *err);
