/* Formats of written numbers: text, JSON, and the ascii forms of PCD and PLY. */
#include <stdio.h>
#include <stdlib.h>

#include "proto/in/number.h"
#include "tests/in/expect.h"
#include "tests/unit/random.h"

#define PCD_XYZ "FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\n"
#define PLY_XYZ "property float x\nproperty float y\nproperty float z\n"
#define PLY_START "ply\nformat ascii 1.0\nelement vertex 2\n" PLY_XYZ

static const good_case good[] = {
    {"1 2 3", .points = "1 2 3"},
    {"1,2,3,4\r\n5,6,7,8\r", .points = "1 2 3 4; 5 6 7 8"},
    {" 1\t2   3 \n\n+4 -5e-1 .5D1\n\x1a", .points = "1 2 3; 4 -0.5 5"},
    {"712345.672 5812345.613 0.1\n", .points = "712345.672 5812345.613 0.1"},
    {"\xef\xbb\xbf\"Z\",\"y\",\"X\"\n\"1\",2, 3\n", .points = "3 2 1"},
    {"Site 4\nOrigin;1;2;3\n\nEasting [m];Northing [m];Height [m]\nm;m;m\n1,5;2;-0,25\n;;\n",
     .points = "1.5 2 -0.25"},
    {"x,y,z\n-,-,-\n1,2,3\n", .points = "1 2 3"},
    {"1,5 2,5 3,5\n", .points = "1.5 2.5 3.5"},
    {"1,125\t2,250\t3,375\n", .points = "1.125 2.25 3.375"},
    {"1.234,5;1.000;3\n", .points = "1234.5 1000 3"},
    {"\"1,234.5\",\"1,000\",\xe2\x88\x92"
     "3\n",
     .points = "1234.5 1000 -3"},
    {"1 234,5;2\xc2\xa0"
     "000;3\n",
     .points = "1234.5 2000 3"},
    {"1,234\t5\t6\n", "1234 5 6", .query = "decimal_mark=point"},
    {"1,234\t5\t6\n", "1.234 5 6", .query = "decimal_mark=comma"},
    {"x,y,z,i\n#DIV/0!,2,3,\nNA,,nan,4\n", .points = "nan 2 3; nan nan nan 4"},
    {"# x y z\n1,2,3\n// a\n% b\n4,5,6 # c\n", .points = "1 2 3; 4 5 6"},
    {"X (m) Z (m) Y (m)\n1 2 3\nX (m) Z (m) Y (m)\n", "1 3 2", .warning = "footer"},
    {"x y z\n1 2 3\nx y z\n4 5 6\n", .points = "1 2 3; 4 5 6"},
    {"x,y,z,i\n1,2,3,4\nEasting,Northing,Height,Intensity\n5,6,7,8\n", .points = "1 2 3 4; 5 6 7 8"},
    {"x,y,z\n1,2,3\nx,y,z\n4,5,6\n", "2 1 3; 5 4 6", "fields=y,x,z", "other columns"},
    {"# x y z\n1 2 3\n# x y z\n# z y x are in metres\n4 5 6\n", .points = "1 2 3; 4 5 6"},
    {"id,x,y,z\n#1,0,0,1\n# 2,0,0,9\n#note\n#3,4,5,6\n#4,,,\n", .points = "0 0 1; 4 5 6; nan nan nan"},
    {"color;x;y;z\n#ff0000;0,5;0;1\n#00ff00;1,5;0;2", .points = "0.5 0 1; 1.5 0 2"},
    {"id,x,y,z\n#1,0,0,1\n2,4,5,6\n", "4 5 6", .warning = "line 2 and any like it"},
    {"id,x,y,z\n1,0,0,1\n#2,4,5,6\n", "0 0 1", .warning = "line 3 and any like it"},
    {"#1 0 0 1\nP2 4 5 6\n", "4 5 6", .warning = "line 1 and any like it"},
    {"id,x,y,z\n\"#1\",0,0,1\n2,4,5,6\n# 3,7,8,9\n", .points = "0 0 1; 4 5 6"},
    {"x,y,z,i\n#0,0,1,1\n4,5,6,7\n#7,8,9,1\n", .points = "4 5 6 7"},
    {"x,y,z,rgb\n1,2,3,\n4,5,6,NaN\n7,8,9,0\n",
     .points = "1 2 3 nan -1 -1 -1; 4 5 6 nan -1 -1 -1; 7 8 9 nan 0 0 0"},
    {"X Y Z Scan Angle\n1 2 3 4\n", .points = "1 2 3"},
    {"x\ty\tz\n1\t\t2\t\t3\n", .points = "1 2 3"},
    {"x\tnote\ty\tz\n1\t\t2\t3\n", .points = "1 2 3"},
    {"P1 1 2 3 oak tree\nP2 4 5 6\n", .points = "1 2 3; 4 5 6"},
    {"n,x,y,z\n\"a,\n\"\"b\"\"\",1,2,3\n\x1b[0m,4,5,6\n\n\n\n", .points = "1 2 3; 4 5 6"},
    {",0,1,2\n0,1.5,2,3\n", .points = "1.5 2 3"},
    {"\"x\" \"y\" \"z\"\n\"1\" 4 5 6\n", .points = "4 5 6"},
    {"1\n1 2 3 -9 10 20 30\n1\n4 5 6 7 8 9 10\n", .points = "1 2 3 -9 10 20 30; 4 5 6 7 8 9 10"},
    {"1 2 3 0 0.5 1\n", .points = "1 2 3 nan 0 127.5 255"},
    {"1 2 3 0 -0.6 0.8\n", .points = "1 2 3"},
    {"x,y,z\n", .points = ""},
    {"9 1 2 3 a\n", "2 1 3", .query = "fields=_,y,x,z"},
    {"1 2 3 4\n", "1 2 3 4", .query = "fields=xyzi"},
    {"id,x,y,z\n1,1,2,3\nTotal,1,2,3\n", "1 2 3", .warning = "line 3"},
    {"x,y,depth\n1,2,3\n", "1 2 3", .warning = "does not name"},
    {"7,1,2,3\n8,1,2,3\n9,1,2,3\n", "7 1 2 3; 8 1 2 3; 9 1 2 3", .warning = "fields=_,x,y,z"},

    {"[[1,2,3],[4,5,6,7]]", .points = "1 2 3; 4 5 6 7"},
    {"\xef\xbb\xbf {\"a\":{\"x\":[\"]\\\"\"]},\"points\":[[null,NaN,-Infinity]]}", .points = "nan nan -inf"},
    {"[{\"x\":1,\"y\":2,\"z\":\"3\"},{\"Z\":4,\"y\":5,\"x\":6,\"intensity\":7}]", .points = "1 2 3; 6 5 4 7"},
    {"{\"points\":{\"z\":[1,2],\"name\":[\"a\"],\"y\":[3,4],\"x\":[5,6]}}", .points = "5 3 1; 6 4 2"},
    {"{\"x\":{\"0\":1},\"y\":{\"0\":2},\"z\":{\"0\":3}}", .points = "1 2 3"},
    {"{\"columns\":[\"z\",\"y\",\"x\"],\"index\":[0],\"data\":[[1,2,3]]}", .points = "3 2 1"},
    {"{\"x\":1,\"y\":2,\"z\":3,\"data\":{}}\n{\"x\":4,\"y\":5,\"z\":6}\n", .points = "1 2 3; 4 5 6"},
    {"[1,2,3]\n[4,5,6]\n", .points = "1 2 3; 4 5 6"},
    {"[[[1,2,3]],[[4,5,6]]]", .points = "1 2 3; 4 5 6"},
    {"{\"points\":[]}", .points = ""},
    {"{\"resolution\":1,\"points\":[[1,2,3]]}", "1 2 3", .warning = "query"},
    {"{\"x\":[0],\"y\":[0],\"z\":[1],\"zmax\":0}", "0 0 1", .warning = "?zmax="},
    {"{\"x\":0,\"y\":0,\"z\":1,\"zmax\":0}", "0 0 1", .warning = "?zmax="},
    {"{\"x\":0,\"y\":0,\"z\":1,\"size\":2}\n{\"x\":1,\"y\":0,\"z\":2,\"size\":2}", .points = "0 0 1; 1 0 2"},
    {"{\"data\":[[0,0,1]]}\n{\"data\":[[1,0,2]]}", .points = "0 0 1; 1 0 2"},
    {"{\"data\":[{\"x\":0,\"y\":0,\"z\":1}]}\n{\"data\":[{\"x\":1,\"y\":0,\"z\":2}]}",
     .points = "0 0 1; 1 0 2"},
    {"{\"columns\":[\"z\",\"y\",\"x\"],\"data\":[[1,2,3]]}\n{\"columns\":[\"x\",\"y\",\"z\"],\"data\":[[4,5,"
     "6]]}",
     .points = "3 2 1; 4 5 6"},
    {"{\"points\":[[1,2,3]],\"data\":[[7,7,7]]}", .points = "1 2 3"},
    {"[[1,2,3,4,5,6,7],[1,2,3,10,20,30],[1,2,3,8],[1,2,3,0,1,0],[1,2,3]]",
     .points = "1 2 3 4 5 6 7; 1 2 3 nan 10 20 30; 1 2 3 8; 1 2 3 nan 0 1 0; 1 2 3"},
    {"{\"points\":[[1,2,3,0,1,0]]}{\"points\":[[1,2,3,9,9,9]]}", "1 2 3 nan 0 255 0; 1 2 3 nan 9 9 9",
     .warning = "first colours"},

    {"columns z y x\r\npoints 1\r\ndata ASCII\r\n1 2 3\r\n", .points = "3 2 1"},
    {"FIELDS n x _ y z\nCOUNT 2 1 3 1 1\nWIDTH 1\nDATA ascii\n9 9 1 0 0 0 2 3\n", .points = "1 2 3"},
    {"FIELDS n x _ y z\nCOUNT 2 1 3 1 1\nWIDTH 1\nDATA ascii\n9 9 1 2 3\n", .points = "1 2 3"},
    {"FIELDS x y _ z\nCOUNT 0 0 0 0\nWIDTH 1\nDATA ascii\n1 2 3\n", .points = "1 2 3"},
    {"FIELDS x y z rgb\nTYPE F F F U\nPOINTS 1\nDATA ascii\n1 2 3 66051\n", .points = "1 2 3 nan 1 2 3"},
    {"FIELDS x y z rgb\nPOINTS 1\nDATA ascii\n1 2 3 4.2108e+06\n", "1 2 3 nan 128 128 224",
     .warning = "unsigned"},
    {"FIELDS x y z rgb\nPOINTS 1\nDATA ascii\n1 2 3 2.34180515e-38\n", .points = "1 2 3 nan 255 0 0"},
    {PCD_XYZ "POINTS 1\nDATA ascii\n1 2 3\nnan nan nan\n", "1 2 3; nan nan nan", .warning = "promises 1"},
    {PLY_START
     "property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n1 2 3 1 0 1\n\n4 5 6 0 0 0",
     .points = "1 2 3 nan 1 0 1; 4 5 6 nan 0 0 0"},
    {PLY_START "element face 1\nproperty list uchar int v\nend_header\n1 2 3\n4 5 6\n", "1 2 3; 4 5 6",
     .warning = "face"},
};

