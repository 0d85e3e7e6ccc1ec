/* proto/in/npy.c: NumPy's array file: a Python dictionary that describes the array, then its bytes. */
#include "proto/in/npy.h"

#include <inttypes.h>
#include <stdio.h>

#include "proto/in/axes.h"
#include "proto/in/fields.h"
#include "proto/in/formats.h"
#include "proto/in/image.h"
#include "proto/in/planes.h"

enum { SHORTEST_HEAD = 12, MAX_HEADER = 1 << 20 };
enum { MAX_NESTING = 8, WIDEST_LIKELY_POINT = 32, MOST_LIKELY_FIELDS = 8 };

static const char magic[] = "\x93NUMPY";

typedef struct {
    size_t dimensions;
    uint64_t first, second, last, items; /* Extents, and the product of all. */
} npy_shape;

typedef struct {
    gm_stage stage;
    bool started, by_column;
    gm_columns columns;
    uint64_t stride, points, written;
    size_t item_size; /* Of an image in Fortran order. */
} npy_reader;

static gm_match detect_npy(gm_cursor head)
{
    if (!gm_starts_with(head, magic))
        return GM_NO_MATCH;
    return gm_contains(head, "descr") ? GM_SURE : GM_LIKELY;
}

static bool accept(gm_cursor *text, const char *symbol)
{
    gm_skip_spaces(text);
    return gm_take(text, symbol);
}

static bool parse_string(gm_cursor *text, gm_cursor *string)
{
    accept(text, "u");
    if (!gm_take(text, "'") && !gm_take(text, "\""))
        return false;
    const uint8_t *end = memchr(text->at, text->at[-1], gm_left(text));
    if (!end)
        return false;
    *string = gm_span(text->at, end);
    text->at = end + 1;
    return true;
}

static bool parse_count(gm_cursor *text, uint64_t *count)
{
    gm_skip_spaces(text);
    const uint8_t *start = text->at;
    while (text->at < text->end && gm_is_digit(*text->at))
        text->at++;
    return gm_read_count(gm_span(start, text->at), count);
}

static bool parse_shape(gm_cursor *text, npy_shape *shape)
{
    *shape = (npy_shape){.items = 1};
    if (!accept(text, "("))
        return false;
    for (; !accept(text, ")"); accept(text, ",")) {
        if (!parse_count(text, &shape->last) ||
            __builtin_mul_overflow(shape->items, shape->last, &shape->items))
            return false;
        gm_take(text, "L"); /* Python 2's long. */
        if (shape->dimensions < 2)
            *(shape->dimensions ? &shape->second : &shape->first) = shape->last;
        shape->dimensions++;
    }
    return true;
}

/* Reads a code such as '<f4'. What is no number, such as a string, has a size but no type. */
static bool parse_type(gm_cursor *text, gm_field *field, uint64_t *size)
{
    gm_cursor code;
    if (!parse_string(text, &code) || gm_left(&code) < 2)
        return false;
    *field = (gm_field){.big_endian = *code.at == '>'};
    code.at += strchr("<>|=", *code.at) != NULL;
    uint8_t kind = *code.at++;
    if (kind == 'O' || !parse_count(&code, size) || *size > GM_MAX_STRIDE)
        return false;
    if (kind == 'U')
        *size *= 4;
    else
        field->type = (uint8_t)gm_type_sized(kind == 'b'                  ? 'u'
                                             : kind == 'M' || kind == 'm' ? 'i'
                                                                          : kind,
                                             *size);
    return true;
}

