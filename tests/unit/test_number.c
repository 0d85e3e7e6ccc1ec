#include <stdlib.h>

#include "grid/output/decimal.h"
#include "tests/unit/printf_reference.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

static void print(double value, int decimals, char text[GM_NUMBER_ROOM + 1])
{
    gm_decimal number = gm_decimal_of(value, (uint32_t)decimals);
    char *end = gm_put_decimal(text, &number);
    *end = 0;
    if ((uint32_t)(end - text) != gm_decimal_length(&number))
        ck_abort_msg("%s was measured as %u characters", text, gm_decimal_length(&number));
}

static void expect_as_printf(double value)
{
    for (int decimals = 0; decimals <= GM_MAX_DECIMALS; decimals++) {
        char got[GM_NUMBER_ROOM + 1], want[64];
        print(value, decimals, got);
        print_by_printf(value, decimals, want);
        if (strcmp(got, want) != 0)
            ck_abort_msg("%a at %d decimals gave %s, not %s", value, decimals, got, want);
    }
}

START_TEST(numbers_of_every_size_print_as_printf_does)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++)
        expect_as_printf(ldexp(random_between(&seed, -1, 1), i % 100 - 41));
}
END_TEST

START_TEST(ties_and_near_ties_round_as_printf_does)
{
    for (int i = -3000; i <= 3000; i++) {
        expect_as_printf(i / 1024.0);
        expect_as_printf(i / 2000.0);
        expect_as_printf((i * 10 + 5) / 1e5);
    }
    expect_as_printf(-0.0);
    expect_as_printf(0.9999999999);
    expect_as_printf(-999999999999999.875);
    expect_as_printf(5e-324);
}
END_TEST

START_TEST(huge_numbers_take_an_exponent)
{
    const double values[] = {1e18, -1.2345678901234e22, 1e300};
    for (size_t i = 0; i < GM_COUNT_OF(values); i++) {
        char text[GM_NUMBER_ROOM + 1];
        print(values[i], 9, text);
        ck_assert_double_eq_tol(strtod(text, NULL) / values[i], 1, 1e-13);
    }
}
END_TEST

Suite *test_suite(void)
{
    return SUITE_OF("number", numbers_of_every_size_print_as_printf_does,
                    ties_and_near_ties_round_as_printf_does, huge_numbers_take_an_exponent);
}
