#include "proto/in/text_doubts.h"

#include <inttypes.h>

#include "proto/in/number.h"

enum {
    COUNTED_ROWS = 10 * GM_SURVEYED_ROWS,
    COMPARED_COLUMNS = 32,
    /* In columns. */
    NARROW_RASTER = 5, /* May be a raster, if it is smooth. */
    WIDE_RASTER = 10,  /* Is one, if it is smooth. */
    WIDE_LIST = 32,    /* Is one, if its columns are all of a size. */
    WIDEST_LIST = 512,
};

typedef struct {
    size_t rows, rising;
    double previous;
    bool has_written_fraction, y_has_fraction;
    /* Sums for each column, of its values' sizes and of their steps from the column before. */
    double sizes[COMPARED_COLUMNS], steps[COMPARED_COLUMNS];
} column_tally;

/* As fixed-width columns do when a value fills one: 0.500-104.500, or 412300.2505213400.500. Both numbers
 * must have fractions, as 12-3 and 1.2.3 are labels. */
static bool runs_together(gm_cursor word, char mark)
{
    double number;
    const uint8_t *next = gm_scan_number(word.at, word.end, mark, &number);
    const uint8_t *first_mark = next ? memchr(word.at, mark, (size_t)(next - word.at)) : NULL;
    if (!first_mark || next == word.end || !memchr(next, mark, (size_t)(word.end - next)))
        return false;
    return (*next == '-' || next - first_mark > 4) && gm_count_numerals(word);
}

/* As the first number of a printed list is. */
static bool opens_list(gm_cursor word, char mark)
{
    const uint8_t *at = word.end;
    while (at > word.at && at[-1] != '[' && at[-1] != '(')
        at--;
    double number;
    return at > word.at && at < word.end && gm_scan_number(at, word.end, mark, &number) == word.end;
}

static void tally_first_column(column_tally *tally, gm_cursor entry, double number)
{
    tally->rising += number >= 0 && number == floor(number) && (tally->rows == 0 || number > tally->previous);
    tally->previous = number;
    tally->has_written_fraction |= !gm_read_count(entry, &(uint64_t){0});
}

/* False, with the entry in *bad, if one that would be passed over as a word is a coordinate. */
static bool tally_row(column_tally *tally, gm_cursor line, const gm_notation *notation,
                      const gm_columns *columns, gm_cursor *bad)
{
    size_t wanted = tally->rows < GM_SURVEYED_ROWS ? GM_MIN(columns->count, COMPARED_COLUMNS) : 1, column = 0;
    double number, before = gm_null();
    gm_entry_end end = GM_MORE_ENTRIES;
    for (uint32_t index = 0; end == GM_MORE_ENTRIES && column < wanted; index++) {
        end = gm_take_entry(&line, notation->separator, bad);
        if (index != columns->items[column].field.offset) {
            if (column <= GM_Z && (runs_together(*bad, notation->mark) || opens_list(*bad, notation->mark)))
                return false;
            continue;
        }
        gm_read_entry(*bad, notation, &number);
        if (column == GM_X)
            tally_first_column(tally, *bad, number);
        tally->y_has_fraction |= column == GM_Y && number != floor(number);
        /* A raster's empty cells say nothing of its surface. */
        number = number == -9999 || number == -32768 || fabs(number) > 1e30 ? gm_null() : number;
        tally->sizes[column] += isnan(number) ? 0 : fabs(number);
        tally->steps[column++] += isnan(number - before) ? 0 : fabs(number - before);
        before = number;
    }
    tally->rows++;
    return true;
}

/* A raster's columns are like their neighbours. In a point list, the largest stands beside something else.
 * A wide raster's first column may hold its rows' coordinates. */
static bool is_smooth(const column_tally *tally, size_t width)
{
    double size = 0, step = 0;
    for (size_t first = width >= WIDE_RASTER, i = first; i < GM_MIN(width, COMPARED_COLUMNS); i++) {
        size = fmax(size, tally->sizes[i]);
        step = i > first ? fmax(step, tally->steps[i]) : 0;
    }
    return tally->rows >= 3 && step < size / (width >= WIDE_RASTER ? 4 : 12);
}

