/* cpu/samples.h: gm_details_add and gm_top_slabs_add, bit for bit, in two steps. The arithmetic is done for a
 * block of points in vectors. What is left for each cell has next to no branch, as none could be foreseen. */
#pragma once

#include "cpu/locating.h"

enum { MOST_MEASURED = 4096 };

typedef struct {
    _Alignas(64) double z[MOST_MEASURED];
    double intensities[MOST_MEASURED]; /* If the points have any. */
    int32_t top_slabs[MOST_MEASURED], steps[MOST_MEASURED], weights[MOST_MEASURED];
} measurements;

/* Up to MOST_MEASURED points on their way to a job's cells. */
typedef struct {
    const gm_bin_job *job;
    const uint8_t *records;
    const int32_t *places;
    const double *values;
    measurements measured;
} cpu_samples;

/* Takes in the block of points that starts at `first`. */
void cpu_measure_block(cpu_samples *points, const point_block *block, size_t first, size_t count);
/* Adds those in the list, or with none the first so many, to every channel. The caller holds their locks. */
void cpu_add_samples(const cpu_samples *points, const uint16_t *order, size_t count);
