/* grid/fusion/update.h: the operations on maps. Those on tiles run over each cell of each tile in a list.
 * No cell lock: a cell has one thread here, and writes go to tiles that nobody reads yet. */
#pragma once

#include "grid/fusion/kalman.h"
#include "grid/fusion/raycasting.h"
#include "grid/geometry/tile.h"

typedef struct {
    const gm_stats *pixels;
    gm_ray *rays;
} gm_find_rays_args;

GM_INLINE void gm_find_rays(const gm_find_rays_args *args, uint32_t col, uint32_t row)
{
    size_t pixel = (size_t)row * GM_SIGHT_COLS + col;
    args->rays[pixel] = gm_ray_of(&args->pixels[pixel], row);
}

/* Everything that takes a map to its next version. Parts that do not apply are zero. */
typedef struct {
    gm_geometry kept;   /* Cells outside are emptied, if `bounded`. Its lattice is the map's. */
    gm_geometry erased; /* Cells inside are emptied. */
    bool bounded;
    double oldest; /* Cells last seen before this are emptied. */
    gm_cells batch;
    double stamp;
    gm_filter filter;
    gm_sight sight;
    uint32_t clear_after; /* Batches whose rays must pass through a cell before it is emptied. */
    uint64_t version;
} gm_change;

typedef struct {
    gm_tile_place place;
    const gm_tile *old, *merged; /* NULL if empty. */
    gm_tile *fresh;
    size_t slot; /* Its place in the list that judge_cells saw. */
} gm_tile_job;

/* With a gm_verdict in the low bits. */
enum { GM_VERDICT_BITS = 3, GM_CELL_ENDS = 4, GM_CELL_GAINS = 8, GM_CELL_HIT = 16 };

/* Decides what happens to each cell, and marks the tiles that change. */
typedef struct {
    gm_change change;
    const gm_tile_job *jobs;
    uint8_t *fates;
    uint8_t *changed;
} gm_judge_cells_args;

GM_INLINE unsigned gm_judge_by_rays(const gm_change *change, const gm_tile *old, uint32_t cell, int64_t col,
                                    int64_t row, bool in_batch)
{
    const gm_geometry *grid = &change->kept;
    const gm_details *details = &old->details[cell];
    if (in_batch) {
        const gm_details *seen = &change->batch.details[gm_index_in(&change->batch.grid, col, row)];
        if (gm_from_key(seen->top) > gm_from_key(details->top) - GM_FLAT_SPAN / 2)
            return GM_BLOCKED | GM_CELL_HIT;
    }
    /* Rays from before the cell was last seen say nothing of it now. */
    if (!change->sight.rays || change->stamp < old->estimates[cell].seen)
        return GM_UNSEEN;
    return gm_sight_cell(&change->sight, details, grid->anchor_x + ((double)col + 0.5) * grid->resolution,
                         grid->anchor_y + ((double)row + 0.5) * grid->resolution, grid->resolution);
}

GM_INLINE void gm_judge_cells(const gm_judge_cells_args *args, uint32_t cell, uint32_t slot)
{
    const gm_change *change = &args->change;
    const gm_tile_job *job = &args->jobs[slot];
    int64_t col = gm_tile_col(job->place, cell), row = gm_tile_row(job->place, cell);
    bool kept = !change->bounded || gm_grid_has(&change->kept, col, row);
    bool in_batch = gm_grid_has(&change->batch.grid, col, row) &&
                    change->batch.stats[gm_index_in(&change->batch.grid, col, row)].count;
    unsigned fate = kept && (in_batch || (job->merged && job->merged->stats[cell].count)) ? GM_CELL_GAINS : 0;

    if (job->old && gm_estimate_exists(&job->old->estimates[cell])) {
        const gm_estimate *estimate = &job->old->estimates[cell];
        if (!kept || gm_grid_has(&change->erased, col, row) || estimate->seen < change->oldest)
            fate |= GM_CELL_ENDS;
        else
            fate |= gm_judge_by_rays(change, job->old, cell, col, row, in_batch);
        if ((fate & GM_VERDICT_BITS) == GM_PASSED && estimate->passes + 1U >= change->clear_after)
            fate |= GM_CELL_ENDS;
    }
    args->fates[(size_t)slot * GM_TILE_CELLS + cell] = (uint8_t)fate;
    if ((fate & (GM_CELL_ENDS | GM_CELL_GAINS)) || (fate & GM_VERDICT_BITS) == GM_PASSED)
        gm_raise_flag(&args->changed[slot]);
}

typedef struct {
    gm_stats stats;
    gm_details details;
    gm_estimate estimate;
} gm_map_cell;