static const bad_case bad[] = {
    {"", .detail = "empty"},
    {"hello\n", .detail = "line 1"},
    {"1 2\n3 4 5\n", .detail = "line 1: expected 3 values"},
    {"a 2 3\n4 5 6\n7 8 9\n", .detail = "line 1: expected a number in column 1, not 'a'"},
    {"1,2,3\n4;5;6\n", .detail = "line 1"},
    {"1 2 3\r\n\r\n4 x 6\r\n", .detail = "line 3: expected a number in column 2"},
    {"1 2 3\nfoo bar\n4 5 6\n", .detail = "line 2: expected numbers"},
    {"1,2,3,4\n5,6,7", .detail = "line 2: cut off"},
    {"x,y,z\n1,5,2,5,3,5\n", .detail = "the row has 6"},
    {"x,y,z\na,b,c\n", .detail = "line 2"},
    {"x,y,z,n\n1,2,3,\"open\n", .detail = "closing quote"},
    {"1,234\t5\t6\n", .detail = "decimal_mark"},
    {"0.5;1.5;2.5\n1,234;5;6\n", .detail = "line 2: '1,234'"},
    {"x,y,intensity\n1,2,3\n", .detail = "(x y intensity)"},
    {"id,a,b,c\n1,2,3,4\n", .detail = "`fields`"},
    {"x,y,z,x\n1,2,3,4\n", .detail = "twice"},
    {"x y z\n1 2 3 4\n", .detail = "one name for each"},
    {"x,y,z\n0,0,1\nz,y,x\n7,0,3\n", .detail = "line 3: this header gives column 1"},
    {"x,y,z,i,t\n0,0,1,2,3\nx,y,z,t,i\n7,0,3,4,5\n", .detail = "line 3: this header gives column 4"},
    {"# x y z\n0 0 1\n# x z y\n7 0 3\n", .detail = "line 3: this header gives column 2"},
    {"id,x,y,z\n#1,0,0,1\n#2,0,a1,1\n", .detail = "line 3: expected a number in column 3"},
    {"3\n1 2 3\n", .detail = "1 of the 3"},
    {"x,y,z,t\n1,2,3,4\n", "they have: x y z t", .query = "value=speed"},

    {"[[1,2,3],\n[1,2", .detail = "line 2, byte 14: cut off"},
    {"[[1,2,3],]", .detail = "expected a value"},
    {"[[1,2,3]]x", .detail = "byte 9"},
    {"[[1,2,3}]", .detail = "expected ',' or ']'"},
    {"[[1,2]]", .detail = "2 of the 3"},
    {"[[1,2,true]]", .detail = "no number for z"},
    {"[1,2,3,4,5,6]", .detail = "one point or several"},
    {"[{\"x\":1,\"y\":2,\"z\":3},{\"x\":1,\"y\":2}]", .detail = "point 2 has no number for z"},
    {"[{\"x\":1,\"y\":2,\"z\":3,\"x\":4}]", .detail = "twice"},
    {"{\"x\":[1,2],\"y\":[1],\"z\":[1,2]}", .detail = "as many"},
    {"{\"x\":{\"0\":1,\"1\":2},\"y\":{\"1\":3,\"0\":4},\"z\":{\"0\":5,\"1\":6}}",
     .detail = "\"x\" and \"y\" do not"},
    {"{\"x\":{\"1\":1,\"12\":2},\"y\":{\"11\":3,\"2\":4},\"z\":[5,6]}", .detail = "same keys"},
    {"{\"cloud\":[[1,2,3]]}", .detail = "(cloud)"},
    {"// note\n{\"x\":[1,1],\"y\":[2,2],\"z\":[3,3]}", .detail = "JSON: line 1"},

    {PCD_XYZ "POINTS 2\nDATA ascii\n1 2 3\n", .detail = "1 of the 2"},
    {PCD_XYZ "POINTS 1\nDATA ascii\n1 2 3 4\n", .detail = "PCD: line 6"},
    {PCD_XYZ "POINTS 1\nDATA zipped\n", .detail = "'zipped'"},
    {PCD_XYZ "POINTS 1\n1 2 3\n", .detail = "DATA"},
    {"FIELDS x y z\nSIZE 4 4\nPOINTS 1\nDATA ascii\n", .detail = "SIZE"},
    {"FIELDS a y z\nPOINTS 1\nDATA ascii\n1 2 3\n", .detail = "x is not among: a y z"},
    {PLY_START "end_header\n1 2 3\n", .detail = "1 of the 2"},
    {PLY_START "end_header\n1 2 3\n3 0 1 2\n", .detail = "PLY: line 9"},
    {PLY_START "1 2 3\n", .detail = "end_header"},
    {PLY_START "property real w\nend_header\n", .detail = "'real'"},
};

