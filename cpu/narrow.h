/* cpu/narrow.h: grid/cells/stats.h's mean and variance, bit for bit, where 64-bit lanes are enough. */
#pragma once

#include "grid/cells/stats.h"

/* Below this, a number can be rounded by adding to it, which every vector unit can. */
#define GM_SMALL 0x1p51

GM_INLINE int64_t gm_round_small(double number)
{
    return (int64_t)(gm_bits_of(number + 0x1.8p52) - gm_bits_of(0x1.8p52));
}

GM_INLINE double gm_small_signed_to_double(uint64_t word)
{
    uint64_t sign = (uint64_t)((int64_t)word >> 63);
    return gm_double_of(gm_bits_of(gm_word_to_double((word ^ sign) - sign)) | sign << 63);
}

typedef struct {
    uint64_t sum, squares, count; /* Modulo 2^64. */
    double size, min, max;
} gm_narrow_stats;

/* Whether the sum, and the squares about the mean, fit. Rounding moves a tick by less than the 2 added. */
GM_INLINE bool gm_narrow_fits(const gm_narrow_stats *cell, double ticks_per_unit)
{
    double largest = GM_MAX(-cell->min, cell->max) * ticks_per_unit + 2;
    double spread = (cell->max - cell->min) * ticks_per_unit + 2;
    return (largest < GM_SMALL) & (largest * cell->size < 0x1p62) & (spread * spread * cell->size < 0x1p65);
}

GM_INLINE double gm_narrow_mean(const gm_narrow_stats *cell, double ticks_per_unit)
{
    double mean = gm_small_signed_to_double(cell->sum) / cell->size / ticks_per_unit;
    mean = GM_MAX(mean, cell->min);
    return GM_MIN(mean, cell->max);
}

GM_INLINE double gm_narrow_variance(const gm_narrow_stats *cell, double mean, double ticks_per_unit)
{
    uint64_t center = (uint64_t)gm_round_small(mean * ticks_per_unit);
    uint64_t sum = cell->sum - center * cell->count, squares = cell->squares - center * (cell->sum + sum);
    double offset = gm_small_signed_to_double(sum) / cell->size;
    double variance = gm_word_to_double(squares) / cell->size - offset * offset;
    return ((variance > 0) & (cell->min < cell->max)) ? variance / ticks_per_unit / ticks_per_unit : 0;
}
