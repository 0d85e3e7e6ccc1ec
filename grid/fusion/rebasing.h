/* grid/fusion/rebasing.h: moves a cell to another map's heights and times. Its slabs move with its lowest
 * point, so each may end up one off. */
#pragma once

#include "grid/cells/cells.h"

GM_INLINE double gm_risen(double height, double rise)
{
    return fmin(fmax(height + rise, 1 - GM_HEIGHT_LIMIT), GM_HEIGHT_LIMIT - 1);
}

GM_INLINE double gm_delayed(double time, double delay)
{
    return fmin(fmax(time + delay, -GM_TIME_LIMIT), GM_TIME_LIMIT);
}

GM_INLINE gm_pass gm_risen_pass(gm_pass pass, double rise)
{
    return pass ? gm_pass_of(gm_risen(gm_pass_height(pass), rise), gm_risen(gm_pass_eye(pass), rise)) |
                      (pass & GM_UNVOUCHED)
                : 0;
}

/* Moves the bit of a cell's top from slab `was` to slab `is`, and leaves none above it. */
GM_INLINE uint64_t gm_retopped(uint64_t slabs, int64_t was, int64_t is)
{
    bool is_set = was < 64 && (slabs >> was & 1);
    return is < 64 ? (slabs & ~0ULL >> (63 - is)) | (uint64_t)is_set << is : slabs;
}

GM_INLINE void gm_raise_details(gm_details *details, gm_sight *sight, double rise)
{
    double bottom = gm_from_key(~details->bottom), top = gm_from_key(details->top);
    int64_t base = gm_slab_of(gm_risen(bottom, rise)), was = gm_slab_of(top) - gm_slab_of(bottom);
    int64_t is = gm_slab_of(gm_risen(top, rise)) - base;
    details->bottom = ~gm_key_of(gm_risen(bottom, rise));
    details->top = gm_key_of(gm_risen(top, rise));
    details->slabs = gm_retopped(details->slabs, was, is);
    if (!sight)
        return;
    sight->airborne = gm_retopped(sight->airborne, was, is);
    int64_t topside = gm_slab_of_topside(sight->topside) - gm_slab_of(bottom);
    if (topside >= 0)
        sight->topside = gm_topside_of(base + (topside >= was ? is : GM_MIN(topside, is)));
}

GM_INLINE void gm_rebase_cell(gm_cell cell, gm_field_rules rules, double rise, double delay)
{
    gm_sight *sight = cell.planes->sight ? GM_GET(cell, sight) : NULL;
    if (sight && sight->lowest) {
        sight->lowest = gm_risen_pass(sight->lowest, rise);
        sight->latest = gm_risen_pass(sight->latest, rise);
        sight->seen = gm_delayed(sight->seen, delay);
    }
    if (!cell.planes->estimate || !gm_estimate_exists(GM_GET(cell, estimate)))
        return;
    gm_estimate *estimate = GM_GET(cell, estimate);
    estimate->seen = gm_delayed(estimate->seen, delay);
    estimate->height = gm_risen(estimate->height, rise);
    gm_stats *stats = GM_GET(cell, stats);
    gm_stats_raise(stats, rise, GM_TICKS);
    stats->low = ~gm_key_of(gm_risen(gm_stats_min(stats), 0));
    stats->high = gm_key_of(gm_risen(gm_stats_max(stats), 0));
    gm_raise_details(GM_GET(cell, details), sight, rise);
    for (int i = 0; cell.planes->fields && gm_rule_of(rules, i); i++) {
        uint64_t *top = gm_fields_of(cell) + gm_words_before(rules, i);
        if (gm_rule_of(rules, i) == GM_TOP && *top)
            *top = gm_key_of(gm_risen(gm_from_key(*top), rise));
    }
}
