/* proto/in/ply.c: the vertices of a PLY file, ascii or binary. Other elements are walked, not kept. */
#include <inttypes.h>

#include "proto/in/entries.h"
#include "proto/in/fields.h"
#include "proto/in/formats.h"
#include "proto/in/packer.h"

enum { MAX_ELEMENTS = 64, FLUSH_SIZE = 1 << 16 };

typedef enum { NO_ENCODING, ASCII, LITTLE, BIG } ply_encoding;

static const char *const encodings[] = {
    [ASCII] = "ascii", [LITTLE] = "binary_little_endian", [BIG] = "binary_big_endian"};

typedef struct {
    char name[GM_NAME_SIZE];
    uint64_t count;
    size_t first, end; /* Its properties. */
    bool has_list;
} ply_element;

typedef struct {
    gm_stage stage;
    ply_encoding encoding;
    gm_notation notation;
    uint64_t lines;
    gm_columns properties;                /* Of all elements. A list's type is that of its items. */
    uint8_t length_types[GM_MAX_COLUMNS]; /* GM_ABSENT for a property that is no list. */
    ply_element elements[MAX_ELEMENTS];
    size_t element_count;

    const ply_element *vertices; /* NULL until the header is read. */
    gm_columns columns;          /* Their properties that are not lists. */
    size_t element;
    uint64_t done;    /* Items of that element. */
    uint64_t written; /* Bytes of vertices that pass as they are. */
    gm_packer packer;
    double entries[GM_MAX_COLUMNS];
} ply_reader;

static gm_match detect_ply(gm_cursor head)
{
    gm_skip_byte_order_mark(&head);
    if (gm_starts_with(head, "plyformat") || gm_starts_with(head, "plycomment"))
        return GM_LIKELY;
    if (!gm_equals(gm_next_word(&head), "ply"))
        return GM_NO_MATCH;
    for (gm_cursor line; gm_next_line(&head, &line);)
        if (gm_equals(gm_next_word(&line), "element"))
            return GM_SURE;
    return GM_LIKELY;
}

static bool read_type(gm_cursor word, uint8_t *type, gm_error *err)
{
    *type = (uint8_t)gm_type_named(word);
    return *type != GM_ABSENT ||
           gm_fail(err, GM_BAD_INPUT, "expected a type such as float, double, int or uchar, not '%.*s'",
                   GM_QUOTED(word));
}

static bool add_property(ply_reader *ply, gm_cursor line, gm_error *err)
{
    if (ply->element_count == 0)
        return gm_fail(err, GM_BAD_INPUT, "expected an element line before the first property");
    gm_field field = {0};
    uint8_t length_type = GM_ABSENT;
    gm_cursor word = gm_next_word(&line);
    if (gm_equals(word, "list")) {
        if (!read_type(gm_next_word(&line), &length_type, err))
            return false;
        word = gm_next_word(&line);
    }
    if (!read_type(word, &field.type, err) || !gm_columns_add(&ply->properties, gm_trimmed(line), field, err))
        return false;
    ply_element *element = &ply->elements[ply->element_count - 1];
    ply->length_types[element->end++] = length_type;
    element->has_list |= length_type != GM_ABSENT;
    return true;
}

static bool add_element(ply_reader *ply, gm_cursor line, gm_error *err)
{
    if (ply->element_count == MAX_ELEMENTS)
        return gm_fail(err, GM_BAD_INPUT, "there are more than %d elements; save the vertices alone",
                       MAX_ELEMENTS);
    ply_element *element = &ply->elements[ply->element_count++];
    gm_cursor name = gm_next_word(&line), count = gm_next_word(&line);
    memcpy(element->name, name.at, GM_MIN(gm_left(&name), GM_NAME_SIZE - 1));
    element->first = element->end = ply->properties.count;
    return gm_read_count(count, &element->count) ||
           gm_fail(err, GM_BAD_INPUT, "expected the number of '%s' items, not '%.*s'", element->name,
                   GM_QUOTED(count));
}

static bool set_encoding(ply_reader *ply, gm_cursor word, gm_error *err)
{
    for (ply->encoding = ASCII; ply->encoding <= BIG; ply->encoding++)
        if (gm_equals(word, encodings[ply->encoding]))
            return true;
    return gm_fail(err, GM_BAD_INPUT,
                   "the format is '%.*s'; expected ascii, binary_little_endian or binary_big_endian",
                   GM_QUOTED(word));
}

