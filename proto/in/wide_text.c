/* proto/in/wide_text.c: the wrapping that turns UTF-16 and UTF-32, as Windows writes them, into UTF-8. */
#include <errno.h>
#include <iconv.h>

#include "proto/in/formats.h"

enum { BYTE_ORDER_MARK = 0xfeff, BLOCK_SIZE = 8192 };

typedef struct {
    uint32_t size;
    bool big_endian;
    const char *charset;
} unit_kind;

typedef struct {
    gm_stage stage;
    unit_kind unit;
    iconv_t converter;
} wide_reader;

static gm_match match_unit(gm_cursor head, unit_kind unit)
{
    size_t count = GM_MIN(gm_left(&head) / unit.size, 2048), beyond_ascii = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = gm_load(head.at + i * unit.size, unit.size, unit.big_endian);
        beyond_ascii += code >= 0x80;
        if (code < '\t' || (code > '\r' && code < ' ') || code > 0x10ffff || 2 * beyond_ascii >= count)
            return GM_NO_MATCH;
    }
    if (count < 4)
        return GM_NO_MATCH;
    /* Without the mark, small 16-bit coordinates look just the same. */
    return gm_load(head.at, unit.size, unit.big_endian) == BYTE_ORDER_MARK ? GM_SURE : GM_LIKELY;
}

static gm_match find_unit(gm_cursor head, unit_kind *unit)
{
    /* As UCS-2, no character spans two units. Those that would are never part of a number. */
    static const unit_kind kinds[] = {
        {2, false, "UCS-2LE"}, {2, true, "UCS-2BE"}, {4, false, "UTF-32LE"}, {4, true, "UTF-32BE"}};
    gm_match best = GM_NO_MATCH;
    for (size_t i = 0; i < GM_COUNT_OF(kinds); i++) {
        gm_match match = match_unit(head, kinds[i]);
        if (match > best) {
            best = match;
            *unit = kinds[i];
        }
    }
    return best;
}

static gm_match detect_wide_text(gm_cursor head)
{
    unit_kind unit;
    return find_unit(head, &unit);
}

static bool read_wide_text(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    wide_reader *wide = (wide_reader *)stage;
    if (!wide->converter) {
        find_unit(gm_head_of(in), &wide->unit);
        iconv_t converter = iconv_open("UTF-8", wide->unit.charset);
        if ((intptr_t)converter == -1)
            return gm_fail(err, GM_UNAVAILABLE, "cannot convert %s: %s; send UTF-8", wide->unit.charset,
                           strerror(errno));
        wide->converter = converter;
    }
    while (gm_left(in) >= wide->unit.size) {
        char block[BLOCK_SIZE], *to = block, *from = (char *)in->at;
        size_t size = GM_MIN(gm_left(in), BLOCK_SIZE / 2), room = BLOCK_SIZE; /* So that it always fits. */
        if (iconv(wide->converter, &from, &size, &to, &room) == (size_t)-1 && errno == EILSEQ) {
            to = stpcpy(to, "\ufffd");
            from += wide->unit.size;
        }
        in->at = (const uint8_t *)from;
        if (!gm_feed_inner(stage, block, (size_t)(to - block), false, err))
            return false;
    }
    if (in->at < in->end && !gm_is_line_end(*in->at))
        return gm_await(in, "the rest of a UTF-16 or UTF-32 character", err);
    return !in->last || gm_feed_inner(stage, NULL, 0, true, err);
}

static void close_wide_text(gm_stage *stage)
{
    if (((wide_reader *)stage)->converter)
        iconv_close(((wide_reader *)stage)->converter);
}

const gm_format gm_wide_text_wrapping = {.name = "UTF-16 or -32",
                                         .size = sizeof(wide_reader),
                                         .detect = detect_wide_text,
                                         .read = read_wide_text,
                                         .close = close_wide_text};
