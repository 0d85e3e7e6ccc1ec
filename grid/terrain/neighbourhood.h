/* grid/terrain/neighbourhood.h: what an operation on a neighbourhood sees of a layer. */
#pragma once

#include "base/portable.h"

/* A tile with this margin fits the shared memory of every GPU that is supported. */
enum { GM_MAX_REACH = 32 };

/* The first member of such an operation's arguments, named `job`. Where `from` is null, `to` is too. */
typedef struct {
    const double *from;
    double *to;
    int reach;  /* How many cells its loops look each way. */
    int margin; /* How many it may look at all: from `reach` up to GM_MAX_REACH. */
} gm_near_job;

/* A cell in a copy of its surroundings, which is null beyond the grid. */
typedef struct {
    const double *center;
    int stride, reach;
    /* If it has one, what is above the ceiling is null too. That rises with each cell from the center. */
    bool has_ceiling;
    double ceiling, rise;
} gm_near;

GM_INLINE gm_near gm_near_of(const double *center, int stride, int reach)
{
    gm_near near = {center, stride, reach, false, 0, 0};
    return near;
}

GM_INLINE double gm_near_at(gm_near near, int east, int north)
{
    double z = near.center[north * near.stride + east];
    int away = (east < 0 ? -east : east) + (north < 0 ? -north : north);
    return near.has_ceiling && z > near.ceiling + near.rise * away ? gm_null() : z;
}

GM_INLINE bool gm_within(int64_t col, int64_t row, uint32_t width, uint32_t height)
{
    return (uint64_t)col < width && (uint64_t)row < height;
}

/* A layer, for operations that look too far or too seldom to be worth a tile. */
typedef struct {
    const double *values;
    uint32_t width, height;
} gm_sheet;

/* Null beyond the grid. */
GM_INLINE double gm_sheet_at(gm_sheet sheet, int64_t col, int64_t row)
{
    return gm_within(col, row, sheet.width, sheet.height) ? sheet.values[row * sheet.width + col] : gm_null();
}
