/* grid/fusion/kalman.h: the Kalman filter of a cell's top surface. Lengths are in metres and times in
 * seconds. */
#pragma once

#include "grid/cells/channels.h"

typedef struct {
    double variance_growth; /* Each second. */
    double noise_floor;     /* A deviation that averaging cannot remove, such as the pose's. */
    double gate;            /* A measurement this many deviations from the estimate is an outlier... */
    double min_jump;        /* ...if it is also this far from it. */
} gm_filter;

typedef struct {
    double height, variance, stamp;
    bool lone; /* One point with nothing close below it: perhaps dust or rain. */
    bool flat; /* The batch saw one surface in the cell, and no wall. */
} gm_measurement;

/* Points that span more than this are something upright. */
#define GM_FLAT_SPAN 0.25

/* Whether the points go on downward under the top slabs, as on a wall and not on a table. */
GM_INLINE bool gm_top_is_an_edge(const gm_details *details)
{
    double bottom = gm_from_key(~details->bottom), top = gm_from_key(details->top);
    int64_t top_slab = gm_slab_of(top) - gm_slab_of(bottom);
    return top - bottom > GM_FLAT_SPAN && (top_slab > 63 || (details->slabs >> (top_slab - 4) & 7));
}

GM_INLINE gm_measurement gm_measure(const gm_filter *filter, const gm_details *details,
                                    const gm_top_slabs *top_slabs, double stamp)
{
    gm_measurement measurement;
    double bottom = gm_from_key(~details->bottom), top = gm_from_key(details->top);
    bool edge = gm_top_is_an_edge(details);
    double height =
        gm_top_slabs_mean(top_slabs, edge ? GM_TOP_SLABS / 2 : GM_TOP_SLABS, &measurement.variance);
    measurement.height = height < bottom ? bottom : height > top ? top : height;
    measurement.variance += filter->noise_floor * filter->noise_floor;
    measurement.stamp = stamp;
    measurement.flat = top - bottom <= GM_FLAT_SPAN;
    /* A third slab in use shows something standing, however sparsely it was hit. */
    uint64_t but_lowest = details->slabs & (details->slabs - 1);
    measurement.lone = top_slabs->counts == 1 && !edge && !(but_lowest >> 2 & ((but_lowest >> 2) - 1));
    return measurement;
}

GM_INLINE void gm_estimate_restart(gm_estimate *estimate, double height, double variance)
{
    estimate->height = height;
    estimate->variance = variance;
    estimate->settled = estimate->doubted = estimate->strikes = estimate->stale = 0;
}

/* Fuses into an estimate that has a height. `earlier` is of the points that the cell had before.
 *
 * An outlier above replaces the estimate: an obstacle has come, or a wall's top is seen. A lone point needs a
 * second for that. An outlier below may be the foot of the same wall, or the floor under a table, so it only
 * counts against the estimate, and only if `may_sink`. Nine such replace it, or three if it was never
 * confirmed or one lay below all that came before. */
GM_INLINE void gm_fuse(const gm_filter *filter, gm_estimate *estimate, const gm_measurement *measurement,
                       const gm_details *earlier, bool may_sink)
{
    double variance = measurement->variance, elapsed = measurement->stamp - estimate->seen;
    if (elapsed > 0) {
        estimate->variance += filter->variance_growth * elapsed;
        estimate->seen = measurement->stamp;
    } else {
        variance -= filter->variance_growth * elapsed;
    }
    double jump = measurement->height - estimate->height, total = estimate->variance + variance;
    if (fabs(jump) <= filter->min_jump || jump * jump <= filter->gate * filter->gate * total) {
        gm_estimate_restart(estimate, estimate->height + jump * (estimate->variance / total),
                            estimate->variance * variance / total);
        estimate->settled = 1;
    } else if (jump > 0) {
        bool is_second =
            estimate->doubted || fabs(measurement->height - gm_from_key(earlier->top)) <= filter->min_jump;
        if (measurement->lone && estimate->settled && !is_second)
            estimate->doubted = 1;
        else
            gm_estimate_restart(estimate, measurement->height, variance);
    } else {
        estimate->doubted = 0;
        if (measurement->flat && measurement->height < gm_from_key(~earlier->bottom) - filter->min_jump)
            estimate->settled = 0;
        if (may_sink && measurement->flat)
            estimate->strikes += estimate->settled ? 1 : 3;
        if (estimate->strikes >= 9)
            gm_estimate_restart(estimate, measurement->height, variance);
    }
}
