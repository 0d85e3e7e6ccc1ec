#include "engine/snapshot.h"

#include <stdlib.h>

#include "engine/packing.h"
#include "engine/store/patches.h"

gm_snapshot *gm_snapshot_like(const gm_snapshot *other, gm_error *err)
{
    gm_snapshot *copy = GM_NEW(
        gm_snapshot, err, .resources = other->resources, .head = other->head, .scanned = other->scanned,
        .options = other->options, .history = other->history,
        .serial = other->scanned ? 0 : ++other->resources->last_serial, .store = other->store,
        .view = {.version = other->view.version, other->view.wiped_at, other->view.resident}, .holders = 1);
    if (!copy)
        return NULL;
    if (!gm_tiles_put(&copy->tiles, &other->tiles, err)) {
        free(copy);
        return NULL;
    }
    copy->zones = gm_zones_hold(other->zones);
    return copy;
}

void gm_snapshot_seal(gm_snapshot *snapshot)
{
    snapshot->view.version = snapshot->head.version;
    snapshot->view.wiped_at = snapshot->head.wiped_at;
    snapshot->view.oldest = gm_snapshot_oldest(snapshot);
    snapshot->is_pinned = snapshot->store;
    if (snapshot->store)
        gm_store_pin(snapshot->store, &snapshot->view);
}

gm_snapshot *gm_snapshot_hold(gm_snapshot *snapshot)
{
    snapshot->holders++;
    return snapshot;
}

void gm_snapshot_release(gm_snapshot *snapshot)
{
    if (!snapshot || --snapshot->holders)
        return;
    if (snapshot->is_pinned)
        gm_store_unpin(snapshot->store, &snapshot->view);
    if (snapshot->serial && !snapshot->passes_layers_on)
        gm_layer_cache_drop(snapshot->resources->layers, snapshot->serial);
    gm_tiles_free(&snapshot->tiles);
    gm_zones_release(snapshot->zones);
    free(snapshot);
}

double gm_snapshot_oldest(const gm_snapshot *snapshot)
{
    return snapshot->options->has.max_age ? snapshot->head.now - snapshot->options->max_age : -HUGE_VAL;
}

bool gm_snapshot_reaches_store(const gm_snapshot *snapshot, const gm_tile_range *range)
{
    return snapshot->store && !gm_range_holds(&snapshot->view.resident, range);
}

bool gm_snapshot_list_stored(const gm_snapshot *snapshot, gm_tile_range range, gm_tile_list *places,
                             gm_error *err)
{
    gm_buffer stored = {0};
    bool ok = !gm_snapshot_reaches_store(snapshot, &range) ||
              gm_store_list(snapshot->store, &snapshot->view, range, &stored, err);
    GM_EACH(const gm_stored_tile, tile, &stored)
        if (ok && !gm_tiles_find(&snapshot->tiles, tile->place))
            ok = gm_tiles_add(places, (gm_tile_entry){.place = tile->place}, err);
    gm_buffer_free(&stored);
    return ok;
}

static bool load_tile(void *context, gm_tile_place place, gm_host_tile *tile, gm_error *err)
{
    const gm_snapshot *snapshot = context;
    gm_buffer bytes = {0};
    bool ok = gm_store_load(snapshot->store, &snapshot->view, place, &bytes, err) &&
              (!bytes.size || gm_tile_decode_stored(bytes.bytes, bytes.size, place, tile, err));
    if (ok && bytes.size)
        gm_host_tile_cap_times(tile, snapshot->head.now);
    gm_buffer_free(&bytes);
    return ok;
}

bool gm_snapshot_load(const gm_snapshot *snapshot, gm_task *task, gm_pool *pool, gm_tile_list *places,
                      gm_error *err)
{
    return gm_unpack_tiles(task, load_tile, (void *)snapshot, &snapshot->options->channels, pool, places,
                           err);
}