/* A field with several items, as in ('position', 'f4', (3,)), gives a column for each of the first few. */
static void name_item(gm_cursor name, uint64_t item, char text[GM_NAME_SIZE])
{
    static const char *const channels[] = {"red", "green", "blue"};
    gm_cursor positions = gm_span_of("xyz position positions pos point points coords coordinates");
    snprintf(text, GM_NAME_SIZE, "%.*s%d", (int)GM_MIN(gm_left(&name), 40), (const char *)name.at, (int)item);
    while (gm_left(&positions) && item < 3) {
        gm_cursor known = gm_next_word(&positions);
        if (gm_left(&known) == gm_left(&name) && memcmp(known.at, name.at, gm_left(&name)) == 0)
            snprintf(text, GM_NAME_SIZE, "%c", "xyz"[item]);
    }
    if (item < 3 && (gm_equals(name, "rgb") || gm_equals(name, "rgba") || gm_equals(name, "color")))
        snprintf(text, GM_NAME_SIZE, "%s", channels[item]);
}

static bool parse_fields(npy_reader *npy, gm_cursor *text, int depth);

/* ('name', type) or ('name', type, shape), where the name may be ('title', 'name') and the type a list. */
static bool parse_field(npy_reader *npy, gm_cursor *text, int depth)
{
    gm_cursor name;
    bool titled = accept(text, "(");
    if (!parse_string(text, &name) ||
        (titled && !(accept(text, ",") && parse_string(text, &name) && accept(text, ")"))) ||
        !accept(text, ","))
        return false;
    uint64_t start = npy->stride, size = 0;
    gm_field field = {0};
    npy_shape shape = {.items = 1};
    if (!(accept(text, "[") ? parse_fields(npy, text, depth + 1) : parse_type(text, &field, &size)) ||
        (accept(text, ",") && !parse_shape(text, &shape)) || shape.items > GM_MAX_STRIDE)
        return false;
    size += npy->stride - start;
    npy->stride = start + size * shape.items;
    for (uint64_t item = 0; field.type && item < GM_MIN(shape.items, 4); item++) {
        char numbered[GM_NAME_SIZE];
        gm_error too_many;
        name_item(name, item, numbered);
        field.offset = (uint32_t)(start + item * size);
        if (!gm_columns_add(&npy->columns, shape.items > 1 ? gm_span_of(numbered) : name, field, &too_many))
            return false;
    }
    return npy->stride <= GM_MAX_STRIDE && accept(text, ")");
}

static bool parse_fields(npy_reader *npy, gm_cursor *text, int depth)
{
    for (; !accept(text, "]"); accept(text, ","))
        if (depth > MAX_NESTING || !accept(text, "(") || !parse_field(npy, text, depth))
            return false;
    return true;
}

typedef struct {
    npy_shape shape;
    bool has_shape, has_type, structured, fortran;
    gm_field item; /* Of an array that is not structured. */
    uint64_t item_size;
} npy_header;

static bool parse_entry(npy_reader *npy, gm_cursor *text, npy_header *header)
{
    gm_cursor key;
    if (!parse_string(text, &key) || !accept(text, ":"))
        return false;
    if (gm_equals(key, "shape"))
        return header->has_shape = parse_shape(text, &header->shape);
    if (gm_equals(key, "fortran_order"))
        return (header->fortran = accept(text, "True")) || accept(text, "False");
    if (!gm_equals(key, "descr") || header->has_type)
        return false;
    header->has_type = true;
    header->structured = accept(text, "[");
    return header->structured ? parse_fields(npy, text, 0)
                              : parse_type(text, &header->item, &header->item_size);
}

static bool parse_header(npy_reader *npy, gm_cursor *text, npy_header *header)
{
    if (!accept(text, "{"))
        return false;
    for (; !accept(text, "}"); accept(text, ","))
        if (!parse_entry(npy, text, header))
            return false;
    return header->has_shape && header->has_type;
}

static bool add_items(npy_reader *npy, const npy_header *header, uint64_t count, gm_error *err)
{
    if (header->item.type == GM_ABSENT)
        return gm_fail(err, GM_BAD_INPUT,
                       "the array does not hold plain numbers; save array.astype('float64')");
    gm_field field = header->item;
    for (; npy->columns.count < count; field.offset += (uint32_t)header->item_size)
        if (!gm_columns_add(&npy->columns, gm_span_of(""), field, err))
            return false;
    npy->stride = field.offset;
    return true;
}

