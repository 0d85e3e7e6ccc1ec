/* proto/in/wide_text.c: the wrapping that turns UTF-16 and UTF-32, as Windows writes them, into UTF-8. */
#include "proto/in/formats.h"

enum { BYTE_ORDER_MARK = 0xfeff, REPLACEMENT = 0xfffd };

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

/* Characters past the first 65,536 are never part of a number, and are replaced. */
static uint8_t *put_utf8(uint8_t *to, uint64_t code)
{
    if (code > 0xffff || (code >= 0xd800 && code < 0xe000))
        code = REPLACEMENT;
    if (code >= 0x800) {
        *to++ = (uint8_t)(0xe0 | code >> 12);
        *to++ = (uint8_t)(0x80 | (code >> 6 & 63));
    } else if (code >= 0x80) {
        *to++ = (uint8_t)(0xc0 | code >> 6);
    }
    *to++ = (uint8_t)(code < 0x80 ? code : 0x80 | (code & 63));
    return to;
}

static bool read_wide_text(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    unit_kind *unit = &((wide_reader *)stage)->unit;
    if (unit->size == 0)
        find_unit(gm_head_of(in), unit);
    while (gm_left(in) >= unit->size) {
        uint8_t block[8192], *to = block;
        for (; gm_left(in) >= unit->size && to + 3 <= block + sizeof block; in->at += unit->size)
            to = put_utf8(to, gm_load(in->at, unit->size, unit->big_endian));
        if (!gm_feed_inner(stage, block, (size_t)(to - block), false, err))
            return false;
    }
    if (in->at < in->end && !gm_is_line_end(*in->at))
        return gm_await(in, "the rest of a UTF-16 or UTF-32 character", err);
    return !in->last || gm_feed_inner(stage, NULL, 0, true, err);
}

const gm_format gm_wide_text_wrapping = {
    .name = "UTF-16 or -32", .size = sizeof(wide_reader), .detect = detect_wide_text, .read = read_wide_text};
