#include "proto/in/rows.h"

#include <inttypes.h>

#include "proto/in/number.h"

/* A part's text stays in a core's cache, and is worth waking a thread for. */
enum { PART_SIZE = 4 * GM_HEAD_SIZE, PARTS_A_WORKER = 2, LONGEST_ROW = 1 << 20 };

/* Lines count from the part's start, and from 1 where 0 is none. */
typedef struct {
    gm_cursor text; /* What is left of it. */
    gm_buffer records;
    uint64_t lines, points, promised;
    uint64_t note_line, points_before_note, marked_line;
    int64_t filler,
        filler_peak; /* The peak is of filler less points, so that cuts do not change a refusal. */
    bool failed, in_quote, guessed_color;
    gm_error error;
} part;

typedef struct {
    const gm_rows *rows;
    bool ends_entry[256]; /* Also bytes that send a row the careful way. */
    part parts[GM_MAX_ROW_PARTS];
} batch;

/* The first entry of the row that sums a sheet up. */
static bool labels_summary(gm_cursor entry)
{
    static const char *const labels[] = {"total", "totals", "grand total", "sum", "average", "mean"};
    entry.end -= gm_left(&entry) && entry.end[-1] == ':';
    for (size_t i = 0; i < GM_COUNT_OF(labels); i++)
        if (gm_equals(entry, labels[i]))
            return true;
    return false;
}

/* The usual row, of bare numbers. It must end in a line end. Returns where the next starts, or NULL if this
 * one needs care. */
static const uint8_t *read_plain_row(const batch *work, const uint8_t *at, const uint8_t *end, double *record)
{
    const gm_rows *rows = work->rows;
    const gm_packer *packer = &rows->packer;
    uint8_t separator = (uint8_t)rows->notation.separator, padding = separator == '\t' ? ' ' : '\t';
    char mark = (char)(separator == ',' ? '.' : rows->notation.mark);
    uint32_t slot = 0, entry = 0;
    for (;; entry++) {
        while (*at == ' ' || *at == padding)
            at++;
        if (separator == ' ' && gm_is_line_end(*at))
            break;
        if (slot < packer->slots && entry == packer->entries[slot]) {
            if (!(at = gm_scan_number(at, end, mark, &record[slot++])))
                return NULL;
        } else if (*at == '/' || *at == '%') {
            return NULL;
        } else {
            const uint8_t *start = at;
            while (!work->ends_entry[*at])
                at++;
            if (entry == 0 && *start > '9' && labels_summary(gm_span(start, at)))
                return NULL;
        }
        if (gm_is_line_end(*at)) {
            entry++;
            break;
        }
        if (*at != separator && !(separator == ' ' && *at == '\t'))
            return NULL;
        at++;
    }
    if (slot < packer->slots || entry < rows->least_entries || entry > rows->most_entries)
        return NULL;
    return at + (at[0] == '\r' && at + 1 < end && at[1] == '\n') + 1;
}

typedef struct {
    size_t entries, filled; /* All, and up to the last that is not empty. */
    size_t numbers, position_words, header_names;
    size_t renamed_entry; /* From 1: holds a word that is not its column's name. */
    gm_cursor first, bad;
    size_t bad_entry; /* From 1; 0 for none. */
    gm_entry_kind bad_kind;
} row_summary;

static bool holds_position(const gm_packer *packer, uint32_t entry)
{
    for (uint32_t slot = 0; slot < packer->slots; slot++)
        if (packer->entries[slot] == entry)
            return packer->position_slots >> slot & 1;
    return false;
}

static void read_name(const gm_rows *rows, uint32_t slot, gm_cursor entry, row_summary *row)
{
    gm_column column;
    gm_column_rename(&column, entry);
    bool is_axis = gm_role_of(column.name) <= GM_Z;
    for (size_t i = 0; rows->header && i < rows->header->count; i++) {
        const gm_column *known = &rows->header->items[i];
        is_axis |=
            holds_position(&rows->packer, known->field.offset) && strcmp(column.name, known->name) == 0;
        if (known->field.offset == rows->packer.entries[slot] && !row->renamed_entry &&
            !gm_name_means(column.name, known->name))
            row->renamed_entry = row->entries;
    }
    row->header_names += (rows->packer.position_slots >> slot & 1) && is_axis;
}

