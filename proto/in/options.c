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

/* FX,FY,CX,CY, or the camera's matrix by rows. */
static bool parse_intrinsics(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    double k[16];
    size_t count;
    if (!gm_parse_list(text, k, GM_COUNT_OF(k), &count, err))
        return gm_fail_at(err, "expected FX,FY,CX,CY");
    bool is_matrix = count == 9 && k[1] == 0 && k[3] == 0 && k[6] == 0 && k[7] == 0 && k[8] == 1;
    if (count != 4 && !is_matrix)
        return gm_fail(err, GM_BAD_INPUT, "expected FX,FY,CX,CY, or the matrix FX,0,CX,0,FY,CY,0,0,1");
    gm_camera *camera = &((gm_input_options *)settings)->camera;
    *camera = (gm_camera){k[0], k[is_matrix ? 4 : 1], k[2], k[is_matrix ? 5 : 3], .width = camera->width};
    return (camera->fx > 0 && camera->fy > 0) ||
           gm_fail(err, GM_BAD_INPUT,
                   "the focal lengths FX and FY must be above 0; a CameraInfo has 0 until its camera is "
                   "calibrated");
}

static bool parse_depth_scale(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    return gm_parse_number_within(text, 1e-12, 1e6, &((gm_input_options *)settings)->depth_scale, err);
}

static bool parse_width(GM_UNUSED const gm_option *row, const char *text, void *settings, gm_error *err)
{
    uint64_t width;
    if (!gm_parse_integer(text, 1, GM_MAX_IMAGE_SIDE, &width, err))
        return false;
    ((gm_input_options *)settings)->camera.width = (uint32_t)width;
    return true;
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
    {"intrinsics", GM_INPUT_OPTIONS, parse_intrinsics,
     .meaning = "FX,FY,CX,CY of the camera whose depth image the body is."},
    {"depth_scale", GM_INPUT_OPTIONS, parse_depth_scale,
     .meaning = "The length of a stored depth of 1; else 0.001 for whole numbers and 1 for floats."},
    {"width", GM_INPUT_OPTIONS, parse_width, .meaning = "The pixels in a row of a headerless depth image."},
    {0},
};
