/* proto/in/options.c: the options that say how to read a body. */
#include <stdlib.h>

#include "proto/in/fields.h"
#include "proto/in/formats.h"

static bool parse_input(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    const gm_format *format = gm_format_named(text, err);
    ((gm_input_options *)settings)->format = format ? format->name : NULL;
    return format != NULL;
}

/* Parsed here only to be refused early, as in a preset; the reader parses it again. */
static bool parse_fields(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    gm_columns *columns = malloc(sizeof *columns);
    uint32_t size;
    bool valid = columns ? gm_fields_parse(text, columns, &size, err) : gm_out_of_memory(err);
    free(columns);
    ((gm_input_options *)settings)->fields = text;
    return valid;
}

static bool parse_stride(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    uint64_t stride;
    if (!gm_parse_integer(text, 1, GM_MAX_STRIDE, &stride, err))
        return false;
    ((gm_input_options *)settings)->stride = (uint32_t)stride;
    return true;
}

static bool parse_endian(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    static const char *const orders[] = {"little", "big"};
    size_t index;
    if (!GM_PARSE_NAME(text, orders, &index, err))
        return false;
    ((gm_input_options *)settings)->big_endian = index == 1;
    return true;
}

static bool parse_decimal_mark(GM_UNUSED const gm_option *row, const char *text, void *settings,
                               gm_error *err)
{
    static const char *const marks[] = {"point", "comma"};
    size_t index;
    if (!GM_PARSE_NAME(text, marks, &index, err))
        return false;
    ((gm_input_options *)settings)->decimal_mark = ".,"[index];
    return true;
}

static bool parse_value(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    ((gm_input_options *)settings)->value = text;
    return text[0] || gm_fail(err, GM_BAD_INPUT, "expected the name of a field, such as intensity");
}

static bool parse_time(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    ((gm_input_options *)settings)->time = text;
    return text[0] || gm_fail(err, GM_BAD_INPUT, "expected the name of a field, such as t");
}

const gm_option gm_input_option_table[] = {
    {"input", GM_INPUT_OPTIONS, parse_input, .meaning = "The body's format, in place of detecting it."},
    {"fields", GM_INPUT_OPTIONS, parse_fields, .meaning = "The columns or binary fields of a point."},
    {"stride", GM_INPUT_OPTIONS, parse_stride, .meaning = "The bytes of a binary point."},
    {"endian", GM_INPUT_OPTIONS, parse_endian, .meaning = "The byte order of binary points.",
     .standard = "little"},
    {"value", GM_INPUT_OPTIONS, parse_value, .meaning = "The field that statistics are of, in place of z."},
    {"time", GM_INPUT_OPTIONS, parse_time, .meaning = "The field with each point's time, for end_pose."},
    {"decimal_mark", GM_INPUT_OPTIONS, parse_decimal_mark,
     .meaning = "What stands before a fraction in text."},
    {0},
};
