/* proto/in/raw.c: headerless binary, laid out by `fields`. */
#include <inttypes.h>

#include "proto/in/axes.h"
#include "proto/in/formats.h"
#include "proto/in/image.h"
#include "proto/in/period.h"

static const char *advice_for(uint32_t period)
{
    switch (period) {
    case 12:
        return "try fields=xyz";
    case 16:
        return "try fields=xyzi, as for KITTI";
    case 20:
        return "try fields=xyzir, as for nuScenes";
    default:
        return "try that as `stride`";
    }
}

/* Among so many different bytes, honest data would have had a NUL or a line end too. */
static bool is_surely_mangled(const gm_source *source, gm_cursor head)
{
    if (!source->may_be_mangled || gm_left(&head) < 4096)
        return false;
    bool seen[256] = {0};
    size_t kinds = 0;
    for (; head.at < head.end; head.at++) {
        kinds += !seen[*head.at];
        seen[*head.at] = true;
    }
    return kinds >= 245;
}

static bool start_image(gm_source *source, gm_error *err)
{
    uint32_t stride = source->given_stride, width = source->input.options.camera.width;
    if (!stride || (!width && gm_find_depth(&source->given)))
        return gm_fail(err, GM_BAD_INPUT,
                       "the layout of headerless pixels is never guessed; give `fields` and `width`, as in "
                       "fields=depth:u16&width=640");
    source->report.layout_given = true;
    gm_source_note_variant(source, "%u pixels a row, %u bytes a pixel%s", width, stride,
                           source->input.options.big_endian ? ", big-endian" : "");
    return gm_describe_image(source, &source->given, stride, width, 0, err);
}

/* Of an image. */
static bool check_rows(const gm_source *source, const gm_cursor *in, gm_error *err)
{
    uint64_t width = source->layout.camera.width, row_size = width * source->given_stride;
    if (!row_size)
        return true;
    return gm_check_image_size(source, width, in->end_offset / row_size, err) &&
           (!in->last || in->end_offset % row_size == 0 ||
            gm_fail(err, GM_BAD_INPUT,
                    "the image ends inside a row: its %" PRIu64 " bytes are %" PRIu64 " rows of %" PRIu64
                    " bytes and %" PRIu64 " bytes more; check `width` and `fields`, and that it is whole",
                    in->end_offset, in->end_offset / row_size, row_size, in->end_offset % row_size));
}

static bool start(gm_source *source, gm_cursor head, gm_error *err)
{
    uint32_t stride = source->given_stride;
    if (!stride && gm_left(&head) == 0)
        return gm_fail(
            err, GM_BAD_INPUT,
            "the body is empty; send the points with curl --data-binary @FILE, and check the path");
    if (is_surely_mangled(source, head) && stride)
        return gm_fail(err, GM_BAD_INPUT, "bytes are missing from the points");
    if (gm_expects_image(source))
        return start_image(source, err);
    if (!stride)
        return gm_fail(
            err, GM_BAD_INPUT,
            "%s, and the layout of headerless binary is never guessed; give fields=xyz, fields=xyzi "
            "(KITTI), fields=xyzir (nuScenes), or a list such as fields=x:f32,y:f32,z:f32,ring:u16",
            source->given.count ? "`fields` gives no types" : "the body has no header that is known");

    uint32_t period = gm_other_period(head, stride);
    if (period)
        gm_warn(source->input.warnings,
                "`fields` looks wrong: it makes a point %u bytes, but the body repeats every %u; %s", stride,
                period, advice_for(period));
    source->report.layout_given = true;
    gm_source_note_variant(source, "%u bytes a point%s", stride,
                           source->input.options.big_endian ? ", big-endian" : "");
    return gm_source_describe_columns(source, &source->given, stride, err);
}

static bool read_raw(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    gm_source *source = stage->source;
    if ((gm_offset(in) == 0 && !start(source, gm_head_of(in), err)) || !check_rows(source, in, err) ||
        !gm_source_write(source, in->at, gm_left(in), err))
        return false;
    in->at = in->end;
    uint32_t stride = source->given_stride;
    return !in->last || in->end_offset % stride == 0 ||
           gm_fail(err, GM_BAD_INPUT,
                   "the body ends inside a point: its %" PRIu64 " bytes are %" PRIu64
                   " points of %u bytes and %" PRIu64
                   " bytes more; check `fields` and `stride`, and that the file is whole",
                   in->end_offset, in->end_offset / stride, stride, in->end_offset % stride);
}

const gm_format gm_raw_format = {.name = "raw", .size = sizeof(gm_stage), .read = read_raw};