/* Lines with other words are comments, whether or not they say so. */
static bool read_header_line(ply_reader *ply, gm_cursor keyword, gm_cursor line, gm_error *err)
{
    if (gm_equals(keyword, "format"))
        return set_encoding(ply, gm_next_word(&line), err);
    if (gm_equals(keyword, "element"))
        return add_element(ply, line, err);
    if (gm_equals(keyword, "property"))
        return add_property(ply, line, err);
    return (gm_is_text(keyword) && !(gm_left(&keyword) && gm_is_digit(*keyword.at))) ||
           gm_fail(err, GM_BAD_INPUT, "expected end_header before the data");
}

/* Returns the extent of the element's columns, in entries or in bytes. */
static uint32_t gather_columns(ply_reader *ply, const ply_element *element)
{
    uint32_t offset = 0;
    ply->columns.count = 0;
    for (size_t i = element->first; i < element->end; i++) {
        if (ply->length_types[i] != GM_ABSENT)
            continue;
        gm_column *column = &ply->columns.items[ply->columns.count++];
        *column = ply->properties.items[i];
        column->field.offset = offset;
        column->field.big_endian = ply->encoding == BIG;
        offset += ply->encoding == ASCII ? 1 : gm_type_size(column->field.type);
    }
    return offset;
}

static const ply_element *find_vertices(ply_reader *ply)
{
    for (size_t i = 0; i < ply->element_count; i++)
        if (strcasecmp(ply->elements[i].name, "vertex") == 0)
            return &ply->elements[i];
    for (size_t i = 0; i < ply->element_count; i++)
        if (gather_columns(ply, &ply->elements[i]) && gm_columns_have_position(&ply->columns))
            return &ply->elements[i];
    return NULL;
}

static bool describe_vertices(ply_reader *ply, gm_error *err)
{
    gm_source *source = ply->stage.source;
    if (ply->encoding == NO_ENCODING)
        return gm_fail(err, GM_BAD_INPUT, "the header needs a line such as 'format ascii 1.0'");
    if (!(ply->vertices = find_vertices(ply)))
        return gm_fail(err, GM_BAD_INPUT,
                       "the header needs an 'element vertex' with the properties x, y and z");
    gm_source_note_variant(source, "%s", encodings[ply->encoding]);
    gm_source_ignore_fields(source, "PLY");
    uint32_t extent = gather_columns(ply, ply->vertices);
    return ply->encoding == ASCII ? gm_packer_start(&ply->packer, source, &ply->columns, err)
                                  : gm_source_describe_columns(source, &ply->columns, extent, err);
}

static bool read_header(ply_reader *ply, gm_cursor *in, gm_error *err)
{
    ply->lines = ply->element_count = ply->properties.count = 0;
    memset(ply->elements, 0, sizeof ply->elements);
    for (gm_cursor line, rest = *in; gm_next_line(&rest, &line);) {
        gm_cursor keyword = gm_next_word(&line);
        if (++ply->lines > GM_MOST_FILLER || gm_equals(keyword, "end_header")) {
            if (ply->encoding == ASCII)
                ply->notation =
                    gm_notation_under_header(gm_head_of(in), ply->stage.source->input.options.decimal_mark);
            in->at = gm_after_header(*in, rest.at);
            return gm_source_count_header(ply->stage.source, ply->lines, err) && describe_vertices(ply, err);
        }
        if (!read_header_line(ply, keyword, line, err))
            return gm_fail_at(err, "line %" PRIu64, ply->lines);
    }
    return gm_await(in, "end_header", err);
}

static bool read_ascii_vertex(ply_reader *ply, gm_cursor line, gm_error *err)
{
    double *entry = ply->entries;
    for (size_t i = ply->vertices->first; i < ply->vertices->end; i++) {
        gm_cursor word = gm_next_word(&line);
        uint64_t length = 0;
        gm_entry_kind kind =
            ply->length_types[i] ? GM_WORD_ENTRY : gm_read_entry(word, &ply->notation, entry++);
        if (kind == GM_UNCLEAR_ENTRY)
            return gm_fail(err, GM_BAD_INPUT,
                           "'%.*s' could be a fraction or thousands; write all numbers alike, or give "
                           "decimal_mark=point or decimal_mark=comma",
                           GM_QUOTED(word));
        bool valid = ply->length_types[i] ? gm_read_count(word, &length) : kind == GM_NUMBER_ENTRY;
        for (; length && gm_left(&line); length--)
            gm_next_word(&line);
        if (!valid || length)
            return gm_fail(err, GM_BAD_INPUT,
                           "expected the vertex's %s, not '%.*s'; check that the file is whole",
                           ply->properties.items[i].name, GM_QUOTED(word));
    }
    if (gm_left(&line))
        return gm_fail(err, GM_BAD_INPUT,
                       "vertex %" PRIu64
                       " has more values than the header has properties; correct the header",
                       ply->done + 1);
    return gm_packer_add(&ply->packer, ply->stage.source, ply->entries, err);
}

