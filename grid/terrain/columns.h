/* grid/terrain/columns.h: the solid things in a cell, and which of them are of the robot's storey. */
#pragma once

#include "grid/cells/cells.h"
#include "grid/terrain/elementary.h"
#include "grid/terrain/neighbourhood.h"

/* Points of one surface in a small cell span no more than this. */
#define GM_NOISE_SPAN 0.1

typedef struct gm_column {
    double bottom, top; /* Null if there is nothing. On a map, the top is the fused height. */
    int64_t base;       /* The slab of bit 0. */
    uint64_t slabs;
} gm_column;

GM_INLINE double gm_middle_of_slab(int64_t slab)
{
    return ((double)slab + 0.5) / GM_SLABS_PER_UNIT;
}

/* Its bits for the slabs from `first` to `last`. */
GM_INLINE uint64_t gm_slabs_between(const gm_column *column, int64_t first, int64_t last)
{
    first = GM_MAX(first - column->base, (int64_t)0);
    last = GM_MIN(last - column->base, (int64_t)63);
    return first > last ? 0 : column->slabs & (~0ULL << first) & (~0ULL >> (63 - last));
}

/* A map's extremes only ever grow, so its fused height stands in for the top: that forgets noise. */
GM_INLINE gm_column gm_column_at(const gm_cells *cells, int64_t col, int64_t row)
{
    gm_column column = {gm_null(), gm_null(), 0, 0};
    if (cells->columns)
        return gm_within(col, row, cells->grid.width, cells->grid.height)
                   ? cells->columns[row * cells->grid.width + col]
                   : column;
    const gm_details *details = gm_details_at(cells, col, row);
    if (!details)
        return column;
    gm_cell cell = gm_cell_at(cells, (uint32_t)col, (uint32_t)row);
    uint64_t airborne = gm_sight_at(cells, (uint32_t)col, (uint32_t)row).airborne;
    double bottom = gm_from_key(~details->bottom);
    double top = cells->tiles ? GM_GET(cell, estimate)->height : gm_from_key(details->top);
    column.base = gm_slab_of(bottom);
    column.slabs = details->slabs & ~airborne;
    if (!column.slabs)
        return column;
    int64_t slab = gm_slab_of(top) - column.base;
    column.bottom = column.slabs & 1 ? bottom : gm_middle_of_slab(column.base + gm_lowest_bit(column.slabs));
    column.top = top;
    if (airborne && slab < 64 &&
        (airborne >> GM_MAX(slab, (int64_t)0) & 1 ||
         !gm_slabs_between(&column, column.base + slab - 1, column.base + slab + 1)))
        column.top = column.slabs < 4 && (column.slabs & 1)
                         ? bottom
                         : gm_middle_of_slab(column.base + gm_highest_bit(column.slabs));
    return column;
}

GM_INLINE double gm_mean_at(const gm_cells *cells, int64_t col, int64_t row)
{
    return gm_details_at(cells, col, row)
               ? gm_stats_mean(GM_GET(gm_cell_at(cells, (uint32_t)col, (uint32_t)row), stats), GM_TICKS)
               : gm_null();
}

/* Whether a cell next to this one has a point at about that height. */
GM_INLINE bool gm_has_company(const gm_cells *cells, uint32_t col, uint32_t row, double z)
{
    int64_t slab = gm_slab_of(z);
    for (int i = 0; i < 9; i++) {
        gm_column other = gm_column_at(cells, (int64_t)col + i % 3 - 1, (int64_t)row + i / 3 - 1);
        if (i != 4 && gm_slabs_between(&other, slab - 2, slab + 2))
            return true;
    }
    return false;
}

/* Where the sensor is: its column and row, with the centre of cell 0,0 at 0,0, and its height. */
typedef struct {
    double col, row, z;
} gm_eye;

enum { GM_FOOTING_WAYS = 32 };

