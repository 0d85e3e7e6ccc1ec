#include "proto/in/planes.h"

#include <stdlib.h>

bool gm_write_planes(gm_source *source, const uint8_t *data, uint64_t count, const uint32_t *sizes,
                     size_t planes, gm_error *err)
{
    size_t stride = source->layout.stride, batch = GM_MAX_STRIDE / stride;
    uint8_t *records = malloc(GM_MAX_STRIDE);
    bool written = records || gm_out_of_memory(err);
    for (uint64_t first = 0; records && written && first < count; first += batch) {
        size_t taken = GM_MIN(batch, count - first);
        for (size_t plane = 0, offset = 0; plane < planes; offset += sizes[plane++]) {
            const uint8_t *items = data + offset * count + first * sizes[plane];
            for (size_t i = 0; i < taken; i++)
                memcpy(records + i * stride + offset, items + i * sizes[plane], sizes[plane]);
        }
        written = gm_source_write(source, records, taken * stride, err);
    }
    free(records);
    return written;
}
