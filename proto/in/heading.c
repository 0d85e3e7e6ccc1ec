#include "proto/in/heading.h"

#include <ctype.h>

#include "proto/in/packer.h"

static void split_names(gm_cursor line, char separator, gm_columns *names)
{
    gm_error too_many;
    size_t filled = 0;
    bool in_unit = false;
    names->count = 0;
    for (gm_entry_end end = GM_MORE_ENTRIES; end == GM_MORE_ENTRIES;) {
        gm_cursor name;
        end = gm_take_entry(&line, separator, &name);
        /* Between blanks, "X (m)" is still one name, and "Columns:" is none. */
        bool is_label = separator == ' ' && names->count == 0 && gm_left(&name) && name.end[-1] == ':';
        in_unit |=
            separator == ' ' && names->count && (gm_starts_with(name, "(") || gm_starts_with(name, "["));
        if (!in_unit && !is_label && !gm_columns_add(names, name, gm_untyped_entry(names->count), &too_many))
            break;
        in_unit &= !gm_contains(name, ")") && !gm_contains(name, "]");
        filled = gm_left(&name) ? names->count : filled;
    }
    names->count = filled;
}

/* A header is often written with another separator than its rows, above all in a comment. */
static char separator_of_header(gm_cursor line, char likeliest, gm_columns *names)
{
    if (gm_contains(line, "{"))
        return 0;
    split_names(line, likeliest, names);
    if (names->count >= 3 && gm_columns_have_position(names))
        return likeliest;
    for (const char *separator = ",;\t| "; *separator; separator++) {
        split_names(line, *separator, names);
        if (names->count >= 3 && gm_columns_have_position(names))
            return *separator;
    }
    return 0;
}

static bool has_any(gm_cursor line, int (*is_wanted)(int))
{
    while (line.at < line.end && !is_wanted(*line.at))
        line.at++;
    return line.at < line.end;
}

static uint64_t first_three(uint64_t mask)
{
    uint64_t rest = mask;
    for (int i = 0; i < 3; i++)
        rest &= rest - 1;
    return mask ^ rest;
}

/* A broken first row counts too, so that it is reported and not passed over as a title. */
static bool looks_like_point(gm_cursor line, const gm_survey *survey, bool after_header)
{
    for (const char *separator = gm_separators; *separator; separator++) {
        gm_row_shape other = gm_shape_of(line, *separator);
        if (other.numbers >= 3 && other.words == 0)
            return true;
    }
    gm_row_shape shape = gm_shape_of(line, survey->separator);
    if (after_header)
        return shape.numbers > 0 && !(shape.words >= 3 && !has_any(line, isdigit));
    int placed = __builtin_popcountll(shape.number_mask & first_three(survey->number_mask));
    return (shape.numbers >= 2 && shape.words == 0) || placed == 3 ||
           (placed == 2 && shape.entries == survey->entries);
}

/* pandas heads columns that have no names with their numbers. */
static bool is_numbered_header(gm_cursor line, gm_cursor rest)
{
    gm_cursor next;
    bool has_index = gm_take(&line, ",");
    return gm_starts_with(line, "0,1,2") && !gm_contains(line, ".") &&
           (has_index || (gm_next_line(&rest, &next) && gm_contains(next, ".") &&
                          (gm_left(&line) == 5 || gm_starts_with(line, "0,1,2,3"))));
}

/* Rows of metadata may have numbers too, so a header counts until a row of nothing but numbers. */
static const uint8_t *find_first_header(gm_cursor text, const gm_survey *survey, gm_columns *names)
{
    size_t points = 0;
    for (gm_cursor line; points < 20 && gm_next_line(&text, &line);) {
        const uint8_t *start = line.at;
        bool is_comment = gm_take_comment_mark(&line);
        gm_row_shape shape = gm_shape_of(line, survey->separator);
        if (!is_comment && shape.numbers >= 3 && shape.words == 0)
            break;
        if (shape.words && separator_of_header(line, survey->separator, names))
            return start;
        points += !is_comment && shape.numbers >= 3;
    }
    return NULL;
}

/* `line` is the comment without its mark. */
static void note_marked_row(gm_heading *heading, const uint8_t *start, gm_cursor line,
                            const gm_survey *survey)
{
    if (heading->marked_line || !gm_left(&line) || gm_is_blank(*line.at))
        return;
    char separator = (char)(survey->rows || !heading->separator ? survey->separator : heading->separator);
    gm_row_shape shape = gm_shape_of(gm_span(start, line.end), separator);
    if (shape.numbers >= 3 && (!survey->rows || shape.entries == survey->entries)) {
        heading->marked_line = heading->lines + 1;
        heading->marked = start;
    }
}

void gm_heading_read(gm_heading *heading, gm_cursor text, const gm_survey *survey)
{
    const uint8_t *first_header = find_first_header(text, survey, &heading->names);
    gm_cursor header = {0}, line;
    for (heading->end = text.at; gm_next_line(&text, &line); heading->end = text.at, heading->lines++) {
        bool before_header = first_header && line.at < first_header;
        bool is_comment = gm_take_comment_mark(&line);
        gm_row_shape shape = gm_shape_of(line, survey->separator);
        char separator =
            (char)(shape.words ? separator_of_header(line, survey->separator, &heading->names) : 0);
        /* A comment may speak of x, y and z without being the header. */
        if (separator && is_comment && heading->names_position && !heading->is_comment)
            continue;
        if (!separator && is_comment)
            note_marked_row(heading, heading->end, line, survey);
        if (!separator && (is_comment || before_header || !has_any(line, isalnum)))
            continue;
        uint64_t count;
        if (!separator && gm_read_count(gm_trimmed(line), &count)) {
            heading->has_count = true;
            heading->count = count;
            continue;
        }
        bool numbered = heading->lines == 0 && is_numbered_header(line, text);
        if (!separator && !numbered && looks_like_point(line, survey, heading->names_position))
            break;
        if (separator ||
            (!heading->names_position && shape.entries == survey->entries && (numbered || !shape.numbers))) {
            header = line;
            heading->header_line = heading->lines + 1;
            heading->names_position = separator;
            heading->is_comment = is_comment;
            heading->separator = (char)(separator ? separator : survey->separator);
            heading->has_count = false;
            heading->unread_line = heading->marked_line = 0;
        } else if (!heading->unread_line) {
            heading->unread_line = heading->lines + 1;
        }
    }
    heading->names.count = 0;
    if (header.at)
        split_names(header, heading->separator, &heading->names);
}
