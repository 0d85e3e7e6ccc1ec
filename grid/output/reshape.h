/* grid/output/reshape.h: operations for formats that place cells their own way. */
#pragma once

#include "grid/geometry/geometry.h"
#include "grid/output/arrays.h"

/* Turns columns and rows into the coordinates of the cells' centres, in place. */
typedef struct {
    gm_geometry grid;
    double *xs, *ys;
} gm_to_centers_args;

GM_INLINE void gm_to_centers(const gm_to_centers_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    const gm_geometry *grid = &args->grid;
    args->xs[i] = grid->anchor_x + ((double)grid->col + args->xs[i] + 0.5) * grid->resolution;
    args->ys[i] = grid->anchor_y + ((double)grid->row + args->ys[i] + 0.5) * grid->resolution;
}

/* Copies the part of a layer that lies in an area of its grid. */
typedef struct {
    const double *from;
    gm_geometry grid, area;
    double *to;
} gm_crop_args;

GM_INLINE void gm_crop(const gm_crop_args *args, uint32_t col, uint32_t row)
{
    args->to[(size_t)row * args->area.width + col] =
        args->from[gm_index_in(&args->grid, args->area.col + col, args->area.row + row)];
}

/* Copies a layer with the highest y first, as float32 or float64. */
typedef struct {
    const double *from;
    uint32_t width, height;
    bool float64;
    void *to;
} gm_north_up_args;

GM_INLINE void gm_north_up(const gm_north_up_args *args, uint32_t col, uint32_t row)
{
    double value = args->from[(size_t)(args->height - 1 - row) * args->width + col];
    size_t place = (size_t)row * args->width + col;
    if (args->float64)
        ((double *)args->to)[place] = value;
    else
        ((uint32_t *)args->to)[place] = gm_float32_bits(value);
}

/* An overview of a layer: each cell stands for two by two, counted from the north-west corner. */
typedef struct {
    const double *from;
    uint32_t width, height; /* Of `from`. */
    bool are_codes;         /* They have no mean, so the greatest stands for them. */
    double *to;
} gm_halve_args;

GM_INLINE void gm_halve(const gm_halve_args *args, uint32_t col, uint32_t row)
{
    double sum = 0, count = 0, greatest = -HUGE_VAL;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t x = 2 * col + i % 2, y = 2 * row + i / 2 - args->height % 2;
        double value =
            x < args->width && y < args->height ? args->from[(size_t)y * args->width + x] : gm_null();
        if (gm_is_null(value))
            continue;
        sum += value;
        count++;
        greatest = GM_MAX(greatest, value);
    }
    args->to[(size_t)row * ((args->width + 1) / 2) + col] = count == 0        ? gm_null()
                                                            : args->are_codes ? greatest
                                                                              : sum / count;
}
