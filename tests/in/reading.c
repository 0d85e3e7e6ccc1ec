#include "tests/in/reading.h"

#include <stdio.h>
#include <stdlib.h>

#include "grid/sensors/point.h"

static void require(bool kept, const char *promise)
{
    if (kept)
        return;
    fprintf(stderr, "the reader broke a promise: %s\n", promise);
    abort();
}

static bool describe(gm_sink *sink, const gm_layout *layout, gm_error *err)
{
    (void)err;
    reading *result = (reading *)sink;
    require(result->partial.size == 0, "a layout comes between whole records");
    require(layout->stride > 0 && layout->stride <= GM_MAX_STRIDE, "the stride is within its limits");
    for (gm_role role = GM_X; role < GM_ROLES; role++) {
        const gm_field *field = &layout->fields[role];
        require(role > GM_Z || field->type != GM_ABSENT, "x, y and z are there");
        require((uint64_t)field->offset + gm_type_size(field->type) <= layout->stride,
                "fields lie in the record");
    }
    result->layout = *layout;
    return true;
}

static bool keep(gm_sink *sink, const void *bytes, size_t size, gm_error *err)
{
    reading *result = (reading *)sink;
    size_t stride = result->layout.stride, at = 0;
    require(stride > 0, "a layout comes before the records");
    if (!gm_buffer_append(&result->partial, bytes, size, err))
        return false;
    for (; at + stride <= result->partial.size; at += stride) {
        if (count_points(result) == result->max_points)
            return gm_fail(err, GM_TOO_LARGE, "too many points");
        read_point point;
        for (gm_role role = GM_X; role < GM_ROLES; role++)
            point.roles[role] = gm_field_read(&result->layout.fields[role], result->partial.bytes + at);
        if (gm_is_image(&result->layout))
            gm_read_position(&result->layout, result->partial.bytes + at, 0, point.roles);
        result->layout.camera.first++;
        if (!gm_buffer_append(&result->points, &point, sizeof point, err))
            return false;
    }
    gm_buffer_consume(&result->partial, at);
    return true;
}

/* Each piece has an allocation of its own, so that a sanitizer sees a read past it or a pointer kept to it.
 */
static bool feed_copy(gm_reader *reader, const uint8_t *bytes, size_t size, gm_error *err)
{
    uint8_t *copy = malloc(size);
    bool fed = copy ? gm_reader_feed(reader, memcpy(copy, bytes, size), size, err) : gm_out_of_memory(err);
    free(copy);
    return fed;
}

void read_in_pieces(reading *result, gm_input input, const void *body, size_t size, size_t piece)
{
    input.sink = &result->sink;
    input.warnings = &result->warnings;
    input.max_bytes = input.max_bytes ? input.max_bytes : 1 << 28;
    input.max_points = input.max_points ? input.max_points : 1 << 22;
    *result = (reading){.sink = {.describe = describe, .write = keep}, .max_points = input.max_points};

    gm_error err = {0};
    gm_reader *reader = gm_reader_open(&input, &err);
    bool sound = reader != NULL;
    for (size_t at = 0; sound && at < size; at += piece)
        sound = feed_copy(reader, (const uint8_t *)body + at, GM_MIN(piece, size - at), &err);
    if (sound && gm_reader_finish(reader, &err)) {
        require(result->layout.stride > 0 && result->partial.size == 0, "the records end whole");
        result->report = *gm_reader_report(reader);
        result->report.crs = (gm_crs){.epsg = result->report.crs.epsg};
        require(result->report.format != NULL, "the report names the format");
    } else {
        require(err.status >= GM_BAD_INPUT && err.detail[0], "a failure says why");
        result->error = err;
    }
    gm_reader_close(reader);
}

size_t count_points(const reading *result)
{
    return result->points.size / sizeof(read_point);
}

const double *point_at(const reading *result, size_t index)
{
    return ((const read_point *)(const void *)result->points.bytes)[index].roles;
}

bool readings_agree(const reading *a, const reading *b)
{
    if (a->error.status || b->error.status)
        return a->error.status && b->error.status;
    bool same = a->points.size == b->points.size && a->warnings.count == b->warnings.count &&
                strcmp(a->report.detail, b->report.detail) == 0 && a->report.crs.epsg == b->report.crs.epsg;
    for (size_t i = 0; same && i < a->warnings.count; i++)
        same = strcmp(a->warnings.text[i], b->warnings.text[i]) == 0;
    return same && (a->points.size == 0 || memcmp(a->points.bytes, b->points.bytes, a->points.size) == 0);
}

void free_reading(reading *result)
{
    gm_buffer_free(&result->partial);
    gm_buffer_free(&result->points);
}
