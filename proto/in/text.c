/* proto/in/text.c: XYZ, CSV, TSV and PTS. The start of the file settles its notation and its columns. */
#include <inttypes.h>

#include "proto/in/formats.h"
#include "proto/in/heading.h"
#include "proto/in/rows.h"

enum { LIST_SIZE = 200 };

typedef struct {
    gm_stage stage;
    gm_survey survey;
    gm_heading heading;
    gm_columns columns;
    gm_rows rows;
} text_reader;

static gm_match detect_text(gm_cursor head)
{
    gm_skip_byte_order_mark(&head);
    if (gm_left(&head) == 0 || *head.at == 0)
        return GM_NO_MATCH;
    if (gm_is_text(head))
        return gm_survey_best(head).rows ? GM_SURE : GM_LIKELY;
    /* A label may hold a stray control character; about one byte in nine of binary data is one. */
    size_t strays = 0, allowed = gm_left(&head) / 32;
    for (const uint8_t *at = head.at; at < head.end && strays <= allowed; at++)
        strays += *at < ' ' && !gm_is_space(*at);
    return strays <= allowed && gm_survey_best(head).rows ? GM_LIKELY : GM_NO_MATCH;
}

/* Tabs either part entries, some of which may be empty, or only line the columns up. */
static void reconsider_tabs(text_reader *text, gm_cursor sample)
{
    const gm_heading *heading = &text->heading;
    gm_survey *tabs = &text->survey, blanks = gm_survey_with(sample, ' ');
    bool header_fits = !heading->names_position || heading->names.count >= tabs->entries;
    if ((tabs->ragged || !header_fits) && !blanks.ragged && blanks.rows == tabs->rows &&
        blanks.words == tabs->words)
        *tabs = blanks;
}

static bool add_entries(gm_columns *columns, uint64_t mask, size_t count, gm_error *err)
{
    for (size_t entry = 0; entry < count; entry++)
        if ((entry >= GM_SURVEYED_ENTRIES || mask >> entry & 1) &&
            !gm_columns_add(columns, gm_span_of("_"), gm_untyped_entry(entry), err))
            return false;
    return true;
}

static bool name_by_option(text_reader *text, gm_error *err)
{
    gm_source *source = text->stage.source;
    const gm_columns *given = &source->given;
    for (gm_role role = GM_X; role <= GM_Z && text->heading.names_position; role++)
        if (gm_columns_find(&text->heading.names, role)->field.offset !=
            gm_columns_find(given, role) - given->items)
            gm_warn(source->input.warnings,
                    "`fields` was used, but the header on line %" PRIu64 " puts x, y or z in other columns",
                    text->heading.header_line);
    text->rows.most_entries = SIZE_MAX;
    size_t width = text->survey.rows ? GM_MAX(text->survey.entries, text->heading.names.count) : given->count;
    return add_entries(&text->columns, UINT64_MAX, GM_MIN(width, given->count), err) &&
           gm_source_name_columns(source, &text->columns, err);
}

/* Columns of words, such as a point's label, are passed over. */
static bool name_by_custom(text_reader *text, uint64_t mask, gm_error *err)
{
    if (!add_entries(&text->columns, mask, GM_MIN(text->survey.entries, GM_MAX_COLUMNS), err))
        return false;
    gm_columns_name_by_custom(&text->columns);
    return true;
}

static bool refuse_header(const text_reader *text, const char *fault, gm_error *err)
{
    char names[LIST_SIZE];
    gm_columns_list(&text->heading.names, names, sizeof names);
    return gm_fail(err, GM_BAD_INPUT,
                   "line %" PRIu64
                   ": the header (%s) %s; name the columns with `fields`, as in fields=_,x,y,z",
                   text->heading.header_line, names, fault);
}

