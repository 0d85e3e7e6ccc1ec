#include "engine/tiles.h"

#include <stdlib.h>

gm_tile *gm_tile_like(const gm_tile *other, gm_error *err)
{
    gm_tile *tile = malloc(sizeof *tile);
    if (!tile) {
        gm_out_of_memory(err);
        return NULL;
    }
    /* Most of it is statistics, which are not known yet. */
    memset(tile, 0, offsetof(gm_tile, summary.of));
    atomic_init(&tile->holders, 1);
    atomic_init(&tile->oldest, other ? other->oldest : HUGE_VAL);
    if (!other)
        return tile;
    tile->planes = other->planes;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        tile->blocks[channel] = gm_block_hold(other->blocks[channel]);
    return tile;
}

bool gm_tile_renew(gm_tile *tile, unsigned channels, int channel, gm_pool *pool, gm_error *err)
{
    gm_block *block = gm_pool_take(pool, GM_TILE_CELLS * gm_channel_size(channels, channel), err);
    if (!block)
        return false;
    gm_block_release(tile->blocks[channel]);
    tile->blocks[channel] = block;
    gm_set_plane(&tile->planes, channels, channel, block->memory);
    tile->own_channels |=
        channel == GM_CHANNEL_fields ? gm_channel_of_words(tile->planes.field_words) : 1U << channel;
    return true;
}

static gm_tile *hold(gm_tile *tile)
{
    if (tile)
        tile->holders++;
    return tile;
}

static void release(gm_tile *tile)
{
    if (!tile || --tile->holders)
        return;
    for (int channel = 0; channel < GM_CHANNEL_COUNT; channel++)
        gm_block_release(tile->blocks[channel]);
    free(tile);
}

gm_tile_entry *gm_tiles_items(const gm_tile_list *list, size_t *count)
{
    *count = list->size / sizeof(gm_tile_entry);
    return (gm_tile_entry *)list->bytes;
}

bool gm_tiles_add(gm_tile_list *list, gm_tile_entry entry, gm_error *err)
{
    bool added = gm_buffer_append(list, &entry, sizeof entry, err);
    if (!added)
        release(entry.tile);
    return added;
}

/* An entry starts with its place. */
static int compare(const void *a, const void *b)
{
    return gm_place_order(a, b);
}

void gm_tiles_sort(gm_tile_list *list)
{
    size_t count, kept = 0;
    gm_tile_entry *entries = gm_tiles_items(list, &count);
    if (count)
        qsort(entries, count, sizeof *entries, compare);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare(&entries[kept - 1], &entries[i]) != 0)
            entries[kept++] = entries[i];
    list->size = kept * sizeof *entries;
}

gm_tile_entry *gm_tiles_find(const gm_tile_list *list, gm_tile_place place)
{
    size_t count;
    gm_tile_entry *entries = gm_tiles_items(list, &count);
    return count ? bsearch(&place, entries, count, sizeof *entries, compare) : NULL;
}

gm_tile_entry *gm_tiles_walk(const gm_tile_list *list, gm_tile_place place, size_t *near)
{
    size_t count;
    gm_tile_entry *entries = gm_tiles_items(list, &count);
    size_t at = GM_MIN(*near, count);
    while (at && compare(&entries[at - 1], &place) >= 0)
        at--;
    while (at < count && compare(&entries[at], &place) < 0)
        at++;
    *near = at;
    return at < count && compare(&entries[at], &place) == 0 ? &entries[at] : NULL;
}

bool gm_tiles_put(gm_tile_list *list, const gm_tile_list *other, gm_error *err)
{
    if (!other->size)
        return true;
    gm_tile_list merged = {0};
    if (!gm_buffer_reserve(&merged, list->size + other->size, err))
        return false;
    size_t count, next = 0;
    const gm_tile_entry *own = gm_tiles_items(list, &count);
    gm_tile_entry *to = (gm_tile_entry *)merged.bytes;
    GM_EACH(const gm_tile_entry, entry, other) {
        while (next < count && compare(&own[next], entry) < 0)
            *to++ = own[next++];
        if (next < count && compare(&own[next], entry) == 0)
            release(own[next++].tile);
        *to++ = (gm_tile_entry){entry->place, hold(entry->tile), entry->changed};
    }
    while (next < count)
        *to++ = own[next++];
    merged.size = (size_t)((uint8_t *)to - merged.bytes);
    gm_buffer_free(list);
    *list = merged;
    return true;
}

void gm_tiles_evict(gm_tile_list *list, gm_tile_range kept, uint64_t since)
{
    size_t count, left = 0;
    gm_tile_entry *entries = gm_tiles_items(list, &count);
    for (size_t i = 0; i < count; i++) {
        if (gm_range_has(&kept, entries[i].place) || entries[i].changed > since)
            entries[left++] = entries[i];
        else
            release(entries[i].tile);
    }
    list->size = left * sizeof *entries;
}

void gm_tiles_free(gm_tile_list *list)
{
    GM_EACH(const gm_tile_entry, entry, list)
        release(entry->tile);
    gm_buffer_free(list);
}