/* The last axis holds a point's fields. */
static bool lay_out_plain(npy_reader *npy, const npy_header *header, gm_error *err)
{
    const gm_source *source = npy->stage.source;
    npy_shape shape = header->shape;
    if (shape.dimensions == 1 && shape.items == 0)
        shape.last = GM_MAX(source->given.count, 3);
    if (!add_items(npy, header, GM_MIN(shape.last, (uint64_t)GM_MAX_COLUMNS), err))
        return false;
    if (shape.dimensions == 1 && shape.items &&
        (shape.last < 3 || shape.last > GM_MAX(4, source->given.count)))
        return gm_fail(err, GM_BAD_INPUT,
                       "the array is flat, with shape (%" PRIu64
                       ",); save array.reshape(-1, 3), or however many fields a point has",
                       shape.last);
    bool transposed = shape.first >= 3 && shape.first <= MOST_LIKELY_FIELDS &&
                      shape.last > WIDEST_LIKELY_POINT && source->given.count == 0;
    if (shape.last < 3 || shape.last > GM_MAX_COLUMNS || transposed)
        return gm_fail(err, GM_BAD_INPUT,
                       "the array's last axis has %" PRIu64
                       " items; expected x, y, z and any other fields there, as in shape (N, 3)%s%s",
                       shape.last, transposed ? ": save array.T" : "",
                       shape.dimensions > 1 ? "; a depth image needs intrinsics=FX,FY,CX,CY" : "");
    if (shape.dimensions == 2 && shape.last > WIDEST_LIKELY_POINT)
        gm_warn(source->input.warnings,
                "the array's rows of %" PRIu64 " numbers were read as points; if it is a depth image, give "
                "intrinsics=FX,FY,CX,CY",
                shape.last);
    npy->points = shape.items / shape.last;
    npy->by_column = npy->stage.holds_points = header->fortran;
    return gm_source_name_columns(source, &npy->columns, err);
}

/* (H, W), of depths or structured, or (H, W, C) with `fields` to name the C. */
static bool describe_image(npy_reader *npy, const npy_header *header, gm_error *err)
{
    gm_source *source = npy->stage.source;
    npy_shape shape = header->shape;
    if (shape.dimensions != 2 && (shape.dimensions != 3 || header->structured))
        return gm_fail(err, GM_BAD_INPUT,
                       "with intrinsics the array is a depth image, of shape (H, W), or plain (H, W, C); "
                       "this has %zu dimensions",
                       shape.dimensions);
    uint64_t count = shape.dimensions == 3 ? shape.last : 1;
    if (header->structured) {
        gm_source_ignore_fields(source, "a structured array");
    } else if (count != 1 && !gm_find_depth(&source->given)) {
        return gm_fail(
            err, GM_BAD_INPUT,
            "with intrinsics the array is a depth image, of shape (H, W, C), and its pixels have %" PRIu64
            " numbers; name them, as in fields=depth,label",
            count);
    } else if (!add_items(npy, header, count, err) ||
               (count != 1 && !gm_source_name_columns(source, &npy->columns, err))) {
        return false;
    } else if (count == 1) {
        gm_column_rename(&npy->columns.items[0], gm_span_of("depth"));
    }
    npy->points = shape.first * shape.second;
    npy->by_column = npy->stage.holds_points = header->fortran;
    npy->item_size = header->structured ? npy->stride : header->item_size;
    gm_source_note_variant(source, "%" PRIu64 "x%" PRIu64 " pixels", shape.second, shape.first);
    return gm_describe_image(source, &npy->columns, npy->stride, shape.second, shape.first, err);
}

/* Needs SHORTEST_HEAD bytes. Version 1 gives the text's length in two bytes, and later ones in four. */
static uint64_t find_data(const gm_cursor *head, uint64_t *text_at)
{
    uint32_t length_size = head->at[6] == 1 ? 2 : 4;
    *text_at = 8 + length_size;
    return *text_at + gm_peek(head, 8, length_size);
}