static bool name_without_header(text_reader *text, gm_error *err)
{
    const gm_heading *heading = &text->heading;
    const gm_columns *names = &heading->names;
    uint64_t mask = text->survey.number_mask;
    if (!heading->header_line)
        return name_by_custom(text, mask, err);
    if (names->count > 1 &&
        (strcmp(names->items[0].name, "0") == 0 || strcmp(names->items[1].name, "0") == 0)) {
        if (names->items[0].name[0])
            gm_warn(text->stage.source->input.warnings,
                    "line 1 was taken for column numbers, as pandas writes them, but a later copy of it "
                    "counts as a point; if it is one too, write 0.0 for its 0");
        return name_by_custom(text, names->items[0].name[0] ? mask : mask & ~1ULL, err);
    }
    if (!name_by_custom(text, mask, err))
        return false;

    /* Strange names do no harm where the order leaves no choice, or where they may be a title's words. */
    bool contradicts = false;
    for (size_t i = 0; i < 3 && i < text->columns.count; i++) {
        uint32_t entry = text->columns.items[i].field.offset;
        gm_role role = entry < names->count ? gm_role_of(names->items[entry].name) : GM_ROLES;
        contradicts |= role != i && (role <= GM_Z || (role != GM_ROLES && names->items[entry].name[1]));
    }
    if (contradicts || (text->columns.count > 3 && heading->separator != ' '))
        return refuse_header(text, "does not name x, y and z", err);
    gm_warn(text->stage.source->input.warnings,
            "line %" PRIu64 " does not name x, y and z, so the first three columns of numbers were taken; "
            "`fields` names them otherwise",
            heading->header_line);
    return true;
}

/* The header starts with x, y and z or only speaks of them. Its later names may hold spaces, so they count
 * only as far as each is known. */
static bool name_by_loose_header(text_reader *text, gm_error *err)
{
    const gm_columns *names = &text->heading.names;
    if (!name_by_custom(text, text->survey.number_mask, err))
        return false;
    bool known = gm_role_of(names->items[0].name) == GM_X;
    for (size_t i = 3; i < text->columns.count && names->count > 3; i++) {
        known = known && i < names->count && gm_role_of(names->items[i].name) != GM_ROLES;
        gm_column_rename(&text->columns.items[i], gm_span_of(known ? names->items[i].name : "_"));
    }
    return true;
}

static bool name_by_header(text_reader *text, gm_cursor first_row, gm_error *err)
{
    const gm_heading *heading = &text->heading;
    const gm_columns *names = &heading->names;
    size_t width = text->survey.rows ? text->survey.entries : names->count;
    const gm_column *x = gm_columns_find(names, GM_X);
    for (const gm_column *name = names->items; name < names->items + names->count; name++) {
        gm_role role = gm_role_of(name->name);
        const gm_column *chosen = role <= GM_Z ? gm_columns_find(names, role) : name;
        if (chosen != name && strcmp(chosen->name, name->name) == 0)
            return refuse_header(text, "has a coordinate twice", err);
    }

    /* R leaves the column of row names out of the header. */
    bool shifted = width == names->count + 1 && gm_starts_with(first_row, "\"") && !heading->is_comment &&
                   text->survey.separator != ',';
    bool ends_in_words = width <= GM_SURVEYED_ENTRIES && text->survey.word_mask >> (width - 1) & 1;
    bool loose = heading->is_comment || heading->separator == ' ';
    if (loose && width != names->count && !shifted && !(ends_in_words && width > names->count)) {
        bool in_order = gm_columns_find(names, GM_Y) == x + 1 && gm_columns_find(names, GM_Z) == x + 2;
        if (in_order && (heading->is_comment || width == 3 || (x == names->items && width < names->count)))
            return name_by_loose_header(text, err);
        return refuse_header(text, "does not have one name for each column", err);
    }
    text->columns = *names;
    for (size_t i = 0; i < names->count; i++)
        text->columns.items[i].field.offset += shifted;
    text->rows.entries = text->rows.most_entries = names->count + shifted;
    return true;
}

