/* grid/cells/stats.h: count, extremes, mean and variance that come out the same in any order.
 *
 * Every update is an integer addition or an integer maximum, so merging is exact, and all zeros is the
 * empty set. */
#pragma once

#include "grid/cells/sample.h"

/* Cells sum their values in ticks of 2^-24, which an int64 holds up to the value limit. */
#define GM_TICKS 0x1p24
#define GM_VALUE_LIMIT 0x1p38

/* A key orders as its number does, and is never 0. The key of a minimum is kept inverted. */
GM_INLINE uint64_t gm_key_of(double value)
{
    uint64_t bits = gm_bits_of(value);
    return bits ^ ((uint64_t)((int64_t)bits >> 63) | 1ULL << 63);
}

GM_INLINE uint64_t gm_greater_word(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* -0 comes back as 0. */
GM_INLINE double gm_from_key(uint64_t key)
{
    return gm_double_of(key ^ ((uint64_t)((int64_t)~key >> 63) | 1ULL << 63)) + 0.0;
}

typedef struct {
    gm_u128 sum, squares; /* Of ticks, modulo 2^128. */
    uint64_t count;
    uint64_t low, high; /* Keys. */
    uint64_t padding;   /* To one cache line. */
} gm_stats;

GM_INLINE void gm_stats_add_ticks(gm_stats *stats, int64_t ticks)
{
    stats->sum += (gm_u128)(gm_i128)ticks;
    stats->squares += (gm_u128)((gm_i128)ticks * ticks);
}

GM_INLINE void gm_stats_add(gm_stats *stats, double value, double ticks_per_unit)
{
    uint64_t key = gm_key_of(value);
    gm_stats_add_ticks(stats, llrint(value * ticks_per_unit));
    stats->count++;
    stats->low = gm_greater_word(stats->low, ~key);
    stats->high = gm_greater_word(stats->high, key);
}

GM_INLINE void gm_stats_add_sample(gm_stats *stats, const gm_sample *sample)
{
    gm_stats_add(stats, sample->value, GM_TICKS);
}

GM_INLINE void gm_stats_merge(gm_stats *into, const gm_stats *from)
{
    into->sum += from->sum;
    into->squares += from->squares;
    into->count += from->count;
    into->low = GM_MAX(into->low, from->low);
    into->high = GM_MAX(into->high, from->high);
}

/* As if each value had been greater by `rise`, to the nearest tick. */
GM_INLINE void gm_stats_raise(gm_stats *stats, double rise, double ticks_per_unit)
{
    if (!stats->count)
        return;
    gm_u128 ticks = (gm_u128)(gm_i128)llrint(rise * ticks_per_unit);
    stats->squares += ticks * (2 * stats->sum + ticks * stats->count);
    stats->sum += ticks * stats->count;
    stats->low = ~gm_key_of(gm_from_key(~stats->low) + rise);
    stats->high = gm_key_of(gm_from_key(stats->high) + rise);
}

/* Rounds once, as a cast does. On x86-64 a cast branches, and does not vectorise. */
GM_INLINE double gm_word_to_double(uint64_t word)
{
    double upper = gm_double_of(gm_bits_of(0x1p84) | word >> 32) - 0x1p84;
    return upper + (gm_double_of(gm_bits_of(0x1p52) | (word & UINT32_MAX)) - 0x1p52);
}

/* Spelled out, as the compilers' own conversions need not round alike. */
GM_INLINE double gm_unsigned_to_double(gm_u128 number)
{
    return gm_word_to_double((uint64_t)(number >> 64)) * 0x1p64 + gm_word_to_double((uint64_t)number);
}

GM_INLINE double gm_signed_to_double(gm_u128 number)
{
    gm_u128 sign = (gm_u128)((gm_i128)number >> 127);
    double size = gm_unsigned_to_double((number ^ sign) - sign);
    return gm_double_of(gm_bits_of(size) | (uint64_t)sign << 63);
}

/* The rest need a count above 0. */

GM_INLINE double gm_stats_min(const gm_stats *stats)
{
    return gm_from_key(~stats->low);
}

GM_INLINE double gm_stats_max(const gm_stats *stats)
{
    return gm_from_key(stats->high);
}

GM_INLINE double gm_stats_mean(const gm_stats *stats, double ticks_per_unit)
{
    double mean = gm_signed_to_double(stats->sum) / (double)stats->count / ticks_per_unit;
    double min = gm_stats_min(stats), max = gm_stats_max(stats);
    mean = GM_MAX(mean, min);
    return GM_MIN(mean, max);
}

/* Whether the squares about the mean fit in 128 bits. The raw squares may wrap: that cancels. */
GM_INLINE bool gm_stats_spread_fits(const gm_stats *stats, double ticks_per_unit)
{
    double spread = (gm_stats_max(stats) - gm_stats_min(stats)) * ticks_per_unit;
    return spread * spread * (double)stats->count < 0x1p129;
}

/* Divides by n. The sums are first moved, exactly, to the tick nearest the mean, so nothing cancels. */
GM_INLINE double gm_stats_variance(const gm_stats *stats, double ticks_per_unit)
{
    if (stats->low == ~stats->high)
        return 0;
    if (!gm_stats_spread_fits(stats, ticks_per_unit))
        return gm_null();
    double count = (double)stats->count;
    gm_u128 center = (gm_u128)(gm_i128)llrint(gm_stats_mean(stats, ticks_per_unit) * ticks_per_unit);
    gm_u128 sum = stats->sum - center * stats->count;
    gm_u128 squares = stats->squares - center * (stats->sum + sum);
    double offset = gm_signed_to_double(sum) / count;
    double variance = gm_unsigned_to_double(squares) / count - offset * offset;
    return variance > 0 ? variance / ticks_per_unit / ticks_per_unit : 0;
}

GM_INLINE double gm_stats_stddev(const gm_stats *stats, double ticks_per_unit)
{
    double variance = gm_stats_variance(stats, ticks_per_unit);
    return gm_is_null(variance) ? variance : sqrt(variance);
}

GM_INLINE bool gm_keys_span_heights(uint64_t low, uint64_t high)
{
    double least = gm_from_key(~low), most = gm_from_key(high);
    return -GM_HEIGHT_LIMIT < least && least <= most && most < GM_HEIGHT_LIMIT;
}

GM_INLINE bool gm_stats_are_sound(const gm_stats *stats)
{
    return stats->count > 0 && stats->count < 1ULL << 62 && gm_keys_span_heights(stats->low, stats->high);
}

/* An array to take the statistics of. */
typedef struct {
    const double *values;
    double ticks_per_unit;
    bool zero_is_empty;
} gm_reduction;

GM_INLINE bool gm_has_value(double value, bool zero_is_empty)
{
    return !gm_is_null(value) && !(zero_is_empty && value == 0);
}

GM_INLINE void gm_reduction_add(const gm_reduction *array, gm_stats *stats, double value)
{
    if (gm_has_value(value, array->zero_is_empty))
        gm_stats_add(stats, value, array->ticks_per_unit);
}
