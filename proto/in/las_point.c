#include "proto/in/las_point.h"

const gm_las_shape gm_las_shapes[GM_LAS_FORMATS] = {
    {20, 0, 0, 0},  {28, 20, 0, 0},  {26, 0, 20, 0},   {34, 20, 28, 0}, {57, 20, 0, 0},   {63, 20, 28, 0},
    {30, 22, 0, 0}, {36, 22, 30, 0}, {38, 22, 30, 36}, {59, 22, 0, 0},  {67, 22, 30, 36},
};

#define FLAGS(at, first, count)                                                                              \
    {                                                                                                        \
        .offset = (at), .type = GM_U8, .first_bit = (first), .bits = (count)                                 \
    }

/* The field in formats 0 to 5, and in 6 to 10. */
static const struct {
    const char *name;
    gm_field legacy, extended;
} standard_fields[] = {
    {"x", {.offset = 0, .type = GM_I32}, {.offset = 0, .type = GM_I32}},
    {"y", {.offset = 4, .type = GM_I32}, {.offset = 4, .type = GM_I32}},
    {"z", {.offset = 8, .type = GM_I32}, {.offset = 8, .type = GM_I32}},
    {"intensity", {.offset = 12, .type = GM_U16}, {.offset = 12, .type = GM_U16}},
    {"classification", FLAGS(15, 0, 5), {.offset = 16, .type = GM_U8}},
    {"return_number", FLAGS(14, 0, 3), FLAGS(14, 0, 4)},
    {"number_of_returns", FLAGS(14, 3, 3), FLAGS(14, 4, 4)},
    {"scan_angle", {.offset = 16, .type = GM_I8}, {.offset = 18, .type = GM_I16, .scale = 0.006}},
    {"user_data", {.offset = 17, .type = GM_U8}, {.offset = 17, .type = GM_U8}},
    {"point_source_id", {.offset = 18, .type = GM_U16}, {.offset = 20, .type = GM_U16}},
    {"withheld", FLAGS(15, 7, 1), FLAGS(15, 2, 1)},
    {"synthetic", FLAGS(15, 5, 1), FLAGS(15, 0, 1)},
    {"key_point", FLAGS(15, 6, 1), FLAGS(15, 1, 1)},
    {"overlap", {.type = GM_ABSENT}, FLAGS(15, 3, 1)},
    {"scanner_channel", {.type = GM_ABSENT}, FLAGS(15, 4, 2)},
    {"scan_direction_flag", FLAGS(14, 6, 1), FLAGS(15, 6, 1)},
    {"edge_of_flight_line", FLAGS(14, 7, 1), FLAGS(15, 7, 1)},
};

static void add(gm_columns *columns, const char *name, gm_field field)
{
    gm_column *column = &columns->items[columns->count++];
    gm_column_rename(column, gm_span_of(name));
    column->field = field;
}

void gm_las_columns(gm_columns *columns, unsigned format, unsigned minor_version)
{
    static const char *const channels[] = {"red", "green", "blue"};
    const gm_las_shape *shape = &gm_las_shapes[format];
    bool extended = format >= GM_LAS_FIRST_EXTENDED;
    for (size_t i = 0; i < GM_COUNT_OF(standard_fields); i++) {
        gm_field field = extended ? standard_fields[i].extended : standard_fields[i].legacy;
        /* In LAS 1.0 the class has the whole byte that later holds flags too. */
        if (minor_version == 0 && !extended && field.offset == 15)
            field = (gm_field){.offset = 15, .type = field.first_bit ? GM_ABSENT : GM_U8};
        if (field.type != GM_ABSENT)
            add(columns, standard_fields[i].name, field);
    }
    if (shape->time_at)
        add(columns, "gps_time", (gm_field){.offset = shape->time_at, .type = GM_F64});
    for (unsigned i = 0; shape->color_at && i < 3; i++)
        add(columns, channels[i], (gm_field){.offset = shape->color_at + 2 * i, .type = GM_U16});
    if (shape->infrared_at)
        add(columns, "nir", (gm_field){.offset = shape->infrared_at, .type = GM_U16});
}

/* A descriptor has it before scaling, widened to 64 bits. */
static double no_data_of(unsigned type, uint64_t word)
{
    if (type == GM_F32)
        return (float)gm_double_of(word);
    /* Not every writer extends the sign, and the field's own bytes are right either way. */
    return gm_field_read(&(gm_field){.type = (uint8_t)type}, (const uint8_t *)&word);
}

bool gm_las_add_extra_columns(gm_columns *columns, gm_cursor record, uint32_t offset, uint32_t stride,
                              gm_error *err)
{
    enum { ENTRY_SIZE = 192, NAME_AT = 4, NAME_SIZE = 32, NO_DATA_AT = 40, SCALE_AT = 112, SHIFT_AT = 136 };
    enum { HAS_NO_DATA = 1, HAS_SCALE = 8, HAS_SHIFT = 16, LAST_TYPE = 30 };
    static const uint8_t types[] = {GM_U8,  GM_I8,  GM_U16, GM_I16, GM_U32,
                                    GM_I32, GM_U64, GM_I64, GM_F32, GM_F64};
    for (; gm_left(&record) >= ENTRY_SIZE && record.at[2] <= LAST_TYPE; record.at += ENTRY_SIZE) {
        unsigned code = record.at[2], options = record.at[3];
        if (code == 0) {
            offset += options; /* Bytes with no type keep their number here. */
            continue;
        }
        /* Codes past 10 are pairs and triples, of which the first item is used. */
        gm_field field = {.offset = offset, .type = types[(code - 1) % 10]};
        offset += gm_type_size(field.type) * ((code - 1) / 10 + 1);
        if (offset > stride)
            break;
        if (options & HAS_NO_DATA)
            field.no_data = ~gm_bits_of(no_data_of(field.type, gm_peek(&record, NO_DATA_AT, 8)));
        if (options & (HAS_SCALE | HAS_SHIFT)) {
            field.scale = options & HAS_SCALE ? gm_double_of(gm_peek(&record, SCALE_AT, 8)) : 1;
            field.shift = options & HAS_SHIFT ? gm_double_of(gm_peek(&record, SHIFT_AT, 8)) : 0;
        }
        if (!gm_columns_add(columns, gm_span(record.at + NAME_AT, record.at + NAME_AT + NAME_SIZE), field,
                            err))
            return false;
    }
    return true;
}
