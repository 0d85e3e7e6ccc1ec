/* grid/terrain/heights.h: the heights that terrain is made from, read off the cells. Lengths are in metres.
 */
#pragma once

#include "grid/cells/cells.h"
#include "grid/fusion/kalman.h"
#include "grid/terrain/elementary.h"
#include "grid/terrain/neighbourhood.h"

/* Points of one surface in a small cell span no more than this. */
#define GM_NOISE_SPAN 0.1

/* The bits of a cell's slab mask for the slabs from `first` to `last`. */
GM_INLINE uint64_t gm_slabs_between(const gm_details *details, int64_t first, int64_t last)
{
    int64_t base = gm_slab_of(gm_from_key(~details->bottom));
    first = GM_MAX(first - base, (int64_t)0);
    last = GM_MIN(last - base, (int64_t)63);
    return first > last ? 0 : details->slabs & (~0ULL << first) & (~0ULL >> (63 - last));
}

/* Whether a cell next to this one has a point at about that height. */
GM_INLINE bool gm_has_company(const gm_cells *cells, uint32_t col, uint32_t row, double z)
{
    int64_t slab = gm_slab_of(z);
    for (int i = 0; i < 9; i++) {
        const gm_details *other = gm_details_at(cells, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1);
        if (i != 4 && other && gm_slabs_between(other, slab - 2, slab + 2))
            return true;
    }
    return false;
}

typedef struct {
    gm_cells cells;
    double sensor_z;
    double *highs, *lows; /* The top surface, and the lowest, which may be ground. */
} gm_read_heights_args;

/* A reflection: a small share of the points, alone far under the one surface that the others lie on. A floor
 * under a ceiling can look the same, but a ceiling is above the sensor. */
GM_INLINE bool gm_bottom_is_a_ghost(const gm_read_heights_args *args, uint32_t col, uint32_t row,
                                    double bottom, double top)
{
    gm_cell cell = gm_cell_at(&args->cells, col, row);
    if (top > args->sensor_z + 0.5 ||
        gm_slabs_between(GM_GET(cell, details), gm_slab_of(bottom) + 2, gm_slab_of(top) - 3))
        return false;
    const gm_stats *stats = GM_GET(cell, stats);
    return gm_stats_min(stats) == bottom && top - gm_stats_mean(stats, GM_TICKS) < 0.15 * (top - bottom) &&
           !gm_has_company(&args->cells, col, row, bottom);
}

/* A map's extremes only ever grow, so its fused height stands in for them: that forgets dust and noise. */
GM_INLINE void gm_read_heights(const gm_read_heights_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->cells.grid.width + col;
    gm_cell own = gm_cell_at(&args->cells, col, row);
    double top = gm_null(), low = gm_null();
    if (gm_has_points(&args->cells, own)) {
        const gm_details *details = GM_GET(own, details);
        bool fused = args->cells.tiles != NULL;
        top = fused ? GM_GET(own, estimate)->height : gm_from_key(details->top);
        low = gm_from_key(~details->bottom);
        if (top - low > GM_FLAT_SPAN ? gm_bottom_is_a_ghost(args, col, row, low, top) : fused)
            low = top;
        else if (top - low <= GM_NOISE_SPAN + 0.2 * args->cells.grid.resolution)
            low = (low + top) / 2;
    }
    args->highs[cell] = top;
    args->lows[cell] = low;
}

/* The surface that a robot meets: the highest thing in each cell that it does not fit under. */
typedef struct {
    gm_cells cells;
    const double *highs, *ground;
    double robot_height;
    double *floors;
    float *standing; /* How far that is above the ground; 0 where there is none. */
} gm_read_floor_args;

GM_INLINE double gm_floor_under_overhang(const gm_read_floor_args *args, uint32_t col, uint32_t row,
                                         double ground)
{
    const gm_details *details = GM_GET(gm_cell_at(&args->cells, col, row), details);
    double bottom = gm_from_key(~details->bottom), ceiling = ground + args->robot_height;
    if (bottom > ceiling)
        return gm_null();
    int64_t base = gm_slab_of(bottom), ground_slab = gm_slab_of(ground + GM_NOISE_SPAN / 2);
    uint64_t between = gm_slabs_between(details, ground_slab + 1, gm_slab_of(ceiling));
    if (!between)
        return gm_slabs_between(details, ground_slab - 3, ground_slab) ? ground : gm_null();
    int highest = 0;
    for (int shift = 32; shift; shift /= 2)
        highest += between >> (highest + shift) ? shift : 0;
    double z = ((double)(base + highest) + 0.5) / GM_SLABS_PER_UNIT;
    /* Under an overhang, no filter would ever take a speck of dust out of a map. */
    bool is_dust =
        args->cells.tiles && !(between & (between - 1)) && !gm_has_company(&args->cells, col, row, z);
    return is_dust ? ground : z;
}

GM_INLINE void gm_read_floor(const gm_read_floor_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->cells.grid.width + col;
    double z = args->highs[cell], ground = args->ground[cell], above = z - ground;
    if (above > args->robot_height)
        z = gm_floor_under_overhang(args, col, row, ground);
    else if (above >= 0 && above <= GM_NOISE_SPAN / 2)
        z = ground;
    else if (above < -GM_FLAT_SPAN && GM_GET(gm_cell_at(&args->cells, col, row), stats)->count <= 2 &&
             !gm_has_company(&args->cells, col, row, z))
        z = gm_null(); /* A ghost; a real hole has more points. */
    args->floors[cell] = z;
    args->standing[cell] = (float)gm_greater(0, z - ground);
}