START_TEST(gives_its_points)
{
    expect_points(&good[_i], strlen(good[_i].body));
}
END_TEST

START_TEST(is_refused_with_the_cause)
{
    expect_refusal(&bad[_i], strlen(bad[_i].body));
}
END_TEST

START_TEST(numbers_round_as_strtod_does)
{
    static const char *const tails[] = {"", ",7", "e-3", "E+300", "e400", "e", ".5", " 1", ":", "/", "\xb9"};
    uint64_t state = 1;
    for (int i = 0; i < 300000; i++) {
        char text[64] = "-", *at = text + random_bits(&state) % 2, *want_end;
        uint64_t whole = 1 + random_bits(&state) % 9, length = whole + random_bits(&state) % 11;
        for (uint64_t place = 0; place < length; place++)
            *at++ = (char)(place == whole ? '.' : '0' + random_bits(&state) % 10);
        snprintf(at, 8, "%s", tails[(size_t)i % GM_COUNT_OF(tails)]);
        double want = strtod(text, &want_end), got;
        const uint8_t *bytes = (const uint8_t *)text,
                      *end = gm_scan_number(bytes, bytes + sizeof text, '.', &got);
        if (end != (const uint8_t *)want_end || gm_bits_of(got) != gm_bits_of(want))
            ck_abort_msg("'%s' is read as %.17g", text, got);
    }
}
END_TEST

