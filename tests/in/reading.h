/* tests/in/reading.h: runs a body through the reader, and keeps all that comes out. */
#pragma once

#include "base/buffer.h"
#include "proto/in/reader.h"

typedef struct {
    double roles[GM_ROLES]; /* Null for a role that the layout lacks. */
} read_point;

typedef struct {
    gm_sink sink;
    gm_layout layout;
    gm_buffer partial, points;
    uint64_t max_points;

    gm_error error; /* GM_OK after a success. */
    gm_warnings warnings;
    gm_input_report report; /* Of its CRS, only `epsg` is kept. */
} reading;

/* Feeds the body in pieces of that size. Sets the input's sink and warnings, and any limit left at 0.
 * Aborts if the reader breaks its promises to the sink. */
void read_in_pieces(reading *result, gm_input input, const void *body, size_t size, size_t piece);
size_t count_points(const reading *result);
const double *point_at(const reading *result, size_t index);
/* Both were refused, or both gave the same points, report and warnings. */
bool readings_agree(const reading *a, const reading *b);
void free_reading(reading *result);