static bool start(npy_reader *npy, gm_cursor *in, gm_error *err)
{
    gm_source *source = npy->stage.source;
    if (gm_left(in) < SHORTEST_HEAD)
        return gm_await(in, "the header", err);
    uint64_t text_at, data_at = find_data(in, &text_at);
    if (!gm_starts_with(*in, magic) || data_at > MAX_HEADER)
        return gm_fail(err, GM_BAD_INPUT, "byte 0: expected the start of a file that numpy.save wrote");
    if (gm_left(in) < data_at)
        return gm_await(in, "the rest of the header", err);

    gm_cursor text = gm_span(in->at + text_at, in->at + data_at);
    npy_header header = {0};
    if (!parse_header(npy, &text, &header))
        return gm_fail(
            err, GM_BAD_INPUT,
            "byte %td: expected the description of an array of numbers; one of Python objects must be "
            "saved as array.astype('float64')",
            text.at - in->at);
    in->at += data_at;
    npy->started = true;
    if (gm_expects_image(source))
        return describe_image(npy, &header, err);
    npy->points = header.shape.items;
    if (header.structured)
        gm_source_ignore_fields(source, "a structured array");
    else if (!lay_out_plain(npy, &header, err))
        return false;
    gm_source_note_variant(source, "%s",
                           header.structured ? "structured"
                           : npy->by_column  ? "Fortran order"
                                             : "C order");
    return gm_source_describe_columns(source, &npy->columns, npy->stride, err);
}

static bool read_by_column(npy_reader *npy, gm_cursor *in, gm_error *err)
{
    if (gm_left(in) / npy->stride < npy->points)
        return gm_await(in, "the rest of the array", err);
    uint32_t sizes[GM_MAX_COLUMNS];
    for (size_t i = 0; i < npy->columns.count; i++)
        sizes[i] = gm_type_size(npy->columns.items[i].field.type);
    const uint8_t *data = in->at;
    npy->by_column = false;
    npy->written = npy->points * npy->stride;
    in->at += npy->written;
    gm_source *source = npy->stage.source;
    if (gm_is_image(&source->layout))
        return gm_write_image_by_column(source, data, npy->points / source->layout.camera.width,
                                        npy->item_size, err);
    return gm_write_planes(source, data, npy->points, sizes, npy->columns.count, err);
}

static bool read_npy(gm_stage *stage, gm_cursor *in, gm_error *err)
{
    npy_reader *npy = (npy_reader *)stage;
    if ((!npy->started && !start(npy, in, err)) || (npy->by_column && !read_by_column(npy, in, err)))
        return false;
    if (!npy->started || npy->by_column)
        return true;
    if (!gm_pass_records(stage, in, npy->points, &npy->written, err))
        return false;
    gm_skip_rest(stage, in);
    return true;
}

bool gm_is_npy(gm_cursor head)
{
    return gm_starts_with(head, magic);
}

bool gm_npy_read_header(gm_cursor head, gm_npy_array *array, gm_error *err)
{
    *array = (gm_npy_array){0};
    if (gm_left(&head) < SHORTEST_HEAD)
        return true;
    uint64_t text_at, data_at = find_data(&head, &text_at);
    if (data_at <= MAX_HEADER && gm_left(&head) < data_at)
        return true;
    gm_cursor text = gm_span(head.at + text_at, head.at + GM_MIN(data_at, gm_left(&head)));
    npy_header header = {0};
    if (data_at > MAX_HEADER || !parse_header(&(npy_reader){0}, &text, &header))
        return gm_fail(err, GM_BAD_INPUT,
                       "expected the header of an array of numbers, as numpy.save writes it");
    npy_shape shape = header.shape;
    *array = (gm_npy_array){shape.dimensions, shape.first,    shape.last, shape.items,
                            header.item,      header.fortran, data_at};
    return true;
}

const gm_format gm_npy_format = {
    .name = "npy", .title = "NPY", .size = sizeof(npy_reader), .detect = detect_npy, .read = read_npy};
