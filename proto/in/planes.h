/* proto/in/planes.h: points that a file keeps field by field, put together as records. */
#pragma once

#include "proto/in/source.h"

/* `data` is `planes` arrays of `count` items each. The items' `sizes` add up to the described stride. */
bool gm_write_planes(gm_source *source, const uint8_t *data, uint64_t count, const uint32_t *sizes,
                     size_t planes, gm_error *err);
