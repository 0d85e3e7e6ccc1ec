/* grid/cells/sight.h: the channel of what rays have shown of a cell, which need not have points. */
#pragma once

#include "grid/cells/details.h"
#include "grid/cells/estimate.h"

/* A float32 as a key that orders as it does, and is never 0. */
GM_INLINE uint32_t gm_single_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ ((uint32_t)((int32_t)bits >> 31) | 1U << 31);
}

GM_INLINE float gm_from_single_key(uint32_t key)
{
    uint32_t bits = key ^ ((uint32_t)((int32_t)~key >> 31) | 1U << 31);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A ray over a cell: its height there and that of its sensor, packed so that the lowest ray is the greatest
 * number. 0 is none. Its lowest bit is GM_UNVOUCHED. */
typedef uint64_t gm_pass;

/* The cell is unseen for another reason than that it lies between two neighbouring beams. */
enum { GM_UNVOUCHED = 1 };

GM_INLINE gm_pass gm_pass_of(double height, double eye)
{
    return (uint64_t)~gm_single_key((float)height) << 32 | (gm_single_key((float)eye) & ~1U);
}

/* Both are null for none. */
GM_INLINE double gm_pass_height(gm_pass pass)
{
    return pass ? (double)gm_from_single_key(~(uint32_t)(pass >> 32)) : gm_null();
}

GM_INLINE double gm_pass_eye(gm_pass pass)
{
    return pass ? (double)gm_from_single_key((uint32_t)pass & ~1U) : gm_null();
}

/* Heights that lie this far apart are of different storeys. */
#define GM_STOREY 1.5

enum { GM_MOST_STRAYS = 3 }; /* A cell with more points holds something real. */

typedef struct {
    gm_pass lowest;
    gm_pass latest;    /* The lowest since the sensor came to its storey, marked if any pass ever was. */
    double seen;       /* The stamp of those. */
    uint64_t airborne; /* Of the slabs in the cell's details, those where nothing solid is. */
    uint64_t topside;  /* The highest slab seen from above (gm_topside_of), or a mark; 0 if not known. */
} gm_sight;

/* The marks in `topside`. Read as slabs, they lie below all others. */
enum {
    GM_NO_TOPSIDE = 1, /* Nothing solid in the cell was seen from above. */
    GM_ERASED = 2, /* A client has cleared the cell. Anything may be there, until a ray or a point says. */
};

GM_INLINE uint64_t gm_topside_of(int64_t slab)
{
    return (uint64_t)((1LL << 32) + slab);
}

GM_INLINE int64_t gm_slab_of_topside(uint64_t topside)
{
    return (int64_t)topside - (1LL << 32);
}

GM_INLINE bool gm_pass_is_sound(gm_pass pass)
{
    return !pass ||
           (fabs(gm_pass_height(pass)) <= GM_HEIGHT_LIMIT && fabs(gm_pass_eye(pass)) <= GM_HEIGHT_LIMIT);
}

GM_INLINE bool gm_sight_is_sound(const gm_sight *sight)
{
    return gm_pass_is_sound(sight->lowest) && gm_pass_is_sound(sight->latest) &&
           !sight->lowest == !sight->latest && fabs(sight->seen) <= GM_TIME_LIMIT &&
           sight->topside < 1ULL << 33;
}

GM_INLINE void gm_forget_passes(gm_sight *sight)
{
    sight->lowest = sight->latest = 0;
    sight->seen = 0;
}

/* For a cell that was seen during a leap of the clock which was then taken back. Either may be NULL. */
GM_INLINE bool gm_cap_times(gm_estimate *estimate, gm_sight *sight, double now)
{
    bool has_late_points = estimate && gm_estimate_exists(estimate) && estimate->seen > now;
    bool has_late_rays = sight && sight->lowest && sight->seen > now;
    if (has_late_points)
        estimate->seen = now;
    if (has_late_rays)
        sight->seen = now;
    return has_late_points || has_late_rays;
}

/* A ray this far under a surface shows that it is not there. */
#define GM_UNDERCUT 0.05

/* Whether a ray passed under a surface at that height, and not from the storey below it. */
GM_INLINE bool gm_is_undercut(const gm_sight *sight, double z, double margin)
{
    return sight->topside == GM_ERASED ||
           (gm_pass_height(sight->lowest) < z - margin && gm_pass_eye(sight->lowest) > z - GM_STOREY) ||
           (gm_pass_height(sight->latest) < z - margin && gm_pass_eye(sight->latest) > z - GM_STOREY);
}

GM_INLINE int gm_lowest_bit(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long)bits) - 1;
#else
    return __builtin_ctzll(bits);
#endif
}

GM_INLINE int gm_highest_bit(uint64_t bits)
{
#ifdef __CUDA_ARCH__
    return 63 - __clzll((long long)bits);
#else
    return 63 - __builtin_clzll(bits);
#endif
}
