#include "engine/options/types.h"

#include <stdio.h>
#include <strings.h>

#include "grid/cells/estimate.h"
#include "grid/sensors/point.h"

bool gm_number_parser(const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_number_within(text, row->least, row->most, value, err);
}

bool gm_positive_parser(const gm_option *row, const char *text, void *value, gm_error *err)
{
    if (row->may_be_automatic && strcasecmp(text, "auto") == 0) {
        *(double *)value = HUGE_VAL;
        return true;
    }
    return gm_parse_number(text, value, err) &&
           (*(double *)value > 0 || gm_fail(err, GM_BAD_INPUT, "must be above zero, or left out")) &&
           gm_number_parser(row, text, value, err);
}

bool gm_stamp_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_number(text, value, err) &&
           (fabs(*(double *)value) <= GM_STAMP_LIMIT ||
            gm_fail(err, GM_BAD_INPUT,
                    "a stamp is in seconds, and this is too many; is it in milliseconds or nanoseconds?"));
}

bool gm_whole_parser(const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_integer(text, (uint64_t)row->least, (uint64_t)row->most, value, err);
}

bool gm_bytes_parser(const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_bytes(text, row->least, value, err);
}

bool gm_flag_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_bool(text, value, err);
}

bool gm_choice_parser(const gm_option *row, const char *text, void *value, gm_error *err)
{
    size_t count = 0;
    while (row->choices[count])
        count++;
    return gm_parse_name(text, (const void *)row->choices, count, sizeof *row->choices, value, err);
}

bool gm_text_parser(GM_UNUSED const gm_option *row, const char *text, void *value, GM_UNUSED gm_error *err)
{
    *(const char **)value = text;
    return true;
}

bool gm_xy_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_numbers(text, "X,Y", value, 2, err);
}

bool gm_xyz_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_numbers(text, "X,Y,Z", value, 3, err);
}

bool gm_size_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    char list[64];
    bool fits = (size_t)snprintf(list, sizeof list, "%s", text) < sizeof list;
    char *cross = strpbrk(list, "xX");
    if (cross)
        *cross = ',';
    double *size = value;
    if (!fits || !gm_parse_numbers(list, "", size, 2, err) || size[0] < 1 || size[1] < 1 ||
        size[0] != floor(size[0]) || size[1] != floor(size[1]))
        return gm_fail(err, GM_BAD_INPUT,
                       "the form is WIDTHxHEIGHT in whole cells above zero, such as 600x600");
    return true;
}

bool gm_box_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_box(text, value, err);
}

bool gm_bounds_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    gm_bounds *bounds = value;
    bounds->is_automatic = strcasecmp(text, "auto") == 0;
    if (bounds->is_automatic)
        return true;
    if (!strchr(text, ','))
        return gm_fail(err, GM_BAD_INPUT, "the form is XMIN,YMIN,XMAX,YMAX, or auto");
    gm_box *box = &bounds->box;
    return gm_parse_box(text, box, err) &&
           ((box->xmin < box->xmax && box->ymin < box->ymax) ||
            gm_fail(err, GM_BAD_INPUT, "the box has no area; the order is XMIN,YMIN,XMAX,YMAX"));
}

bool gm_cuboid_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    static const char form[] = "XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX";
    double *corners = value;
    if (!gm_parse_numbers(text, form, corners, 6, err))
        return false;
    for (int axis = 0; axis < 3; axis++)
        if (corners[axis] > corners[axis + 3])
            return gm_fail(err, GM_BAD_INPUT, "a maximum is below its minimum; the order is %s", form);
    return true;
}

bool gm_span_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    double *times = value;
    return gm_parse_numbers(text, "T0,T1", times, 2, err) &&
           (times[0] <= times[1] ||
            gm_fail(err, GM_BAD_INPUT, "the sweep ends before it starts; the order is T0,T1"));
}

static bool pose_from_quaternion(const double numbers[7], double pose[3][4], gm_error *err)
{
    double x = numbers[3], y = numbers[4], z = numbers[5], w = numbers[6];
    double length = sqrt(x * x + y * y + z * z + w * w);
    if (!(length > 1e-6 && length < 1e6))
        return gm_fail(err, GM_BAD_INPUT,
                       "the quaternion has length %g; the order is X,Y,Z,QX,QY,QZ,QW, and no turn is 0,0,0,1",
                       length);
    x /= length, y /= length, z /= length, w /= length;
    const double matrix[3][4] = {
        {1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), numbers[0]},
        {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), numbers[1]},
        {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), numbers[2]},
    };
    memcpy(pose, matrix, sizeof matrix);
    return true;
}

bool gm_pose_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    double numbers[16];
    size_t count;
    if (!gm_parse_list(text, numbers, GM_COUNT_OF(numbers), &count, err))
        return false;
    if (count == 7)
        return pose_from_quaternion(numbers, value, err);
    if (count != 12 && count != 16)
        return gm_fail(
            err, GM_BAD_INPUT,
            "the form is X,Y,Z,QX,QY,QZ,QW, or a 3x4 or 4x4 matrix by rows: 7, 12 or 16 numbers, not %zu",
            count);
    if (count == 16 &&
        fabs(numbers[12]) + fabs(numbers[13]) + fabs(numbers[14]) + fabs(numbers[15] - 1) > 1e-6)
        return gm_fail(err, GM_BAD_INPUT,
                       "a 4x4 matrix must end in the row 0,0,0,1; give it by rows, not by columns");
    memcpy(value, numbers, sizeof(gm_pose_value));
    return true;
}

/* Classes to keep, or, each after a minus, classes to drop. */
bool gm_classes_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    uint64_t named[4] = {0};
    size_t kept = 0, dropped = 0;
    char item[32];
    while (gm_next_item(&text, item, sizeof item)) {
        bool drops = item[0] == '-';
        uint64_t label;
        if (!gm_parse_integer(item + drops, 0, 255, &label, err))
            return false;
        named[label / 64] |= 1ULL << label % 64;
        kept += !drops;
        dropped += drops;
    }
    if (kept && dropped)
        return gm_fail(err, GM_BAD_INPUT,
                       "list the classes to keep (2,9) or those to drop (-7,-18), not both");
    for (int word = 0; word < 4; word++)
        ((uint64_t *)value)[word] = dropped ? ~named[word] : named[word];
    return true;
}

bool gm_returns_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    uint32_t *returns = value;
    char item[32];
    while (gm_next_item(&text, item, sizeof item)) {
        uint64_t number = 1;
        if (strcasecmp(item, "last") == 0)
            *returns |= GM_LAST_RETURN;
        else if (strcasecmp(item, "first") == 0 || gm_parse_integer(item, 1, 31, &number, err))
            *returns |= 1U << number;
        else
            return gm_fail(err, GM_BAD_INPUT, "expected first, last or return numbers from 1 to 31");
    }
    return true;
}

bool gm_fields_parser(GM_UNUSED const gm_option *row, const char *text, void *value, gm_error *err)
{
    return gm_parse_field_list(text, value, err);
}

/* It may name layers that later options make, so gm_own_layers_make parses it. */
bool gm_formula_parser(GM_UNUSED const gm_option *row, GM_UNUSED const char *text, GM_UNUSED void *value,
                       GM_UNUSED gm_error *err)
{
    return true;
}