static void read_slot(const gm_rows *rows, uint32_t slot, gm_cursor entry, double *record, row_summary *row)
{
    gm_entry_kind kind = gm_read_entry(entry, &rows->notation, &record[slot]);
    bool is_position = rows->packer.position_slots >> slot & 1;
    row->numbers += is_position && (kind == GM_NUMBER_ENTRY || kind == GM_UNCLEAR_ENTRY);
    if (kind < GM_UNCLEAR_ENTRY)
        return;
    row->position_words += is_position && !gm_is_digit(entry.end[-1]);
    read_name(rows, slot, entry, row);
    if (!row->bad_entry) {
        row->bad = entry;
        row->bad_entry = row->entries;
        row->bad_kind = kind;
    }
}

/* False if the text ends inside quotes. */
static bool summarise_row(const gm_rows *rows, gm_cursor *text, double *record, row_summary *row)
{
    const gm_packer *packer = &rows->packer;
    for (uint32_t slot = 0; slot < packer->slots; slot++)
        record[slot] = gm_null();
    gm_entry_end end = GM_MORE_ENTRIES;
    for (uint32_t slot = 0; end == GM_MORE_ENTRIES;) {
        gm_cursor entry;
        end = gm_take_entry(text, rows->notation.separator, &entry);
        if (row->entries++ == 0)
            row->first = entry;
        row->filled = gm_left(&entry) ? row->entries : row->filled;
        if (slot < packer->slots && row->entries == packer->entries[slot] + 1)
            read_slot(rows, slot++, entry, record, row);
    }
    return end != GM_OPEN_QUOTE;
}

static bool check_row(const gm_rows *rows, const row_summary *row, bool unended, gm_error *err)
{
    if (row->bad_entry && row->bad_kind == GM_UNCLEAR_ENTRY)
        return gm_fail(
            err, GM_BAD_INPUT,
            "'%.*s' in column %zu could be a fraction or thousands; write all numbers alike, or give "
            "decimal_mark=point or decimal_mark=comma",
            GM_QUOTED(row->bad), row->bad_entry);
    if (row->bad_entry)
        return gm_fail(
            err, GM_BAD_INPUT,
            "expected a number in column %zu, not '%.*s'; correct it, or to skip the line, start it with #",
            row->bad_entry, GM_QUOTED(row->bad));
    if (unended && row->entries < rows->entries && rows->most_entries != SIZE_MAX)
        return gm_fail(err, GM_BAD_INPUT, "cut off after %zu of the %zu values of a row; send the whole file",
                       row->entries, rows->entries);
    if (row->entries < rows->least_entries || row->filled > rows->most_entries)
        return gm_fail(err, GM_BAD_INPUT, "expected %zu values, but the row has %zu; %s", rows->entries,
                       row->entries, rows->way_out);
    return true;
}

static bool is_note(const gm_rows *rows, const row_summary *row)
{
    bool lone_label = row->filled == 1 && rows->packer.entries[0] > 0 && !gm_is_digit(row->first.end[-1]);
    return labels_summary(row->first) || (row->numbers == 0 && (row->position_words || lone_label));
}

bool gm_rows_have_labels(const gm_rows *rows)
{
    return rows->packer.entries[0] > 0 || !(rows->packer.position_slots & 1);
}

/* `comment` is what follows the mark. */
static bool may_be_label(const gm_rows *rows, gm_cursor comment)
{
    return gm_rows_have_labels(rows) && gm_left(&comment) && !gm_is_blank(*comment.at);
}

/* Moves past a comment, unless its mark is the start of a point's label. Leaves *row empty, unless the
 * comment is a header. */
static bool take_comment(const gm_rows *rows, part *piece, gm_cursor *text, double *record, row_summary *row)
{
    gm_cursor rest = *text;
    if (!gm_take_comment_mark(&rest))
        return false;
    gm_cursor line = gm_span(rest.at, rest.at);
    gm_next_line(&rest, &line);
    bool labelled = may_be_label(rows, line);
    row_summary inside = {0};
    summarise_row(rows, &line, record, &inside);
    if (labelled && rows->marks_are_labels && inside.entries >= rows->least_entries &&
        (inside.numbers || !inside.position_words))
        return false;
    if (labelled && inside.numbers == 3 && !piece->marked_line)
        piece->marked_line = piece->lines + 1;
    if (inside.header_names == 3 && inside.filled == rows->entries)
        *row = inside;
    *text = rest;
    return true;
}