/* Looks one way from the sensor for the nearest top that the robot could be standing on. */
typedef struct {
    gm_cells cells;
    gm_eye eye;
    double *footings;
} gm_find_footing_args;

GM_INLINE void gm_find_footing(const gm_find_footing_args *args, uint32_t way, GM_UNUSED uint32_t unused)
{
    const double farthest = 7, tallest_robot = 2.4, pace = gm_greater(0.1, args->cells.grid.resolution);
    double turn = way / (GM_FOOTING_WAYS / 4.0), north = turn < 1 ? turn : turn < 3 ? 2 - turn : turn - 4;
    double east = turn < 1 || turn >= 3 ? 1 - fabs(north) : fabs(north) - 1, found = gm_null();
    int64_t lowest = gm_slab_of(args->eye.z - tallest_robot), highest = gm_slab_of(args->eye.z) - 2;
    for (int step = 3; step * pace < farthest && gm_is_null(found); step++) {
        double cells = step * pace * args->cells.grid.inverse;
        gm_column column = gm_column_at(&args->cells, (int64_t)floor(args->eye.col + 0.5 + east * cells),
                                        (int64_t)floor(args->eye.row + 0.5 + north * cells));
        uint64_t below = gm_slabs_between(&column, lowest, highest);
        int64_t slab = below ? column.base + gm_highest_bit(below) : 0;
        if (below && !gm_slabs_between(&column, slab + 1, slab + 4))
            found = gm_middle_of_slab(slab);
        else if (column.top < args->eye.z && column.top > args->eye.z - tallest_robot)
            found = column.top;
    }
    args->footings[way] = found;
}

typedef struct {
    double z;      /* The median of the footings; null if none was found. */
    bool is_level; /* Most lie at that height. */
} gm_feet;

typedef struct {
    const double *footings;
    gm_feet *feet;
} gm_find_feet_args;

GM_INLINE void gm_find_feet(const gm_find_feet_args *args, uint32_t way, GM_UNUSED uint32_t unused)
{
    int known = 0, before = 0, alike = 0;
    double own = args->footings[way];
    for (uint32_t i = 0; i < GM_FOOTING_WAYS; i++) {
        known += !gm_is_null(args->footings[i]);
        alike += fabs(args->footings[i] - own) < GM_NOISE_SPAN;
        before += args->footings[i] < own || (args->footings[i] == own && i < way);
    }
    if (known ? !gm_is_null(own) && before == (known - 1) / 2 : way == 0) {
        args->feet->z = own;
        args->feet->is_level = 2 * alike > known;
    }
}

/* Leaves out a storey below, where the cell also has something of the robot's own. A floor that was seen only
 * from beneath leaves nothing, as anything may stand on it. */
GM_INLINE void gm_leave_storey_below(gm_column *column, double feet, double eye, uint64_t topside)
{
    if (!(column->bottom < feet - GM_STOREY))
        return;
    int64_t first = gm_slab_of(feet - 0.5), top_slab = gm_slab_of(column->top);
    uint64_t own = gm_slabs_between(column, first, gm_slab_of(eye));
    if (!own && !(top_slab - column->base > 63 && top_slab >= first && column->top < eye))
        return;
    int64_t lowest = own ? column->base + gm_lowest_bit(own) : top_slab;
    int64_t highest = own ? column->base + gm_highest_bit(own) : top_slab;
    column->slabs = gm_slabs_between(column, first, column->base + 63);
    /* The lowest slab may be the floor's underside. */
    uint64_t floor_slabs = gm_slabs_between(column, first, gm_slab_of(feet + 0.1));
    lowest = floor_slabs ? column->base + gm_highest_bit(floor_slabs) : lowest;
    column->bottom = top_slab <= lowest + 1 && top_slab >= first ? column->top : gm_middle_of_slab(lowest);
    column->top = top_slab >= first ? column->top : gm_middle_of_slab(highest);
    if (topside && gm_slab_of_topside(topside) < first && column->top < eye)
        column->bottom = column->top = gm_null();
}
