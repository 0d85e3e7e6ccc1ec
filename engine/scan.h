/* engine/scan.h: bins a stream of records into scratch cells while it arrives. */
#pragma once

#include "grid/backend/backend.h"
#include "grid/sensors/sink.h"

typedef struct {
    gm_geometry grid; /* Only its resolution counts if the bounds are automatic. */
    bool automatic;   /* The grid is fitted to the points, which are kept until the end for that. */
    gm_rules rules;
    unsigned planes; /* The gm_plane bits to fill. */
    bool with_rays;  /* Also bin by direction, for gm_batch_rays. */
    uint64_t max_points, max_cells;
} gm_batch_plan;

/* Each point counts once: received is the sum of the next four. */
typedef struct {
    uint64_t received, binned, outside, filtered, invalid;
    uint64_t at_origin;    /* Exactly 0,0,0 in the points' frame, and not filtered. */
    gm_box outside_extent; /* If any are outside. */
    unsigned roles;        /* The fields that the points had, as GM_ROLE_BIT. */
} gm_point_counts;

typedef struct gm_batch gm_batch;

gm_batch *gm_batch_open(gm_queue *queue, const gm_batch_plan *plan, gm_error *err);
gm_sink *gm_batch_sink(gm_batch *batch);
/* Promises that these bytes outlive the queue, so that records written from them need no staging. They need
 * not stay the same: each record is read once. */
void gm_batch_lend(gm_batch *batch, const uint8_t *bytes, size_t size);
/* The cells belong to the queue. */
bool gm_batch_finish(gm_batch *batch, gm_cells *cells, gm_point_counts *counts, gm_error *err);
/* After gm_batch_finish: the nearest return in each direction, in backend memory; NULL if not planned. */
const gm_ray *gm_batch_rays(gm_batch *batch);
void gm_batch_close(gm_batch *batch); /* Accepts NULL. */