GM_INLINE void gm_map_cell_add(gm_map_cell *cell, const gm_filter *filter, const gm_stats *stats,
                               const gm_details *details, const gm_measurement *measurement, bool may_sink)
{
    if (cell->stats.count) {
        gm_fuse(filter, &cell->estimate, measurement, &cell->details, may_sink);
    } else {
        gm_estimate_restart(&cell->estimate, measurement->height, measurement->variance);
        cell->estimate.seen = measurement->stamp;
    }
    gm_stats_merge(&cell->stats, stats);
    gm_details_merge(&cell->details, details);
}

GM_INLINE void gm_map_cell_gain(gm_map_cell *cell, const gm_change *change, const gm_tile_job *job,
                                uint32_t index, unsigned fate)
{
    if (job->merged) {
        const gm_estimate *other = &job->merged->estimates[index];
        gm_measurement measurement = {other->height, other->variance, other->seen, false, false};
        gm_map_cell_add(cell, &change->filter, &job->merged->stats[index], &job->merged->details[index],
                        &measurement, false);
        return;
    }
    const gm_cells *batch = &change->batch;
    size_t at = gm_index_in(&batch->grid, gm_tile_col(job->place, index), gm_tile_row(job->place, index));
    gm_measurement measurement =
        gm_measure(&change->filter, &batch->details[at], &batch->tops[at], change->stamp);
    /* Where there are rays, they are the better judge of a confirmed top. */
    bool blocked = (fate & GM_VERDICT_BITS) == GM_BLOCKED && !(fate & GM_CELL_HIT);
    bool still_there = blocked || (change->sight.rays && cell->estimate.settled && !cell->estimate.passes);
    gm_map_cell_add(cell, &change->filter, &batch->stats[at], &batch->details[at], &measurement,
                    !still_there);
}

/* Writes the tiles that change. */
typedef struct {
    gm_change change;
    const gm_tile_job *jobs;
    const uint8_t *fates;
} gm_renew_cells_args;

GM_INLINE void gm_renew_cells(const gm_renew_cells_args *args, uint32_t index, uint32_t tile)
{
    const gm_tile_job *job = &args->jobs[tile];
    unsigned fate = args->fates[job->slot * GM_TILE_CELLS + index];
    gm_map_cell cell;
    memset(&cell, 0, sizeof cell);
    if (job->old && !(fate & GM_CELL_ENDS)) {
        cell.estimate = job->old->estimates[index];
        if (gm_estimate_exists(&cell.estimate)) {
            cell.stats = job->old->stats[index];
            cell.details = job->old->details[index];
        }
        cell.estimate.passes =
            fate & GM_CELL_HIT ? 0 : cell.estimate.passes + ((fate & GM_VERDICT_BITS) == GM_PASSED);
    }
    if (fate & GM_CELL_GAINS)
        gm_map_cell_gain(&cell, &args->change, job, index, fate);
    if (fate & (GM_CELL_GAINS | GM_CELL_ENDS))
        cell.estimate.version = args->change.version;
    job->fresh->stats[index] = cell.stats;
    job->fresh->details[index] = cell.details;
    job->fresh->estimates[index] = cell.estimate;
}

/* Copies the `old` tiles into a grid of empty cells, and leaves out those last seen before `oldest`. */
typedef struct {
    const gm_tile_job *jobs;
    gm_cells cells;
    double oldest;
} gm_gather_cells_args;

GM_INLINE void gm_gather_cells(const gm_gather_cells_args *args, uint32_t index, uint32_t tile)
{
    const gm_tile_job *job = &args->jobs[tile];
    const gm_cells *cells = &args->cells;
    const gm_estimate *estimate = &job->old->estimates[index];
    int64_t col = gm_tile_col(job->place, index), row = gm_tile_row(job->place, index);
    bool exists = gm_estimate_exists(estimate);
    if (!gm_grid_has(&cells->grid, col, row) || (exists && estimate->seen < args->oldest))
        return;
    size_t at = gm_index_in(&cells->grid, col, row);
    if (cells->estimates)
        cells->estimates[at] = *estimate;
    if (exists)
        cells->stats[at] = job->old->stats[index];
    if (exists && cells->details)
        cells->details[at] = job->old->details[index];
}

/* Flags the cells of an area that changed after a version, or that have not been in the window ever since. */
typedef struct {
    gm_cells cells;
    gm_geometry area, steady;
    uint64_t since;
    uint8_t *flags;
} gm_mark_changed_args;

GM_INLINE void gm_mark_changed(const gm_mark_changed_args *args, uint32_t x, uint32_t y)
{
    int64_t col = args->area.col + x, row = args->area.row + y;
    args->flags[(size_t)y * args->area.width + x] =
        args->cells.estimates[gm_index_in(&args->cells.grid, col, row)].version > args->since ||
        !gm_grid_has(&args->steady, col, row);
}
