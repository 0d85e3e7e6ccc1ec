#include "proto/in/cursor.h"

bool gm_next_line(gm_cursor *in, gm_cursor *line)
{
    const uint8_t *end = in->at;
    while (end < in->end && !gm_is_line_end(*end))
        end++;
    bool may_go_on = end == in->end || (*end == '\r' && end + 1 == in->end);
    if (in->at == in->end || (may_go_on && !in->last))
        return false;
    *line = gm_span(in->at, end);
    in->at = end;
    gm_take(in, "\r");
    gm_take(in, "\n");
    return true;
}

uint64_t gm_skip_empty_lines(gm_cursor *in, char separator)
{
    uint64_t lines = 0;
    const uint8_t *next_line = in->at;
    for (const uint8_t *at = in->at; at < in->end; at++) {
        if (*at == '\n' || (*at == '\r' && (at + 1 < in->end ? at[1] != '\n' : in->last))) {
            next_line = at + 1;
            lines++;
        } else if (!gm_is_space(*at) && *at != (uint8_t)separator) {
            break;
        }
    }
    in->at = next_line;
    return lines;
}

const uint8_t *gm_after_header(gm_cursor header, const uint8_t *after)
{
    gm_cursor line;
    bool bare_cr = gm_next_line(&header, &line) && header.at < after && header.at[-1] == '\r';
    return bare_cr && after[-1] == '\n' && after[-2] == '\r' ? after - 1 : after;
}

size_t gm_count_words(gm_cursor line)
{
    size_t count = 0;
    for (gm_skip_spaces(&line); gm_left(&line); gm_skip_spaces(&line), count++)
        gm_next_word(&line);
    return count;
}

bool gm_is_text(gm_cursor bytes)
{
    /* Some writers end text with a C string's NUL, or with the end-of-file mark of DOS. */
    while (bytes.end > bytes.at && (bytes.end[-1] == 0 || bytes.end[-1] == 0x1a))
        bytes.end--;
    for (; bytes.at < bytes.end; bytes.at++)
        if (*bytes.at < '\t' || (*bytes.at > '\r' && *bytes.at < ' '))
            return false;
    return true;
}

bool gm_read_count(gm_cursor word, uint64_t *count)
{
    *count = 0;
    for (const uint8_t *at = word.at; at < word.end; at++) {
        if (!gm_is_digit(*at) || *count >= INT64_MAX / 10)
            return false;
        *count = *count * 10 + (*at - '0');
    }
    return word.at < word.end;
}
