#include "engine/store/patches.h"

#include <stdlib.h>

/* A cell with points packs to about this many times the bytes of a sight. */
enum { POINTS_WEIGHT = 4 };

/* Whatever changes a cell's point channels gives its estimate a new version, so they need no comparing. */
static uint32_t find_changes(const gm_host_tile *tile, const gm_former_tile *former, gm_tile_changes *changes)
{
    static const gm_estimate no_estimate;
    static const gm_sight no_sight;
    uint32_t weight = 0;
    *changes = (gm_tile_changes){0};
    for (size_t cell = 0; (tile->channels & GM_CHANNEL(estimate)) && cell < GM_TILE_CELLS; cell++) {
        const void *was = former->estimate ? &former->estimate[cell] : &no_estimate;
        bool differs = memcmp((const void *)&tile->estimate[cell], was, sizeof no_estimate) != 0;
        changes->points[cell / 8] |= differs << cell % 8;
        weight += differs * POINTS_WEIGHT;
    }
    for (size_t cell = 0; (tile->channels & GM_CHANNEL(sight)) && cell < GM_TILE_CELLS; cell++) {
        const void *was = former->sight ? &former->sight[cell] : &no_sight;
        bool differs = memcmp((const void *)&tile->sight[cell], was, sizeof no_sight) != 0;
        changes->sights[cell / 8] |= differs << cell % 8;
        weight += differs;
    }
    return weight;
}

bool gm_plan_patch(const gm_host_tile *tile, const gm_former_tile *former, gm_tile_changes *changes)
{
    uint32_t whole = 0;
    for (size_t cell = 0; cell < GM_TILE_CELLS; cell++)
        whole += POINTS_WEIGHT * ((tile->channels & GM_CHANNEL(estimate)) && tile->estimate[cell].version) +
                 ((tile->channels & GM_CHANNEL(sight)) && tile->sight[cell].lowest);
    return 4 * find_changes(tile, former, changes) < 3 * whole;
}

static void apply(gm_host_tile *tile, gm_host_tile *patch, const gm_tile_changes *changes)
{
    gm_planes to = gm_host_tile_planes(tile), from = gm_host_tile_planes(patch);
    unsigned channels = tile->channels | patch->channels;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++) {
        if (!(channels >> channel & 1))
            continue;
        size_t size = gm_channel_size(channels, channel);
        const uint8_t *listed = channel == GM_CHANNEL_sight ? changes->sights : changes->points;
        if (!(tile->channels >> channel & 1))
            memset(to.of[channel], 0, GM_TILE_CELLS * size);
        if (!(patch->channels >> channel & 1))
            memset(from.of[channel], 0, GM_TILE_CELLS * size);
        for (size_t cell = 0; cell < GM_TILE_CELLS; cell++)
            if (listed[cell / 8] >> cell % 8 & 1)
                memcpy((char *)to.of[channel] + cell * size, (char *)from.of[channel] + cell * size, size);
    }
    tile->channels = channels;
    tile->is_patched = true;
}

static bool apply_patches(const uint8_t *bytes, size_t size, gm_tile_place place, gm_host_tile *tile,
                          gm_error *err)
{
    gm_host_tile *patch = gm_host_tile_new(tile->field_list, err);
    bool ok = patch;
    for (size_t piece; ok && size; bytes += piece, size -= piece) {
        gm_tile_changes changes;
        piece = gm_tile_piece_size(bytes, size);
        if ((ok = gm_tile_decode(bytes, piece, place, &changes, patch, err)))
            apply(tile, patch, &changes);
    }
    free(patch);
    return ok;
}

bool gm_tile_decode_stored(const void *bytes, size_t size, gm_tile_place place, gm_host_tile *tile,
                           gm_error *err)
{
    size_t whole = gm_tile_piece_size(bytes, size);
    if (gm_tile_decode(bytes, whole, place, NULL, tile, err) &&
        (whole == size || apply_patches((const uint8_t *)bytes + whole, size - whole, place, tile, err)))
        return true;
    if (err->status == GM_BAD_INPUT)
        err->status = GM_INTERNAL;
    return gm_fail_at(err, "in the map's file");
}

bool gm_fold_patches(gm_buffer *bytes, gm_tile_place place, const gm_field_list *fields, gm_error *err)
{
    gm_host_tile *tile = gm_host_tile_new(fields, err);
    bool ok = tile && gm_tile_decode_stored(bytes->bytes, bytes->size, place, tile, err);
    bytes->size = 0;
    ok = ok && gm_tile_encode(tile, place, NULL, bytes, err);
    free(tile);
    return ok;
}
