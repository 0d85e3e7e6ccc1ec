#include "proto/in/stage.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_LEFT = 32 << 20 };

gm_stage *gm_stage_open(const gm_format *format, gm_source *source, unsigned depth, gm_error *err)
{
    gm_stage *stage = calloc(1, format->size);
    if (stage)
        *stage = (gm_stage){.format = format, .source = source, .depth = depth};
    else
        gm_out_of_memory(err);
    return stage;
}

bool gm_stage_feed(gm_stage *stage, const void *bytes, size_t size, bool last, gm_error *err)
{
    if (!gm_may_go_on(err))
        return false;
    stage->fed += size;
    bool kept = stage->left.size > 0 || (size < stage->wanted && !last);
    if (kept) {
        if (!gm_buffer_append(&stage->left, bytes, size, err))
            return false;
        bytes = stage->left.bytes;
        size = stage->left.size;
    }
    if (!last && (size == 0 || size < stage->wanted))
        return true;

    const uint8_t *start = size ? bytes : (const uint8_t *)"";
    gm_cursor in = {.at = start, .end = start + size, .end_offset = stage->fed, .last = last};
    stage->wanted = 0;
    if (!stage->format->read(stage, &in, err))
        return false;
    if (last)
        return true;

    if (gm_left(&in) > MOST_LEFT && !stage->holds_points)
        return gm_fail(
            err, GM_BAD_INPUT,
            "byte %" PRIu64
            ": a header or a value starts here and does not end within %d MB; check that the file is sound",
            gm_offset(&in), MOST_LEFT >> 20);

    /* Doubling keeps the work linear for a stage that reads what it left from the start again. */
    stage->wanted = GM_MAX(stage->wanted, 2 * gm_left(&in));
    if (!kept)
        return gm_buffer_append(&stage->left, in.at, gm_left(&in), err);
    gm_buffer_consume(&stage->left, size - gm_left(&in));
    return true;
}

void gm_stage_close(gm_stage *stage)
{
    while (stage) {
        gm_stage *inner = stage->inner;
        if (stage->format->close)
            stage->format->close(stage);
        gm_buffer_free(&stage->left);
        free(stage);
        stage = inner;
    }
}

bool gm_await(const gm_cursor *in, const char *what, gm_error *err)
{
    return !in->last || gm_fail(err, GM_BAD_INPUT,
                                "cut off at byte %" PRIu64 ", where %s was expected; send the whole file",
                                in->end_offset, what);
}

bool gm_fail_short(const gm_cursor *in, uint64_t found, uint64_t promised, gm_error *err)
{
    return gm_fail(err, GM_BAD_INPUT,
                   "cut off at byte %" PRIu64 ", after %" PRIu64 " of the %" PRIu64
                   " points that the header promises; send the whole file, or correct its count",
                   in->end_offset, found, promised);
}

void gm_skip_rest(gm_stage *stage, gm_cursor *in)
{
    size_t surplus = 0; /* A local, so that the loop need not store at each byte. */
    for (const uint8_t *at = in->at; at < in->end; at++)
        surplus += *at && !gm_is_space(*at);
    stage->surplus += surplus;
    in->at = in->end;
    if (in->last && stage->surplus >= 3)
        gm_warn(stage->source->input.warnings,
                "the %s file goes on after all that its header counts, and the rest was not read; if that "
                "is more points, correct the count, or send each cloud as a file of its own",
                stage->format->title);
}

bool gm_pass_records(gm_stage *stage, gm_cursor *in, uint64_t count, uint64_t *written, gm_error *err)
{
    uint32_t stride = stage->source->layout.stride;
    gm_u128 due = (gm_u128)count * stride - *written;
    size_t size = (size_t)GM_MIN(due, gm_left(in));
    if (!gm_source_write(stage->source, in->at, size, err))
        return false;
    in->at += size;
    *written += size;
    return size == due || !in->last || gm_fail_short(in, *written / stride, count, err);
}

bool gm_pass_rows(gm_stage *stage, gm_cursor *in, gm_padded_rows rows, uint64_t *row, uint64_t *written,
                  gm_error *err)
{
    for (; *row < rows.height; ++*row, *written = 0) {
        gm_skip_to(in, rows.start + *row * rows.step);
        gm_cursor line = *in;
        line.last = false;
        if (!gm_pass_records(stage, &line, rows.width, written, err))
            return false;
        in->at = line.at;
        uint64_t points = *written / stage->source->layout.stride;
        if (points < rows.width)
            return !in->last || gm_fail_short(in, *row * rows.width + points, rows.height * rows.width, err);
    }
    return true;
}
