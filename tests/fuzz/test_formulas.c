#include <stdlib.h>

#include "tests/fuzz/fuzz_formula.h"
#include "tests/unit/suite.h"

START_TEST(any_run_of_words_is_refused_with_its_place_or_runs)
{
    static const char *const words[] = {
        "a", "b", "label", "cost",  "p5.5", "1",   ".5e3", "0",     "(",      ")", ")", ",",    "+",    "-",
        "/", "<", "==",    " and ", "not ", "max", "max(", "sqrt(", "where(", ";", " ", "\xff", "1e308"};
    unsigned seed = 1, accepted = 0;
    for (int round = 0; round < 30000; round++) {
        char text[256], *end = text;
        for (int count = 1 + rand_r(&seed) % 9; count; count--)
            end = stpcpy(end, words[(size_t)rand_r(&seed) % GM_COUNT_OF(words)]);
        accepted += fuzz_formula((const uint8_t *)text, (size_t)(end - text));
    }
    ck_assert_uint_gt(accepted, 500);
}
END_TEST

Suite *test_suite(void)
{
    return SUITE_OF("formulas", any_run_of_words_is_refused_with_its_place_or_runs);
}