/* Enough for several batches of parts. */
enum { ROWS = 100000 };

static const char *const row_forms[] = {
    "%zu.5,-%zu,7,a\n",
    "%zu.5,-%zu,7,a\r\n",
    "%zu.5,-%zu,7,a\r",
    "%zu.5,-%zu,7,\"a\n1,2,3\n\"\n",
};

static gm_buffer long_table(const char *row_form, const char *ending)
{
    gm_buffer text = {0};
    gm_error err;
    bool made = gm_buffer_append(&text, "x,y,z,note\n", 11, &err);
    for (size_t i = 0; i < ROWS; i++) {
        char row[64];
        made &= gm_buffer_append(&text, row, (size_t)snprintf(row, sizeof row, row_form, i, i), &err);
    }
    ck_assert(made && gm_buffer_append(&text, ending, strlen(ending), &err));
    return text;
}

START_TEST(threads_keep_rows_whole_and_in_order)
{
    gm_error err;
    gm_input input = {.workers = gm_workers_open(3, &err)};
    gm_buffer text = long_table(row_forms[_i], "");
    reading result;
    read_in_pieces(&result, input, text.bytes, text.size, 9973);
    ck_assert_msg(count_points(&result) == ROWS, "%zu points; %s", count_points(&result),
                  result.error.detail);
    size_t right = 0;
    for (size_t i = 0; i < ROWS; i++)
        right += point_at(&result, i)[GM_X] == (double)i + 0.5 && point_at(&result, i)[GM_Y] == -(double)i;
    ck_assert_uint_eq(right, ROWS);
    free_reading(&result);
    gm_buffer_free(&text);

    text = long_table(row_forms[_i], "1,oops,3,a\n");
    read_in_pieces(&result, input, text.bytes, text.size, 9973);
    ck_assert_msg(strstr(result.error.detail, _i == 3 ? "line 300002:" : "line 100002:"), "%s",
                  result.error.detail);
    free_reading(&result);
    gm_buffer_free(&text);
    gm_workers_close(input.workers);
}
END_TEST

