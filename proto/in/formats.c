#include "proto/in/formats.h"

#include "proto/in/axes.h"
#include "proto/in/foreign.h"

enum { MAX_WRAPPINGS = 5 };

#define ROW(name, format) {#name, &gm_##format##_format},
static const struct {
    const char *name;
    const gm_format *format;
} decoders[] = {GM_DECODERS(ROW)};

static const gm_format *const wrappings[] = {&gm_gzip_wrapping, &gm_zstd_wrapping, &gm_wide_text_wrapping};

const gm_format *gm_format_named(const char *name, gm_error *err)
{
    size_t index;
    return GM_PARSE_NAME(name, decoders, &index, err) ? decoders[index].format : NULL;
}

static const gm_format *detect_wrapping(const gm_stage *stage, gm_cursor head, gm_match least)
{
    const gm_source *source = stage->source;
    const char *encoding = stage->depth == 0 ? source->input.content_encoding : NULL;
    for (size_t i = 0; i < GM_COUNT_OF(wrappings); i++) {
        bool labelled = encoding && strcasestr(encoding, wrappings[i]->name);
        /* Small 16-bit depths look like UTF-16. */
        if (wrappings[i] == &gm_wide_text_wrapping && gm_expects_image(source))
            continue;
        if (wrappings[i]->detect(head) >= (labelled ? GM_LIKELY : least))
            return wrappings[i];
    }
    /* A zlib stream starts with too little to know it by, unless it is labelled. */
    if (encoding && strcasestr(encoding, "deflate"))
        return &gm_gzip_wrapping;
    return source->boundary[0] && gm_contains(head, source->boundary) ? &gm_multipart_wrapping : NULL;
}

static const gm_format *detect_decoder(gm_cursor head, gm_match least)
{
    for (size_t i = 0; i < GM_COUNT_OF(decoders); i++)
        if (decoders[i].format->detect && decoders[i].format->detect(head) >= least)
            return decoders[i].format;
    return &gm_raw_format;
}

static const gm_format *choose_format(const gm_stage *stage, gm_cursor head, gm_error *err)
{
    gm_source *source = stage->source;
    const char *named = source->input.options.format;
    gm_match least = source->given_stride ? GM_SURE : GM_LIKELY;
    const gm_format *format = detect_wrapping(stage, head, least);
    if (format && stage->depth == MAX_WRAPPINGS) {
        gm_fail(err, GM_BAD_INPUT, "the body is wrapped more than %d times; unpack it first", MAX_WRAPPINGS);
        return NULL;
    }
    if (format)
        return format;

    format = named ? gm_format_named(named, err) : detect_decoder(head, least);
    /* A flat wall's depths can be all letters. */
    if (!named && format == &gm_text_format && gm_expects_image(source) && gm_find_depth(&source->given) &&
        source->given_stride)
        format = &gm_raw_format;
    bool takes_anything = format == &gm_raw_format || format == &gm_text_format;
    const gm_foreign_format *foreign = takes_anything && !named ? gm_detect_foreign(head) : NULL;
    if (foreign && format == &gm_raw_format && source->given_stride) {
        gm_warn(source->input.warnings,
                "the body was read as `fields` says, but starts like %s; if it is one, %s", foreign->what,
                foreign->way_out);
    } else if (foreign) {
        gm_fail(err, GM_UNSUPPORTED, "the body is %s, which is not read; %s", foreign->what,
                foreign->way_out);
        return NULL;
    }
    if (format)
        source->report.format = format->name;
    return format;
}

static bool read_any(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    if (!stage->inner) {
        const gm_format *format = choose_format(stage, gm_head_of(in), err);
        if (!format || !(stage->inner = gm_stage_open(format, stage->source, stage->depth, err)))
            return false;
    }
    gm_cursor all = *in;
    in->at = in->end;
    if (gm_stage_feed(stage->inner, all.at, gm_left(&all), all.last, err))
        return true;
    const char *title = stage->inner->format->title;
    return title && err->status == GM_BAD_INPUT && gm_fail_at(err, "%s", title);
}

gm_stage *gm_open_any_format(gm_source *source, unsigned depth, gm_error *err)
{
    static const gm_format any = {.size = sizeof(gm_stage), .read = read_any};
    gm_stage *stage = gm_stage_open(&any, source, depth, err);
    if (stage)
        stage->wanted = GM_HEAD_SIZE;
    return stage;
}

bool gm_feed_inner(gm_stage *stage, const void *bytes, size_t size, bool last, gm_error *err)
{
    if (!stage->inner) {
        gm_source_note_wrapping(stage->source, stage->format->name);
        stage->inner = gm_open_any_format(stage->source, stage->depth + 1, err);
    }
    return stage->inner && gm_stage_feed(stage->inner, bytes, size, last, err);
}
