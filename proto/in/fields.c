#include "proto/in/fields.h"

#include <ctype.h>

#include "engine/options/values.h"
#include "proto/in/axes.h"

static const char *const type_names[][3] = {
    [GM_I8] = {"i8", "int8", "char"},        [GM_U8] = {"u8", "uint8", "uchar"},
    [GM_I16] = {"i16", "int16", "short"},    [GM_U16] = {"u16", "uint16", "ushort"},
    [GM_I32] = {"i32", "int32", "int"},      [GM_U32] = {"u32", "uint32", "uint"},
    [GM_I64] = {"i64", "int64", "long"},     [GM_U64] = {"u64", "uint64", "ulong"},
    [GM_F16] = {"f16", "float16", "half"},   [GM_F32] = {"f32", "float32", "float"},
    [GM_F64] = {"f64", "float64", "double"},
};

static const struct {
    const char *name, *fields;
} presets[] = {
    {"xyz", "x:f32,y:f32,z:f32"},
    {"xyzi", "x:f32,y:f32,z:f32,intensity:f32"},
    {"xyzir", "x:f32,y:f32,z:f32,intensity:f32,ring:f32"},
};

gm_type gm_type_named(gm_cursor name)
{
    for (gm_type type = GM_I8; type <= GM_F64; type++)
        for (size_t i = 0; i < GM_COUNT_OF(type_names[0]); i++)
            if (gm_equals(name, type_names[type][i]))
                return type;
    return GM_ABSENT;
}

gm_type gm_type_sized(uint8_t letter, uint64_t size)
{
    for (gm_type type = GM_I8; type <= GM_F64; type++)
        if (type_names[type][0][0] == tolower(letter) && gm_type_size(type) == size)
            return type;
    return GM_ABSENT;
}

/* Reads TYPE or TYPE@OFFSET. Without an offset the field stays where the caller put it. */
static bool parse_placement(char *text, gm_field *field, gm_error *err)
{
    char *at = strchr(text, '@');
    if (at)
        *at = '\0';
    field->type = (uint8_t)gm_type_named(gm_trimmed(gm_span_of(text)));
    if (field->type == GM_ABSENT)
        return gm_fail(err, GM_BAD_INPUT,
                       "'%.40s' is not a type; the types are i8 u8 i16 u16 i32 u32 i64 u64 f16 f32 f64",
                       text);
    uint64_t offset = field->offset;
    if (at && !gm_parse_integer(at + 1, 0, GM_MAX_STRIDE - 8, &offset, err))
        return gm_fail_at(err, "the offset '%.40s'", at + 1);
    field->offset = (uint32_t)offset;
    return true;
}

static bool check_last_against_others(const gm_columns *columns, gm_error *err)
{
    const gm_column *last = &columns->items[columns->count - 1];
    for (const gm_column *other = columns->items; other < last; other++) {
        if (!other->field.type != !last->field.type)
            return gm_fail(err, GM_BAD_INPUT, "'%s' has no type; give every field one, as in x:f32, or none",
                           last->field.type ? other->name : last->name);
        if (last->name[0] && strcmp(last->name, "_") != 0 && strcmp(last->name, other->name) == 0)
            return gm_fail(err, GM_BAD_INPUT, "'%s' is there twice; call a field that is not needed _",
                           last->name);
        bool overlap = other->field.offset < last->field.offset + gm_type_size(last->field.type) &&
                       last->field.offset < other->field.offset + gm_type_size(other->field.type);
        if (overlap && gm_role_of(last->name) <= GM_Z && gm_role_of(other->name) <= GM_Z)
            return gm_fail(err, GM_BAD_INPUT, "%s and %s share bytes; check their offsets and types",
                           other->name, last->name);
    }
    return true;
}

bool gm_fields_parse(const char *text, gm_columns *columns, uint32_t *size, gm_error *err)
{
    if (!strpbrk(text, ",:")) {
        size_t preset;
        if (!GM_PARSE_NAME(text, presets, &preset, err))
            return gm_fail_at(err, "expected a list such as x:f32,y:f32,z:f32, or a preset");
        text = presets[preset].fields;
    }
    char item[2 * GM_NAME_SIZE];
    uint32_t next = 0;
    columns->count = *size = 0;
    while (gm_next_item(&text, item, sizeof item) && (item[0] || text)) {
        gm_field field = {.offset = next};
        char *colon = strrchr(item, ':');
        if (colon) {
            *colon = '\0';
            if (!parse_placement(colon + 1, &field, err))
                return false;
        }
        next = field.offset + gm_type_size(field.type);
        *size = GM_MAX(*size, next);
        if (*size > GM_MAX_STRIDE)
            return gm_fail(err, GM_BAD_INPUT, "a point may have at most %d bytes", GM_MAX_STRIDE);
        if (!gm_columns_add(columns, gm_trimmed(gm_span_of(item)), field, err) ||
            !check_last_against_others(columns, err))
            return false;
    }
    if (gm_find_depth(columns))
        return true;
    gm_layout layout;
    const gm_column *axes[3];
    gm_find_axes(columns, axes);
    return gm_columns_lay_out(columns, axes, 0, &(gm_input_options){0}, &layout, err);
}
