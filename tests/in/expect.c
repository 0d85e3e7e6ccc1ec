#include "tests/in/expect.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/options/options.h"

bool set_input_option(gm_input_options *options, const char *name, const char *value, gm_error *err)
{
    const gm_option *row =
        gm_option_find((gm_option_group[]){{gm_input_option_table, options}, {0}}, GM_INPUT_OPTIONS, name);
    ck_assert_msg(row != NULL, "there is no option %s", name);
    return row->parse(row, value, (char *)options + row->offset, err);
}

gm_input input_from(char *query)
{
    gm_input input = {.roles = GM_ROLE_BIT(GM_ROLES) - 1};
    for (char *value; (value = strsep(&query, "&")) && value[0];) {
        const char *name = strsep(&value, "=");
        gm_error err;
        ck_assert_msg(set_input_option(&input.options, name, value, &err), "%s", err.detail);
    }
    return input;
}

void read_every_way(reading *result, gm_input input, const void *body, size_t size)
{
    read_in_pieces(result, input, body, size, size);
    for (size_t piece = 1; piece < size; piece += 1 + piece / 128) {
        reading cut;
        read_in_pieces(&cut, input, body, size, piece);
        if (!readings_agree(result, &cut))
            ck_abort_msg("pieces of %zu bytes are read otherwise: %s", piece, cut.error.detail);
        free_reading(&cut);
    }
}

static void read_case(reading *result, const char *body, size_t size, const char *query)
{
    char options[256];
    snprintf(options, sizeof options, "%s", query ? query : "");
    read_every_way(result, input_from(options), body, size);
}

void expect_points(const good_case *test, size_t size)
{
    static const gm_role order[] = {GM_X, GM_Y, GM_Z, GM_INTENSITY, GM_RED, GM_GREEN, GM_BLUE};
    reading result;
    read_case(&result, test->body, size, test->query);
    ck_assert_msg(result.error.status == GM_OK, "%s", result.error.detail);
    size_t index = 0;
    for (const char *at = test->points; *at; index++, at += *at == ';') {
        ck_assert_uint_lt(index, count_points(&result));
        for (size_t i = 0; i < GM_COUNT_OF(order); i++) {
            char *end;
            double want = strtod(at, &end), got = point_at(&result, index)[order[i]];
            ck_assert_msg(end == at || isnan(want) ? isnan(got) : got == want,
                          "point %zu of '%s' has %.17g at %zu", index, test->points, got, i);
            at = end;
        }
    }
    ck_assert_uint_eq(count_points(&result), index);
    ck_assert_msg(test->warning ? result.warnings.count == 1 && strstr(result.warnings.text[0], test->warning)
                                : result.warnings.count == 0,
                  "the first warning is '%s'", result.warnings.text[0]);
    free_reading(&result);
}

void expect_refusal(const bad_case *test, size_t size)
{
    reading result;
    read_case(&result, test->body, size, test->query);
    ck_assert_msg(result.error.status == GM_BAD_INPUT && strstr(result.error.detail, test->detail),
                  "expected '%s', but got '%s'", test->detail, result.error.detail);
    free_reading(&result);
}
