#include "engine/map/packing.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "engine/store/tile_codec.h"

/* Maps may fill half of the budget, and must still be stored then, so plain copies take only this part. */
enum { COPIES_SHARE = 16 };

typedef struct {
    packed_tiles *packed;
    size_t first;
    atomic_bool failed;
    gm_error cause;
} packing;

static bool encode(packed_tiles *packed, size_t index, const gm_tile *tile, gm_error *err)
{
    gm_state_tile *item = &packed->items[index];
    gm_buffer *bytes = &packed->held[index].bytes;
    bool ok = gm_tile_encode(tile, item->place, bytes, err);
    item->bytes = bytes->bytes;
    item->size = bytes->size;
    return ok;
}

static void pack_one(void *context, size_t part)
{
    packing *all = context;
    size_t index = all->first + part;
    const gm_tile *copy = all->packed->held[index].copy;
    gm_error err;
    all->packed->held[index].copy = NULL;
    if (copy && !all->failed && !encode(all->packed, index, copy, &err) &&
        !atomic_exchange(&all->failed, true))
        all->cause = err;
}

static bool pack_between(packed_tiles *packed, size_t first, size_t end, gm_error *err)
{
    packing all = {.packed = packed, .first = first};
    gm_workers_run(packed->workers, end - first, pack_one, &all);
    if (all.failed)
        *err = all.cause;
    return !all.failed;
}

bool map_fetch_tiles(gm_queue *queue, gm_workers *workers, const map_tile *tiles, size_t count,
                     packed_tiles *packed, gm_error *err)
{
    *packed = (packed_tiles){.items = calloc(count + 1, sizeof *packed->items),
                             .held = calloc(count + 1, sizeof *packed->held),
                             .workers = workers};
    if (!packed->items || !packed->held)
        return gm_out_of_memory(err);
    packed->count = count;
    size_t filled = 0, used = 0, unpacked = 0;
    for (size_t i = 0; i < count; i++)
        filled += tiles[i].block != NULL;
    size_t room = GM_MIN(filled, gm_budget_of(GM_HOST_MEMORY).limit / COPIES_SHARE / sizeof(gm_tile) + 1);
    gm_tile *copies = gm_alloc_host(queue, room * sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        packed->items[i].place = tiles[i].place;
        if (!tiles[i].block)
            continue;
        if (used == room) {
            if (!gm_wait(queue, err) || !pack_between(packed, unpacked, i, err))
                return false;
            unpacked = i;
            used = 0;
        }
        gm_copy(queue, &copies[used], tiles[i].block->memory, sizeof *copies);
        packed->held[i].copy = &copies[used++];
    }
    return gm_wait(queue, err);
}

bool map_pack_tiles(packed_tiles *packed, gm_error *err)
{
    return pack_between(packed, 0, packed->count, err);
}

bool map_expire_packed(packed_tiles *packed, size_t index, double oldest, gm_tile *scratch, gm_error *err)
{
    gm_state_tile *item = &packed->items[index];
    if (!gm_tile_decode_stored(item->bytes, item->size, item->place, scratch, err))
        return false;
    size_t expired = 0, left = 0;
    for (uint32_t cell = 0; cell < GM_TILE_CELLS; cell++) {
        if (!scratch->stats[cell].count)
            continue;
        if (scratch->estimates[cell].seen >= oldest) {
            left++;
            continue;
        }
        scratch->estimates[cell].version = 0; /* The codec's mark of an absent cell. */
        expired++;
    }
    if (!expired)
        return true;
    item->size = packed->held[index].bytes.size = 0;
    return !left || encode(packed, index, scratch, err);
}

void map_free_packed(packed_tiles *packed)
{
    for (size_t i = 0; i < packed->count; i++)
        gm_buffer_free(&packed->held[i].bytes);
    free(packed->items);
    free(packed->held);
    *packed = (packed_tiles){0};
}
