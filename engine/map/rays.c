#include "engine/map/rays.h"

/* Whether any ray within `range` gets as far as a tile, in its direction or close beside it. */
static bool rays_reach(const gm_scan *scan, gm_tile_place place, double range)
{
    gm_geometry tile = gm_tile_grid(&scan->plan.grid, place);
    const double *origin = scan->sighting.track.middle, *travel = scan->sighting.track.travel;
    /* Seen from anywhere on the sensor's way, the tile lies within one that is larger by that way. */
    double slack = fmax(fabs(travel[0]), fabs(travel[1])), side = GM_TILE_SIDE * tile.resolution + 2 * slack;
    double west = tile.anchor_x + (double)tile.col * tile.resolution - origin[0] - slack,
           south = tile.anchor_y + (double)tile.row * tile.resolution - origin[1] - slack;
    double dx = fmax(fmax(west, -west - side), 0), dy = fmax(fmax(south, -south - side), 0),
           nearest = sqrt(dx * dx + dy * dy);
    gm_tile_range scanned = gm_tiles_under(&scan->plan.grid);
    /* Rays that end short of a cell matter where the scan has points too. */
    if (!(nearest <= range) || nearest < tile.resolution ||
        (gm_range_has(&scanned, place) && scan->touched[gm_range_index(&scanned, place)]))
        return nearest <= range;
    double middle = gm_image_col(west + side / 2, south + side / 2), least = 0, most = 0;
    for (int corner = 0; corner < 4; corner++) {
        double turn = gm_image_col(west + (corner & 1) * side, south + (corner >> 1) * side) - middle;
        turn -= fabs(turn) > GM_IMAGE_COLS / 2.0 ? copysign(GM_IMAGE_COLS, turn) : 0;
        least = GM_MIN(least, turn);
        most = GM_MAX(most, turn);
    }
    const int margin = GM_WIDEST_TARGET + GM_FLANK_SEARCH + 2;
    uint64_t steps = (uint64_t)fmin(nearest * GM_IMAGE_STEPS_PER_UNIT, GM_VALUE_LIMIT);
    for (int col = (int)(middle + least) - margin; col <= (int)(middle + most) + margin; col++)
        if (scan->farthest[col & (GM_IMAGE_COLS - 1)] > steps)
            return true;
    return false;
}

const uint8_t *gm_clear_along(gm_draft *draft, const gm_scan *scan, double stamp)
{
    const gm_options *options = scan->plan.options;
    if (!options->clear_rays || !gm_draft_ok(draft))
        return NULL;
    gm_step(draft->task->queue, "clear");
    gm_tile_range window = gm_tiles_under(&draft->next->head.window),
                  scanned = gm_tiles_under(&scan->plan.grid);
    double range = options->clear_range / gm_units_or_metres(draft->next->head.crs.units).across;
    gm_tile_list places = {0};
    GM_EACH(const gm_tile_entry, entry, &draft->next->tiles)
        if (gm_draft_ok(draft) && entry->tile && entry->tile->planes.details &&
            (gm_range_has(&window, entry->place) || gm_range_has(&scanned, entry->place)) &&
            rays_reach(scan, entry->place, range))
            gm_tiles_add(&places, (gm_tile_entry){.place = entry->place}, &draft->error);
    gm_clear_along_rays_args args = {
        .scan = scan->job.cells,
        .rays = {scan->image, scan->sighting.track, (float)fmin(range, GM_VALUE_LIMIT)},
        .stamp = stamp,
        .clear_after = (uint32_t)options->clear_after,
        .occluded = gm_alloc_zeroed(draft->task->queue, scan->job.room)};
    uint32_t count = gm_draft_edit(draft, &places, GM_CHANNEL(estimate), HUGE_VAL, &args.edit);
    gm_run(draft->task->queue, GM_OP_clear_along_rays, &args, GM_TILE_CELLS, count);
    gm_tiles_free(&places);
    return args.occluded;
}

void gm_bound_unseen(gm_draft *draft, const gm_scan *scan, double stamp)
{
    if (!scan->image || !gm_draft_ok(draft))
        return;
    gm_step(draft->task->queue, "bound");
    const gm_snapshot *next = draft->next;
    gm_bound_cells_args args = {
        .sighting = scan->sighting,
        .area = next->store ? scan->plan.grid : gm_geometry_overlap(&scan->plan.grid, &next->head.window),
        .stamp = stamp,
        .renews = next->options->has.max_age};
    gm_tile_range range = gm_tiles_under(&args.area);
    gm_tile_list places = {0};
    for (size_t i = 0; gm_draft_ok(draft) && args.area.width && i < gm_range_size(&range); i++)
        if (rays_reach(scan, gm_range_place(&range, i), HUGE_VAL))
            gm_tiles_add(&places, (gm_tile_entry){.place = gm_range_place(&range, i)}, &draft->error);
    uint32_t count = gm_draft_edit(draft, &places, GM_CHANNEL(sight), stamp, &args.edit);
    gm_run(draft->task->queue, GM_OP_bound_cells, &args, GM_TILE_CELLS, count);
    gm_tiles_free(&places);
}
