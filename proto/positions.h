/* proto/positions.h: places to look up in a map, read into a buffer of float64 x, y pairs. */
#pragma once

#include "base/buffer.h"

/* X,Y,X,Y,... */
bool gm_positions_from_list(const char *text, gm_buffer *positions, gm_error *err);
/* Rows of x and y: an NPY, or JSON, bare or under "points" or "positions". A third number, a height, is
 * passed over. */
bool gm_positions_from_body(const uint8_t *bytes, size_t size, gm_buffer *positions, gm_error *err);
