#include "engine/map/align.h"

#include "engine/map/map.h"
#include "engine/read/view.h"
#include "grid/sensors/poses.h"

gm_geometry gm_surroundings(const gm_scan *scan, const gm_snapshot *map)
{
    const double *at = scan->job.rules.origin, reach = GM_ALIGN_REACH;
    gm_geometry near;
    return gm_geometry_window(&scan->plan.grid,
                              (gm_box){at[0] - reach, at[1] - reach, at[0] + reach, at[1] + reach}, &near,
                              &(gm_error){0}) &&
                   isfinite(map->head.now)
               ? gm_geometry_overlap(&near, &map->head.window)
               : (gm_geometry){0};
}

static bool fit(gm_task *task, gm_scan *scan, const gm_buffer *chunks, const gm_snapshot *map,
                const gm_geometry *area, gm_error *err)
{
    gm_step(task->queue, "align");
    gm_view view;
    gm_rules *rules = &scan->job.rules;
    gm_alignment *alignment = &scan->alignment;
    bool ok = gm_view_open(&view, task, map, area, err);
    gm_residuals *picked = gm_alloc_zeroed(task->queue, sizeof *picked);
    GM_EACH(const gm_chunk, part, chunks)
        GM_RUN(task->queue, pick_residuals, ok ? (uint32_t)part->count : 0, 1, .layout = part->layout,
               .rules = *rules, .map = view.cells, .records = part->records, .residuals = picked);
    const gm_residuals *residuals = gm_fetch(task->queue, picked, sizeof *picked);
    ok = gm_queue_check(task->queue, ok ? err : &(gm_error){0}) && ok;
    if (ok)
        gm_align(residuals, rules->origin, rules->origin[2] - map->head.origin[2], alignment);
    if (alignment->outcome == GM_CORRECTED || alignment->outcome == GM_FLOOR_MOVES)
        gm_correct_pose(rules, alignment->roll, alignment->pitch, alignment->height);
    gm_view_close(&view, task);
    return ok;
}

bool gm_align_to_map(void *context, gm_task *task, gm_scan *scan, const gm_buffer *chunks, gm_error *err)
{
    gm_snapshot *map = gm_map_snapshot(context, err);
    if (!map)
        return false;
    gm_geometry area = gm_surroundings(scan, map);
    scan->alignment = (gm_alignment){GM_TOO_LITTLE_GROUND, .offset = scan->plan.offset,
                                     .lean = map->head.lean, .stay = map->head.stay};
    bool ok = !area.width || fit(task, scan, chunks, map, &area, err);
    gm_snapshot_release(map);
    return ok;
}

void gm_set_offset(gm_head *head, double offset)
{
    if (offset != head->offset)
        head->renewed_at = head->version;
    head->offset = offset;
}

void gm_take_alignment(gm_draft *draft, const gm_scan *scan)
{
    gm_head *head = &draft->next->head;
    const gm_alignment *alignment = &scan->alignment;
    if (scan->plan.align)
        head->stay = alignment->stay;
    if (alignment->outcome == GM_CORRECTED || alignment->outcome == GM_AGREES ||
        alignment->outcome == GM_FLOOR_MOVES) {
        head->lean = alignment->lean;
        head->turned_at = alignment->turns_map ? head->now : head->turned_at;
        gm_set_offset(head, alignment->offset);
    }
}
