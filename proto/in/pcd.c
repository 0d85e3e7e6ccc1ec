/* proto/in/pcd.c: PCL's point cloud data: ascii, binary and binary_compressed. */
#include <inttypes.h>
#include <lzf.h>
#include <stdlib.h>

#include "proto/in/fields.h"
#include "proto/in/formats.h"
#include "proto/in/planes.h"
#include "proto/in/rows.h"

/* LZF's longest match gives 264 bytes for 3. */
enum { LZF_BEST_RATIO = 88 };

typedef enum { HEADER, ASCII, BINARY, COMPRESSED, REST } pcd_place;

static const char *const encodings[] = {
    [ASCII] = "ascii", [BINARY] = "binary", [COMPRESSED] = "binary_compressed"};

/* What follows each keyword. `at` is NULL for a line that is not there. */
typedef struct {
    gm_cursor fields, size, type, count, width, height, points, data;
    uint64_t lines;
} pcd_header;

typedef struct {
    gm_stage stage;
    pcd_place place;
    gm_columns columns;
    uint32_t counts[GM_MAX_COLUMNS], sizes[GM_MAX_COLUMNS]; /* A field's items, and all their bytes. */
    uint64_t points, written;
    gm_rows rows;
} pcd_reader;

static gm_cursor *entry_for(pcd_header *header, gm_cursor keyword)
{
    const struct {
        const char *keyword;
        gm_cursor *entry;
    } entries[] = {
        {"FIELDS", &header->fields}, {"COLUMNS", &header->fields}, {"SIZE", &header->size},
        {"TYPE", &header->type},     {"COUNT", &header->count},    {"WIDTH", &header->width},
        {"HEIGHT", &header->height}, {"POINTS", &header->points},  {"DATA", &header->data},
    };
    for (size_t i = 0; i < GM_COUNT_OF(entries); i++)
        if (gm_equals(keyword, entries[i].keyword))
            return entries[i].entry;
    return NULL;
}

/* Stops after DATA, or before a line that starts with no word. */
static void scan_header(gm_cursor *in, pcd_header *header)
{
    gm_skip_byte_order_mark(in);
    for (gm_cursor line, rest = *in;
         !header->data.at && header->lines <= GM_MOST_FILLER && gm_next_line(&rest, &line); *in = rest) {
        gm_cursor keyword = gm_next_word(&line), *entry = entry_for(header, keyword);
        if (gm_left(&keyword) && *keyword.at < 'A' && *keyword.at != '#')
            return;
        header->lines++;
        if (entry)
            *entry = gm_trimmed(line);
    }
}

static gm_match detect_pcd(gm_cursor head)
{
    pcd_header header = {0};
    gm_cursor rest = head;
    scan_header(&rest, &header);
    if (header.fields.at && header.data.at && (header.points.at || header.width.at))
        return GM_SURE;
    return gm_starts_with(head, "# .PCD") || gm_starts_with(head, "VERSION .") ||
                   gm_starts_with(head, "VERSION 0.") || (header.fields.at && header.size.at)
               ? GM_LIKELY
               : GM_NO_MATCH;
}

/* Takes the next number of a line. A line that is not there leaves *number as it is. */
static bool next_count(gm_cursor *entry, const char *keyword, uint64_t *number, gm_error *err)
{
    if (!entry->at)
        return true;
    gm_cursor word = gm_next_word(entry);
    return gm_read_count(word, number) ||
           gm_fail(err, GM_BAD_INPUT, "the header's %s line has '%.*s' where a whole number was expected",
                   keyword, GM_QUOTED(word));
}

static bool read_field(pcd_reader *pcd, pcd_header *header, gm_cursor name, gm_error *err)
{
    uint64_t size = 4, count = 1;
    gm_cursor letter = header->type.at ? gm_next_word(&header->type) : gm_span_of("F");
    if (!next_count(&header->size, "SIZE", &size, err) || !next_count(&header->count, "COUNT", &count, err))
        return gm_fail_at(err, "the field '%.*s'", GM_QUOTED(name));
    gm_type type = gm_left(&letter) == 1 ? gm_type_sized(*letter.at, size) : GM_ABSENT;
    if (type == GM_ABSENT || count > GM_MAX_STRIDE)
        return gm_fail(err, GM_BAD_INPUT,
                       "the field '%.*s' has TYPE '%.*s', SIZE %" PRIu64 " and COUNT %" PRIu64
                       "; expected I, U or F, a size of 1, 2, 4 or 8, and a count up to %d",
                       GM_QUOTED(name), GM_QUOTED(letter), size, count, GM_MAX_STRIDE);
    /* A COUNT of 0 is no field at all, but old converters wrote it for 1, as a coordinate must have. */
    if (count == 0 && (gm_equals(name, "x") || gm_equals(name, "y") || gm_equals(name, "z")))
        count = 1;
    if (count == 0)
        return true;
    size_t index = pcd->columns.count;
    if (!gm_columns_add(&pcd->columns, name, (gm_field){.type = (uint8_t)type}, err))
        return false;
    pcd->counts[index] = (uint32_t)count;
    pcd->sizes[index] = (uint32_t)(count * size);
    return true;
}

