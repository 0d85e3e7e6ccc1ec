/* grid/output/interpolation.h: a layer's values at positions. */
#pragma once

#include "grid/geometry/geometry.h"

typedef struct {
    gm_geometry grid;
    const double *layer;
    double outside;          /* The value beyond the grid: that of an empty cell. */
    const double *positions; /* x, y, x, y, ... */
    const uint32_t *chosen;  /* The positions to look up. */
    bool bilinear;
    double *values;
} gm_sample_layer_args;

/* At a lattice column and row, which may be far outside. */
GM_INLINE double gm_layer_at(const gm_sample_layer_args *args, double col, double row)
{
    const gm_geometry *grid = &args->grid;
    col -= (double)grid->col;
    row -= (double)grid->row;
    if (!(col >= 0 && col < grid->width && row >= 0 && row < grid->height))
        return args->outside;
    return args->layer[(size_t)row * grid->width + (size_t)col];
}

/* Between the four nearest centres. Those with no value are left out, but the position's own cell must have
 * one. */
GM_INLINE void gm_sample_layer(const gm_sample_layer_args *args, uint32_t number, GM_UNUSED uint32_t unused)
{
    uint32_t i = args->chosen[number];
    const gm_geometry *grid = &args->grid;
    double x = args->positions[2 * (size_t)i], y = args->positions[2 * (size_t)i + 1];
    double value = gm_layer_at(args, gm_lattice(x, grid->anchor_x, grid->inverse),
                               gm_lattice(y, grid->anchor_y, grid->inverse));
    if (args->bilinear && !gm_is_null(value)) {
        double u = (x - grid->anchor_x) * grid->inverse - 0.5, v = (y - grid->anchor_y) * grid->inverse - 0.5;
        double col = floor(u), row = floor(v), sum = 0, total = 0;
        for (int corner = 0; corner < 4; corner++) {
            int east = corner % 2, north = corner / 2;
            double there = gm_layer_at(args, col + east, row + north);
            double weight = (east ? u - col : 1 - (u - col)) * (north ? v - row : 1 - (v - row));
            sum += gm_is_null(there) ? 0 : weight * there;
            total += gm_is_null(there) ? 0 : weight;
        }
        value = sum / total;
    }
    args->values[i] = value;
}
