/* grid/fusion/alignment.h: from a scan's residuals to the correction of its height and tilt. It runs on the
 * host, in a fixed order. */
#pragma once

#include "grid/fusion/residuals.h"

/* How a map leans against the poses of its batches, which on average know where down is. */
typedef struct {
    double slope[2];
    double last[2], scatter; /* The latest batch's tilt, and how much that differs from one to the next. */
    uint64_t batches;
    uint64_t one_sided; /* Batches since the last that saw all around. */
} gm_lean;

/* A robot's stay at one place, where a floor that rises with it looks like drift. */
typedef struct {
    double at[3], offset; /* Of its first batch. */
    double jump;          /* The largest step of the offset since, which may be a loop closure. */
    uint32_t batches;
    uint32_t is_carried; /* The floor was found to move, as in a lift. */
} gm_stay;

typedef enum {
    GM_NOT_ASKED,
    GM_CORRECTED,
    GM_AGREES,
    GM_NO_POSE,
    GM_TOO_LITTLE_GROUND,
    GM_NO_FIT,
    GM_FLOOR_MOVES,
    GM_REPEATED,
} gm_fit_outcome;

typedef struct {
    gm_fit_outcome outcome;
    uint32_t cells;
    double height, roll, pitch; /* To add to the batch, in metres and in radians about x and y. */
    double offset;              /* The map's, after the batch. */
    gm_lean lean;               /* Likewise. */
    gm_stay stay;
    bool turns_map; /* So far that what it saw before may now stand out of the floor. */
} gm_alignment;

/* Comes with the map's offset, lean and stay. `climb` is how far the sensor is above the last batch's. */
void gm_align(const gm_residuals *residuals, const double sensor[3], double climb, gm_alignment *alignment);
/* Why nothing was corrected; NULL if something was. */
const char *gm_alignment_reason(const gm_alignment *alignment);
