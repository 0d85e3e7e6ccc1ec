/* proto/in/text.c: XYZ, CSV, TSV and PTS. The start of the file settles its notation and its columns. */
#include <inttypes.h>

#include "proto/in/axes.h"
#include "proto/in/formats.h"
#include "proto/in/header_line.h"
#include "proto/in/rows.h"
#include "proto/in/text_doubts.h"

enum { LIST_SIZE = 200, TALLIED_BLOCK = 4096 };

typedef struct {
    gm_stage stage;
    gm_survey survey;
    gm_heading heading;
    const gm_column *axes[3]; /* Among the heading's names, if they give a position. */
    gm_columns columns;
    bool named_by_custom;
    gm_rows rows;
} text_reader;

/* With no branch, so that it vectorises: every binary sweep is looked at. */
static size_t count_strays(const uint8_t *bytes, size_t size)
{
    uint16_t strays = 0;
    for (size_t i = 0; i < size; i++)
        strays += (bytes[i] < ' ') & !gm_is_space(bytes[i]);
    return strays;
}

static gm_match detect_text(gm_cursor head)
{
    gm_skip_byte_order_mark(&head);
    if (gm_left(&head) == 0 || *head.at == 0)
        return GM_NO_MATCH;
    if (gm_is_text(head))
        return gm_survey_best(head).rows ? GM_SURE : GM_LIKELY;
    /* A label may hold a stray control character; about one byte in nine of binary data is one. */
    size_t strays = 0, allowed = gm_left(&head) / 32;
    for (size_t done = 0; done < gm_left(&head) && strays <= allowed; done += TALLIED_BLOCK)
        strays += count_strays(head.at + done, GM_MIN(gm_left(&head) - done, TALLIED_BLOCK));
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
    const gm_column *axes[3];
    gm_find_axes(given, axes);
    for (gm_role role = GM_X; role <= GM_Z && text->heading.names_position; role++)
        if (text->axes[role]->field.offset != axes[role] - given->items)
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
    text->named_by_custom = true;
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
    if ((contradicts && !heading->is_comment) || (text->columns.count > 3 && !heading->may_be_title))
        return refuse_header(text, "does not name x, y and z once each", err);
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
    const gm_column *x = text->axes[GM_X];
    size_t count = (size_t)(names->items + names->count - x);
    text->named_by_custom = x > names->items;
    bool known = true, names_more = count > 3 && !gm_is_prose(x[3].name);
    for (size_t i = 3; i < text->columns.count && names_more; i++) {
        known = known && i < count && gm_role_of(x[i].name) != GM_ROLES;
        gm_column_rename(&text->columns.items[i], gm_span_of(known ? x[i].name : "_"));
    }
    return true;
}

static bool check_for_twins(const text_reader *text, gm_error *err)
{
    const gm_columns *names = &text->heading.names;
    const gm_column *x = text->axes[GM_X];
    for (const gm_column *name = names->items; name < names->items + names->count; name++) {
        for (gm_role role = GM_X; role <= GM_Z; role++)
            if (name != text->axes[role] && strcmp(text->axes[role]->name, name->name) == 0)
                return refuse_header(text, "has a coordinate twice", err);
        /* Such as "X (sensor)" and "X (world)". */
        size_t plain = strcspn(x->name, "([");
        if (name != x && x->name[plain] && !gm_is_digit((uint8_t)x->name[plain + 1]) &&
            strncmp(name->name, x->name, plain + 1) == 0)
            gm_warn(text->stage.source->input.warnings,
                    "the header has both '%s' and '%s', and the first was taken; `fields` names the columns "
                    "otherwise",
                    x->name, name->name);
    }
    return true;
}

/* Whether the words before x may be columns, as in "Point ID x y z", and not "points as x y z". */
static bool may_have_columns_before_x(const text_reader *text, size_t width)
{
    const gm_columns *names = &text->heading.names;
    const gm_column *x = text->axes[GM_X];
    bool found = false;
    for (const gm_column *name = names->items; name < x; name++)
        found |= gm_is_column_name(name->name) && !gm_is_prose(name->name);
    return found && width > (size_t)(names->items + names->count - x);
}

static bool name_by_header(text_reader *text, gm_cursor first_row, gm_error *err)
{
    const gm_heading *heading = &text->heading;
    const gm_columns *names = &heading->names;
    size_t width = text->survey.rows ? text->survey.entries : names->count;
    const gm_column *x = text->axes[GM_X];
    if (!check_for_twins(text, err))
        return false;

    /* R leaves the column of row names out of the header. */
    bool shifted = width == names->count + 1 && gm_starts_with(first_row, "\"") && !heading->is_comment &&
                   text->survey.separator != ',';
    bool ends_in_words = width <= GM_SURVEYED_ENTRIES && text->survey.word_mask >> (width - 1) & 1;
    bool loose = heading->is_comment || heading->separator == ' ';
    /* A sentence may have as many words as there are columns. */
    bool is_sentence = heading->separator == ' ' && x > names->items && gm_is_prose(x[-1].name);
    if (is_sentence ||
        (loose && width != names->count && !shifted && !(ends_in_words && width > names->count))) {
        bool in_order = text->axes[GM_Y] == x + 1 && text->axes[GM_Z] == x + 2;
        bool comes_first = heading->is_comment ? !may_have_columns_before_x(text, width)
                                               : x == names->items && width < names->count;
        if (in_order && (width == 3 || comes_first))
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

/* By the marks in the coordinates. */
static bool choose_mark(text_reader *text, gm_cursor sample, gm_error *err)
{
    const gm_packer *packer = &text->rows.packer;
    gm_mark_tally tally = {0};
    uint64_t rows = 0;
    for (gm_cursor line, entry; rows < 10 * GM_SURVEYED_ROWS && gm_next_line(&sample, &line);) {
        if ((!text->rows.marks_are_labels && gm_take_comment_mark(&line)) ||
            gm_shape_of(line, text->survey.separator).numbers < 3)
            continue;
        gm_entry_end end = GM_MORE_ENTRIES;
        for (uint32_t index = 0, slot = 0; end == GM_MORE_ENTRIES && slot < packer->slots; index++) {
            end = gm_take_entry(&line, text->survey.separator, &entry);
            if (index == packer->entries[slot] && packer->position_slots >> slot++ & 1)
                gm_tally_marks(&tally, entry);
        }
        rows++;
    }
    return gm_choose_mark(&text->rows.notation, &tally, text->stage.source->input.options.decimal_mark) ||
           gm_fail(err, GM_BAD_INPUT,
                   "from line %" PRIu64 " on, a number such as 1,234 could be a fraction or thousands; give "
                   "decimal_mark=comma or decimal_mark=point",
                   text->heading.lines + 1);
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
    if (text->heading.names_position)
        gm_find_axes(&text->heading.names, text->axes);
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

    gm_warnings *warnings = source->input.warnings;
    if (!choose_mark(text, points, err) ||
        (text->named_by_custom &&
         !gm_doubt_columns(points, rows->lines, &rows->notation, &text->columns, warnings, err)))
        return false;
    gm_doubt_titles(sample, heading, &text->survey, warnings);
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
