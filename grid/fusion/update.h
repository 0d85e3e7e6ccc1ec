/* grid/fusion/update.h: the operations that change a map. Each runs over every cell of every tile in a list.
 * No cell lock: a cell has one thread here, and the tiles are a draft's own, which nobody reads yet. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/fusion/drift.h"
#include "grid/fusion/raycasting.h"
#include "grid/sensors/lowest_rays.h"

typedef struct __attribute__((aligned(16))) {
    gm_tile_place place;
    gm_planes planes;
    uint64_t oldest; /* Out: the inverted key of the least `seen` that gm_forget_cells left. */
    uint8_t changed; /* Out. */
} gm_tile_job;

/* The first member of each operation's arguments. */
typedef struct {
    gm_tile_job *jobs;
    uint64_t version;
    gm_field_rules field_rules;
} gm_edit;

GM_INLINE void gm_empty_cell(const gm_edit *edit, gm_tile_job *job, uint32_t index)
{
    memset(&job->planes.estimate[index], 0, sizeof(gm_estimate));
    job->planes.estimate[index].version = edit->version;
    if (job->planes.sight)
        job->planes.sight[index].airborne = job->planes.sight[index].topside = 0;
    gm_raise_flag(&job->changed);
}

/* Empties the cells outside `kept`, those inside `erased`, and those last seen before `oldest`. */
typedef struct {
    gm_edit edit;
    gm_geometry kept, erased; /* With no cells, neither empties any. */
    double oldest;
    double now; /* No cell is left with a later time. */
} gm_forget_cells_args;

GM_INLINE void gm_forget_cells(const gm_forget_cells_args *args, uint32_t index, uint32_t tile)
{
    gm_tile_job *job = &args->edit.jobs[tile];
    gm_estimate *estimate = &job->planes.estimate[index];
    int64_t col = gm_tile_col(job->place, index), row = gm_tile_row(job->place, index);
    bool goes =
        (args->kept.width && !gm_grid_has(&args->kept, col, row)) || gm_grid_has(&args->erased, col, row);
    gm_sight *sight = job->planes.sight ? &job->planes.sight[index] : NULL;
    bool erases =
        sight && gm_grid_has(&args->erased, col, row) && (sight->lowest || gm_estimate_exists(estimate));
    if (gm_cap_times(estimate, sight, args->now))
        gm_raise_flag(&job->changed);
    if (sight && sight->lowest && (goes || sight->seen < args->oldest)) {
        gm_forget_passes(sight);
        gm_raise_flag(&job->changed);
    } else if (sight && sight->lowest) {
        gm_raise_word(&job->oldest, ~gm_key_of(sight->seen));
    }
    if (gm_estimate_exists(estimate) && (goes || estimate->seen < args->oldest))
        gm_empty_cell(&args->edit, job, index);
    else if (gm_estimate_exists(estimate))
        gm_raise_word(&job->oldest, ~gm_key_of(estimate->seen));
    if (erases)
        sight->topside = GM_ERASED;
}

/* The scan's slot for a tile's cell; 0 if no point reached it. */
GM_INLINE uint32_t gm_slot_for(const gm_cells *scan, const gm_tile_job *job, uint32_t index)
{
    int64_t col = gm_tile_col(job->place, index), row = gm_tile_row(job->place, index);
    return gm_grid_has(&scan->grid, col, row) ? scan->slots[gm_index_in(&scan->grid, col, row)] : 0;
}

GM_INLINE bool gm_hits_top(const gm_details *scanned, const gm_details *held)
{
    return gm_from_key(scanned->top) > gm_from_key(held->top) - GM_FLAT_SPAN / 2;
}

typedef struct {
    gm_edit edit;
    gm_cells scan;
    gm_rays rays;
    double stamp;
    uint32_t clear_after; /* Scans whose rays must pass through a cell before it is emptied. */
    uint8_t *occluded;    /* Out, for each slot of the scan: rays end at the cell's old top or before it. */
} gm_clear_along_rays_args;

typedef struct {
    gm_target target;
    uint32_t index, tile;
} gm_clear_along_rays_case;

