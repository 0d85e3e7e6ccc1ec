#include "proto/point_options.h"

#include <strings.h>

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

static bool parse_pose(const char *text, void *settings, gm_error *err)
{
    gm_rules *rules = settings;
    double numbers[16];
    size_t count;
    if (!gm_parse_list(text, numbers, GM_COUNT_OF(numbers), &count, err))
        return false;
    rules->has_pose = true;
    if (count == 7)
        return pose_from_quaternion(numbers, rules->pose, err);
    if (count != 12 && count != 16)
        return gm_fail(
            err, GM_BAD_INPUT,
            "the form is X,Y,Z,QX,QY,QZ,QW, or a 3x4 or 4x4 matrix by rows: 7, 12 or 16 numbers, not %zu",
            count);
    if (count == 16 &&
        fabs(numbers[12]) + fabs(numbers[13]) + fabs(numbers[14]) + fabs(numbers[15] - 1) > 1e-6)
        return gm_fail(err, GM_BAD_INPUT,
                       "a 4x4 matrix must end in the row 0,0,0,1; give it by rows, not by columns");
    memcpy(rules->pose, numbers, sizeof rules->pose);
    return true;
}

static bool parse_sensor(const char *text, void *settings, gm_error *err)
{
    return gm_parse_numbers(text, "X,Y,Z", ((gm_rules *)settings)->sensor, 3, err);
}

static bool parse_zmin(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number(text, &((gm_rules *)settings)->zmin, err);
}

static bool parse_zmax(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number(text, &((gm_rules *)settings)->zmax, err);
}

static bool parse_ceiling(const char *text, void *settings, gm_error *err)
{
    return gm_parse_number(text, &((gm_rules *)settings)->ceiling, err);
}

static bool parse_min_range(const char *text, void *settings, gm_error *err)
{
    gm_rules *rules = settings;
    rules->has_range = true;
    return gm_parse_number_within(text, 0, HUGE_VAL, &rules->min_range, err);
}

static bool parse_max_range(const char *text, void *settings, gm_error *err)
{
    gm_rules *rules = settings;
    rules->has_range = true;
    return gm_parse_number_within(text, 0, HUGE_VAL, &rules->max_range, err);
}

static bool parse_exclude(const char *text, void *settings, gm_error *err)
{
    static const char form[] = "XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX";
    gm_rules *rules = settings;
    double corners[6];
    if (!gm_parse_numbers(text, form, corners, 6, err))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        rules->exclude_min[axis] = corners[axis];
        rules->exclude_max[axis] = corners[axis + 3];
        if (corners[axis] > corners[axis + 3])
            return gm_fail(err, GM_BAD_INPUT, "a maximum is below its minimum; the order is %s", form);
    }
    rules->has_exclude = true;
    return true;
}

/* Classes to keep, or, each after a minus, classes to drop. */
static bool parse_classes(const char *text, void *settings, gm_error *err)
{
    gm_rules *rules = settings;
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
        rules->classes[word] = dropped ? ~named[word] : named[word];
    rules->has_classes = true;
    return true;
}

static bool parse_returns(const char *text, void *settings, gm_error *err)
{
    gm_rules *rules = settings;
    char item[32];
    while (gm_next_item(&text, item, sizeof item)) {
        uint64_t number = 1;
        if (strcasecmp(item, "last") == 0)
            rules->returns |= GM_LAST_RETURN;
        else if (strcasecmp(item, "first") == 0 || gm_parse_integer(item, 1, 31, &number, err))
            rules->returns |= 1U << number;
        else
            return gm_fail(err, GM_BAD_INPUT, "expected first, last or return numbers from 1 to 31");
    }
    return true;
}

const gm_option gm_point_option_table[] = {
    {"pose", parse_pose},
    {"sensor", parse_sensor},
    {"zmin", parse_zmin},
    {"zmax", parse_zmax},
    {"ceiling", parse_ceiling},
    {"min_range", parse_min_range},
    {"max_range", parse_max_range},
    {"exclude", parse_exclude},
    {"classes", parse_classes},
    {"returns", parse_returns},
    {0},
};

bool gm_rules_check(const gm_rules *rules, gm_error *err)
{
    if (rules->zmin > rules->zmax)
        return gm_fail(err, GM_BAD_INPUT, "zmin=%g is above zmax=%g, so no point could pass", rules->zmin,
                       rules->zmax);
    if (rules->min_range > rules->max_range)
        return gm_fail(err, GM_BAD_INPUT, "min_range=%g is above max_range=%g, so no point could pass",
                       rules->min_range, rules->max_range);
    return true;
}

unsigned gm_rules_roles(const gm_rules *rules)
{
    return GM_ROLE_BIT(GM_WITHHELD) | (rules->has_classes ? GM_ROLE_BIT(GM_CLASS) : 0) |
           (rules->returns ? GM_ROLE_BIT(GM_RETURN) | GM_ROLE_BIT(GM_RETURNS) : 0);
}

/* The struct has no padding, so its bytes tell. */
bool gm_rules_same(const gm_rules *a, const gm_rules *b)
{
    return memcmp((const uint8_t *)a, (const uint8_t *)b, sizeof *a) == 0;
}
