/* grid/terrain/distance.h: the exact distance to the nearest blocked cell, and Nav2's cost of it.
 *
 * This is Meijster's two passes, along columns and then along rows. Where only distances up to some reach
 * matter, each line is cut into stretches that work apart, which gives a GPU enough threads. */
#pragma once

#include "grid/terrain/driving.h"

typedef struct {
    uint32_t width, height;
    uint32_t reach, stretch; /* In cells. */
} gm_lines;

/* A stretch, and the cells within reach of it. The ends are outside. */
typedef struct {
    int64_t first, end, from, to;
} gm_stretch;

GM_INLINE gm_stretch gm_stretch_of(const gm_lines *lines, uint32_t index, int64_t length)
{
    gm_stretch part;
    part.first = (int64_t)index * lines->stretch;
    part.end = GM_MIN(part.first + lines->stretch, length);
    part.from = GM_MAX(part.first - lines->reach, (int64_t)0);
    part.to = GM_MIN(part.end + lines->reach, length);
    return part;
}

/* The rows to the nearest blocked cell of the same column; more than the reach if there is none that near. */
typedef struct {
    gm_lines lines;
    const double *occupancy;
    uint32_t *rows_away;
} gm_scan_columns_args;

GM_INLINE void gm_scan_columns(const gm_scan_columns_args *args, uint32_t col, uint32_t index)
{
    gm_stretch part = gm_stretch_of(&args->lines, index, args->lines.height);
    int64_t width = args->lines.width, far = (int64_t)args->lines.reach + 1;
    int64_t below = part.first - far, done = part.first;
    /* Each blocked cell settles the rows since the last. One more, far beyond the end, settles the rest. */
    for (int64_t row = part.from; row <= part.to && done < part.end; row++) {
        if (row < part.to && args->occupancy[row * width + col] != GM_OCCUPIED)
            continue;
        int64_t above = row < part.to ? row : row + far;
        for (; done <= row && done < part.end; done++)
            args->rows_away[done * width + col] = (uint32_t)GM_MIN(GM_MIN(done - below, above - done), far);
        below = row;
    }
}

/* A column that is the nearest for the cells from `start` on. */
typedef struct {
    uint32_t col, start;
} gm_site;

typedef struct {
    gm_lines lines;
    const uint32_t *rows_away;
    gm_site *sites; /* `room` for each stretch of each row. */
    uint32_t room;
    double resolution;
    double *distances; /* Exact within the reach; beyond it, too great or null. */
} gm_scan_rows_args;

GM_INLINE int64_t gm_squared_distance(const uint32_t *rows_away, int64_t site, int64_t col)
{
    return (col - site) * (col - site) + (int64_t)rows_away[site] * rows_away[site];
}

GM_INLINE void gm_scan_rows(const gm_scan_rows_args *args, uint32_t index, uint32_t row)
{
    const gm_lines *lines = &args->lines;
    gm_stretch part = gm_stretch_of(lines, index, lines->width);
    const uint32_t *away = &args->rows_away[(size_t)row * lines->width];
    gm_site *sites = &args->sites[(row * gm_divide_up(lines->width, lines->stretch) + index) * args->room];
    int64_t top = -1;
    for (int64_t col = part.from; col < part.to; col++) {
        if (away[col] > lines->reach)
            continue;
        while (top >= 0 && gm_squared_distance(away, sites[top].col, sites[top].start) >
                               gm_squared_distance(away, col, sites[top].start))
            top--;
        int64_t start = part.first;
        if (top >= 0)
            start = 1 + (gm_squared_distance(away, col, 0) - gm_squared_distance(away, sites[top].col, 0)) /
                            (2 * (col - sites[top].col));
        if (start < part.end) {
            sites[++top].col = (uint32_t)col;
            sites[top].start = (uint32_t)start;
        }
    }
    double *distances = &args->distances[(size_t)row * lines->width];
    int64_t col = part.end - 1;
    for (; top >= 0; top--)
        for (gm_site site = sites[top]; col >= site.start; col--)
            distances[col] = sqrt((double)gm_squared_distance(away, site.col, col)) * args->resolution;
    for (; col >= part.first; col--)
        distances[col] = gm_null();
}

typedef struct {
    const double *distances, *occupancy;
    double robot_radius, inflation_radius, scaling;
    double *costs;
} gm_inflate_args;

GM_INLINE void gm_inflate(const gm_inflate_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    /* Three cells of 0.1 are within a radius of 0.3. */
    double distance = args->distances[i], nearly = distance * (1 - 1e-12);
    double exponent = gm_lesser(8, gm_greater(0, args->scaling * (distance - args->robot_radius)));
    double cost = floor(252 * gm_decay(exponent));
    cost = nearly <= args->inflation_radius ? cost : 0;
    cost = nearly <= args->robot_radius ? 253 : cost;
    cost = distance == 0 ? 254 : cost;
    args->costs[i] = args->occupancy[i] == GM_UNKNOWN ? 255 : cost;
}
