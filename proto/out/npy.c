/* NPY 1.0: one array of shape (layers, height, width). */
#include "proto/out/npy.h"

#include <stdarg.h>
#include <stdio.h>

#include "proto/out/formats.h"

/* NumPy pads its header so that the data is aligned to 64 bytes. */
enum { PREFIX_SIZE = 10, HEADER_SIZE = 128 };

bool gm_put_npy_header(gm_rope *body, gm_error *err, const char *type, const char *shape, ...)
{
    static const uint8_t prefix[PREFIX_SIZE] = {
        0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - PREFIX_SIZE, 0};
    char extents[56], dictionary[HEADER_SIZE - PREFIX_SIZE];
    va_list numbers;
    va_start(numbers, shape);
    vsnprintf(extents, sizeof extents, shape, numbers);
    va_end(numbers);
    snprintf(dictionary, sizeof dictionary, "{'descr': '%.3s', 'fortran_order': False, 'shape': (%s), }",
             type, extents);
    return gm_rope_borrow(body, prefix, sizeof prefix, err) &&
           gm_rope_printf(body, err, "%-*s\n", HEADER_SIZE - PREFIX_SIZE - 1, dictionary);
}

/* The values are there after gm_wait. */
static bool start_npy(const gm_answer *answer, const char *band_shape, gm_rope *body, gm_error *err)
{
    const gm_raster *raster = answer->raster;
    bool float64 = answer->options->float64;
    if (!gm_put_npy_header(body, err, float64 ? "<f8" : "<f4", "%zu, %s", raster->band_count, band_shape))
        return false;
    size_t size = gm_raster_size(raster, float64);
    if (size == 0)
        return true;
    if (answer->device_room) {
        gm_raster_send(raster, float64, answer->device_room);
        return true;
    }
    if (HEADER_SIZE + size <= answer->room_size) {
        gm_raster_send(raster, float64, answer->room + HEADER_SIZE);
        return gm_rope_borrow(body, answer->room + HEADER_SIZE, size, err);
    }
    for (size_t i = 0; i < raster->band_count; i++) {
        const void *values = gm_raster_fetch(raster, i, float64, err);
        if (!values || !gm_rope_borrow(body, values, size / raster->band_count, err))
            return false;
    }
    return true;
}

/* Also after a failure, which is the one reported. */
static bool await_values(const gm_answer *answer, bool ok, gm_error *err)
{
    return gm_wait(answer->raster->queue, ok ? err : &(gm_error){0}) && ok;
}

bool gm_write_npy(const gm_answer *answer, const char *band_shape, gm_rope *body, gm_error *err)
{
    return await_values(answer, start_npy(answer, band_shape, body, err), err);
}

static bool start_grid(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    char shape[32];
    snprintf(shape, sizeof shape, "%u, %u", answer->raster->grid.height, answer->raster->grid.width);
    return start_npy(answer, shape, body, err);
}

bool gm_encode_npy(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    return await_values(answer, start_grid(answer, body, err), err);
}

/* The array comes first, so that it is aligned wherever the answer's start is. */
bool gm_encode_arrays(const gm_answer *answer, gm_rope *body, gm_error *err)
{
    return await_values(answer, start_grid(answer, body, err) && gm_encode_summary(answer, body, err), err);
}
