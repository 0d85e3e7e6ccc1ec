/* proto/in/npy.h: the header of an NPY file that holds something other than a cloud. */
#pragma once

#include "base/error.h"
#include "proto/in/cursor.h"

typedef struct {
    size_t dimensions;
    uint64_t first, last, items; /* The first and last extent, and the product of all. */
    gm_field item;               /* Its type is GM_ABSENT unless the items are plain numbers. */
    bool fortran;
    size_t data_at; /* 0 until the bytes hold the whole header. */
} gm_npy_array;

bool gm_is_npy(gm_cursor head);
bool gm_npy_read_header(gm_cursor head, gm_npy_array *array, gm_error *err);