/* Any row. Returns whether it is a point. */
static bool read_row_with_care(const gm_rows *rows, part *piece, double *record)
{
    gm_cursor rest = gm_span(piece->text.at, piece->text.end);
    row_summary row = {0};
    uint64_t count;
    gm_skip_byte_order_mark(&rest);
    if (!take_comment(rows, piece, &rest, record, &row) &&
        (piece->in_quote = !summarise_row(rows, &rest, record, &row)))
        return false;

    bool is_point = false;
    if (row.filled == 1 && rows->has_count_lines && gm_read_count(row.first, &count)) {
        piece->promised += count;
    } else if (row.header_names == 3 && row.renamed_entry) {
        piece->failed = true;
        gm_fail(&piece->error, GM_BAD_INPUT,
                "this header gives column %zu another meaning than it has above; send each sheet as a file "
                "of its own, as in curl -F a=@FILE -F b=@FILE",
                row.renamed_entry);
    } else if (row.filled == 0 || row.header_names == 3) {
        /* Empty, or the header again, as in files that were joined. */
    } else if (is_note(rows, &row)) {
        piece->points_before_note = piece->note_line ? piece->points_before_note : piece->points;
        piece->note_line = piece->note_line ? piece->note_line : piece->lines + 1;
    } else {
        is_point = check_row(rows, &row, !gm_is_line_end(rest.at[-1]), &piece->error);
        piece->failed = !is_point;
    }
    for (const uint8_t *at = piece->text.at; at + 1 < rest.at && !piece->failed; at++)
        piece->lines += *at == '\n';
    piece->text.at = rest.at;
    return is_point;
}

/* Whether three of the line's entries have a letter, as those of a header must. */
static bool may_be_header(gm_cursor line, char separator)
{
    unsigned names = 0;
    for (bool in_name = false; line.at < line.end && names < 3; line.at++) {
        bool is_letter = (*line.at | ('a' - 'A')) >= 'a';
        names += is_letter && !in_name;
        in_name = (in_name || is_letter) &&
                  !(separator == ' ' ? gm_is_blank(*line.at) : *line.at == (uint8_t)separator);
    }
    return names == 3;
}

/* Moves past empty rows, and comments that can be neither a header nor a point. False if none is next. */
static bool skip_plain_filler(const gm_rows *rows, part *piece)
{
    const uint8_t *start = piece->text.at;
    for (;;) {
        piece->lines += gm_skip_empty_lines(&piece->text, rows->notation.separator);
        gm_cursor rest = piece->text, line;
        if (!gm_take_comment_mark(&rest) || !gm_next_line(&rest, &line) || may_be_label(rows, line) ||
            may_be_header(line, rows->notation.separator))
            return piece->text.at > start;
        piece->text.at = rest.at;
        piece->lines++;
    }
}

static void read_part(void *context, size_t index)
{
    batch *work = context;
    const gm_packer *packer = &work->rows->packer;
    /* Neighbouring parts would share a cache line. */
    part piece = work->parts[index];
    size_t stride = packer->slots * sizeof(double);
    bool ended = gm_left(&piece.text) && gm_is_line_end(piece.text.end[-1]);
    while (piece.text.at < piece.text.end && !piece.failed) {
        gm_buffer *records = &piece.records;
        if (records->capacity - records->size < stride &&
            (piece.failed = !gm_buffer_reserve(records, stride, &piece.error)))
            break;
        double *record = (double *)(void *)(records->bytes + records->size);
        const uint8_t *next = ended ? read_plain_row(work, piece.text.at, piece.text.end, record) : NULL;
        if (next)
            piece.text.at = next;
        else if (skip_plain_filler(work->rows, &piece))
            continue;
        if (next || read_row_with_care(work->rows, &piece, record)) {
            if (packer->color_slot >= 0)
                piece.guessed_color |= !gm_packer_pack_color(packer, record);
            records->size += stride;
            piece.points++;
        } else if (piece.in_quote) {
            break;
        } else if (!piece.failed) {
            piece.filler++;
            piece.filler_peak = GM_MAX(piece.filler_peak, piece.filler - (int64_t)piece.points);
        }
        piece.lines++;
    }
    work->parts[index] = piece;
}

/* The end of the last whole line that starts within `size` bytes; text.at if there is none. */
static const uint8_t *end_of_lines(gm_cursor text, size_t size)
{
    if (size < gm_left(&text)) {
        gm_cursor rest = text, line;
        rest.at += size;
        if (gm_next_line(&rest, &line))
            return rest.at;
    }
    const uint8_t *end = text.end;
    if (!text.last && end > text.at && end[-1] == '\r')
        end--;
    while (end > text.at && !gm_is_line_end(end[-1]))
        end--;
    return end;
}

static size_t cut_parts(batch *work, gm_rows *rows, gm_cursor text, size_t most)
{
    size_t count = 0;
    for (; count < (rows->in_one_part ? 1 : most) && text.at < text.end; count++) {
        const uint8_t *end = end_of_lines(text, rows->in_one_part ? LONGEST_ROW : PART_SIZE);
        if (text.last && (end == text.at || rows->in_one_part))
            end = text.end;
        if (end == text.at)
            break;
        work->parts[count] = (part){.text = gm_span(text.at, end), .records = rows->records[count]};
        work->parts[count].records.size = 0;
        text.at = end;
    }
    return count;
}

