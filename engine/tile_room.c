#include "engine/tile_room.h"

#include <stdatomic.h>
#include <uv.h>

enum { BRIEF_WAIT_MS = 500 };

static gm_memory_kind kind_of(const gm_resources *resources)
{
    return gm_pool_source(resources->tile_pool)->kind;
}

static uint64_t maps_share(const gm_resources *resources)
{
    return gm_budget_of(resources->budget, kind_of(resources)).limit / 2;
}

uint64_t gm_tile_bytes(unsigned channels)
{
    return GM_TILE_CELLS * gm_bytes_a_cell(channels);
}

bool gm_has_tile_room(const gm_resources *resources, uint64_t size)
{
    return gm_pool_bytes_in_use(resources->tile_pool) + size <= maps_share(resources) &&
           gm_budget_allows(resources->budget, kind_of(resources), size);
}

void gm_book_tile_room(gm_resources *resources, uint64_t size)
{
    uint64_t deadline = uv_hrtime() + gm_budget_of(resources->budget, kind_of(resources)).patience_ns;
    for (gm_error cancelled;; gm_rest(1)) {
        uint64_t booked = resources->tiles_booked;
        if ((!booked || booked + size <= maps_share(resources) || uv_hrtime() > deadline ||
             !gm_may_go_on(&cancelled)) &&
            atomic_compare_exchange_strong(&resources->tiles_booked, &booked, booked + size))
            return;
    }
}

bool gm_make_tile_room(gm_resources *resources, const gm_pool *pool, unsigned channels, gm_error *err)
{
    /* A flush, a reader or another map on its way out may hold tiles for a moment more. */
    int tries_left = resources->tiles_booked ? BRIEF_WAIT_MS : 0;
    while (pool == resources->tile_pool &&
           gm_pool_bytes_in_use(pool) + gm_tile_bytes(channels) > maps_share(resources)) {
        if (gm_current_rank() == GM_URGENT && resources->unload_a_map(resources))
            continue;
        if (gm_current_rank() < GM_URGENT || !tries_left--)
            return gm_fail(
                err, GM_UNAVAILABLE,
                "maps fill their half of the daemon's memory, %ju MiB; try again, delete one, or raise %s",
                (uintmax_t)(maps_share(resources) >> 20), gm_budget_key(kind_of(resources)));
        gm_rest(1);
    }
    return true;
}

bool gm_could_hold_tiles(const gm_resources *resources, uint64_t size, gm_error *err)
{
    return size <= maps_share(resources) ||
           gm_fail(
               err, GM_TOO_LARGE,
               "this change needs %ju MiB for the map, and maps have half of the daemon's memory, %ju MiB; "
               "change less at once, use a smaller window, or raise %s",
               (uintmax_t)gm_divide_up(size, 1 << 20), (uintmax_t)(maps_share(resources) >> 20),
               gm_budget_key(kind_of(resources)));
}
