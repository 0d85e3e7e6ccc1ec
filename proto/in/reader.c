#include "proto/in/reader.h"

#include <stdio.h>
#include <stdlib.h>

#include "proto/in/fields.h"
#include "proto/in/formats.h"

struct gm_reader {
    gm_source source;
    gm_stage *stage;
    size_t examined; /* Bytes that were searched for what `curl -d` drops. */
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

/* The content decides, so an encoding only has to be one that can be read. */
static bool check_encoding(const char *encodings, gm_error *err)
{
    static const char *const known[] = {"", "identity", "gzip", "x-gzip", "deflate", "zstd", "utf-8"};
    char name[32];
    size_t index;
    while (gm_next_item(&encodings, name, sizeof name))
        if (!GM_PARSE_NAME(name, known, &index, err))
            return gm_fail(err, GM_UNSUPPORTED,
                           "Content-Encoding: %s is not read; use gzip or zstd, or send the body as it is",
                           name);
    return true;
}

static void take_content_type(gm_source *source)
{
    const char *type = source->input.content_type ? source->input.content_type : "";
    const char *boundary = strcasestr(type, "multipart/") ? strcasestr(type, "boundary=") : NULL;
    source->may_be_mangled = strcasestr(type, "x-www-form-urlencoded") != NULL;
    if (!boundary)
        return;
    boundary += strlen("boundary=");
    bool quoted = *boundary == '"';
    boundary += quoted;
    snprintf(source->boundary, sizeof source->boundary, "--%.*s",
             (int)strcspn(boundary, quoted ? "\"" : "; \t"), boundary);
}

static void examine(gm_reader *reader, const uint8_t *bytes, size_t size)
{
    gm_source *source = &reader->source;
    for (size_t i = 0; i < size && reader->examined < GM_HEAD_SIZE && source->may_be_mangled; i++) {
        source->may_be_mangled = bytes[i] && !gm_is_line_end(bytes[i]);
        reader->examined++;
    }
}

static bool feed(gm_reader *reader, const void *bytes, size_t size, bool last, gm_error *err)
{
    examine(reader, bytes, size);
    if (gm_stage_feed(reader->stage, bytes, size, last, err))
        return true;
    /* JSON loses nothing with its line ends. */
    const gm_stage *first = reader->stage->inner;
    bool suspect = reader->source.may_be_mangled && reader->examined && err->status == GM_BAD_INPUT &&
                   !(first && first->format == &gm_json_format);
    gm_error cause = *err;
    return suspect && gm_fail(err, GM_BAD_INPUT,
                              "%.600s. The body has no line ends or zero bytes, which curl -d drops from a "
                              "file: send it with --data-binary @FILE",
                              cause.detail);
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
    take_content_type(source);
    if (check_encoding(input->content_encoding, err) && take_fields(source, err) &&
        (reader->stage = gm_open_any_format(source, 0, err)))
        return reader;
    gm_reader_close(reader);
    return NULL;
}

bool gm_reader_feed(gm_reader *reader, const void *bytes, size_t size, gm_error *err)
{
    return feed(reader, bytes, size, false, err);
}

bool gm_reader_passes_on(const gm_reader *reader)
{
    const gm_stage *first = reader->stage->inner;
    return first && first->format == &gm_raw_format && reader->source.described;
}

bool gm_reader_finish(gm_reader *reader, gm_error *err)
{
    gm_source *source = &reader->source;
    if (!feed(reader, NULL, 0, true, err))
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
