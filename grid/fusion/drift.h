/* grid/fusion/drift.h: finds the trail that a low thing leaves when poses drift sideways. Rays cannot clear
 * that, as they end on the thing itself, just beside it. */
#pragma once

#include "base/team.h"
#include "grid/cells/cells.h"
#include "grid/fusion/kalman.h"

#define GM_DRIFT_SECONDS 1.0
#define GM_LOW_TOP 0.3

GM_INLINE double gm_confirmed_at(const gm_estimate *estimate)
{
    return estimate->seen - estimate->stale / 10.0;
}

/* Before a measurement is fused, which sets this back to 0 if it agrees. */
GM_INLINE void gm_grow_stale(gm_estimate *estimate, double stamp)
{
    double tenths = estimate->stale + GM_MAX(floor(stamp * 10) - floor(estimate->seen * 10), 0);
    estimate->stale = (uint8_t)GM_MIN(tenths, 255.0);
}

/* The floor is seen where a low top has not been for a while. */
GM_INLINE bool gm_is_contradicted(const gm_estimate *own, const gm_details *details,
                                  const gm_measurement *measurement, double min_jump)
{
    const double drop = own->height - measurement->height;
    return measurement->flat && drop > min_jump && drop <= GM_LOW_TOP && measurement->stamp >= own->seen &&
           measurement->stamp >= gm_confirmed_at(own) + GM_DRIFT_SECONDS &&
           measurement->height <= gm_from_key(~details->bottom) + 0.05;
}

/* A top that is contradicted. */
typedef struct {
    int64_t col, row; /* Of the lattice. */
    double height, floor, confirmed_at;
} gm_low_top;

/* By a team: whether a top as high has been seen close by since. So nothing is taken off the map by this: it
 * is only kept to where it now lies. Stairs are left alone, as a step taken back makes the next twice as
 * tall. */
GM_INLINE bool gm_has_moved_aside(const gm_cells *before, const gm_low_top *top, double min_jump)
{
    const double farthest = 0.3;
    const int reach = (int)GM_MIN(farthest * before->grid.inverse + 0.5, 8.0), side = 2 * reach + 1;
    const float jump = (float)min_jump, drop = (float)(top->height - top->floor);
    bool has_moved = false;
    for (gm_stroll at = gm_stroll_start(side); gm_strolls_within(at, side); gm_stroll_on(&at, side)) {
        int64_t x = top->col - reach + at.x, y = top->row - reach + at.y;
        bool is_stair = false;
        if (at.y < side && gm_grid_has(&before->grid, x, y)) {
            gm_cell cell =
                gm_cell_at(before, (uint32_t)(x - before->grid.col), (uint32_t)(y - before->grid.row));
            if (gm_has_points(before, cell)) {
                const gm_estimate *other = GM_GET(cell, estimate);
                float above = (float)(other->height - top->height), beyond = GM_MAX(above, -drop - above);
                is_stair = beyond > 1.5F * jump && beyond < (float)GM_LOW_TOP;
                has_moved = has_moved || (fabsf(above) < jump && above + drop > jump &&
                                          gm_confirmed_at(other) >= top->confirmed_at + GM_DRIFT_SECONDS);
            }
        }
        if (gm_votes(is_stair))
            return false;
    }
    return gm_votes(has_moved);
}
