/* proto/in/las_point.h: where the fields of LAS point formats 0 to 10 lie. */
#pragma once

#include "proto/in/columns.h"

enum { GM_LAS_FORMATS = 11, GM_LAS_FIRST_EXTENDED = 6 };

/* Offsets of the optional parts; 0 for one that the format lacks. */
typedef struct {
    uint8_t size, time_at, color_at, infrared_at;
} gm_las_shape;

extern const gm_las_shape gm_las_shapes[GM_LAS_FORMATS];

/* The standard fields, x, y and z first and not yet scaled. */
void gm_las_columns(gm_columns *columns, unsigned format, unsigned minor_version);
/* Adds the fields that an Extra Bytes record describes, as far as a point of `stride` bytes has room. */
bool gm_las_add_extra_columns(gm_columns *columns, gm_cursor record, uint32_t offset, uint32_t stride,
                              gm_error *err);
