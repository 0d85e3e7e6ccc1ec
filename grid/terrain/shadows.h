/* grid/terrain/shadows.h: the cells with no points that something hides from the sensor. */
#pragma once

#include "base/team.h"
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

/* Each member has the cell of one step. They take in turn the stretches between the steps that change the
 * shadow. */
GM_INLINE void gm_shadow_visit(const gm_cast_shadows_args *args, gm_shadow *shadow, int64_t cell,
                               unsigned mark, double step)
{
    const double margin = 0.03;
    bool is_guess = (mark & (GM_MARK_KNOWN | GM_MARK_SEEN)) == GM_MARK_KNOWN, blocks = mark & GM_MARK_BLOCKED;
    double z = is_guess ? args->floors[cell] : blocks ? args->highs[cell] : 0;
    double rise = blocks ? (z - args->z) / step : 0;
    for (int done = -1; done < GM_TEAM - 1;) {
        bool is_ahead = gm_member() > done, is_shaded = is_ahead && shadow->horizon > -HUGE_VAL;
        bool ends = is_shaded && mark == (GM_MARK_KNOWN | GM_MARK_SEEN) && step - shadow->last > args->doubt;
        uint32_t changes = gm_votes(ends || (is_ahead && blocks));
        done = changes ? gm_first_voter(changes) : GM_TEAM - 1;
        if (is_shaded && is_guess && gm_member() <= done && z + margin < args->z + shadow->horizon * step)
            gm_raise_flag(&args->hidden[cell]);
        if (gm_votes(blocks) >> done & 1) {
            shadow->horizon = gm_greater(shadow->horizon, GM_OF_MEMBER(rise, done));
            shadow->last = GM_OF_MEMBER(step, done);
        } else if (changes) {
            shadow->horizon = -HUGE_VAL;
        }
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

/* A ray, from where it meets the grid. `across` and its `pace` are in 2^-30ths of a cell. */
typedef struct {
    int64_t line, line_stride;
    int64_t across, pace, v_size, v_stride;
    int64_t first, last;
    double step; /* From the sensor. */
} gm_cast_shadows_case;

GM_INLINE bool gm_cast_shadows_sift(const gm_cast_shadows_args *args, uint32_t along, uint32_t edge,
                                    gm_cast_shadows_case *ray)
{
    bool is_row = edge < 2;
    if (along >= (is_row ? args->width : args->height))
        return false;
    double dx = (is_row ? along : edge % 2 * (args->width - 1)) - args->col;
    double dy = (is_row ? edge % 2 * (args->height - 1) : along) - args->row;
    /* u is the axis along which the ray moves a whole cell a step, and v the other. */
    bool by_col = fabs(dx) >= fabs(dy);
    double du = by_col ? dx : dy, u = by_col ? args->col : args->row, v = by_col ? args->row : args->col;
    int64_t u_size = by_col ? args->width : args->height, v_size = by_col ? args->height : args->width;
    int64_t u_stride = by_col ? 1 : args->width, v_stride = by_col ? args->width : 1, sense = du > 0 ? 1 : -1;
    bool is_crowded = is_row == by_col && u_size > 8 * v_size;
    if (du == 0 || (is_crowded && along % gm_ray_spacing(du, by_col ? dy : dx)))
        return false;
    double drift = (by_col ? dy : dx) / fabs(du),
           step = gm_greater(1, du > 0 ? -u : u - (double)(u_size - 1));
    ray->line = (int64_t)(u + (double)sense * step) * u_stride, ray->line_stride = sense * u_stride;
    ray->across = (int64_t)floor((v + drift * step + 0.5) * 0x1p30), ray->pace = (int64_t)(drift * 0x1p30);
    ray->v_size = v_size, ray->v_stride = v_stride;
    ray->first = gm_steps_beside(ray->across, ray->pace, v_size << 30),
    ray->last = (int64_t)(fabs(du) - step);
    ray->step = step;
    return ray->first <= ray->last;
}

GM_INLINE void gm_cast_shadows(const gm_cast_shadows_args *args, const gm_cast_shadows_case *ray)
{
    gm_shadow shadow = {-HUGE_VAL, 0};
    for (int64_t first = ray->first; first <= ray->last; first += GM_TEAM) {
        int64_t i = first + gm_member(), across = ray->across + i * ray->pace;
        bool is_inside = i <= ray->last && (uint64_t)across >> 30 < (uint64_t)ray->v_size;
        int64_t cell = ray->line + i * ray->line_stride + (is_inside ? across >> 30 : 0) * ray->v_stride;
        unsigned mark = is_inside ? args->marks[cell] : 0;
        if (gm_votes(mark & (shadow.horizon > -HUGE_VAL ? GM_MARK_KNOWN : GM_MARK_BLOCKED)))
            gm_shadow_visit(args, &shadow, cell, mark, ray->step + (double)i);
    }
}