GM_INLINE bool gm_clear_along_rays_sift(const gm_clear_along_rays_args *args, uint32_t index, uint32_t tile,
                                        gm_clear_along_rays_case *found)
{
    const gm_tile_job *job = &args->edit.jobs[tile];
    const gm_estimate *estimate = &job->planes.estimate[index];
    /* Rays from before the cell was last seen say nothing of it now. */
    if (!gm_estimate_exists(estimate) || args->stamp < estimate->seen)
        return false;
    const gm_geometry *grid = &args->scan.grid;
    const gm_details *details = &job->planes.details[index];
    uint32_t slot = gm_slot_for(&args->scan, job, index);
    found->index = index, found->tile = tile;
    return !(slot && gm_hits_top(&args->scan.planes.details[slot], details)) &&
           gm_aim_at(&args->rays, details,
                     grid->anchor_x + ((double)gm_tile_col(job->place, index) + 0.5) * grid->resolution,
                     grid->anchor_y + ((double)gm_tile_row(job->place, index) + 0.5) * grid->resolution,
                     grid->resolution, &found->target);
}

GM_INLINE void gm_clear_along_rays(const gm_clear_along_rays_args *args, const gm_clear_along_rays_case *cell)
{
    gm_visibility visibility = gm_cast_cell(args->rays.image, &cell->target);
    if (visibility == GM_UNSEEN || !gm_leads())
        return;
    gm_tile_job *job = &args->edit.jobs[cell->tile];
    if (visibility == GM_OCCLUDED) {
        uint32_t slot = gm_slot_for(&args->scan, job, cell->index);
        if (slot)
            args->occluded[slot] = 1;
        return;
    }
    gm_raise_flag(&job->changed);
    if (++job->planes.estimate[cell->index].passes >= args->clear_after)
        gm_empty_cell(&args->edit, job, cell->index);
}

#define GM_GAIN_CHANNEL(name, type, check, add, merge)                                                       \
    if (job->planes.name && !had_points)                                                                     \
        memset(&job->planes.name[index], 0, sizeof(type));                                                   \
    if (job->planes.name && gained.planes->name)                                                             \
        merge(&job->planes.name[index], GM_GET(gained, name));

/* With so few points, it may hold only strays, and then counts as unseen. */
GM_INLINE bool gm_is_barely_seen(const gm_tile_job *job, uint32_t index)
{
    return !job->planes.estimate || !gm_estimate_exists(&job->planes.estimate[index]) ||
           job->planes.stats[index].count <= GM_MOST_STRAYS ||
           !(job->planes.details[index].slabs & ~job->planes.sight[index].airborne);
}

/* A slab is solid if it is in either. */
GM_INLINE void gm_gain_sight(gm_sight *own, const gm_details *earlier, const gm_details *gained,
                             const gm_sight *of_gained)
{
    gm_details solid = *gained, before = earlier ? *earlier : *gained;
    int64_t base = gm_slab_of(gm_from_key(~GM_MAX(gained->bottom, before.bottom)));
    uint64_t all = gm_slabs_above(gained, base) | gm_slabs_above(&before, base);
    solid.slabs &= ~of_gained->airborne;
    before.slabs &= earlier ? ~own->airborne : 0;
    own->airborne = all & ~(gm_slabs_above(&solid, base) | gm_slabs_above(&before, base));
    own->topside = !earlier                             ? of_gained->topside
                   : own->topside && of_gained->topside ? GM_MAX(own->topside, of_gained->topside)
                                                        : 0;
}

/* Gives a tile's cell another's points, and the measurement of its height that they make. */
GM_INLINE void gm_gain_points(const gm_edit *edit, gm_tile_job *job, uint32_t index, gm_cell gained,
                              const gm_sight *sight, const gm_filter *filter,
                              const gm_measurement *measurement, bool may_sink)
{
    gm_estimate estimate = job->planes.estimate[index];
    bool had_points = gm_estimate_exists(&estimate);
    if (job->planes.sight)
        gm_gain_sight(&job->planes.sight[index], had_points ? &job->planes.details[index] : NULL,
                      GM_GET(gained, details), sight);
    if (had_points) {
        gm_fuse(filter, &estimate, measurement, &job->planes.details[index], may_sink);
    } else {
        gm_estimate_restart(&estimate, measurement->height, measurement->variance);
        estimate.seen = measurement->stamp;
    }
    estimate.version = edit->version;
    job->planes.estimate[index] = estimate;
    GM_POINT_CHANNELS(GM_GAIN_CHANNEL)
    gm_cell own = {&job->planes, index};
    if (job->planes.fields)
        gm_fields_gain(edit->field_rules, gm_fields_of(own), gm_fields_of(gained), !had_points);
    if (job->planes.sight && !gm_is_barely_seen(job, index))
        gm_forget_passes(&job->planes.sight[index]);
    gm_raise_flag(&job->changed);
}

