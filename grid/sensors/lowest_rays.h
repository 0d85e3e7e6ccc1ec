/* grid/sensors/lowest_rays.h: the lowest ray of a scan that passes over a place. Distances are horizontal. */
#pragma once

#include "grid/sensors/fans.h"

/* Infinite if no ray of the column goes that far. Sets the flag if the one that does is vouched for. */
GM_INLINE float gm_least_slope(const gm_ray_fans *fans, int col, float beyond, bool *is_vouched)
{
    col &= GM_IMAGE_COLS - 1;
    uint32_t low = 0, high = fans->counts[col];
    if (!high || !(fans->rays[col][high - 1].distance > beyond))
        return HUGE_VALF;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        bool is_short = !(fans->rays[col][middle].distance > beyond);
        low = is_short ? middle + 1 : low;
        high = is_short ? high : middle;
    }
    *is_vouched |= low < GM_MOST_VOUCHED && fans->is_vouched[col][low];
    return fans->rays[col][low].slope;
}

/* All that a scan's rays show. */
typedef struct {
    const gm_ray_fans *fans; /* NULL if none were cast. */
    const gm_returns *returns;
    gm_track track;
} gm_sighting;

/* Over the middle of a cell of the lattice, of those that go on past the cell. */
GM_INLINE gm_pass gm_lowest_pass(const gm_sighting *sighting, const gm_geometry *grid, int64_t col,
                                 int64_t row)
{
    double x = grid->anchor_x + ((double)col + 0.5) * grid->resolution, eye[3];
    double y = grid->anchor_y + ((double)row + 0.5) * grid->resolution;
    gm_eye_towards(&sighting->track, x, y, eye);
    gm_bearing bearing = gm_bearing_of((float)(x - eye[0]), (float)(y - eye[1]));
    if (!(bearing.distance > 0 && bearing.distance < (float)GM_VALUE_LIMIT))
        return 0;
    float half = 0.5F * (float)grid->resolution, beyond = bearing.distance + half + 0.03F;
    int middle = bearing.col, aside = (int)GM_MIN(half * bearing.pixels_per_unit, 2.0F);
    bool is_vouched = false;
    float slope = gm_least_slope(sighting->fans, middle, beyond, &is_vouched);
    /* A sensor may have fewer columns than the image. */
    aside = GM_MAX(aside, (int)!sighting->fans->counts[middle & (GM_IMAGE_COLS - 1)]);
    for (int step = 1; step <= aside; step++) {
        float left = gm_least_slope(sighting->fans, middle + step, beyond, &is_vouched);
        float right = gm_least_slope(sighting->fans, middle - step, beyond, &is_vouched);
        slope = GM_MIN(slope, GM_MIN(left, right));
    }
    for (int step = -1; step <= 1 && !aside && !is_vouched && slope < HUGE_VALF; step += 2)
        gm_least_slope(sighting->fans, middle + step, beyond, &is_vouched);
    double height = eye[2] + (double)(slope * bearing.distance);
    return fabs(height) < GM_HEIGHT_LIMIT && fabs(eye[2]) < GM_HEIGHT_LIMIT
               ? gm_pass_of(height, eye[2]) | (is_vouched ? 0 : GM_UNVOUCHED)
               : 0;
}

/* What the scan shows of its own points in a cell. */
GM_INLINE gm_sight gm_sight_of_points(const gm_sighting *sighting, const gm_cells *scan, uint32_t col,
                                      uint32_t row)
{
    gm_sight sight = {0, 0, 0, 0, 0};
    const gm_details *details = sighting->fans ? gm_details_at(scan, col, row) : NULL;
    if (!details || !(fabs(sighting->track.middle[2]) < GM_HEIGHT_LIMIT))
        return sight;
    sight.airborne = sighting->returns[gm_cell_at(scan, col, row).index].airborne;
    int64_t base = gm_slab_of(gm_from_key(~details->bottom)),
            eye = gm_slab_of(sighting->track.middle[2]) - base;
    uint64_t below = details->slabs & ~sight.airborne & (eye > 63 ? ~0ULL : eye > 0 ? (1ULL << eye) - 1 : 0);
    int64_t top = gm_slab_of(gm_from_key(details->top)) - base;
    sight.topside = top > 63 && top < eye ? gm_topside_of(base + top)
                    : below               ? gm_topside_of(base + gm_highest_bit(below))
                                          : (uint64_t)GM_NO_TOPSIDE;
    return sight;
}

/* For a scan that is read by itself. */
typedef struct {
    gm_sighting sighting;
    gm_cells scan;
    gm_sight *sights;
} gm_sight_scan_args;

GM_INLINE void gm_sight_scan(const gm_sight_scan_args *args, uint32_t col, uint32_t row)
{
    const gm_geometry *grid = &args->scan.grid;
    gm_sight sight = gm_sight_of_points(&args->sighting, &args->scan, col, row);
    if (!sight.topside || sight.airborne ||
        GM_GET(gm_cell_at(&args->scan, col, row), stats)->count <= GM_MOST_STRAYS)
        sight.lowest = sight.latest = gm_lowest_pass(&args->sighting, grid, grid->col + col, grid->row + row);
    args->sights[(size_t)row * grid->width + col] = sight;
}
