/* grid/terrain/shadows.h: the cells with no points that something hides from the sensor. */
#pragma once

#include "grid/terrain/elementary.h"

/* What rays need to know of a cell, in a byte, as they read the grid many times over. */
enum { GM_MARK_KNOWN = 1, GM_MARK_SEEN = 2, GM_MARK_BLOCKED = 4 };

typedef struct {
    const double *risks, *seen;
    uint8_t *marks;
} gm_mark_cells_args;

GM_INLINE void gm_mark_cells(const gm_mark_cells_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    double risk = args->risks[i];
    args->marks[i] = (uint8_t)(!gm_is_null(risk) * GM_MARK_KNOWN + !gm_is_null(args->seen[i]) * GM_MARK_SEEN +
                               (risk >= 1) * GM_MARK_BLOCKED);
}

/* A ray goes from the sensor to each cell of the grid's edge, and flags the cells with no points that lie
 * under the line of sight over a blocked cell. */
typedef struct {
    const uint8_t *marks;
    const double *floors, *highs;
    uint32_t width, height;
    double col, row, z; /* The sensor's cell, which may be far outside, and its height. */
    double doubt;       /* Ground seen this many cells past an obstacle shows that it hides no more. */
    uint8_t *hidden;
} gm_cast_shadows_args;

typedef struct {
    double horizon; /* The greatest rise for each step from the sensor to an obstacle's top. */
    double last;    /* The step of the last obstacle. */
} gm_shadow;

GM_INLINE void gm_shadow_visit(const gm_cast_shadows_args *args, gm_shadow *shadow, int64_t cell,
                               unsigned mark, double step)
{
    const double margin = 0.03;
    if (shadow->horizon > -HUGE_VAL) {
        if (mark == (GM_MARK_KNOWN | GM_MARK_SEEN) && step - shadow->last > args->doubt)
            shadow->horizon = -HUGE_VAL;
        else if (!(mark & GM_MARK_SEEN) && args->floors[cell] + margin < args->z + shadow->horizon * step)
            gm_raise_flag(&args->hidden[cell]);
    }
    if (mark & GM_MARK_BLOCKED) {
        double top = mark & GM_MARK_SEEN ? args->highs[cell] : args->floors[cell];
        shadow->horizon = gm_greater(shadow->horizon, (top - args->z) / step);
        shadow->last = step;
    }
}

/* Rays to the long edge of a thin grid run side by side. One in this many still passes every quarter cell. */
GM_INLINE uint32_t gm_ray_spacing(double length, double offset)
{
    uint32_t spacing = 1;
    while (spacing < 1U << 30 && 8.0 * spacing * gm_greater(fabs(offset), 1) <= fabs(length))
        spacing *= 2;
    return spacing;
}

/* The steps that a ray takes beside the grid, before `across` comes within 0 and `end`. */
GM_INLINE int64_t gm_steps_beside(int64_t across, int64_t pace, int64_t end)
{
    return across < 0 && pace > 0 ? -across / pace : across >= end && pace < 0 ? (across - end) / -pace : 0;
}

GM_INLINE void gm_cast_shadows(const gm_cast_shadows_args *args, uint32_t along, uint32_t edge)
{
    bool is_row = edge < 2;
    if (along >= (is_row ? args->width : args->height))
        return;
    double dx = (is_row ? along : edge % 2 * (args->width - 1)) - args->col;
    double dy = (is_row ? edge % 2 * (args->height - 1) : along) - args->row;
    /* u is the axis along which the ray moves a whole cell a step, and v the other. */
    bool by_col = fabs(dx) >= fabs(dy);
    double du = by_col ? dx : dy, u = by_col ? args->col : args->row, v = by_col ? args->row : args->col;
    int64_t u_size = by_col ? args->width : args->height, v_size = by_col ? args->height : args->width;
    int64_t u_stride = by_col ? 1 : args->width, v_stride = by_col ? args->width : 1, sense = du > 0 ? 1 : -1;
    bool is_crowded = is_row == by_col && u_size > 8 * v_size;
    if (du == 0 || (is_crowded && along % gm_ray_spacing(du, by_col ? dy : dx)))
        return;
    double drift = (by_col ? dy : dx) / fabs(du),
           step = gm_greater(1, du > 0 ? -u : u - (double)(u_size - 1));
    /* From where the ray meets the grid, v is in 2^-30ths of a cell. */
    int64_t across = (int64_t)floor((v + drift * step + 0.5) * 0x1p30), pace = (int64_t)(drift * 0x1p30);
    int64_t line = (int64_t)(u + (double)sense * step) * u_stride, steps = (int64_t)(fabs(du) - step);
    gm_shadow shadow = {-HUGE_VAL, 0};
    int64_t first = gm_steps_beside(across, pace, v_size << 30);
    line += first * sense * u_stride;
    across += first * pace;
    for (int64_t i = first; i <= steps; i++, line += sense * u_stride, across += pace) {
        if ((uint64_t)across >> 30 >= (uint64_t)v_size)
            continue;
        int64_t cell = line + (across >> 30) * v_stride;
        unsigned mark = args->marks[cell];
        if (mark & (shadow.horizon > -HUGE_VAL ? GM_MARK_KNOWN : GM_MARK_BLOCKED))
            gm_shadow_visit(args, &shadow, cell, mark, step + (double)i);
    }
}