static bool read_point_count(pcd_reader *pcd, pcd_header *header, gm_error *err)
{
    uint64_t width = 0, height = 1, area;
    if (!header->points.at && !header->width.at)
        return gm_fail(err, GM_BAD_INPUT, "the header needs a POINTS or a WIDTH line");
    if (!next_count(&header->points, "POINTS", &pcd->points, err) ||
        !next_count(&header->width, "WIDTH", &width, err) ||
        !next_count(&header->height, "HEIGHT", &height, err))
        return false;
    if (__builtin_mul_overflow(width, height, &area))
        area = UINT64_MAX;
    if (pcd->points == 0)
        pcd->points = area;
    else if (area && area != pcd->points)
        gm_warn(pcd->stage.source->input.warnings,
                "the PCD header has POINTS %" PRIu64 " but WIDTH times HEIGHT is %" PRIu64
                "; POINTS was used",
                pcd->points, area);
    return true;
}

static bool read_header(pcd_reader *pcd, pcd_header *header, gm_error *err)
{
    if (!header->fields.at)
        return gm_fail(err, GM_BAD_INPUT, "the header needs a FIELDS line before DATA");
    while (gm_left(&header->fields))
        if (!read_field(pcd, header, gm_next_word(&header->fields), err))
            return false;
    if (gm_left(&header->size) || gm_left(&header->type))
        return gm_fail(err, GM_BAD_INPUT,
                       "the header's SIZE and TYPE lines must have one entry for each of FIELDS");
    gm_cursor encoding = gm_next_word(&header->data);
    for (pcd_place place = ASCII; place <= COMPRESSED; place++)
        if (gm_equals(encoding, encodings[place]))
            pcd->place = place;
    if (pcd->place == HEADER)
        return gm_fail(err, GM_BAD_INPUT,
                       "line %" PRIu64 ": DATA is '%.*s'; expected ascii, binary or binary_compressed",
                       header->lines, GM_QUOTED(encoding));
    gm_source_note_variant(pcd->stage.source, "%s", encodings[pcd->place]);
    gm_source_ignore_fields(pcd->stage.source, "PCD");
    pcd->rows.lines = header->lines;
    return read_point_count(pcd, header, err);
}

/* Puts the fields side by side, in entries or in bytes, and returns their extent. */
static uint64_t place_fields(pcd_reader *pcd, const uint32_t *extents)
{
    uint64_t offset = 0;
    for (size_t i = 0; i < pcd->columns.count; offset += extents[i++])
        pcd->columns.items[i].field.offset = (uint32_t)offset;
    return offset;
}

/* Writers differ on whether padding is stored in ascii and compressed data. */
static void drop_padding(pcd_reader *pcd)
{
    size_t kept = 0;
    for (size_t i = 0; i < pcd->columns.count; i++) {
        pcd->counts[kept] = pcd->counts[i];
        pcd->sizes[kept] = pcd->sizes[i];
        pcd->columns.items[kept] = pcd->columns.items[i];
        kept += strcmp(pcd->columns.items[i].name, "_") != 0;
    }
    pcd->columns.count = kept;
}

static bool start_ascii(pcd_reader *pcd, gm_cursor first_row, gm_error *err)
{
    if (gm_count_words(first_row) < place_fields(pcd, pcd->counts))
        drop_padding(pcd);
    gm_rows *rows = &pcd->rows;
    rows->entries = rows->least_entries = rows->most_entries = place_fields(pcd, pcd->counts);
    rows->way_out = "check FIELDS and COUNT in the header";
    return gm_packer_start(&rows->packer, pcd->stage.source, &pcd->columns, err);
}

