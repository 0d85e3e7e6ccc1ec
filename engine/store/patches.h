/* engine/store/patches.h: storing only the cells of a tile that a change has reached. A sweep reaches most of
 * the tiles around it, and few of their cells. docs/file-format.md has the format. */
#pragma once

#include "engine/store/tile_codec.h"

/* What a tile was before a change, in host memory. Either is NULL if it lacked the channel. */
typedef struct {
    const gm_estimate *estimate;
    const gm_sight *sight;
} gm_former_tile;

/* Finds the changes, and says whether they are few enough to be worth a patch. */
bool gm_plan_patch(const gm_host_tile *tile, const gm_former_tile *former, gm_tile_changes *changes);

/* Reads a tile, and the patches that follow it, from a map's own bytes, whose damage is not the client's
 * fault. */
bool gm_tile_decode_stored(const void *bytes, size_t size, gm_tile_place place, gm_host_tile *tile,
                           gm_error *err);
/* Replaces such bytes with those of the tile that they make. */
bool gm_fold_patches(gm_buffer *bytes, gm_tile_place place, const gm_field_list *fields, gm_error *err);
