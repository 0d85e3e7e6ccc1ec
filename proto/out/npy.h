/* proto/out/npy.h: the start of an NPY answer. */
#pragma once

#include "base/rope.h"

/* For an array in C order, of a type such as "<f4". `shape` formats the extents, as in "%u, 2". */
bool gm_put_npy_header(gm_rope *body, gm_error *err, const char *type, const char *shape, ...) GM_PRINTF(4);