static void limit_entries(text_reader *text)
{
    gm_rows *rows = &text->rows;
    const gm_survey *survey = &text->survey;
    size_t numbers_end = survey->number_mask ? 64 - (size_t)__builtin_clzll(survey->number_mask) : 0;
    size_t words_end = survey->word_mask ? 64 - (size_t)__builtin_clzll(survey->word_mask) : 0;
    /* A description at the end of a row may be missing, or hold separators. */
    if (words_end > numbers_end || (survey->separator == ' ' && words_end && survey->ragged))
        rows->most_entries = SIZE_MAX;
    if (survey->rows)
        rows->entries = GM_MIN(rows->entries, survey->entries);
    for (uint32_t slot = 0; slot < rows->packer.slots; slot++)
        if (rows->packer.position_slots >> slot & 1)
            rows->least_entries = rows->packer.entries[slot] + 1;
    rows->entries = GM_MAX(rows->entries, rows->least_entries);
    /* Between blanks, a value that is missing would move the others up. */
    if (survey->separator == ' ' && rows->most_entries != SIZE_MAX)
        rows->least_entries = rows->entries;
}

/* Tallies the marks in the coordinates, and sees whether the first column counts the rows. */
static bool look_at_numbers(const text_reader *text, gm_cursor sample, gm_mark_tally *tally)
{
    const gm_packer *packer = &text->rows.packer;
    uint64_t rows = 0, in_step = 0, previous = 0, number;
    for (gm_cursor line, entry; rows < 10 * GM_SURVEYED_ROWS && gm_next_line(&sample, &line);) {
        if ((!text->rows.marks_are_labels && gm_take_comment_mark(&line)) ||
            gm_shape_of(line, text->survey.separator).numbers < 3)
            continue;
        gm_entry_end end = GM_MORE_ENTRIES;
        for (uint32_t index = 0, slot = 0; end == GM_MORE_ENTRIES && slot < packer->slots; index++) {
            end = gm_take_entry(&line, text->survey.separator, &entry);
            if (index == packer->entries[slot] && packer->position_slots >> slot++ & 1)
                gm_tally_marks(tally, entry);
            if (index == 0 && gm_read_count(entry, &number)) {
                in_step += rows == 0 || number == previous + 1;
                previous = number;
            }
        }
        rows++;
    }
    return rows >= 3 && in_step == rows;
}

static bool choose_mark(text_reader *text, const gm_mark_tally *tally, gm_error *err)
{
    gm_notation *notation = &text->rows.notation;
    char given = text->stage.source->input.options.decimal_mark;
    size_t for_point = tally->fractions[0] + tally->groups[1],
           for_comma = tally->fractions[1] + tally->groups[0];
    bool comma = for_comma > for_point;
    if (!given && !for_point && !for_comma && tally->unclear[1]) {
        /* 1,234 beside 567 is as likely thousands, but for the semicolons that go with decimal commas. */
        if (tally->unclear[0] || (tally->wholes && notation->separator != ';'))
            return gm_fail(err, GM_BAD_INPUT,
                           "from line %" PRIu64
                           " on, a number such as 1,234 could be a fraction or thousands; give "
                           "decimal_mark=comma or decimal_mark=point",
                           text->heading.lines + 1);
        comma = true;
    }
    notation->mark = (char)(given ? given : comma ? ',' : '.');
    notation->grouped = given || tally->groups[!comma];
    return true;
}

static void note_variant(const text_reader *text)
{
    static const char *const names[] = {"tabs", "semicolons", "bars", "spaces", "commas"};
    const gm_notation *notation = &text->rows.notation;
    gm_source_note_variant(
        text->stage.source, "%s%s%s", names[strchr(gm_separators, notation->separator) - gm_separators],
        notation->mark == ',' ? ", decimal commas" : "", text->heading.names_position ? ", header" : "");
}

static bool check_for_points(const text_reader *text, gm_cursor sample, gm_error *err)
{
    const gm_source *source = text->stage.source;
    const gm_heading *heading = &text->heading;
    bool one_line = !gm_contains(sample, "\n") && !gm_contains(sample, "\r");
    if (one_line && source->may_be_mangled &&
        (text->survey.entries > GM_MAX(4, source->given.count) || text->survey.words ||
         heading->names_position))
        return gm_fail(err, GM_BAD_INPUT, "line 1: expected a point on each line, but all is on one");
    if (text->survey.rows || heading->names_position || (heading->has_count && heading->lines == 1))
        return true;
    gm_cursor line = gm_span(heading->end < sample.end ? heading->end : sample.at, sample.end);
    uint64_t number = heading->end < sample.end ? heading->lines + 1 : 1;
    gm_next_line(&(gm_cursor){line.at, line.end, 0, true}, &line);
    return gm_fail(err, GM_BAD_INPUT,
                   "line %" PRIu64
                   ": expected x, y and z, parted by commas, semicolons, tabs or spaces, not '%.*s'; "
                   "no line has three numbers%s",
                   number, GM_QUOTED(line), sample.last ? "" : " in the first 64 KB");
}