static const struct {
    const char *first, *last;
    double first_red, last_red;
    size_t warnings;
} late_colors[] = {
    {"0,0,0", "10,20,30", 0, 10, 0},     {",,", "10,20,30", NAN, 10, 0},    {"0,0,0", "0.5,0,1", 0, 127.5, 0},
    {"1,0,0", "0.5,0,1", 255, 127.5, 0}, {"1,0,0", "10,20,30", 255, 10, 1}, {"1,0,0", "0,-1,0", 255, NAN, 1},
};

static bool same_level(double got, double want)
{
    return isnan(want) ? isnan(got) : got == want;
}

START_TEST(the_range_of_colors_may_show_late)
{
    enum { FIRST = 3000 };
    gm_buffer text = {0};
    gm_error err;
    bool made = gm_buffer_append(&text, "x,y,z,r,g,b\n", 12, &err);
    for (size_t i = 0; i <= FIRST; i++) {
        char row[64];
        int size =
            snprintf(row, sizeof row, "1,2,3,%s\n", i < FIRST ? late_colors[_i].first : late_colors[_i].last);
        made &= gm_buffer_append(&text, row, (size_t)size, &err);
    }
    ck_assert(made);
    reading result;
    read_in_pieces(&result, input_from(NULL), text.bytes, text.size, 997);
    ck_assert_uint_eq(count_points(&result), FIRST + 1);
    ck_assert(same_level(point_at(&result, 0)[GM_RED], late_colors[_i].first_red));
    ck_assert(same_level(point_at(&result, FIRST)[GM_RED], late_colors[_i].last_red));
    ck_assert_uint_eq(result.warnings.count, late_colors[_i].warnings);
    free_reading(&result);
    gm_buffer_free(&text);
}
END_TEST

Suite *test_suite(void)
{
    TCase *cases = tcase_create("written");
    tcase_set_timeout(cases, 60);
    ADD_TABLE(cases, gives_its_points, good);
    ADD_TABLE(cases, is_refused_with_the_cause, bad);
    ADD_TABLE(cases, threads_keep_rows_whole_and_in_order, row_forms);
    ADD_TABLE(cases, the_range_of_colors_may_show_late, late_colors);
    tcase_add_test(cases, numbers_round_as_strtod_does);
    Suite *suite = suite_create("written numbers");
    suite_add_tcase(suite, cases);
    return suite;
}
