/* engine/scan.h: one sensor's points, placed, filtered and binned while they arrive. */
#pragma once

#include "engine/snapshot.h"
#include "engine/spot_checks.h"
#include "grid/fusion/alignment.h"
#include "grid/sensors/lowest_rays.h"
#include "grid/sensors/sink.h"

/* Each point counts once: received is the sum of the next four. */
typedef struct {
    uint64_t received, binned, outside, filtered, invalid;
    uint64_t at_origin;    /* Exactly 0,0,0 in the points' frame, and not filtered. */
    gm_box outside_extent; /* If any are outside. */
    unsigned roles;        /* The fields that the points had, as GM_ROLE_BIT. */
    gm_spot_checks checks;
} gm_point_counts;

/* Records held in backend memory. */
typedef struct {
    gm_layout layout;
    const uint8_t *records;
    size_t count;
} gm_chunk;

typedef struct gm_scan gm_scan;
/* Sees all of a scan's chunks before any is binned, and may correct its pose. */
typedef bool gm_aligner(void *context, gm_task *task, gm_scan *scan, const gm_buffer *chunks, gm_error *err);

typedef struct {
    const gm_options *options; /* Borrowed until the scan closes. */
    gm_geometry grid;          /* With no cells, it is fitted to the points, by the options. */
    unsigned channels;
    unsigned roles; /* The fields wanted for them, as GM_ROLE_BIT. */
    bool is_sparse; /* Only the cells that points reach get memory. */
    bool with_rays; /* Of a sparse one. */
    bool for_terrain;
    bool sorts_points; /* For percentiles. */
    double offset;     /* To take off all heights. */
    gm_aligner *align; /* May be NULL. */
    void *context;
} gm_scan_plan;

struct gm_scan {
    gm_sink sink; /* Takes the points. */
    gm_scan_plan plan;
    gm_bin_job job;         /* Its rules and, once finished, its cells. */
    const uint8_t *touched; /* Of a finished sparse one, on the host: a flag for each tile under the grid. */
    gm_range_image *image;  /* With rays, in backend memory. */
    const uint64_t *farthest; /* The image's member of that name, on the host. */
    gm_sighting sighting;     /* Of a finished one with rays. */
    gm_alignment alignment;
};

gm_scan *gm_scan_open(gm_task *task, const gm_scan_plan *plan, gm_error *err);
/* A scan from which these layers can be read, on the grid that the options give. */
gm_scan *gm_scan_open_for(gm_task *task, const gm_options *options, const gm_layer_list *layers,
                          gm_error *err);
void gm_scan_close(gm_scan *scan); /* Accepts NULL. */

/* The fields to give the sink beside x, y and z, as GM_ROLE_BIT. */
unsigned gm_scan_roles(const gm_scan *scan);
/* Promises that these bytes outlive the task, so that records written from them need no staging. They need
 * not stay the same: each record is read once. */
void gm_scan_lend(gm_scan *scan, const uint8_t *bytes, size_t size);
/* After the last point. The binning may go on behind the caller's back. */
bool gm_scan_finish(gm_scan *scan, gm_error *err);

uint64_t gm_scan_received(const gm_scan *scan);
bool gm_scan_count(gm_scan *scan, gm_point_counts *counts, gm_error *err); /* Waits for the binning. */
/* Its cells last as long as the scan does. */
gm_snapshot *gm_scan_snapshot(gm_scan *scan, gm_error *err);
