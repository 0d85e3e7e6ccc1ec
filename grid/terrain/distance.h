/* grid/terrain/distance.h: the exact distance to the nearest blocked cell, and Nav2's cost of it.
 *
 * This is Meijster's two passes, along columns and then along rows. Cost needs only short distances, for
 * which each cell searches its row itself: that gives a GPU enough threads. */
#pragma once

#include "grid/terrain/driving.h"

/* For each cell, `far` less the rows to the nearest blocked cell of its column; 0 if there is none nearer. */
typedef struct {
    uint32_t *nearness;
    uint32_t width, height, far;
} gm_columns;

/* Each blocked cell writes the rows that it is the nearest to, so no two threads meet. */
typedef struct {
    gm_columns columns; /* Zeros at first. */
    const double *occupancy;
    uint32_t reach; /* It writes no row this far away. */
} gm_spread_columns_args;

GM_INLINE void gm_spread_along(const gm_spread_columns_args *args, int64_t cell, int64_t stride, int64_t room)
{
    int64_t far = args->columns.far, reach = args->reach, most = GM_MIN(room, 2 * reach), gap = 1;
    while (gap <= most && args->occupancy[cell + gap * stride] != GM_OCCUPIED)
        gap++;
    /* The lower of two takes the row halfway between them. */
    int64_t own = gap > most ? most : (gap - (stride < 0)) / 2;
    for (int64_t step = 1; step <= own && step < reach; step++)
        args->columns.nearness[cell + step * stride] = (uint32_t)(far - step);
}

GM_INLINE void gm_spread_columns(const gm_spread_columns_args *args, uint32_t col, uint32_t row)
{
    int64_t width = args->columns.width, cell = row * width + col;
    if (args->occupancy[cell] != GM_OCCUPIED)
        return;
    args->columns.nearness[cell] = args->columns.far;
    gm_spread_along(args, cell, width, args->columns.height - 1 - row);
    gm_spread_along(args, cell, -width, row);
}

/* Doubles the reach, so that no thread walks a very long column. */
typedef struct {
    gm_columns columns;
    uint32_t reach;
    uint32_t *farther;
} gm_spread_farther_args;

GM_INLINE void gm_spread_farther(const gm_spread_farther_args *args, uint32_t col, uint32_t row)
{
    const uint32_t *nearness = args->columns.nearness;
    int64_t width = args->columns.width, cell = row * width + col, reach = args->reach;
    int64_t below = row >= reach ? nearness[cell - reach * width] : 0;
    int64_t above = row + reach < args->columns.height ? nearness[cell + reach * width] : 0;
    args->farther[cell] = (uint32_t)GM_MAX((int64_t)nearness[cell], GM_MAX(below, above) - reach);
}

typedef struct {
    const double *from;
    uint32_t width, height; /* Of `from`. */
    double *to;
} gm_transpose_args;

GM_INLINE void gm_transpose(const gm_transpose_args *args, uint32_t col, uint32_t row)
{
    args->to[(size_t)col * args->height + row] = args->from[(size_t)row * args->width + col];
}

/* A column that is the nearest for the cells from `start` on. */
typedef struct {
    uint32_t col, start;
} gm_site;

typedef struct {
    gm_columns columns;
    gm_site *sites; /* One for each cell. */
    double resolution;
    double *distances; /* Null if nothing is blocked. */
} gm_scan_rows_args;

GM_INLINE int64_t gm_squared_distance(const uint32_t *nearness, int64_t far, int64_t site, int64_t col)
{
    return (col - site) * (col - site) + (far - nearness[site]) * (far - nearness[site]);
}

GM_INLINE void gm_scan_rows(const gm_scan_rows_args *args, uint32_t row, GM_UNUSED uint32_t unused)
{
    int64_t width = args->columns.width, far = args->columns.far, top = -1;
    const uint32_t *line = &args->columns.nearness[row * width];
    gm_site *sites = &args->sites[row * width];
    for (int64_t col = 0; col < width; col++) {
        if (!line[col])
            continue;
        while (top >= 0 && gm_squared_distance(line, far, sites[top].col, sites[top].start) >
                               gm_squared_distance(line, far, col, sites[top].start))
            top--;
        int64_t start = 0;
        if (top >= 0)
            start = 1 + (gm_squared_distance(line, far, col, 0) -
                         gm_squared_distance(line, far, sites[top].col, 0)) /
                            (2 * (col - sites[top].col));
        if (start < width) {
            sites[++top].col = (uint32_t)col;
            sites[top].start = (uint32_t)start;
        }
    }
    double *distances = &args->distances[row * width];
    int64_t col = width - 1;
    for (; top >= 0; top--)
        for (gm_site site = sites[top]; col >= site.start; col--)
            distances[col] = sqrt((double)gm_squared_distance(line, far, site.col, col)) * args->resolution;
    for (; col >= 0; col--)
        distances[col] = gm_null();
}

/* Exact below `reach` cells, which is `far` at most. From `far` on, it is null. */
GM_INLINE double gm_short_distance(const gm_columns *columns, int32_t col, uint32_t row, int32_t reach)
{
    const uint32_t *line = &columns->nearness[(size_t)row * columns->width];
    int32_t far = (int32_t)columns->far, least = far * far, first = GM_MAX(col - reach + 1, 0);
    /* A few cells more than are needed make whole vectors. */
    int32_t end = GM_MIN(first + (2 * reach + 6) / 8 * 8, (int32_t)columns->width);
    for (int32_t x = first; x < end; x++) {
        int32_t rows = far - (int32_t)line[x], squared = (x - col) * (x - col) + rows * rows;
        least = GM_MIN(least, squared);
    }
    return least < far * far ? sqrt((double)least) : gm_null();
}

typedef struct {
    const double *occupancy;
    const double *distances; /* If NULL, they are found from the columns. */
    gm_columns columns;
    double resolution, robot_radius, inflation_radius, scaling;
    double *costs;
} gm_inflate_args;

enum { GM_COST_INSCRIBED = 253, GM_COST_LETHAL = 254, GM_COST_UNKNOWN = 255 };

GM_INLINE double gm_cost_at(const gm_inflate_args *args, double distance)
{
    /* Three cells of 0.1 are within a radius of 0.3. */
    double nearly = distance * (1 - 1e-12);
    if (nearly <= args->robot_radius)
        return GM_COST_INSCRIBED;
    if (!(nearly <= args->inflation_radius))
        return 0;
    return floor((GM_COST_INSCRIBED - 1) *
                 gm_decay(gm_lesser(8, args->scaling * (distance - args->robot_radius))));
}

GM_INLINE void gm_inflate(const gm_inflate_args *args, uint32_t col, uint32_t row)
{
    size_t cell = (size_t)row * args->columns.width + col;
    double occupancy = args->occupancy[cell];
    int32_t reach = (int32_t)args->columns.far;
    if (occupancy == GM_UNKNOWN)
        reach = (int32_t)gm_lesser(reach, args->robot_radius / args->resolution + 2);
    double cost = occupancy == GM_OCCUPIED ? (double)GM_COST_LETHAL
                  : args->distances
                      ? gm_cost_at(args, args->distances[cell])
                      : gm_cost_at(args, gm_short_distance(&args->columns, (int32_t)col, row, reach) *
                                             args->resolution);
    args->costs[cell] = occupancy == GM_UNKNOWN && cost < GM_COST_INSCRIBED ? (double)GM_COST_UNKNOWN : cost;
}
