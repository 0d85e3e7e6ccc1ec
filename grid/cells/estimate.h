/* grid/cells/estimate.h: the channel that only a map's cells have: the state of the filter in
 * grid/fusion/kalman.h. It depends on the order of the batches. */
#pragma once

#include "grid/cells/sample.h"

#define GM_STAMP_LIMIT 1e11
#define GM_TIME_LIMIT 1e13 /* A map's time runs on when its clock is set back. */

typedef struct {
    double height;
    double variance;  /* At the time `seen`. Above 0 exactly if the cell has points. */
    double seen;      /* The newest stamp of its points. */
    uint64_t version; /* Of the map when the cell last changed; an emptied cell keeps it. */
    uint16_t settled; /* A second measurement has agreed with the height. */
    uint8_t doubted;  /* The last measurement was a lone point above it. */
    uint8_t stale;    /* On an aligned map: tenths of a second before `seen` that one last agreed with it. */
    uint16_t strikes; /* Against it, from measurements below it. */
    uint16_t passes;  /* Batches whose rays went through, since its top was last hit. */
} gm_estimate;

/* Where it does not, the cell's point channels count as empty, whatever they hold. So emptying a cell writes
 * this channel alone. */
GM_INLINE bool gm_estimate_exists(const gm_estimate *estimate)
{
    return estimate->variance > 0;
}

GM_INLINE bool gm_estimate_is_sound(const gm_estimate *estimate)
{
    if (!gm_estimate_exists(estimate))
        return gm_bits_of(estimate->variance) == 0;
    return fabs(estimate->height) <= GM_HEIGHT_LIMIT && estimate->variance < 1e30 &&
           fabs(estimate->seen) <= GM_TIME_LIMIT;
}
