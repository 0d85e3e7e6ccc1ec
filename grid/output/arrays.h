/* grid/output/arrays.h: operations that reshape layers for output. They run over one row of all elements. */
#pragma once

#include "grid/cells/stats.h"

/* Sets the flags of the elements that have a value, and leaves the others. */
typedef struct {
    const double *values;
    bool zero_is_empty;
    uint8_t *flags;
} gm_mark_values_args;

GM_INLINE void gm_mark_values(const gm_mark_values_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    if (gm_has_value(args->values[i], args->zero_is_empty))
        args->flags[i] = 1;
}

typedef struct {
    const double *from;
    double rise;
    double *to;
} gm_raise_heights_args;

GM_INLINE void gm_raise_heights(const gm_raise_heights_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->to[i] = gm_is_null(args->from[i]) ? gm_null() : args->from[i] + args->rise;
}

typedef struct {
    const double *from;
    const uint32_t *indices;
    double *to;
} gm_gather_args;

GM_INLINE void gm_gather(const gm_gather_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->to[i] = args->from[args->indices[i]];
}

typedef struct {
    const uint32_t *indices;
    uint32_t width;
    double *cols, *rows;
} gm_split_indices_args;

GM_INLINE void gm_split_indices(const gm_split_indices_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    uint32_t whole_rows = args->indices[i] / args->width;
    args->cols[i] = args->indices[i] % args->width;
    args->rows[i] = whole_rows;
}

/* Null is spelled out, as processors convert NaN differently. */
GM_INLINE uint32_t gm_float32_bits(double value)
{
    float narrow = (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return gm_is_null(value) ? 0x7fc00000U : bits;
}

typedef struct {
    const double *from;
    uint32_t *to;
} gm_narrow_args;

GM_INLINE void gm_narrow(const gm_narrow_args *args, uint32_t i, GM_UNUSED uint32_t row)
{
    args->to[i] = gm_float32_bits(args->from[i]);
}
