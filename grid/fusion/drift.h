/* grid/fusion/drift.h: finds the trail that a low thing leaves when poses drift sideways. Rays cannot clear
 * that, as they end on the thing itself, just beside it. */
#pragma once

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
GM_INLINE bool gm_is_gainsaid(const gm_estimate *own, const gm_details *details,
                              const gm_measurement *measurement, double min_jump)
{
    const double drop = own->height - measurement->height;
    return measurement->flat && drop > min_jump && drop <= GM_LOW_TOP && measurement->stamp >= own->seen &&
           measurement->stamp >= gm_confirmed_at(own) + GM_DRIFT_SECONDS &&
           measurement->height <= gm_from_key(~details->bottom) + 0.05;
}

/* Whether a top as high has been seen close by since. So nothing is taken off the map by this: it is only
 * kept to where it now lies. Stairs are left alone, as a step taken back makes the next twice as tall. `col`
 * and `row` are of the lattice. */
GM_INLINE bool gm_has_moved_aside(const gm_cells *before, int64_t col, int64_t row, const gm_estimate *own,
                                  const gm_measurement *measurement, double min_jump)
{
    const double farthest = 0.3, top = own->height, floor = measurement->height;
    int reach = (int)GM_MIN(farthest * before->grid.inverse + 0.5, 8.0);
    bool has_moved = false;
    for (int64_t y = row - reach; y <= row + reach; y++) {
        for (int64_t x = col - reach; x <= col + reach; x++) {
            if (!gm_grid_has(&before->grid, x, y))
                continue;
            gm_cell cell =
                gm_cell_at(before, (uint32_t)(x - before->grid.col), (uint32_t)(y - before->grid.row));
            if (!gm_has_points(before, cell))
                continue;
            const gm_estimate *other = GM_GET(cell, estimate);
            double beyond = GM_MAX(other->height - top, floor - other->height);
            if (beyond > 1.5 * min_jump && beyond < GM_LOW_TOP)
                return false;
            has_moved |= fabs(other->height - top) < min_jump && other->height > floor + min_jump &&
                         gm_confirmed_at(other) >= gm_confirmed_at(own) + GM_DRIFT_SECONDS;
        }
    }
    return has_moved;
}