/* As those of a rough raster are. */
static bool are_of_a_size(const column_tally *tally)
{
    double least = HUGE_VAL, most = 0;
    for (size_t i = 1; i < COMPARED_COLUMNS; i++) {
        least = fmin(least, tally->sizes[i]);
        most = fmax(most, tally->sizes[i]);
    }
    return least > most / 3;
}

bool gm_doubt_columns(gm_cursor points, uint64_t lines, const gm_notation *notation,
                      const gm_columns *columns, gm_warnings *warnings, gm_error *err)
{
    column_tally tally = {0};
    size_t width = columns->count, most_rows = width > 3 ? COUNTED_ROWS : GM_SURVEYED_ROWS;
    for (gm_cursor line, bad; tally.rows < most_rows && gm_next_line(&points, &line);) {
        lines++;
        if (tally.rows >= GM_SURVEYED_ROWS && tally.rising < tally.rows)
            break;
        if (gm_take_comment_mark(&line) || gm_shape_of(line, notation->separator).numbers < 3)
            continue;
        if (!tally_row(&tally, line, notation, columns, &bad))
            return gm_fail(err, GM_BAD_INPUT,
                           "line %" PRIu64 ": '%.*s' is no single number; part the numbers and remove any "
                           "brackets, or if it is a label, name the columns with `fields`",
                           lines, GM_QUOTED(bad));
    }
    bool smooth = width >= NARROW_RASTER && is_smooth(&tally, width);
    /* x, y and z may each have a row. */
    bool sideways = points.last && (tally.rows == 3 || tally.rows == 4) && width > 4 * tally.rows;
    if ((smooth && width >= WIDE_RASTER) || (width > WIDE_LIST && (sideways || are_of_a_size(&tally))) ||
        width > WIDEST_LIST)
        return gm_fail(
            err, GM_UNSUPPORTED,
            "the body is a raster or a matrix, with rows of %zu numbers or more, which is not read; send "
            "a point on each line, or if these are points, name their columns with `fields`",
            width);
    if (smooth || sideways)
        gm_warn(
            warnings,
            "the first three of %zu columns were taken for x, y and z, but the rows look like a raster's or "
            "a matrix's; send a point on each line, or if these are points, name their columns with `fields`",
            width);
    /* numpy.savetxt writes point numbers as 101.0, but so are the coordinates of a lattice written. */
    else if (width > 3 && tally.rows >= 3 && tally.rising == tally.rows &&
             (!tally.has_written_fraction || tally.y_has_fraction))
        gm_warn(warnings,
                "the first column was taken for x, but counts up like point numbers; if it is those, give "
                "fields=_,x,y,z, or fields=_,y,x,z where northing comes first");
    return true;
}

void gm_doubt_titles(gm_cursor text, const gm_heading *heading, const gm_survey *survey,
                     gm_warnings *warnings)
{
    gm_cursor line;
    for (uint64_t number = 1; number <= heading->lines && gm_next_line(&text, &line); number++) {
        if (number == heading->header_line || gm_take_comment_mark(&line) ||
            gm_read_count(gm_trimmed(line), &(uint64_t){0}))
            continue;
        gm_row_shape shape = gm_shape_of(line, survey->separator);
        size_t numerals = gm_count_numerals(line);
        bool is_row_end = numerals && gm_contains(line, ".");
        /* Above a header, a name and some numbers are metadata, unless they are laid out as the points are.
         */
        bool like_the_points = shape.entries == survey->entries && shape.number_mask == survey->number_mask;
        bool has_only_a_label = shape.words == 1 && !(shape.number_mask & 1) && !gm_contains(line, ":") &&
                                !gm_contains(line, "=");
        if (number > heading->header_line ? is_row_end || (shape.numbers >= 3 && has_only_a_label)
                                          : numerals >= 3 || (shape.numbers >= 3 && like_the_points)) {
            gm_warn(warnings,
                    "line %" PRIu64 " was taken for a title, but its numbers may be a point's; if they are, "
                    "write it like the other rows, below any header, and if not, start it with #",
                    number);
            return;
        }
    }
}
