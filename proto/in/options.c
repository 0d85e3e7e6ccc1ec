/* proto/in/options.c: the options that say how to read a body. */
#include <stdlib.h>

#include "proto/in/fields.h"
#include "proto/in/formats.h"

static bool parse_input(const char *text, void *settings, gm_error *err)
{
    const gm_format *format = gm_format_named(text, err);
    ((gm_input_options *)settings)->format = format ? format->name : NULL;
    return format != NULL;
}

/* Parsed here only to be refused early, as in a preset; the reader parses it again. */
static bool parse_fields(const char *text, void *settings, gm_error *err)
{
    gm_columns *columns = malloc(sizeof *columns);
    uint32_t size;
    bool valid = columns ? gm_fields_parse(text, columns, &size, err) : gm_out_of_memory(err);
    free(columns);
    ((gm_input_options *)settings)->fields = text;
    return valid;
}

static bool parse_stride(const char *text, void *settings, gm_error *err)
{
    uint64_t stride;
    if (!gm_parse_integer(text, 1, GM_MAX_STRIDE, &stride, err))
        return false;
    ((gm_input_options *)settings)->stride = (uint32_t)stride;
    return true;
}

static bool parse_endian(const char *text, void *settings, gm_error *err)
{
    static const char *const orders[] = {"little", "big"};
    size_t index;
    if (!GM_PARSE_NAME(text, orders, &index, err))
        return false;
    ((gm_input_options *)settings)->big_endian = index == 1;
    return true;
}

static bool parse_decimal_mark(const char *text, void *settings, gm_error *err)
{
    static const char *const marks[] = {"point", "comma"};
    size_t index;
    if (!GM_PARSE_NAME(text, marks, &index, err))
        return false;
    ((gm_input_options *)settings)->decimal_mark = ".,"[index];
    return true;
}

static bool parse_value(const char *text, void *settings, gm_error *err)
{
    ((gm_input_options *)settings)->value = text;
    return text[0] || gm_fail(err, GM_BAD_INPUT, "expected the name of a field, such as intensity");
}

const gm_option gm_input_option_table[] = {
    {"input", parse_input},
    {"fields", parse_fields},
    {"stride", parse_stride},
    {"endian", parse_endian},
    {"value", parse_value},
    {"decimal_mark", parse_decimal_mark},
    {0},
};
