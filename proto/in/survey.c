#include "proto/in/survey.h"

const char gm_separators[] = "\t;| ,";

gm_row_shape gm_shape_of(gm_cursor line, char separator)
{
    const gm_notation notation = {.separator = separator, .mark = '.'};
    gm_row_shape shape = {0};
    gm_entry_end end = GM_MORE_ENTRIES;
    for (size_t index = 0; end == GM_MORE_ENTRIES; index++) {
        gm_cursor entry;
        double number;
        end = gm_take_entry(&line, separator, &entry);
        gm_entry_kind kind = end == GM_OPEN_QUOTE ? GM_WORD_ENTRY : gm_read_entry(entry, &notation, &number);
        if (kind == GM_EMPTY_ENTRY)
            continue;
        shape.entries = index + 1;
        *(kind == GM_WORD_ENTRY ? &shape.words : &shape.numbers) += 1;
        if (index < GM_SURVEYED_ENTRIES)
            *(kind == GM_WORD_ENTRY ? &shape.word_mask : &shape.number_mask) |= 1ULL << index;
    }
    return shape;
}

gm_survey gm_survey_with(gm_cursor text, char separator)
{
    gm_survey survey = {.separator = separator};
    size_t numbers[GM_SURVEYED_ENTRIES] = {0}, words[GM_SURVEYED_ENTRIES] = {0}, lead = 0;
    for (gm_cursor line; survey.rows < GM_SURVEYED_ROWS && gm_next_line(&text, &line);) {
        if (gm_take_comment_mark(&line) || (separator != ' ' && !memchr(line.at, separator, gm_left(&line))))
            continue;
        gm_row_shape shape = gm_shape_of(line, separator);
        if (shape.numbers < 3)
            continue;
        survey.ragged |= survey.rows++ && shape.entries != survey.entries;
        survey.words += shape.words;
        /* A majority vote in one pass: a row of another length cancels one of the leading length. */
        if (lead == 0)
            survey.entries = shape.entries;
        lead = shape.entries == survey.entries ? lead + 1 : lead - 1;
        for (size_t i = 0; i < GM_SURVEYED_ENTRIES; i++) {
            numbers[i] += shape.number_mask >> i & 1;
            words[i] += shape.word_mask >> i & 1;
        }
    }
    for (size_t i = 0; i < GM_SURVEYED_ENTRIES; i++)
        if (numbers[i] || words[i])
            *(numbers[i] >= words[i] ? &survey.number_mask : &survey.word_mask) |= 1ULL << i;
    return survey;
}

gm_survey gm_survey_best(gm_cursor text)
{
    gm_survey best = {.separator = ' '};
    for (const char *separator = gm_separators; *separator; separator++) {
        gm_survey survey = gm_survey_with(text, *separator);
        if (survey.rows > best.rows || (survey.rows == best.rows && survey.words < best.words))
            best = survey;
    }
    return best;
}
