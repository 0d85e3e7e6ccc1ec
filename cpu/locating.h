/* cpu/locating.h: finds the cells of a block of records, a column at a time so that each loop vectorises. */
#pragma once

#include "grid/backend/bin_job.h"

enum { BLOCK = 256 }; /* Points; their coordinates stay in the first-level cache. */

typedef struct {
    _Alignas(64) double x[BLOCK];
    double y[BLOCK], z[BLOCK];
    int64_t dropped[BLOCK], at_origin[BLOCK]; /* As wide as the coordinates, to share their vectors. */
} point_block;

/* Why a point is dropped. One that is only too far still has its ray. */
enum { EXCLUDED = 1, TOO_FAR = 2 };

void cpu_read_column(const gm_layout *layout, gm_role role, const uint8_t *records, size_t count,
                     double *column);

/* Fills the block with up to BLOCK points in the map's frame, and gives each one's gm_place and value.
 * `index` is the first record's, for an image. Says whether any point has no cell, or lay at the origin. */
bool cpu_place_block(const gm_layout *layout, const gm_rules *rules, const gm_geometry *grid,
                     const uint8_t *records, size_t index, size_t count, point_block *block, int32_t *places,
                     double *values);
