#include "proto/in/heading.h"

#include <ctype.h>

#include "proto/in/header_line.h"

static bool has_any(gm_cursor line, int (*is_wanted)(int))
{
    while (line.at < line.end && !is_wanted(*line.at))
        line.at++;
    return line.at < line.end;
}

/* Also "## ", whose second mark would pass for a name. */
static bool take_comment_marks(gm_cursor *line)
{
    if (!gm_take_comment_mark(line))
        return false;
    const uint8_t *end = line->at;
    while (end < line->end && *end == line->at[-1])
        end++;
    if (end < line->end && gm_is_blank(*end))
        line->at = end;
    return true;
}

static uint64_t first_three(uint64_t mask)
{
    uint64_t rest = mask;
    for (int i = 0; i < 3; i++)
        rest &= rest - 1;
    return mask ^ rest;
}

/* Among rows with labels, one whose numbers ran together. */
static bool is_labelled_row(gm_cursor line, const gm_survey *survey)
{
    size_t numerals = 0, words = 0;
    for (gm_entry_end end = GM_MORE_ENTRIES; end == GM_MORE_ENTRIES;) {
        gm_cursor entry;
        end = gm_take_entry(&line, survey->separator, &entry);
        size_t found = gm_count_numerals(entry);
        numerals += found;
        words += !found && gm_left(&entry);
    }
    return numerals >= 3 && words <= (size_t)__builtin_popcountll(survey->word_mask) &&
           numerals >= (size_t)__builtin_popcountll(survey->number_mask);
}

/* A broken first row counts too, so that it is reported and not passed over as a title. */
static bool looks_like_point(gm_cursor line, const gm_survey *survey, bool after_header)
{
    for (const char *separator = gm_separators; *separator; separator++) {
        gm_row_shape other = gm_shape_of(line, *separator);
        if (other.numbers >= 3 && other.words == 0)
            return true;
    }
    if (gm_count_numerals(line) >= 3)
        return true;
    gm_row_shape shape = gm_shape_of(line, survey->separator);
    if (after_header)
        return shape.numbers > 0 && !(shape.words >= 3 && !has_any(line, isdigit));
    int placed = __builtin_popcountll(shape.number_mask & first_three(survey->number_mask));
    return (shape.numbers >= 2 && shape.words == 0) || placed == 3 ||
           (placed == 2 && shape.entries == survey->entries) || is_labelled_row(line, survey);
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
        bool is_comment = take_comment_marks(&line);
        gm_row_shape shape = gm_shape_of(line, survey->separator);
        if (!is_comment && shape.numbers >= 3 && shape.words == 0)
            break;
        if (shape.words && gm_separator_of_header(line, survey, names))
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

static void note_header(gm_heading *heading, char separator, bool is_comment)
{
    heading->header_line = heading->lines + 1;
    heading->is_comment = is_comment;
    heading->separator = separator;
    /* A comment may stand between the count and the points without ending the count's meaning. */
    heading->has_count &= is_comment && !heading->names_position;
    heading->unread_line = heading->marked_line = 0;
}

/* For a line that does not make x, y and z clear. Returns whether it is the header so far. */
static bool note_unclear_header(gm_heading *heading, gm_cursor line, const gm_survey *survey, bool is_comment,
                                bool numbered)
{
    bool has_surer = heading->header_line && !heading->may_be_title;
    if (heading->names_position || (is_comment && has_surer && !heading->is_comment))
        return false;
    char separator = gm_separator_of_unclear_header(line, survey, &heading->names);
    gm_row_shape shape = gm_shape_of(line, survey->separator);
    if (!separator && (is_comment || shape.entries != survey->entries || (shape.numbers && !numbered)))
        return false;
    heading->may_be_title = !separator && survey->separator == ' ' && !has_surer;
    note_header(heading, (char)(separator ? separator : survey->separator), is_comment);
    return true;
}

void gm_heading_read(gm_heading *heading, gm_cursor text, const gm_survey *survey)
{
    const uint8_t *first_header = find_first_header(text, survey, &heading->names);
    gm_cursor header = {0}, line;
    for (heading->end = text.at; gm_next_line(&text, &line); heading->end = text.at, heading->lines++) {
        bool before_header = first_header && line.at < first_header;
        bool is_comment = take_comment_marks(&line);
        bool has_words = gm_shape_of(line, survey->separator).words;
        char separator = (char)(has_words ? gm_separator_of_header(line, survey, &heading->names) : 0);
        /* A comment may speak of x, y and z without being the header. */
        if (separator && is_comment && heading->names_position && !heading->is_comment)
            continue;
        if (separator) {
            header = line;
            heading->names_position = true;
            note_header(heading, separator, is_comment);
            continue;
        }
        if (is_comment && has_words && !before_header &&
            note_unclear_header(heading, line, survey, true, false))
            header = line;
        else if (is_comment)
            note_marked_row(heading, heading->end, line, survey);
        if (is_comment || before_header || !has_any(line, isalnum))
            continue;
        uint64_t count;
        if (gm_read_count(gm_trimmed(line), &count)) {
            heading->has_count = true;
            heading->count = count;
            continue;
        }
        bool numbered = heading->lines == 0 && is_numbered_header(line, text);
        if (!numbered && looks_like_point(line, survey, heading->names_position))
            break;
        if (note_unclear_header(heading, line, survey, false, numbered))
            header = line;
        else if (!heading->unread_line)
            heading->unread_line = heading->lines + 1;
    }
    heading->names.count = 0;
    if (header.at)
        gm_split_names(header, heading->separator, &heading->names);
}
