/* grid/planning/zone_cells.h: the cells that keep-out zones touch. Positions are in cells of the lattice, so
 * a cell comes out the same in any grid. */
#pragma once

#include "grid/terrain/driving.h"

/* The zone lies to its left. */
typedef struct {
    double x0, y0, x1, y1;
} gm_zone_edge;

typedef struct {
    gm_box box;
    uint32_t first, end; /* Of the edges of all its rings. */
} gm_zone_outline;

enum { GM_ZONE_STRIP = 256 };

/* A place is a strip of one row. */
typedef struct {
    const gm_zone_outline *zones;
    const gm_zone_edge *edges;
    uint32_t count;
    gm_geometry grid;
    uint8_t *flags; /* It sets those that a zone touches, and leaves the rest. */
} gm_draw_zones_args;

GM_INLINE int gm_clamp_column(double col, int least, int most)
{
    return (int)gm_lesser(gm_greater(least, col), most);
}

/* Of an edge that is not level. Past an end, that end's. */
GM_INLINE double gm_edge_x(gm_zone_edge edge, double y)
{
    double share = (y - edge.y0) / (edge.y1 - edge.y0);
    return share <= 0 ? edge.x0 : share >= 1 ? edge.x1 : edge.x0 + share * (edge.x1 - edge.x0);
}

/* The columns that an edge passes through in a row. One that runs along a line between cells takes those on
 * the zone's side alone: a square of whole cells blocks no more than those, and a sliver still blocks some.
 */
GM_INLINE bool gm_edge_columns(gm_zone_edge edge, double row, double *first, double *end)
{
    double a = edge.x0, b = edge.x1;
    if (edge.y0 == edge.y1) {
        if ((edge.x1 < edge.x0 ? ceil(edge.y0) - 1 : floor(edge.y0)) != row)
            return false;
    } else {
        if (gm_greater(edge.y0, edge.y1) <= row || gm_lesser(edge.y0, edge.y1) >= row + 1)
            return false;
        a = gm_edge_x(edge, row);
        b = gm_edge_x(edge, row + 1);
    }
    *first = floor(gm_lesser(a, b));
    *end = ceil(gm_greater(a, b));
    if (*first == *end) {
        *first -= edge.y1 > edge.y0;
        *end = *first + 1;
    }
    return true;
}

/* A cell that no edge passes through is inside if the rings wind around its centre. */
GM_INLINE void gm_draw_zone(const gm_draw_zones_args *args, const gm_zone_outline *zone, double left,
                            double row, int width, uint8_t *flags)
{
    int from = gm_clamp_column(floor(zone->box.xmin) - left, 0, width),
        to = gm_clamp_column(ceil(zone->box.xmax) - left, from, width);
    int32_t turns[GM_ZONE_STRIP + 1];
    for (int col = from; col <= to; col++)
        turns[col] = 0;
    for (uint32_t i = zone->first; i < zone->end; i++) {
        gm_zone_edge edge = args->edges[i];
        double first, end;
        if (!gm_edge_columns(edge, row, &first, &end))
            continue;
        int past = gm_clamp_column(end - left, 0, width);
        for (int col = gm_clamp_column(first - left, 0, width); col < past; col++)
            flags[col] = 1;
        if ((edge.y0 <= row + 0.5) != (edge.y1 <= row + 0.5))
            turns[gm_clamp_column(ceil(gm_edge_x(edge, row + 0.5) - 0.5) - left, from, to)] +=
                edge.y1 > edge.y0 ? -1 : 1;
    }
    int32_t winding = 0;
    for (int col = from; col < to; col++) {
        winding += turns[col];
        if (winding)
            flags[col] = 1;
    }
}

GM_INLINE void gm_draw_zones(const gm_draw_zones_args *args, uint32_t strip, uint32_t row)
{
    uint32_t col = strip * GM_ZONE_STRIP;
    int width = (int)GM_MIN(args->grid.width - col, (uint32_t)GM_ZONE_STRIP);
    double left = (double)(args->grid.col + col), y = (double)(args->grid.row + row);
    for (const gm_zone_outline *zone = args->zones; zone < args->zones + args->count; zone++)
        if (zone->box.ymax >= y && zone->box.ymin <= y + 1 && zone->box.xmax >= left &&
            zone->box.xmin <= left + width)
            gm_draw_zone(args, zone, left, y, width, &args->flags[(size_t)row * args->grid.width + col]);
}

/* A grid's occupancy amid a wider one, of which only the zones are known. */
typedef struct {
    const double *occupancy;
    gm_geometry grid, wider;
    const uint8_t *flags; /* Of the wider. */
    double *values;
} gm_widen_occupancy_args;

GM_INLINE void gm_widen_occupancy(const gm_widen_occupancy_args *args, uint32_t col, uint32_t row)
{
    int64_t x = args->wider.col + col, y = args->wider.row + row;
    size_t cell = (size_t)row * args->wider.width + col;
    args->values[cell] = gm_grid_has(&args->grid, x, y) ? args->occupancy[gm_index_in(&args->grid, x, y)]
                         : args->flags[cell]            ? (double)GM_OCCUPIED
                                                        : (double)GM_UNKNOWN;
}
