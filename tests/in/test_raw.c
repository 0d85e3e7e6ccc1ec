/* Headerless binary: its layouts, and the warning that a layout looks wrong. */
#include "proto/in/period.h"
#include "tests/in/expect.h"

#define SIZED(text) text, sizeof(text) - 1

static const struct {
    const char *body;
    size_t size;
    const char *query, *points;
} layouts[] = {
    {SIZED(""), "fields=xyz", ""},
    {SIZED("\0\0\x80\x3f\0\0\0\x40\0\0\0\xbf\0\0\x40\x40"), "fields=xyzi", "1 2 -0.5 3"},
    {SIZED("\xff\xff\xfe\xff\x01\0\0\0"), "fields=x:i8,y:uint8,z:i16,intensity:u32", "-1 255 -2 1"},
    {SIZED("\1\2\0\3\0\4\5\6"), "fields=z:u16@0,_:u8,y:u8,x:u16&stride=8&endian=big", "4 3 258"},
    {SIZED("\1\2\3\4\5\6\7"), "fields=x:u8,y:u8,z:u8,rgb:f32", "1 2 3 nan 6 5 4"},
};

START_TEST(reads_what_fields_lays_out)
{
    expect_points(&(good_case){layouts[_i].body, layouts[_i].points, .query = layouts[_i].query},
                  layouts[_i].size);
}
END_TEST

static const char *const starts[] = {
    "LASF",
    "ply\n",
    "\x93NUMPY",
    "[[1,2,3]",
    "{\"x\"",
    "1 2 3\n",
    "# .PCD",
    "\x1f\x8b\x08",
    "\x28\xb5\x2f\xfd",
    "\xff\xfe",
    "\xef\xbb\xbf",
    "PK\3\4",
    "ASTM-E57",
    "AAAABBBBCCCCAAAABBBBCCCC",
};

START_TEST(may_start_like_any_format)
{
    float points[6] = {1, 2, 3, 4, 5, 6};
    memcpy(points, starts[_i], strlen(starts[_i]));
    reading result;
    read_every_way(&result, (gm_input){.options.fields = "xyz"}, points, sizeof points);
    ck_assert_msg(count_points(&result) == 2, "%s", result.error.detail);
    for (size_t i = 0; i < 6; i++)
        ck_assert_double_eq(point_at(&result, i / 3)[i % 3], points[i]);
    free_reading(&result);
}
END_TEST

static const bad_case bad[] = {
    {"\1\2\3\4\5\6\7\1\2\3\4\5\6", "13 bytes are 1 points of 12 bytes and 1", .query = "fields=xyz"},
    {"\1\2\3\4", .detail = "give fields=xyz"},
    {"\1\2\3\4", "no types", .query = "fields=x,y,z"},
    {"\1\2\3\4", "stride=8 is less than the 12", .query = "fields=xyz&stride=8"},
};

START_TEST(is_refused_with_the_cause)
{
    expect_refusal(&bad[_i], strlen(bad[_i].body));
}
END_TEST

static const char *const bad_fields[][2] = {
    {"xyzz", "did you mean"},
    {"x:f32,y:f32", "z is not among"},
    {"x:f32,y:f32,z:real", "'real' is not a type"},
    {"x:f32,y,z:f32", "'y' has no type"},
    {"x:f32,y:f32,z:f32,x:f32", "twice"},
    {"x:f32@0,y:f32@2,z:f32", "share bytes"},
    {"x:f32@-4,y:f32,z:f32", "offset"},
};

START_TEST(fields_are_checked_as_an_option)
{
    gm_input_options options = {0};
    gm_error err;
    ck_assert(!set_input_option(&options, "fields", bad_fields[_i][0], &err));
    ck_assert_msg(strstr(err.detail, bad_fields[_i][1]), "%s", err.detail);
}
END_TEST

enum { FLOATS = 15000 };
typedef enum { SWEEP, SCATTER, CONSTANT, COUNTING, LATTICE, CLOUD_KINDS } cloud_kind;

static float field_of(cloud_kind kind, size_t point, size_t field, size_t fields)
{
    double noise = fmod(fabs(sin((double)(point * 7 + field)) * 43758.5453), 1), angle = (double)point / 300;
    const double sweep[] = {20 * cos(angle), 20 * sin(angle), -1.7, floor(noise * 9), (double)(point % 32)};
    const size_t lattice[] = {point % 4, point / 4 % 5, point / 20, 0, 0};
    const double values[] = {[SWEEP] = sweep[field] + (field < 3 ? noise / 50 : 0),
                             [SCATTER] = 60 * noise - 30,
                             [CONSTANT] = 1.5 + (double)field,
                             [COUNTING] = (double)(point * fields + field),
                             [LATTICE] = (double)lattice[field]};
    return (float)values[kind];
}

START_TEST(only_a_wrong_stride_is_doubted)
{
    static float cloud[FLOATS];
    gm_cursor bytes = gm_span((const uint8_t *)cloud, (const uint8_t *)(cloud + FLOATS));
    for (uint32_t fields = 3; fields <= 5; fields++) {
        for (size_t i = 0; i < FLOATS; i++)
            cloud[i] = field_of((cloud_kind)_i, i / fields, i % fields, fields);
        ck_assert_uint_eq(gm_other_period(bytes, 4 * fields), 0);
        for (uint32_t wrong = 3; wrong <= 5 && _i == SWEEP; wrong++)
            ck_assert_uint_eq(gm_other_period(bytes, 4 * wrong), wrong == fields ? 0 : 4 * fields);
    }
}
END_TEST

Suite *test_suite(void)
{
    TCase *cases = tcase_create("raw");
    tcase_set_timeout(cases, 60);
    ADD_TABLE(cases, reads_what_fields_lays_out, layouts);
    ADD_TABLE(cases, may_start_like_any_format, starts);
    ADD_TABLE(cases, is_refused_with_the_cause, bad);
    ADD_TABLE(cases, fields_are_checked_as_an_option, bad_fields);
    tcase_add_loop_test(cases, only_a_wrong_stride_is_doubted, 0, CLOUD_KINDS);
    Suite *suite = suite_create("raw");
    suite_add_tcase(suite, cases);
    return suite;
}
