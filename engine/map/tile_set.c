#include "engine/map/tile_set.h"

#include <stdlib.h>

map_tile *tile_set_items(const tile_set *set, size_t *count)
{
    *count = set->list.size / sizeof(map_tile);
    return (map_tile *)set->list.bytes;
}

/* A tile starts with its place. */
static int compare(const void *a, const void *b)
{
    return gm_place_order(a, b);
}

map_tile *tile_set_find(const tile_set *set, gm_tile_place place)
{
    size_t count;
    map_tile *tiles = tile_set_items(set, &count);
    return count ? bsearch(&place, tiles, count, sizeof *tiles, compare) : NULL;
}

bool tile_set_add(tile_set *set, gm_tile_place place, gm_error *err)
{
    return gm_buffer_append(&set->list, &(map_tile){.place = place}, sizeof(map_tile), err);
}

bool tile_set_add_range(tile_set *set, gm_tile_range range, gm_error *err)
{
    for (int64_t y = range.first.y; y <= range.last.y; y++)
        for (int64_t x = range.first.x; x <= range.last.x; x++)
            if (!tile_set_add(set, (gm_tile_place){x, y}, err))
                return false;
    return true;
}

void tile_set_sort(tile_set *set)
{
    size_t count, kept = 0;
    map_tile *tiles = tile_set_items(set, &count);
    if (count)
        qsort(tiles, count, sizeof *tiles, compare);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || compare(&tiles[kept - 1], &tiles[i]) != 0)
            tiles[kept++] = tiles[i];
    set->list.size = kept * sizeof *tiles;
}

bool tile_set_reserve(tile_set *set, const tile_set *other, gm_error *err)
{
    return gm_buffer_reserve(&set->list, other->list.size, err);
}

static void give_back(const map_tile *tile)
{
    if (tile->block)
        gm_pool_give(tile->block);
}

void tile_set_absorb(tile_set *set, tile_set *other)
{
    size_t count, known, added = 0;
    map_tile *from = tile_set_items(other, &count), *to = tile_set_items(set, &known);
    for (size_t i = 0; i < count; i++) {
        map_tile *old = tile_set_find(set, from[i].place);
        if (old)
            give_back(old);
        *(old ? old : &to[known + added++]) = from[i];
    }
    other->list.size = 0;
    set->list.size += added * sizeof *to;
    if (added)
        tile_set_sort(set);
}

void tile_set_evict(tile_set *set, gm_tile_range kept, uint64_t since)
{
    size_t count, left = 0;
    map_tile *tiles = tile_set_items(set, &count);
    for (size_t i = 0; i < count; i++) {
        if (gm_range_has(&kept, tiles[i].place) || tiles[i].changed > since)
            tiles[left++] = tiles[i];
        else
            give_back(&tiles[i]);
    }
    set->list.size = left * sizeof *tiles;
}

void tile_set_free(tile_set *set)
{
    size_t count;
    const map_tile *tiles = tile_set_items(set, &count);
    for (size_t i = 0; i < count; i++)
        give_back(&tiles[i]);
    gm_buffer_free(&set->list);
}
