#include "proto/in/reader.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/in/fields.h"
#include "proto/in/formats.h"

struct gm_reader {
    gm_source source;
    gm_stage *stage;
    gm_warnings unread_warnings; /* For a caller that takes none. */
};

static bool take_fields(gm_source *source, gm_error *err)
{
    const gm_input_options *options = &source->input.options;
    uint32_t size = 0;
    if (options->fields && !gm_fields_parse(options->fields, &source->given, &size, err))
        return gm_fail_at(err, "fields=%.120s", options->fields);
    if (options->stride && options->stride < size)
        return gm_fail(err, GM_BAD_INPUT, "stride=%u is less than the %u bytes that `fields` lays out",
                       options->stride, size);
    source->given_stride = size && options->stride ? options->stride : size;
    for (size_t i = 0; i < source->given.count; i++)
        source->given.items[i].field.big_endian = options->big_endian;
    return true;
}

gm_reader *gm_reader_open(const gm_input *input, gm_error *err)
{
    gm_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        gm_out_of_memory(err);
        return NULL;
    }
    gm_source *source = &reader->source;
    source->input = *input;
    if (!input->warnings)
        source->input.warnings = &reader->unread_warnings;
    if (take_fields(source, err) && (reader->stage = gm_open_any_format(source, 0, err)))
        return reader;
    gm_reader_close(reader);
    return NULL;
}

bool gm_reader_feed(gm_reader *reader, const void *bytes, size_t size, gm_error *err)
{
    return gm_stage_feed(reader->stage, bytes, size, false, err);
}

bool gm_reader_finish(gm_reader *reader, gm_error *err)
{
    gm_source *source = &reader->source;
    if (!gm_stage_feed(reader->stage, NULL, 0, true, err))
        return false;
    /* A sink is promised a layout, even by a body with no points to give one. */
    const gm_field any = {.type = GM_F64};
    if (source->layout.stride == 0)
        source->layout = (gm_layout){.fields = {any, any, any}, .stride = sizeof(double)};
    snprintf(source->report.detail, sizeof source->report.detail, "%s%s%s%s", source->variant,
             source->names[0] ? ", " : "", source->names, source->wrappings);
    return gm_source_flush(source, err);
}

const gm_input_report *gm_reader_report(const gm_reader *reader)
{
    return &reader->source.report;
}

void gm_reader_close(gm_reader *reader)
{
    if (!reader)
        return;
    gm_stage_close(reader->stage);
    gm_buffer_free(&reader->source.trial);
    free(reader);
}