static bool read_ascii(pcd_reader *pcd, gm_cursor *in, gm_error *err)
{
    if (pcd->rows.entries == 0) {
        gm_cursor rest = *in, line = gm_span_of("");
        gm_skip_spaces(&rest);
        if (!gm_next_line(&rest, &line) && !in->last)
            return true;
        if (!start_ascii(pcd, gm_trimmed(line), err))
            return false;
    }
    return gm_rows_read(&pcd->rows, &pcd->stage, in, err) &&
           (!in->last || gm_rows_check_count(&pcd->rows, &pcd->stage, in, pcd->points, err));
}

static bool read_compressed(pcd_reader *pcd, gm_cursor *in, gm_error *err)
{
    gm_source *source = pcd->stage.source;
    if (gm_left(in) < 8)
        return gm_await(in, "the size of the compressed block", err);
    uint64_t packed = gm_peek(in, 0, 4), size = gm_peek(in, 4, 4);
    if (size != (gm_u128)pcd->points * place_fields(pcd, pcd->sizes))
        drop_padding(pcd);
    uint64_t stride = place_fields(pcd, pcd->sizes);
    if (size != (gm_u128)pcd->points * stride || size > packed * LZF_BEST_RATIO || size == 0)
        return gm_fail(err, GM_BAD_INPUT,
                       "byte %" PRIu64 ": a block of %" PRIu64 " bytes that expands to %" PRIu64
                       " cannot be the header's %" PRIu64 " points of %" PRIu64
                       " bytes; write the file again",
                       gm_offset(in), packed, size, pcd->points, stride);
    pcd->stage.holds_points = true;
    if (gm_left(in) - 8 < packed)
        return gm_await(in, "more of the compressed block", err);
    if (!gm_source_expand(source, size, err) ||
        !gm_source_describe_columns(source, &pcd->columns, stride, err))
        return false;

    gm_buffer planes = {0};
    if (!gm_buffer_reserve(&planes, size, err))
        return false;
    bool written =
        lzf_decompress(in->at + 8, (unsigned)packed, planes.bytes, (unsigned)size) == size
            ? gm_write_planes(source, planes.bytes, pcd->points, pcd->sizes, pcd->columns.count, err)
            : gm_fail(err, GM_BAD_INPUT,
                      "the compressed block at byte %" PRIu64 " is damaged; copy the file again",
                      gm_offset(in));
    gm_buffer_free(&planes);
    in->at += 8 + packed;
    pcd->place = REST;
    return written;
}

static bool start(pcd_reader *pcd, gm_cursor *in, gm_error *err)
{
    pcd_header header = {0};
    gm_cursor rest = *in, line;
    scan_header(&rest, &header);
    if ((header.data.at || header.lines > GM_MOST_FILLER) &&
        !gm_source_count_header(pcd->stage.source, header.lines, err))
        return false;
    if (!header.data.at && gm_next_line(&rest, &line))
        return gm_fail(err, GM_BAD_INPUT, "line %" PRIu64 ": expected the header to go on up to a DATA line",
                       header.lines + 1);
    if (!header.data.at)
        return gm_await(in, "the header's DATA line", err);
    if (!read_header(pcd, &header, err))
        return false;
    if (pcd->place == ASCII)
        pcd->rows.notation =
            gm_notation_under_header(gm_head_of(in), pcd->stage.source->input.options.decimal_mark);
    in->at = gm_after_header(*in, rest.at);
    if (pcd->place == COMPRESSED && pcd->points == 0)
        pcd->place = BINARY;
    return pcd->place != BINARY ||
           gm_source_describe_columns(pcd->stage.source, &pcd->columns, place_fields(pcd, pcd->sizes), err);
}

static bool read_pcd(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    pcd_reader *pcd = (pcd_reader *)stage;
    if (pcd->place == HEADER && !start(pcd, in, err))
        return false;
    if (pcd->place == ASCII)
        return read_ascii(pcd, in, err);
    if (pcd->place == BINARY && !gm_pass_records(stage, in, pcd->points, &pcd->written, err))
        return false;
    if (pcd->place == COMPRESSED && !read_compressed(pcd, in, err))
        return false;
    if (pcd->place == BINARY || pcd->place == REST)
        gm_skip_rest(stage, in);
    return true;
}

static void close_pcd(gm_stage *stage)
{
    gm_rows_free(&((pcd_reader *)stage)->rows);
}

const gm_format gm_pcd_format = {.name = "pcd",
                                 .title = "PCD",
                                 .size = sizeof(pcd_reader),
                                 .detect = detect_pcd,
                                 .read = read_pcd,
                                 .close = close_pcd};
