#include "proto/in/formats.h"

/* The only list of decoders. Detection takes the first match, so text, which takes most, comes last. */
static const struct {
    const char *name;
    const gm_format *format;
} decoders[] = {
    {"json", &gm_json_format},
    {"raw", &gm_raw_format},
};

const gm_format *gm_format_named(const char *name, gm_error *err)
{
    size_t index;
    return GM_PARSE_NAME(name, decoders, &index, err) ? decoders[index].format : NULL;
}

static const gm_format *choose_format(const gm_stage *stage, gm_cursor head, gm_error *err)
{
    const gm_source *source = stage->source;
    gm_match least = source->given_stride ? GM_SURE : GM_LIKELY;
    if (source->input.options.format)
        return gm_format_named(source->input.options.format, err);
    for (size_t i = 0; i < GM_COUNT_OF(decoders); i++)
        if (decoders[i].format->detect && decoders[i].format->detect(head) >= least)
            return decoders[i].format;
    return &gm_raw_format;
}

static bool read_any(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    if (!stage->inner) {
        const gm_format *format = choose_format(stage, gm_head_of(in), err);
        if (!format || !(stage->inner = gm_stage_open(format, stage->source, stage->depth, err)))
            return false;
        stage->source->report.format = format->name;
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
