/* engine/store/prediction.h: much of a cell follows from its extremes, so only the rest is stored. The
 * arithmetic wraps, so it loses nothing. docs/file-format.md spells it out. */
#pragma once

#include "grid/cells/channels.h"

GM_INLINE gm_u128 gm_ticks_at(uint64_t key)
{
    double value = gm_from_key(key);
    return fabs(value) < GM_VALUE_LIMIT ? (gm_u128)(gm_i128)llrint(value * GM_TICKS) : 0;
}

/* The same both ways. */
GM_INLINE void gm_toggle_repeats(const gm_stats *stats, gm_details *details, gm_estimate *estimate)
{
    uint64_t height = gm_bits_of(estimate->height) ^ gm_bits_of(gm_from_key(stats->high));
    memcpy(&estimate->height, &height, sizeof height);
    details->bottom ^= stats->low;
    details->top ^= stats->high;
}

GM_INLINE void gm_take_out_predicted(gm_stats *stats, gm_details *details, gm_estimate *estimate)
{
    gm_u128 low = gm_ticks_at(~stats->low), span = gm_ticks_at(stats->high) - low;
    gm_toggle_repeats(stats, details, estimate);
    stats->squares -= low * (2 * stats->sum - low * stats->count) + span * span;
    stats->sum -= low * stats->count + span;
    stats->high -= ~stats->low;
    if (details->intensity_count == 1)
        details->intensity_sum -= gm_ticks_at(details->top_intensity);
    details->intensity_count =
        details->intensity_count ? details->intensity_count ^ stats->count ^ 1ULL << 63 : 0;
}

GM_INLINE void gm_put_back_predicted(gm_stats *stats, gm_details *details, gm_estimate *estimate)
{
    details->intensity_count =
        details->intensity_count ? details->intensity_count ^ stats->count ^ 1ULL << 63 : 0;
    if (details->intensity_count == 1)
        details->intensity_sum += gm_ticks_at(details->top_intensity);
    stats->high += ~stats->low;
    gm_u128 low = gm_ticks_at(~stats->low), span = gm_ticks_at(stats->high) - low;
    stats->sum += low * stats->count + span;
    stats->squares += low * (2 * stats->sum - low * stats->count) + span * span;
    gm_toggle_repeats(stats, details, estimate);
}
