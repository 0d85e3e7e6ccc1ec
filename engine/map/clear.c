#include "engine/map/clear.h"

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
    gm_tiles_free(&draft->next->tiles);
}

/* A tile's cells beyond the extent are empty already. */
static bool is_erased_whole(const gm_head *head, const gm_geometry *erased, gm_tile_place place)
{
    gm_tile_range window = gm_tiles_under(&head->window);
    gm_geometry tile = gm_tile_grid(erased, place), used = gm_geometry_overlap(&tile, &head->extent);
    return !gm_range_has(&window, place) && gm_geometry_holds(erased, &used);
}

static void erase(gm_draft *draft, const gm_box *box)
{
    const gm_head *head = &draft->next->head;
    gm_geometry erased;
    gm_tile_list places = {0}, removed = {0}, cut = {0};
    gm_place_window(draft, NULL);
    if (!gm_draft_ok(draft) || !gm_geometry_window(&head->extent, *box, &erased, &draft->error))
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
    gm_tiles_free(&places);
    gm_tiles_free(&removed);
    gm_tiles_free(&cut);
}

bool gm_map_clear(gm_map *map, gm_task *task, const gm_box *box, gm_change *change, gm_error *err)
{
    gm_draft next;
    if (gm_change_begin(map, task, change, 0, &next)) {
        if (box)
            erase(&next, box);
        else
            wipe(&next);
    }
    return gm_change_commit(map, change, &next, err);
}