typedef struct {
    gm_edit edit;
    gm_cells scan;
    gm_geometry kept; /* Points outside it are left out, unless it has no cells. */
    gm_filter filter;
    double stamp;
    const uint8_t *occluded; /* NULL if rays clear nothing. */
    gm_sighting sighting;
    gm_cells before;  /* Around the sensor, of a scan that is aligned; else it has no tiles. */
    uint8_t *moved;   /* Then, for each slot, what gm_find_moved found. Zeros at first. */
    double turned_at; /* When the map was last pulled sharply towards gravity. */
} gm_fuse_scan_args, gm_find_moved_args;

GM_INLINE bool gm_fuse_scan_sift(const gm_fuse_scan_args *args, size_t cell, uint32_t tile)
{
    const gm_tile_job *job = &args->edit.jobs[tile];
    const uint32_t index = (uint32_t)cell;
    return gm_slot_for(&args->scan, job, index) &&
           (!args->kept.width ||
            gm_grid_has(&args->kept, gm_tile_col(job->place, index), gm_tile_row(job->place, index)));
}

typedef struct {
    gm_low_top top;
    size_t slot;
} gm_find_moved_case;

GM_INLINE bool gm_find_moved_sift(const gm_find_moved_args *args, uint32_t index, uint32_t tile,
                                  gm_find_moved_case *found)
{
    const gm_tile_job *job = &args->edit.jobs[tile];
    gm_cell scanned = {&args->scan.planes, gm_slot_for(&args->scan, job, index)};
    const gm_estimate *own = &job->planes.estimate[index];
    if (!scanned.index || !gm_estimate_exists(own) ||
        !(own->height - gm_from_key(~GM_GET(scanned, details)->bottom) > args->filter.min_jump) ||
        !(args->stamp >= gm_confirmed_at(own) + GM_DRIFT_SECONDS))
        return false;
    gm_measurement measurement =
        gm_measure(&args->filter, GM_GET(scanned, details), GM_GET(scanned, top_slabs), args->stamp);
    gm_low_top top = {gm_tile_col(job->place, index), gm_tile_row(job->place, index), own->height,
                      measurement.height, gm_confirmed_at(own)};
    found->top = top, found->slot = scanned.index;
    return gm_is_contradicted(own, &job->planes.details[index], &measurement, args->filter.min_jump);
}

GM_INLINE void gm_find_moved(const gm_find_moved_args *args, const gm_find_moved_case *cell)
{
    if (gm_has_moved_aside(&args->before, &cell->top, args->filter.min_jump) && gm_leads())
        args->moved[cell->slot] = 1;
}

GM_INLINE void gm_fuse_scan(const gm_fuse_scan_args *args, uint32_t index, uint32_t tile)
{
    gm_tile_job *job = &args->edit.jobs[tile];
    gm_cell scanned = {&args->scan.planes, gm_slot_for(&args->scan, job, index)};
    gm_estimate *estimate = &job->planes.estimate[index];
    if (estimate->passes && gm_hits_top(GM_GET(scanned, details), &job->planes.details[index]))
        estimate->passes = 0;
    gm_measurement measurement =
        gm_measure(&args->filter, GM_GET(scanned, details), GM_GET(scanned, top_slabs), args->stamp);
    /* Where there are rays, they are the better judge of a confirmed top. */
    bool still_there =
        args->occluded && (args->occluded[scanned.index] || (estimate->settled && !estimate->passes));
    gm_sight sight = gm_sight_of_points(&args->sighting, &args->scan,
                                        (uint32_t)(gm_tile_col(job->place, index) - args->scan.grid.col),
                                        (uint32_t)(gm_tile_row(job->place, index) - args->scan.grid.row));
    if (args->before.tiles && gm_estimate_exists(estimate)) {
        /* The top may be the floor itself, as the map leant then. */
        if (gm_is_contradicted(estimate, &job->planes.details[index], &measurement, args->filter.min_jump) &&
            gm_confirmed_at(estimate) < args->turned_at + 0.1)
            still_there = false, estimate->settled = 0, estimate->strikes += 3;
        if (args->moved[scanned.index])
            gm_empty_cell(&args->edit, job, index);
        else
            gm_grow_stale(estimate, args->stamp);
    }
    gm_gain_points(&args->edit, job, index, scanned, &sight, &args->filter, &measurement, !still_there);
}

