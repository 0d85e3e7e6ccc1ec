/* grid/cells/details.h: the channel of what a cell knows beyond its statistics: the heights at which it holds
 * points, and how they look. */
#pragma once

#include "grid/cells/stats.h"

#define GM_SLABS_PER_UNIT 16

typedef struct {
    gm_u128 intensity_sum; /* In ticks. */
    uint64_t intensity_count;
    uint64_t bottom, top;   /* Keys of the extremes of z, whatever the statistics are of. */
    uint64_t top_intensity; /* A key. Of several points at the top, the greatest; the colour likewise. */
    uint64_t slabs; /* Bit k: a point lies k slabs above the slab of the lowest. 0 if all are noise. */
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

/* The heights of noise stand only in a cell that has nothing else. */
GM_INLINE void gm_details_merge(gm_details *into, const gm_details *from)
{
    if (!from->top)
        return;
    gm_u128 intensity_sum = into->intensity_sum + from->intensity_sum;
    uint64_t intensity_count = into->intensity_count + from->intensity_count;
    bool replaces = !into->top || (from->slabs && !into->slabs);
    if (replaces)
        *into = *from;
    into->intensity_sum = intensity_sum;
    into->intensity_count = intensity_count;
    if (replaces || (into->slabs && !from->slabs))
        return;
    uint64_t bottom = GM_MAX(into->bottom, from->bottom);
    int64_t lowest_slab = gm_slab_of(gm_from_key(~bottom));
    into->slabs = gm_slabs_above(into, lowest_slab) | gm_slabs_above(from, lowest_slab);
    into->bottom = bottom;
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
    one.slabs = !sample->is_noise;
    one.top_color = sample->color;
    gm_details_merge(details, &one);
}

GM_INLINE double gm_details_intensity(const gm_details *details)
{
    if (details->intensity_count == 0)
        return gm_null();
    return gm_signed_to_double(details->intensity_sum) / (double)details->intensity_count / GM_TICKS;
}

GM_INLINE bool gm_details_are_sound(const gm_details *details)
{
    return gm_keys_span_heights(details->bottom, details->top) && (!details->slabs || (details->slabs & 1)) &&
           details->intensity_count < 1ULL << 62 && (!details->top_color || details->top_color >> 24 == 1) &&
           (!details->top_intensity || fabs(gm_from_key(details->top_intensity)) < GM_VALUE_LIMIT);
}
