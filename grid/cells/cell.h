/* grid/cells/cell.h: what a cell keeps of its points.
 *
 * A cell's parts lie in separate planes, so a request holds only those that its layers need. In every
 * plane all zeros is an empty cell, and merging is exact in any order. */
#pragma once

#include "grid/cells/stats.h"
#include "grid/fusion/top_slabs.h"
#include "grid/geometry/geometry.h"

#define GM_HEIGHT_LIMIT 0x1p20
#define GM_STAMP_LIMIT 1e11
#define GM_SLABS_PER_UNIT 16

/* A point in the map's frame. */
typedef struct {
    double x, y, z;
    double value;     /* z, or the field asked for in its place. */
    double intensity; /* Null if it has none. */
    uint32_t color;   /* GM_HAS_COLOR | 0xRRGGBB, or 0. */
} gm_sample;

enum { GM_HAS_COLOR = 1 << 24 };

typedef struct {
    gm_u128 intensity_sum; /* In ticks. */
    uint64_t intensity_count;
    uint64_t bottom, top;   /* Keys of the extremes of z, whatever the statistics are of. */
    uint64_t top_intensity; /* A key. Of several points at the top, the greatest; the colour likewise. */
    uint64_t slabs;         /* Bit k: a point lies k slabs above the slab of the lowest. */
    uint64_t top_color;
} gm_details;

GM_INLINE int64_t gm_slab_of(double z)
{
    return (int64_t)floor(z * GM_SLABS_PER_UNIT);
}

GM_INLINE uint64_t gm_slabs_above(const gm_details *details, int64_t lowest_slab)
{
    int64_t rise = gm_slab_of(gm_from_key(~details->bottom)) - lowest_slab;
    return rise < 64 ? details->slabs << rise : 0;
}

GM_INLINE void gm_details_merge(gm_details *into, const gm_details *from)
{
    if (!from->top)
        return;
    if (!into->top) {
        *into = *from;
        return;
    }
    uint64_t bottom = GM_MAX(into->bottom, from->bottom);
    int64_t lowest_slab = gm_slab_of(gm_from_key(~bottom));
    into->slabs = gm_slabs_above(into, lowest_slab) | gm_slabs_above(from, lowest_slab);
    into->bottom = bottom;
    into->intensity_sum += from->intensity_sum;
    into->intensity_count += from->intensity_count;
    if (from->top > into->top) {
        into->top = from->top;
        into->top_intensity = from->top_intensity;
        into->top_color = from->top_color;
    } else if (from->top == into->top) {
        into->top_intensity = GM_MAX(into->top_intensity, from->top_intensity);
        into->top_color = GM_MAX(into->top_color, from->top_color);
    }
}

GM_INLINE void gm_details_add(gm_details *details, const gm_sample *sample)
{
    gm_details one;
    bool has_intensity = fabs(sample->intensity) < GM_VALUE_LIMIT;
    one.intensity_sum = has_intensity ? (gm_u128)(gm_i128)llrint(sample->intensity * GM_TICKS) : 0;
    one.intensity_count = has_intensity;
    one.top = gm_key_of(sample->z + 0.0);
    one.bottom = ~one.top;
    one.top_intensity = has_intensity ? gm_key_of(sample->intensity) : 0;
    one.slabs = 1;
    one.top_color = sample->color;
    gm_details_merge(details, &one);
}

GM_INLINE double gm_details_intensity(const gm_details *details)
{
    if (details->intensity_count == 0)
        return gm_null();
    return gm_signed_to_double(details->intensity_sum) / (double)details->intensity_count / GM_TICKS;
}

/* What only a map's cells have. This is a filter's state, so it depends on the order of the batches. */
typedef struct {
    double height;
    double variance;  /* At the time `seen`. Above 0 exactly if the cell has points. */
    double seen;      /* The newest stamp of its points. */
    uint64_t version; /* Of the map when the cell last changed; an emptied cell keeps it. */
    uint16_t settled; /* A second measurement has agreed with the height. */
    uint16_t doubted; /* The last measurement was a lone point above it. */
    uint16_t strikes; /* Against it, from measurements below it. */
    uint16_t passes;  /* Batches whose rays went through, since its top was last hit. */
} gm_estimate;

GM_INLINE bool gm_estimate_exists(const gm_estimate *estimate)
{
    return estimate->variance > 0;
}

typedef enum {
    GM_PLANE_DETAILS = 1,
    GM_PLANE_TOPS = 2, /* Of a batch for a map. Needs the details. */
    GM_PLANE_ESTIMATES = 4,
    GM_PLANE_POINTS = 8, /* Every value, for percentiles. */
} gm_plane;

/* A batch's values as keys, in order of cell and then of value. Those that reached no cell come last. */
typedef struct {
    const uint32_t *cells;
    const uint64_t *keys;
    size_t count;
} gm_sorted;

/* A grid's cells by row and then column, in backend memory. A plane that is not kept is NULL. */
typedef struct {
    gm_geometry grid;
    gm_stats *stats;
    gm_details *details;
    gm_top_slabs *tops;
    gm_estimate *estimates;
    gm_sorted points;
    double now, variance_growth; /* With estimates: the map's newest stamp, and what a second adds. */
} gm_cells;
