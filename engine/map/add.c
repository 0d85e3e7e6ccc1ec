#include "engine/map/add.h"

#include "engine/map/align.h"
#include "engine/map/clock.h"
#include "engine/map/rays.h"
#include "engine/read/view.h"
#include "engine/store/tile_codec.h"

enum { PAUSE_SECONDS = 5 };

/* Where the window is to be for a batch; false to leave it. */
static bool center_for(const gm_options *map, const gm_options *batch, double center[2])
{
    for (int axis = 0; axis < 2; axis++)
        center[axis] = batch->has.center ? batch->center[axis]
                       : batch->has.pose ? batch->pose[axis][3]
                                         : batch->sensor[axis];
    return map->follow && (batch->has.center || batch->has.pose || batch->has.sensor);
}

gm_scan *gm_map_open_scan(gm_map *map, gm_task *task, const gm_options *options, gm_error *err)
{
    gm_head head = gm_map_head(map);
    gm_scan_plan plan = {.options = options,
                         .grid = head.window,
                         .offset = head.offset,
                         .align = options->align && options->has.pose ? gm_align_to_map : NULL,
                         .context = map,
                         .channels = GM_ALL_POINT_CHANNELS | gm_fields_channel(options->channels.rules),
                         .roles = GM_ROLE_BIT(GM_INTENSITY) | GM_COLOR_ROLES,
                         .is_sparse = true,
                         .for_terrain = true,
                         .with_rays = options->clear_rays || options->start_radius > 0};
    double center[2];
    gm_promote(GM_URGENT);
    if (options->has.center && !gm_map_options(map)->follow) {
        gm_fail(err, GM_BAD_INPUT,
                "center needs a map made with follow=true; slide this one with POST /v1/maps/%s/move",
                gm_map_name(map));
        return NULL;
    }
    if (center_for(gm_map_options(map), options, center) && !gm_geometry_center(&plan.grid, center, err))
        return NULL;
    gm_scan *scan = gm_scan_open(task, &plan, err);
    if (scan && options->align)
        scan->alignment.outcome = GM_NO_POSE;
    return scan;
}

static void follow_sensor(gm_draft *draft, const gm_scan *scan)
{
    double center[2];
    gm_place_window(draft, center_for(draft->next->options, scan->plan.options, center) ? center : NULL);
}

/* The window may have moved on while the scan came in. A stored map keeps it all the same. */
static void forget_expired(gm_draft *draft, const gm_scan *scan)
{
    const gm_geometry *window = &draft->next->head.window, *grid = &scan->plan.grid;
    bool reaches_out = draft->next->store && !gm_geometry_same(grid, window);
    if (reaches_out) {
        gm_reach_over(draft, grid);
        gm_draft_load_range(draft, gm_tiles_under(grid));
        gm_forget_under(draft, grid, NULL);
    }
    gm_forget_under(draft, draft->next->head.now < draft->base->head.now ? &draft->next->head.extent : window,
                    NULL);
}

static void fuse_heights(gm_draft *draft, const gm_scan *scan, double stamp, const uint8_t *occluded)
{
    gm_tile_range range = gm_tiles_under(&scan->plan.grid);
    gm_step(draft->task->queue, "fuse");
    gm_tile_list touched = {0};
    for (size_t i = 0; gm_draft_ok(draft) && i < gm_range_size(&range); i++)
        if (scan->touched[i])
            gm_tiles_add(&touched, (gm_tile_entry){.place = gm_range_place(&range, i)}, &draft->error);
    gm_view before = {0};
    gm_geometry near = scan->plan.align ? gm_surroundings(scan, draft->base) : (gm_geometry){0};
    if (gm_draft_ok(draft) && near.width)
        gm_view_open(&before, draft->task, draft->next, &near, &draft->error);
    gm_queue *queue = draft->task->queue;
    gm_fuse_scan_args args = {.scan = scan->job.cells,
                              .kept = draft->next->store ? (gm_geometry){0} : draft->next->head.window,
                              .filter = gm_filter_for(draft, scan->plan.options),
                              .stamp = stamp,
                              .occluded = occluded,
                              .sighting = scan->sighting,
                              .before = before.cells,
                              .moved = before.cells.tiles ? gm_alloc_zeroed(queue, scan->job.room) : NULL,
                              .turned_at =
                                  draft->next->head.turned_at != 0 ? draft->next->head.turned_at : -HUGE_VAL};
    unsigned channels = (gm_channels_in(&scan->job.cells.planes) & gm_channels_of_map(draft->next->options)) |
                        GM_CHANNEL(estimate) | (scan->image ? GM_CHANNEL(sight) : 0);
    uint32_t count = gm_draft_edit(draft, &touched, channels, stamp, &args.edit);
    gm_run(queue, GM_OP_find_moved, &args, GM_TILE_CELLS, args.moved ? count : 0);
    gm_run(queue, GM_OP_fuse_scan, &args, GM_TILE_CELLS, count);
    gm_view_close(&before, draft->task);
    gm_tiles_free(&touched);
}

/* A sensor that turns up elsewhere did not drive there: it was switched on again, or carried. */
static void place_sensor(gm_draft *draft, const gm_scan *scan, double stamp)
{
    gm_head *head = &draft->next->head;
    const double *origin = scan->job.rules.origin;
    double moved =
        hypot(hypot(origin[0] - head->origin[0], origin[1] - head->origin[1]), origin[2] - head->origin[2]);
    bool has_paused = fabs(stamp - draft->base->head.now) > PAUSE_SECONDS;
    bool starts = (head->start_flags & GM_STARTS_ANEW) ||
                  moved * gm_units_or_metres(head->crs.units).across >
                      fmax(has_paused ? 0 : scan->plan.options->start_radius, 1);
    gm_set_start(head, starts ? origin : gm_start_of(head));
    memcpy(head->origin, origin, sizeof head->origin);
}

static void count_points(gm_draft *draft, gm_scan *scan, gm_receipt *receipt)
{
    gm_point_counts points;
    gm_draft_collect(draft);
    if (!gm_draft_ok(draft) || !gm_scan_count(scan, &points, &draft->error))
        return;
    draft->next->head.fed_fields |= points.roles >> GM_FIELD;
    *receipt = (gm_receipt){NULL,           receipt->version, points.received, points.binned,
                            points.outside, points.filtered,  points.invalid};
}

bool gm_map_add(gm_map *map, gm_task *task, gm_scan *scan, gm_change *change, gm_error *err)
{
    gm_draft next;
    change->is_batch = true;
    change->has_stamp = scan->plan.options->has.stamp;
    /* Changes take turns from here. */
    if (gm_change_begin(map, task, change, gm_scan_received(scan), &next)) {
        double stamp = change->stamp = gm_time_batch(&next, scan->plan.options);
        if (change->crs)
            gm_crs_join(&next.next->head.crs, change->crs, "the map and the batch", &task->warnings);
        follow_sensor(&next, scan);
        forget_expired(&next, scan);
        if (gm_is_in_time(&next, stamp)) {
            gm_take_alignment(&next, scan);
            place_sensor(&next, scan, stamp);
            fuse_heights(&next, scan, stamp, gm_clear_along(&next, scan, stamp));
            gm_bound_unseen(&next, scan, stamp);
        }
        count_points(&next, scan, &change->receipt);
    }
    return gm_change_commit(map, change, &next, err); /* Shows it, stores it, then publishes its snapshot. */
}
