#include "engine/map/zoning.h"

bool gm_map_put_zone(gm_map *map, gm_task *task, const gm_zone *zone, bool *is_new, gm_change *change,
                     gm_error *err)
{
    gm_draft next;
    if (gm_change_begin(map, task, change, 0, &next)) {
        *is_new = !gm_zones_find(next.next->zones, zone->id, &(gm_error){0});
        gm_zones_put(&next.next->zones, zone, &next.error);
        gm_place_window(&next, NULL);
    }
    return gm_change_commit(map, change, &next, err);
}

bool gm_map_delete_zone(gm_map *map, gm_task *task, const char *id, gm_change *change, gm_error *err)
{
    gm_draft next;
    if (gm_change_begin(map, task, change, 0, &next)) {
        gm_zones_remove(&next.next->zones, id, &next.error);
        gm_place_window(&next, NULL);
    }
    return gm_change_commit(map, change, &next, err);
}