static bool read_ascii_items(ply_reader *ply, const ply_element *element, gm_cursor *in, gm_error *err)
{
    for (gm_cursor line; ply->done < element->count && gm_next_line(in, &line);) {
        ply->lines++;
        line = gm_trimmed(line);
        if (gm_left(&line) == 0)
            ply->lines += gm_skip_empty_lines(in, ' ');
        if (gm_left(&line) == 0 || gm_starts_with(line, "comment"))
            continue;
        if (element == ply->vertices && !read_ascii_vertex(ply, line, err))
            return gm_fail_at(err, "line %" PRIu64, ply->lines);
        ply->done++;
    }
    return true;
}

/* Walks an item, and copies its columns to `record` unless that is NULL. False if it is not all there. */
static bool walk_item(const ply_reader *ply, const ply_element *element, gm_cursor *in, uint8_t *record)
{
    for (size_t i = element->first; i < element->end; i++) {
        gm_field length = {.type = ply->length_types[i], .big_endian = ply->encoding == BIG};
        size_t size = gm_type_size(ply->properties.items[i].field.type);
        if (gm_left(in) < (length.type ? gm_type_size(length.type) : size))
            return false;
        if (length.type) {
            double items = gm_field_read(&length, in->at);
            in->at += gm_type_size(length.type);
            if (!(items >= 0 && items * (double)size <= (double)gm_left(in)))
                return false;
            size *= (size_t)items;
        } else if (record) {
            record = mempcpy(record, in->at, size);
        }
        in->at += size;
    }
    return true;
}

static bool read_binary_items(ply_reader *ply, const ply_element *element, gm_cursor *in, gm_error *err)
{
    gm_source *source = ply->stage.source;
    size_t stride = source->layout.stride;
    bool wanted = element == ply->vertices;
    if (wanted && !element->has_list) {
        bool passed = gm_pass_records(&ply->stage, in, element->count, &ply->written, err);
        ply->done = ply->written / stride;
        return passed;
    }
    if (!element->has_list) {
        uint32_t size = 0;
        for (size_t i = element->first; i < element->end; i++)
            size += gm_type_size(ply->properties.items[i].field.type);
        uint64_t items = GM_MIN(element->count - ply->done, gm_left(in) / GM_MAX(size, 1));
        in->at += items * size;
        ply->done += items;
        return true;
    }
    gm_buffer *records = &ply->packer.records;
    for (gm_cursor rest = *in; ply->done < element->count; ply->done++, *in = rest) {
        if (wanted && !gm_buffer_reserve(records, stride, err))
            return false;
        if (!walk_item(ply, element, &rest, wanted ? records->bytes + records->size : NULL))
            break;
        records->size += wanted ? stride : 0;
        if (records->size >= FLUSH_SIZE && !gm_packer_flush(&ply->packer, source, err))
            return false;
    }
    return true;
}

static bool end_early(ply_reader *ply, const ply_element *element, const gm_cursor *in, gm_error *err)
{
    if (element == ply->vertices)
        return gm_fail_short(in, ply->done, element->count, err);
    /* Tools that strip a mesh of its faces often leave them in the header. */
    if (element > ply->vertices && ply->done == 0 && gm_left(in) == 0) {
        gm_warn(ply->stage.source->input.warnings,
                "the PLY file has all its vertices, but not the '%s' items that its header promises",
                element->name);
        return true;
    }
    return gm_fail(err, GM_BAD_INPUT,
                   "cut off at byte %" PRIu64 ", after %" PRIu64 " of %" PRIu64
                   " '%s' items; send the whole file",
                   in->end_offset, ply->done, element->count, element->name);
}

static bool read_ply(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    ply_reader *ply = (ply_reader *)stage;
    if (!ply->vertices && !read_header(ply, in, err))
        return false;
    if (!ply->vertices)
        return true;
    for (; ply->element < ply->element_count; ply->element++, ply->done = 0) {
        const ply_element *element = &ply->elements[ply->element];
        if (element->first == element->end)
            continue;
        if (!(ply->encoding == ASCII ? read_ascii_items : read_binary_items)(ply, element, in, err))
            return false;
        if (ply->done < element->count && !in->last)
            return true;
        if (!gm_packer_flush(&ply->packer, stage->source, err))
            return false;
        if (ply->done < element->count)
            return end_early(ply, element, in, err);
    }
    gm_skip_rest(stage, in);
    return true;
}

static void close_ply(gm_stage *stage)
{
    gm_buffer_free(&((ply_reader *)stage)->packer.records);
}

const gm_format gm_ply_format = {.name = "ply",
                                 .title = "PLY",
                                 .size = sizeof(ply_reader),
                                 .detect = detect_ply,
                                 .read = read_ply,
                                 .close = close_ply};