/* Keeps the lowest ray over each cell that has next to no points. */
typedef struct {
    gm_edit edit;
    gm_sighting sighting;
    gm_geometry area;
    double stamp;
    bool renews; /* A ray as low as the last counts as a change, so that the cell does not expire. */
} gm_bound_cells_args;

GM_INLINE void gm_bound_cells(const gm_bound_cells_args *args, uint32_t index, uint32_t tile)
{
    gm_tile_job *job = &args->edit.jobs[tile];
    int64_t col = gm_tile_col(job->place, index), row = gm_tile_row(job->place, index);
    gm_pass pass = gm_grid_has(&args->area, col, row) && gm_is_barely_seen(job, index)
                       ? gm_lowest_pass(&args->sighting, &args->area, col, row)
                       : 0;
    gm_sight *sight = &job->planes.sight[index];
    bool is_new = pass > sight->latest || fabs(gm_pass_eye(pass) - gm_pass_eye(sight->latest)) > GM_STOREY;
    gm_pass mark = (pass | sight->latest) & GM_UNVOUCHED;
    if (!is_new && mark == (sight->latest & GM_UNVOUCHED) &&
        !(args->renews && gm_pass_height(pass) < gm_pass_height(sight->latest) + GM_FLAT_SPAN))
        return;
    sight->seen = sight->lowest ? GM_MAX(sight->seen, args->stamp) : args->stamp;
    sight->lowest = GM_MAX(sight->lowest, pass);
    sight->latest = (is_new ? pass : sight->latest) | mark;
    sight->topside = sight->topside == GM_ERASED ? 0 : sight->topside;
    gm_raise_flag(&job->changed);
}

/* Another map's height counts as one more measurement. */
typedef struct {
    gm_edit edit;
    const gm_planes *others; /* A tile for each job. */
    gm_filter filter;
} gm_merge_tiles_args;

GM_INLINE void gm_merge_tiles(const gm_merge_tiles_args *args, uint32_t index, uint32_t tile)
{
    gm_cell other = {&args->others[tile], index};
    gm_tile_job *job = &args->edit.jobs[tile];
    gm_sight sight = {0, 0, 0, 0, 0};
    if (other.planes->sight)
        sight = *GM_GET(other, sight);
    if (sight.lowest && gm_is_barely_seen(job, index)) {
        gm_sight *own = &job->planes.sight[index];
        own->seen = own->lowest ? GM_MAX(own->seen, sight.seen) : sight.seen;
        own->lowest = GM_MAX(own->lowest, sight.lowest);
        own->latest = GM_MAX(own->latest, sight.latest) | ((own->latest | sight.latest) & GM_UNVOUCHED);
        own->topside = own->topside == GM_ERASED ? 0 : own->topside;
        gm_raise_flag(&job->changed);
    } else if (sight.topside == GM_ERASED && !job->planes.sight[index].lowest &&
               !gm_estimate_exists(&job->planes.estimate[index])) {
        job->planes.sight[index].topside = GM_ERASED;
        gm_raise_flag(&job->changed);
    }
    if (!other.planes->estimate || !gm_estimate_exists(GM_GET(other, estimate)))
        return;
    const gm_estimate *estimate = GM_GET(other, estimate);
    gm_measurement measurement = {estimate->height, estimate->variance, estimate->seen, false, false};
    gm_gain_points(&args->edit, job, index, other, &sight, &args->filter, &measurement, false);
}
