#include "tests/fuzz/fuzz_reader.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/in/reading.h"

enum {
    ALL_ROLES = 1,
    VALUE = 2,
    NAMED_COLUMNS = 4,
    PRESET = 8,
    LABELLED = 16,
    COMMAS = 32,
    FIELDS_LINE = 64,
    INTRINSICS = 128
};

static gm_input input_for(const char *target, unsigned choices)
{
    gm_input input = {.max_bytes = 1 << 20, .max_points = 1 << 14};
    input.options.format = strcmp(target, "wrappings") == 0 ? NULL : target;
    input.options.value = choices & VALUE ? "intensity" : NULL;
    input.options.fields = choices & PRESET ? "xyzi" : choices & NAMED_COLUMNS ? "_,y,x,z" : NULL;
    input.options.decimal_mark = choices & COMMAS ? ',' : 0;
    input.options.camera = (gm_camera){choices & INTRINSICS ? 5 : 0, 5, 2, 1, .width = 4};
    input.roles = choices & ALL_ROLES ? GM_ROLE_BIT(GM_ROLES) - 1 : 0;
    input.content_encoding = choices & LABELLED && !input.options.format ? "deflate" : NULL;
    input.content_type = input.options.format ? NULL : "multipart/form-data; boundary=edge";
    return input;
}

void fuzz_reader(const char *target, const uint8_t *data, size_t size)
{
    if (size < 2)
        return;
    gm_input input = input_for(target, data[0]);
    const uint8_t *body = data + 2, *end = data + size;
    char fields[256];
    const uint8_t *line_end = memchr(body, '\n', GM_MIN(size - 2, sizeof fields));
    if (data[0] & FIELDS_LINE && line_end) {
        snprintf(fields, sizeof fields, "%.*s", (int)(line_end - body), (const char *)body);
        input.options.fields = fields;
        body = line_end + 1;
    }

    reading whole, cut;
    read_in_pieces(&whole, input, body, (size_t)(end - body), size);
    read_in_pieces(&cut, input, body, (size_t)(end - body), data[1] + 1U);
    if (!readings_agree(&whole, &cut)) {
        fprintf(stderr, "whole: %zu points, %s\nin pieces: %zu points, %s\n", count_points(&whole),
                whole.error.detail, count_points(&cut), cut.error.detail);
        abort();
    }
    free_reading(&whole);
    free_reading(&cut);
}
