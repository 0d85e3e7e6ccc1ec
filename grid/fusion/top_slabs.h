/* grid/fusion/top_slabs.h: what a batch keeps of the points near a cell's top, for one measurement of its
 * height.
 *
 * The highest point is biased by noise, and the mean of all blurs walls. So the cell keeps noise-weighted
 * sums for the highest few thin slabs. The slabs lie on a fixed lattice, so that merging is exact in any
 * order. */
#pragma once

#include "base/portable.h"

enum { GM_TOP_SLABS = 4, GM_TOP_SLABS_PER_UNIT = 32, GM_TOP_STEPS = 4096 };

/* At range r the deviation is along + along_growth * (r - best_range)^2 along the beam, and
 * across + across_growth * r across it. */
typedef struct {
    double along, along_growth, best_range, across, across_growth;
} gm_noise;

/* The variance of the height of a point at dx, dy, dz from the sensor. */
GM_INLINE double gm_height_variance(const gm_noise *noise, double dx, double dy, double dz)
{
    double squared = dx * dx + dy * dy + dz * dz, range = sqrt(squared), off = range - noise->best_range;
    double along = noise->along + noise->along_growth * off * off;
    double across = noise->across + noise->across_growth * range;
    double upright = squared > 0 ? dz * dz / squared : 1;
    return along * along * upright + across * across * (1 - upright);
}

/* Index 0 is the highest slab. A weight is 1 / variance, from 1 to 10^6, so 2^32 points cannot overflow. */
typedef struct {
    uint64_t weights[GM_TOP_SLABS];
    uint64_t moments[GM_TOP_SLABS]; /* Weight times the height within the slab, in steps. */
    uint64_t counts;                /* 16 bits a slab: 0, 1, or 2 for several. */
    uint64_t highest;               /* The slab's number plus 2^32; 0 if empty. */
} gm_top_slabs;

/* Renumbers the slabs from a higher one. Whole-array steps keep a GPU's copy in registers. */
GM_INLINE void gm_top_slabs_raise(gm_top_slabs *tops, uint64_t highest)
{
    for (uint64_t rise = GM_MIN(highest - tops->highest, (uint64_t)GM_TOP_SLABS); rise; rise--) {
        for (int i = GM_TOP_SLABS - 1; i > 0; i--) {
            tops->weights[i] = tops->weights[i - 1];
            tops->moments[i] = tops->moments[i - 1];
        }
        tops->weights[0] = tops->moments[0] = 0;
        tops->counts <<= 16;
    }
    tops->highest = highest;
}

GM_INLINE void gm_top_slabs_merge(gm_top_slabs *into, const gm_top_slabs *from)
{
    if (from->highest + GM_TOP_SLABS <= into->highest)
        return;
    gm_top_slabs other = *from;
    uint64_t highest = GM_MAX(into->highest, other.highest), counts = 0;
    gm_top_slabs_raise(into, highest);
    gm_top_slabs_raise(&other, highest);
    for (int i = 0; i < GM_TOP_SLABS; i++) {
        into->weights[i] += other.weights[i];
        into->moments[i] += other.moments[i];
        uint64_t count = (into->counts + other.counts) >> 16 * i & 0xffff;
        counts |= GM_MIN(count, (uint64_t)2) << 16 * i;
    }
    into->counts = counts;
}

GM_INLINE void gm_top_slabs_add(gm_top_slabs *tops, double z, double variance)
{
    gm_top_slabs one;
    memset(&one, 0, sizeof one);
    double scaled = z * GM_TOP_SLABS_PER_UNIT, slab = floor(scaled);
    one.weights[0] = variance < 1e-6 ? 1000000 : variance < 1 ? (uint64_t)llrint(1 / variance) : 1;
    one.moments[0] = one.weights[0] * (uint64_t)(int64_t)((scaled - slab) * (GM_TOP_STEPS - 1) + 0.5);
    one.counts = 1;
    one.highest = (uint64_t)(int64_t)(slab + 0x1p32);
    gm_top_slabs_merge(tops, &one);
}

/* The weighted mean of the highest `slabs` slabs, and its variance. */
GM_INLINE double gm_top_slabs_mean(const gm_top_slabs *tops, int slabs, double *variance)
{
    double weight = 0, moment = 0;
    for (int i = 0; i < slabs; i++) {
        weight += (double)tops->weights[i];
        moment += (double)tops->moments[i] / (GM_TOP_STEPS - 1) - (double)tops->weights[i] * i;
    }
    *variance = 1 / weight;
    return ((double)tops->highest - 0x1p32 + moment / weight) / GM_TOP_SLABS_PER_UNIT;
}
