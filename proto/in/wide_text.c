/* proto/in/wide_text.c: the wrapping that turns UTF-16 and UTF-32, as Windows writes them, into UTF-8. */
#include "proto/in/formats.h"

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd, BLOCK_SIZE = 8192 };

typedef struct {
    uint32_t size;
    bool big_endian;
} unit_kind;

typedef struct {
    gm_stage stage;
    unit_kind unit;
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
    static const unit_kind kinds[] = {{2, false}, {2, true}, {4, false}, {4, true}};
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

/* Each half of a surrogate pair becomes U+FFFD, as such a character is never part of a number. iconv would
 * stop and start again at every one. */
static uint8_t *put_utf8(uint8_t *to, uint64_t code)
{
    if (code < 0x80) {
        *to = (uint8_t)code;
        return to + 1;
    }
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        code = REPLACEMENT;
    unsigned following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *to++ = (uint8_t)(0xff80U >> following | code >> 6 * following);
    while (following--)
        *to++ = (uint8_t)(0x80 | (code >> 6 * following & 0x3f));
    return to;
}

static bool read_wide_text(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    wide_reader *wide = (wide_reader *)stage;
    if (!wide->unit.size)
        find_unit(gm_head_of(in), &wide->unit);
    const unit_kind unit = wide->unit;
    while (gm_left(in) >= unit.size) {
        uint8_t block[BLOCK_SIZE], *to = block;
        const uint8_t *at = in->at, *end = at + GM_MIN(gm_left(in), BLOCK_SIZE / 2); /* So that it fits. */
        for (; end - at >= unit.size; at += unit.size)
            to = put_utf8(to, gm_load(at, unit.size, unit.big_endian));
        in->at = at;
        if (!gm_feed_inner(stage, block, (size_t)(to - block), false, err))
            return false;
    }
    if (in->at < in->end && !gm_is_line_end(*in->at))
        return gm_await(in, "the rest of a UTF-16 or UTF-32 character", err);
    return !in->last || gm_feed_inner(stage, NULL, 0, true, err);
}

const gm_format gm_wide_text_wrapping = {
    .name = "UTF-16 or -32", .size = sizeof(wide_reader), .detect = detect_wide_text, .read = read_wide_text};
