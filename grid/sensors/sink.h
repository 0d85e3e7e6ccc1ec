/* grid/sensors/sink.h: where a decoder sends its points. */
#pragma once

#include "base/error.h"
#include "grid/sensors/layout.h"

typedef struct gm_sink gm_sink;

struct gm_sink {
    /* Describes the records that follow. Comes before the first write, and again only between whole
     * records. Fails unless x, y and z are there and every field lies within the stride. */
    bool (*describe)(gm_sink *sink, const gm_layout *layout, gm_error *err);

    /* Copies records. They may be cut anywhere, but must end whole. Fails past the point limit. */
    bool (*write)(gm_sink *sink, const void *bytes, size_t size, gm_error *err);
};
