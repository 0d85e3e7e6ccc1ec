#include "engine/map/clear.h"

#include "engine/map/flush.h"
#include "engine/map/private.h"
#include "engine/store/tidy.h"

bool gm_map_move(gm_map *map, gm_task *task, const double center[2], gm_change *change, gm_error *err)
{
    gm_draft next;
    if (gm_change_begin(map, task, change, 0, &next)) {
        gm_place_window(&next, center);
        gm_forget_under(&next, &next.next->head.window, NULL);
    }
    return gm_change_commit(map, change, &next, err);
}

/* Needs no memory, and frees it all. No cell is left to tell `since` what changed. */
static void wipe(gm_draft *draft)
{
    gm_head *head = &draft->next->head;
    head->moved_at = head->wiped_at = head->version;
    head->extent = head->window;
    gm_tiles_free(&draft->next->tiles);
}

/* A tile's cells beyond the extent are empty already. */
static bool is_erased_whole(const gm_head *head, const gm_geometry *erased, gm_tile_place place)
{
    gm_tile_range window = gm_tiles_under(&head->window);
    gm_geometry tile = gm_tile_grid(erased, place), used = gm_geometry_overlap(&tile, &head->extent);
    return !gm_range_has(&window, place) && gm_geometry_holds(erased, &used);
}

static void reach_over_tile(gm_draft *draft, const gm_geometry *before, gm_tile_place place)
{
    gm_geometry tile = gm_tile_grid(before, place), used = gm_geometry_overlap(&tile, before);
    gm_reach_over(draft, &used);
}

/* To the window, and the tiles that still have points. */
static void shrink_extent(gm_draft *draft)
{
    gm_snapshot *next = draft->next;
    gm_geometry before = next->head.extent;
    gm_buffer stored = {0};
    gm_draft_collect(draft);
    if (!gm_draft_ok(draft) || !next->store)
        return;
    next->head.extent = next->head.window;
    gm_store_list(next->store, &next->view, GM_ALL_TILES, &stored, &draft->error);
    GM_EACH(const gm_stored_tile, tile, &stored)
        if (tile->newest > -HUGE_VAL && !gm_tiles_find(&next->tiles, tile->place))
            reach_over_tile(draft, &before, tile->place);
    GM_EACH(const gm_tile_entry, entry, &next->tiles)
        if (entry->tile && gm_draft_tile(draft, entry->place)->oldest < HUGE_VAL)
            reach_over_tile(draft, &before, entry->place);
    gm_buffer_free(&stored);
}

static void erase(gm_draft *draft, const gm_box *box)
{
    const gm_head *head = &draft->next->head;
    gm_geometry erased;
    gm_tile_list places = {0}, removed = {0}, cut = {0};
    gm_place_window(draft, NULL);
    /* A stored map's extent shrinks, so the same clear may miss it the next time. */
    gm_error unheeded;
    if (!gm_draft_ok(draft) ||
        !gm_geometry_window(&head->extent, *box, &erased, draft->next->store ? &unheeded : &draft->error))
        return;
    gm_tile_range range = gm_tiles_under(&erased);
    gm_snapshot_list_stored(draft->next, range, &places, &draft->error);
    GM_EACH(const gm_tile_entry, entry, &draft->next->tiles)
        if (gm_draft_ok(draft) && entry->tile && gm_range_has(&range, entry->place))
            gm_tiles_add(&places, (gm_tile_entry){.place = entry->place}, &draft->error);
    gm_tiles_sort(&places);
    GM_EACH(const gm_tile_entry, entry, &places)
        if (gm_draft_ok(draft))
            gm_tiles_add(is_erased_whole(head, &erased, entry->place) ? &removed : &cut, *entry,
                         &draft->error);
    gm_draft_remove(draft, &removed);
    gm_draft_load_places(draft, &cut);
    gm_forget(draft, &cut, &erased);
    shrink_extent(draft);
    gm_tiles_free(&places);
    gm_tiles_free(&removed);
    gm_tiles_free(&cut);
}

bool gm_map_clear(gm_map *map, gm_task *task, const gm_box *box, gm_change *change, gm_error *err)
{
    gm_draft next;
    if (gm_change_begin(map, task, change, 0, &next)) {
        next.next->head.start_flags |= GM_STARTS_ANEW;
        if (box)
            erase(&next, box);
        else
            wipe(&next);
    }
    if (!gm_change_commit(map, change, &next, err))
        return false;
    /* Whoever clears for room sees it at once. The upkeep does what is left. */
    if (map->store && gm_map_flush(map, &(gm_error){0}))
        gm_store_tidy(map->store, 1, &(gm_error){0});
    return true;
}
