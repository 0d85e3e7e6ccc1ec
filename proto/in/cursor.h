/* proto/in/cursor.h: a view of bytes, and the small steps that every decoder takes through one. */
#pragma once

#include <strings.h>

#include "grid/sensors/layout.h"

typedef struct {
    const uint8_t *at, *end;
    uint64_t end_offset; /* Where `end` lies in the file. */
    bool last;           /* Nothing follows `end`. */
} gm_cursor;

/* The arguments for "%.*s", cut short for a message. */
#define GM_QUOTED(text) (int)GM_MIN(gm_left(&(text)), 60), (const char *)(text).at

GM_INLINE gm_cursor gm_span(const uint8_t *at, const uint8_t *end)
{
    gm_cursor span = {at, end, (uint64_t)(end - at), true};
    return span;
}

GM_INLINE gm_cursor gm_span_of(const char *text)
{
    return gm_span((const uint8_t *)text, (const uint8_t *)text + strlen(text));
}

GM_INLINE size_t gm_left(const gm_cursor *in)
{
    return (size_t)(in->end - in->at);
}

GM_INLINE uint64_t gm_offset(const gm_cursor *in)
{
    return in->end_offset - gm_left(in);
}

/* Moves on to an offset in the file, or as near as the bytes reach. True once there or past it. */
GM_INLINE bool gm_skip_to(gm_cursor *in, uint64_t offset)
{
    if (offset > gm_offset(in))
        in->at += GM_MIN(offset - gm_offset(in), gm_left(in));
    return gm_offset(in) >= offset;
}

/* A little-endian number that the caller knows to be there. */
GM_INLINE uint64_t gm_peek(const gm_cursor *in, size_t offset, uint32_t size)
{
    return gm_load(in->at + offset, size, false);
}

GM_INLINE bool gm_is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

GM_INLINE bool gm_is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t';
}

GM_INLINE bool gm_is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

GM_INLINE bool gm_is_space(uint8_t byte)
{
    return gm_is_blank(byte) || gm_is_line_end(byte);
}

GM_INLINE bool gm_starts_with(gm_cursor text, const char *prefix)
{
    return gm_left(&text) >= strlen(prefix) && memcmp(text.at, prefix, strlen(prefix)) == 0;
}

/* Moves past the prefix, if it is there. */
GM_INLINE bool gm_take(gm_cursor *in, const char *prefix)
{
    bool found = gm_starts_with(*in, prefix);
    in->at += found ? strlen(prefix) : 0;
    return found;
}

/* In any letter case. */
GM_INLINE bool gm_equals(gm_cursor text, const char *word)
{
    return gm_left(&text) == strlen(word) && strncasecmp((const char *)text.at, word, strlen(word)) == 0;
}

GM_INLINE bool gm_contains(gm_cursor text, const char *word)
{
    return memmem(text.at, gm_left(&text), word, strlen(word)) != NULL;
}

GM_INLINE void gm_skip_spaces(gm_cursor *in)
{
    while (in->at < in->end && gm_is_space(*in->at))
        in->at++;
}

GM_INLINE void gm_skip_byte_order_mark(gm_cursor *in)
{
    gm_take(in, "\xef\xbb\xbf");
}

GM_INLINE gm_cursor gm_trimmed(gm_cursor text)
{
    gm_skip_spaces(&text);
    while (text.end > text.at && gm_is_space(text.end[-1]))
        text.end--;
    return text;
}

/* The next run of bytes that are not spaces; empty at the end. */
GM_INLINE gm_cursor gm_next_word(gm_cursor *in)
{
    gm_skip_spaces(in);
    const uint8_t *start = in->at;
    while (in->at < in->end && !gm_is_space(*in->at))
        in->at++;
    return gm_span(start, in->at);
}

/* Takes a line that ends in LF, CRLF, CR or the body's end. False if no whole line is left. */
bool gm_next_line(gm_cursor *in, gm_cursor *line);
/* Moves past whole lines of nothing but blanks and that separator, and counts them. */
uint64_t gm_skip_empty_lines(gm_cursor *in, char separator);
/* Where binary data starts, `after` a text header whose first line is at `header`. A line feed is data if the
 * header's lines end in a bare CR. */
const uint8_t *gm_after_header(gm_cursor header, const uint8_t *after);
size_t gm_count_words(gm_cursor line);
/* Whether the bytes have none of the control characters that binary data is full of. */
bool gm_is_text(gm_cursor bytes);
/* A whole number of digits alone, below 2^63. */
bool gm_read_count(gm_cursor word, uint64_t *count);
