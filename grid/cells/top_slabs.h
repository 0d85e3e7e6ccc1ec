/* grid/cells/top_slabs.h: the channel in which a scan keeps the points near a cell's top, for one measurement
 * of its height.
 *
 * The highest point is biased by noise, and the mean of all blurs walls. So the cell keeps noise-weighted
 * sums for the highest few thin slabs. The slabs lie on a fixed lattice, so that merging is exact in any
 * order. */
#pragma once

#include "grid/cells/sample.h"

enum { GM_TOP_SLABS = 4, GM_TOP_SLABS_PER_UNIT = 32, GM_TOP_STEPS = 4096 };

/* Index 0 is the highest slab. A weight is 1 / variance, from 1 to 10^6, so 2^32 points cannot overflow. */
typedef struct {
    uint64_t weights[GM_TOP_SLABS];
    uint64_t moments[GM_TOP_SLABS]; /* Weight times the height within the slab, in steps. */
    uint64_t counts;                /* 16 bits a slab: 0, 1, or 2 for several. */
    uint64_t highest;               /* The slab's number plus 2^32; 0 if empty. */
} gm_top_slabs;

/* Renumbers the slabs from a higher one. Whole-array steps keep a GPU's copy in registers. */
GM_INLINE void gm_top_slabs_raise(gm_top_slabs *top, uint64_t highest)
{
    for (uint64_t rise = GM_MIN(highest - top->highest, (uint64_t)GM_TOP_SLABS); rise; rise--) {
        for (int i = GM_TOP_SLABS - 1; i > 0; i--) {
            top->weights[i] = top->weights[i - 1];
            top->moments[i] = top->moments[i - 1];
        }
        top->weights[0] = top->moments[0] = 0;
        top->counts <<= 16;
    }
    top->highest = highest;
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

GM_INLINE void gm_top_slabs_add(gm_top_slabs *top, const gm_sample *sample)
{
    gm_top_slabs one;
    memset(&one, 0, sizeof one);
    double variance = sample->variance, scaled = sample->z * GM_TOP_SLABS_PER_UNIT, slab = floor(scaled);
    one.weights[0] = variance < 1e-6 ? 1000000 : variance < 1 ? (uint64_t)llrint(1 / variance) : 1;
    one.moments[0] = one.weights[0] * (uint64_t)(int64_t)((scaled - slab) * (GM_TOP_STEPS - 1) + 0.5);
    one.counts = 1;
    one.highest = (uint64_t)(int64_t)(slab + 0x1p32);
    gm_top_slabs_merge(top, &one);
}

/* The weighted mean of the highest `slabs` slabs, and its variance. */
GM_INLINE double gm_top_slabs_mean(const gm_top_slabs *top, int slabs, double *variance)
{
    double weight = 0, moment = 0;
    for (int i = 0; i < slabs; i++) {
        weight += (double)top->weights[i];
        moment += (double)top->moments[i] / (GM_TOP_STEPS - 1) - (double)top->weights[i] * i;
    }
    *variance = 1 / weight;
    return ((double)top->highest - 0x1p32 + moment / weight) / GM_TOP_SLABS_PER_UNIT;
}