static bool take_part(gm_rows *rows, gm_source *source, const part *piece, gm_error *err)
{
    uint64_t points_after_note = rows->note_line ? piece->points : piece->points - piece->points_before_note;
    if (!rows->note_line && piece->note_line)
        rows->note_line = rows->lines + piece->note_line;
    if (rows->note_line && points_after_note)
        return gm_fail(err, GM_BAD_INPUT,
                       "line %" PRIu64 ": expected numbers, not words; remove the line, or start it with #",
                       rows->note_line);
    if (!gm_source_count_filler(source, piece->filler_peak, err) ||
        !gm_source_count_filler(source, piece->filler - (int64_t)piece->points - piece->filler_peak, err))
        return false;
    if (!rows->marked_line && piece->marked_line)
        rows->marked_line = rows->lines + piece->marked_line;
    if (piece->guessed_color)
        gm_packer_warn_of_color(source);
    rows->lines += piece->lines;
    rows->points += piece->points;
    rows->promised += piece->promised;
    if (!piece->failed)
        return gm_source_write(source, piece->records.bytes, piece->records.size, err);
    *err = piece->error;
    return gm_fail_at(err, "line %" PRIu64, rows->lines);
}

/* Leaves the cursor where it was if no row is whole. */
static bool read_batch(gm_rows *rows, gm_source *source, gm_cursor *in, size_t most_parts, gm_error *err)
{
    batch work = {.rows = rows};
    for (const char *byte = rows->notation.separator == ' ' ? "\r\n\"#\t" : "\r\n\"#"; *byte; byte++)
        work.ends_entry[(uint8_t)*byte] = true;
    work.ends_entry[(uint8_t)rows->notation.separator] = true;

    size_t count = cut_parts(&work, rows, *in, most_parts);
    gm_workers_run(source->input.workers, count, read_part, &work);
    for (size_t i = 0; i < count; i++)
        rows->records[i] = work.parts[i].records;
    for (size_t i = 0; i < count; i++) {
        if (!take_part(rows, source, &work.parts[i], err))
            return false;
        in->at = work.parts[i].text.at;
        if (work.parts[i].in_quote) {
            rows->in_one_part = true;
            break;
        }
    }
    return true;
}

bool gm_rows_read(gm_rows *rows, gm_stage *stage, gm_cursor *in, gm_error *err)
{
    gm_source *source = stage->source;
    size_t parts = GM_MIN(PARTS_A_WORKER * gm_workers_count(source->input.workers), GM_MAX_ROW_PARTS);
    size_t enough = parts * PART_SIZE;
    while (in->last && in->end > in->at && (in->end[-1] == 0 || in->end[-1] == 0x1a))
        in->end--;
    while (gm_left(in) >= (in->last ? 1 : enough)) {
        const uint8_t *start = in->at;
        bool was_in_one_part = rows->in_one_part;
        if (!read_batch(rows, source, in, parts, err))
            return false;
        if (in->at > start || was_in_one_part != rows->in_one_part)
            continue;
        if (!in->last && gm_left(in) <= 2 * LONGEST_ROW)
            break;
        return gm_fail(err, GM_BAD_INPUT,
                       "line %" PRIu64 ": the row does not end; expected a line end, or a closing quote",
                       rows->lines + 1);
    }
    stage->wanted = enough;
    if (in->last && rows->note_line)
        gm_warn(source->input.warnings,
                "line %" PRIu64 " and any after it were taken for a footer, not for points", rows->note_line);
    if (in->last && rows->marked_line)
        gm_warn(source->input.warnings,
                "line %" PRIu64 " and any like it were taken for comments; if they are points, put their "
                "first values in double quotes",
                rows->marked_line);
    return true;
}

bool gm_rows_check_count(const gm_rows *rows, gm_stage *stage, const gm_cursor *in, uint64_t promised,
                         gm_error *err)
{
    if (rows->points > promised)
        gm_warn(stage->source->input.warnings,
                "the file promises %" PRIu64 " points but has %" PRIu64 "; all were read", promised,
                rows->points);
    return rows->points >= promised || gm_fail_short(in, rows->points, promised, err);
}

void gm_rows_free(gm_rows *rows)
{
    gm_buffer_free(&rows->packer.records);
    for (size_t i = 0; i < GM_MAX_ROW_PARTS; i++)
        gm_buffer_free(&rows->records[i]);
}
