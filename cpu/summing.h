/* cpu/summing.h: the statistics of many values, in 64-bit lanes. */
#pragma once

#include "cpu/narrow.h"

enum { MOST_SUMMED = 2048 };

/* Adds up to MOST_SUMMED values. Squares are summed by their 26-bit halves, as vectors have no carry. */
GM_INLINE void sum_values(gm_stats *stats, const gm_reduction *array, size_t first, size_t end)
{
    const double *values = array->values, ticks_per_unit = array->ticks_per_unit;
    const double empty = array->zero_is_empty ? 0 : gm_null();
    uint64_t count = 0, low = 0, high = 0, low_low = 0, cross = 0, high_high = 0;
    uint64_t sum = 0;
    for (size_t i = first; i < end; i++) {
        uint64_t known = -(uint64_t)(!gm_is_null(values[i]) & (values[i] != empty)),
                 key = gm_key_of(values[i]);
        int64_t ticks = gm_round_small(gm_double_of(gm_bits_of(values[i]) & known) * ticks_per_unit);
        uint64_t size = ticks < 0 ? -(uint64_t)ticks : (uint64_t)ticks, lower = size & 0x3ffffff,
                 upper = size >> 26 & 0x3ffffff;
        count -= known;
        sum += (uint64_t)ticks;
        low_low += lower * lower;
        cross += lower * upper;
        high_high += upper * upper;
        low = gm_greater_word(low, ~key & known);
        high = gm_greater_word(high, key & known);
    }
    gm_stats part = {.sum = (gm_u128)(gm_i128)(int64_t)sum,
                     .squares = ((gm_u128)high_high << 52) + ((gm_u128)cross << 27) + low_low,
                     .count = count,
                     .low = low,
                     .high = high};
    if (count && fmax(fabs(gm_stats_min(&part)), fabs(gm_stats_max(&part))) * ticks_per_unit < GM_SMALL) {
        gm_stats_merge(stats, &part);
        return;
    }
    for (size_t i = first; count && i < end; i++)
        gm_reduction_add(array, stats, values[i]);
}
