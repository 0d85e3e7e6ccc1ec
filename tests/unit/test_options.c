#include "engine/options/options.h"
#include "proto/document.h"
#include "proto/query.h"
#include "tests/unit/suite.h"

static gm_error err;

START_TEST(a_query_is_unescaped_once_and_keeps_exponents)
{
    gm_params params = {0};
    ck_assert(gm_params_add_query(&params, "a=1e+3&&b=x+y%2Bz%2541&c&a=1e%2B3", &err));
    ck_assert_str_eq(gm_params_get(&params, "a"), "1e+3");
    ck_assert_str_eq(gm_params_get(&params, "b"), "x y+z%41");
    ck_assert_str_eq(gm_params_get(&params, "c"), "");
    const char *const bad[] = {"a=2", "d=%00", "d=%4", "d=%zz"};
    for (size_t i = 0; i < GM_COUNT_OF(bad); i++)
        ck_assert_msg(!gm_params_add_query(&params, bad[i], &err), "%s was taken", bad[i]);
    gm_params_free(&params);
}
END_TEST

START_TEST(own_bounds_shut_out_an_inherited_size)
{
    gm_params own = {0}, preset = {0};
    ck_assert(gm_params_add_query(&own, "bounds=auto&zmax=1", &err));
    ck_assert(gm_params_add_query(&preset, "size=4x4&center=1,1&zmax=2&zmin=0", &err));
    ck_assert(gm_params_inherit(&own, &preset, &err));
    ck_assert(!gm_params_get(&own, "size") && !gm_params_get(&own, "center"));
    ck_assert_str_eq(gm_params_get(&own, "zmax"), "1");
    ck_assert_str_eq(gm_params_get(&own, "zmin"), "0");
    gm_params_free(&own);
    gm_params_free(&preset);
}
END_TEST

START_TEST(a_mistyped_option_gets_the_nearest_name)
{
    const char *const pairs[][2] = {{"res", "'resolution'"}, {"centre", "'center'"}, {"BOUNDS", "'bounds'"}};
    for (size_t i = 0; i < GM_COUNT_OF(pairs); i++) {
        gm_params own = {0};
        gm_options options;
        ck_assert(gm_params_add(&own, pairs[i][0], "1", &err));
        ck_assert(
            !gm_options_read(&options, &(gm_option_sources){.kinds = GM_GRID_OPTIONS, .own = &own}, &err));
        ck_assert_ptr_nonnull(strstr(err.detail, pairs[i][1]));
        gm_options_free(&options);
        gm_params_free(&own);
    }
}
END_TEST

START_TEST(only_plain_finite_numbers_parse)
{
    double numbers[2];
    ck_assert(gm_parse_numbers("[ -1.5, 2e1 ]", "X,Y", numbers, 2, &err));
    ck_assert(numbers[0] == -1.5 && numbers[1] == 20);
    const char *const bad[] = {"", "1", "1,", "1,2,3", "1,nan", "1,1e999", "1,0x10", "1,2m", "1 2"};
    for (size_t i = 0; i < GM_COUNT_OF(bad); i++)
        ck_assert_msg(!gm_parse_numbers(bad[i], "X,Y", numbers, 2, &err), "'%s' was taken", bad[i]);
}
END_TEST

static void expect_printed(cJSON *item, const char *want)
{
    char *text = cJSON_PrintUnformatted(item);
    ck_assert_str_eq(text, want);
    cJSON_free(text);
    cJSON_Delete(item);
}

START_TEST(documents_hold_exact_numbers_and_valid_text)
{
    expect_printed(gm_json_exact(0.1), "0.1");
    expect_printed(gm_json_exact(0.1 + 0.2), "0.30000000000000004");
    expect_printed(gm_json_count(9007199254740993), "9007199254740993");
    expect_printed(gm_json_text("\xc3\xa9\"\n\xff\xe2\x82"),
                   "\"\xc3\xa9\\\"\\n\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd\"");
}
END_TEST

Suite *test_suite(void)
{
    return SUITE_OF("options", a_query_is_unescaped_once_and_keeps_exponents,
                    own_bounds_shut_out_an_inherited_size, a_mistyped_option_gets_the_nearest_name,
                    only_plain_finite_numbers_parse, documents_hold_exact_numbers_and_valid_text);
}
