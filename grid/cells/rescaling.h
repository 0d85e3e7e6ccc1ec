/* grid/cells/rescaling.h: cells whose heights are in another unit, copied in metres for the terrain recipes,
 * and the recipes' values on their way back. */
#pragma once

#include "grid/cells/cells.h"

/* The mean is kept to the nearest tick. */
GM_INLINE void gm_rescale_stats(gm_stats *stats, double scale)
{
    if (!stats->count)
        return;
    double mean = fmin(fmax(gm_stats_mean(stats, GM_TICKS) * scale, -GM_VALUE_LIMIT), GM_VALUE_LIMIT);
    double spread = gm_stats_variance(stats, GM_TICKS) * scale * scale * (double)stats->count;
    spread = spread < 0x1p62 ? spread : 0x1p62;
    gm_u128 ticks = (gm_u128)(gm_i128)llrint(mean * GM_TICKS);
    gm_u128 about_mean = (gm_u128)(uint64_t)spread << 48 | (uint64_t)((spread - floor(spread)) * 0x1p48);
    stats->sum = ticks * stats->count;
    stats->squares = ticks * stats->sum + about_mean;
    stats->low = ~gm_key_of(gm_stats_min(stats) * scale);
    stats->high = gm_key_of(gm_stats_max(stats) * scale);
}

/* The slab in metres of one in the cell's unit. Those of the extremes go by the extremes themselves. */
GM_INLINE int64_t gm_rescaled_slab(const gm_details *details, int64_t slab, double scale)
{
    double bottom = gm_from_key(~details->bottom), top = gm_from_key(details->top);
    double middle = ((double)slab + 0.5) / GM_SLABS_PER_UNIT;
    return gm_slab_of((slab == gm_slab_of(bottom) ? bottom : slab == gm_slab_of(top) ? top : middle) * scale);
}

/* 64 slabs of a short unit end low. Whatever lies between their end and the top was not recorded, so it
 * counts as solid. */
GM_INLINE uint64_t gm_rescaled_slabs(const gm_details *details, uint64_t slabs, double scale)
{
    double bottom = gm_from_key(~details->bottom), top = gm_from_key(details->top);
    int64_t base = gm_slab_of(bottom), new_base = gm_slab_of(bottom * scale);
    int64_t top_slab = gm_slab_of(top) - base, new_top = gm_slab_of(top * scale) - new_base;
    uint64_t rescaled = top_slab < 64 && new_top < 64 ? (slabs >> top_slab & 1) << new_top : 0;
    for (; slabs; slabs &= slabs - 1) {
        int64_t slab = gm_rescaled_slab(details, base + gm_lowest_bit(slabs), scale) - new_base;
        rescaled |= (uint64_t)slab < 64 ? 1ULL << slab : 0;
    }
    int64_t unseen = top_slab < 64 ? 64 : gm_rescaled_slab(details, base + 64, scale) - new_base;
    return unseen < 64 ? rescaled | (~0ULL << unseen & ~0ULL >> (63 - GM_MIN(new_top, (int64_t)63)))
                       : rescaled;
}

GM_INLINE gm_pass gm_rescaled_pass(gm_pass pass, double scale)
{
    return pass ? gm_pass_of(gm_pass_height(pass) * scale, gm_pass_eye(pass) * scale) | (pass & GM_UNVOUCHED)
                : 0;
}

GM_INLINE void gm_rescale_column(gm_details *details, gm_sight *sight, double scale)
{
    sight->lowest = gm_rescaled_pass(sight->lowest, scale);
    sight->latest = gm_rescaled_pass(sight->latest, scale);
    if (!details->top)
        return;
    if (sight->topside > GM_ERASED)
        sight->topside = gm_topside_of(gm_rescaled_slab(details, gm_slab_of_topside(sight->topside), scale));
    /* A cell of noise alone has none. */
    uint64_t slabs = details->slabs ? gm_rescaled_slabs(details, details->slabs, scale) : 0;
    if (sight->airborne)
        sight->airborne = slabs & ~gm_rescaled_slabs(details, details->slabs & ~sight->airborne, scale);
    details->slabs = slabs;
    details->bottom = ~gm_key_of(gm_from_key(~details->bottom) * scale);
    details->top = gm_key_of(gm_from_key(details->top) * scale);
}

/* `to` starts as zeros. It has a plane for each channel of `from`, with a place for every cell. */
typedef struct {
    gm_cells from, to;
    double scale;
} gm_rescale_cells_args;

#define GM_COPY_CHANNEL(name, ...)                                                                           \
    if (from.planes->name && to.planes->name)                                                                \
        *GM_GET(to, name) = *GM_GET(from, name);

GM_INLINE void gm_rescale_cells(const gm_rescale_cells_args *args, uint32_t col, uint32_t row)
{
    gm_cell from = gm_cell_at(&args->from, col, row), to = gm_cell_at(&args->to, col, row);
    if (!to.planes->details)
        return;
    GM_CHANNELS(GM_COPY_CHANNEL)
    if (to.planes->estimate && !gm_estimate_exists(GM_GET(to, estimate))) {
        memset(GM_GET(to, stats), 0, sizeof(gm_stats));
        memset(GM_GET(to, details), 0, sizeof(gm_details));
    }
    gm_sight sight = gm_sight_at(&args->from, col, row);
    gm_rescale_stats(GM_GET(to, stats), args->scale);
    gm_rescale_column(GM_GET(to, details), &sight, args->scale);
    if (to.planes->sight)
        *GM_GET(to, sight) = sight;
    if (to.planes->estimate) {
        GM_GET(to, estimate)->height *= args->scale;
        GM_GET(to, estimate)->variance *= args->scale * args->scale;
    }
}

/* Metres as a unit that is `length` of them. */
typedef struct {
    const double *from;
    double length;
    double *to;
} gm_from_metres_args;

GM_INLINE void gm_from_metres(const gm_from_metres_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->to[i] = gm_is_null(args->from[i]) ? gm_null() : args->from[i] / args->length;
}