static bool name_columns(text_reader *text, gm_cursor points, gm_error *err)
{
    if (text->stage.source->given.count)
        return name_by_option(text, err);
    if (text->heading.names_position)
        return name_by_header(text, points, err);
    if (text->survey.rows == 0) {
        text->survey.entries = 3;
        text->survey.number_mask = 7;
    }
    return name_without_header(text, err);
}

/* Comments that look like labelled points are points if the header has no others. */
static void reconsider_comments(text_reader *text, gm_cursor *points)
{
    const gm_heading *heading = &text->heading;
    gm_rows *rows = &text->rows;
    if (!heading->marked_line || !gm_rows_have_labels(rows))
        return;
    if (text->survey.rows || !heading->names_position || heading->is_comment) {
        rows->marked_line = heading->marked_line;
        return;
    }
    rows->marks_are_labels = true;
    rows->lines = heading->marked_line - 1;
    points->at = heading->marked;
}

static bool start(text_reader *text, gm_cursor *in, gm_error *err)
{
    gm_source *source = text->stage.source;
    gm_heading *heading = &text->heading;
    gm_rows *rows = &text->rows;
    gm_cursor sample = gm_head_of(in);
    gm_skip_byte_order_mark(&sample);
    text->survey = gm_survey_best(sample);
    gm_heading_read(heading, sample, &text->survey);
    if (!check_for_points(text, sample, err) || !gm_source_count_header(source, heading->lines, err))
        return false;

    gm_cursor points = sample;
    points.at = heading->end;
    char separator =
        (char)(text->survey.rows || !heading->separator ? text->survey.separator : heading->separator);
    text->survey = gm_survey_with(points, separator);
    if (separator == '\t')
        reconsider_tabs(text, points);
    rows->notation.separator = text->survey.separator;
    rows->entries = rows->most_entries = GM_MAX(text->survey.entries, 3);
    rows->lines = heading->lines;
    rows->has_count_lines = heading->has_count;
    rows->promised = heading->count;
    rows->way_out =
        "give every row the same columns, or name those to read with `fields`, as in fields=x,y,z";
    if (!name_columns(text, points, err) || !gm_packer_start(&rows->packer, source, &text->columns, err))
        return false;
    limit_entries(text);
    rows->header = source->given.count && heading->names_position ? &heading->names : &text->columns;
    reconsider_comments(text, &points);
    in->at = points.at;

    gm_mark_tally tally = {0};
    if (look_at_numbers(text, points, &tally) && text->columns.count > 3 && !heading->header_line &&
        !source->given.count)
        gm_warn(source->input.warnings,
                "the first column was taken for x, but counts up like point numbers; if it is those, give "
                "fields=_,x,y,z, or fields=_,y,x,z where northing comes first");
    if (!choose_mark(text, &tally, err))
        return false;
    note_variant(text);
    return true;
}

static bool read_text(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    text_reader *text = (text_reader *)stage;
    gm_rows *rows = &text->rows;
    if ((!rows->notation.mark && !start(text, in, err)) || !gm_rows_read(rows, stage, in, err))
        return false;
    if (in->last && rows->points == 0 && text->heading.unread_line)
        return gm_fail(err, GM_BAD_INPUT,
                       "line %" PRIu64 ": expected a number for each of x, y and z; no line has them",
                       text->heading.unread_line);
    return !in->last || !rows->has_count_lines || gm_rows_check_count(rows, stage, in, rows->promised, err);
}

static void close_text(gm_stage *stage)
{
    gm_rows_free(&((text_reader *)stage)->rows);
}

const gm_format gm_text_format = {.name = "text",
                                  .title = "text",
                                  .size = sizeof(text_reader),
                                  .detect = detect_text,
                                  .read = read_text,
                                  .close = close_text};
