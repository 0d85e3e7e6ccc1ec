#include "grid/cells/details.h"
#include "tests/unit/random.h"
#include "tests/unit/suite.h"

START_TEST(statistics_match_two_passes_in_long_double)
{
    enum { COUNT = 1000 };
    const double bases[] = {0, -8800, 1e6, 1.7e9};
    uint64_t seed = 2;
    for (size_t b = 0; b < GM_COUNT_OF(bases); b++) {
        double values[COUNT];
        long double sum = 0, squares = 0;
        gm_stats stats = {0};
        for (int i = 0; i < COUNT; i++) {
            values[i] = bases[b] + random_between(&seed, -2, 2);
            sum += values[i];
            gm_stats_add(&stats, values[i], GM_TICKS);
        }
        for (int i = 0; i < COUNT; i++)
            squares += (values[i] - sum / COUNT) * (values[i] - sum / COUNT);
        ck_assert_double_eq_tol(gm_stats_mean(&stats, GM_TICKS), (double)(sum / COUNT), 5e-7);
        ck_assert_double_eq_tol(gm_stats_variance(&stats, GM_TICKS), (double)(squares / COUNT), 1e-7);
    }
}
END_TEST

/* 2^50 points are 30 years of a million a second, all in one cell, at the greatest height. */
START_TEST(years_of_points_overflow_nothing)
{
    gm_stats stats = {0};
    gm_stats_add(&stats, 1048570, GM_TICKS);
    gm_stats_add(&stats, 1048574, GM_TICKS);
    for (int i = 0; i < 49; i++) {
        gm_stats twin = stats;
        gm_stats_merge(&stats, &twin);
    }
    ck_assert_uint_eq(stats.count, 1ULL << 50);
    ck_assert_double_eq(gm_stats_mean(&stats, GM_TICKS), 1048572);
    ck_assert_double_eq(gm_stats_variance(&stats, GM_TICKS), 4);
}
END_TEST

START_TEST(a_variance_that_cannot_be_exact_is_null)
{
    gm_stats stats = {0};
    for (int i = 0; i < 1000; i++)
        gm_stats_add(&stats, i % 2 ? 2e11 : -2e11, GM_TICKS);
    ck_assert(gm_is_null(gm_stats_variance(&stats, GM_TICKS)));
    ck_assert_double_eq(gm_stats_mean(&stats, GM_TICKS), 0);
}
END_TEST

START_TEST(negative_zero_reads_as_zero)
{
    gm_stats stats = {0};
    gm_stats_add(&stats, -0.0, GM_TICKS);
    ck_assert(!signbit(gm_stats_min(&stats)) && !signbit(gm_stats_max(&stats)));
}
END_TEST

START_TEST(details_are_the_same_in_any_order_and_grouping)
{
    enum { COUNT = 60 };
    uint64_t seed = 3;
    for (int trial = 0; trial < 200; trial++) {
        gm_sample samples[COUNT];
        gm_details forward = {0}, groups[3] = {{0}};
        for (int i = 0; i < COUNT; i++) {
            samples[i] = (gm_sample){.z = round(random_between(&seed, -6, 6)) * 0.7,
                                     .intensity = i % 7 ? random_between(&seed, -5, 5) : NAN,
                                     .color = GM_HAS_COLOR | (random_bits(&seed) & 0xffffff)};
            gm_details_add(&forward, &samples[i]);
        }
        for (int i = COUNT; i--;)
            gm_details_add(&groups[random_bits(&seed) % 3], &samples[i]);
        gm_details_merge(&groups[2], &groups[0]);
        gm_details_merge(&groups[1], &groups[2]);
        ck_assert_mem_eq(&forward, &groups[1], sizeof forward);
    }
}
END_TEST

START_TEST(slabs_tell_a_table_from_a_box)
{
    gm_details table = {0};
    const double heights[] = {0.75, -1, 0.77, 50};
    for (size_t i = 0; i < GM_COUNT_OF(heights); i++)
        gm_details_add(&table, &(gm_sample){.z = heights[i]});
    ck_assert_uint_eq(table.slabs, 1 | 1 << 28);
}
END_TEST

Suite *test_suite(void)
{
    return SUITE_OF("cell", statistics_match_two_passes_in_long_double, years_of_points_overflow_nothing,
                    a_variance_that_cannot_be_exact_is_null, negative_zero_reads_as_zero,
                    details_are_the_same_in_any_order_and_grouping, slabs_tell_a_table_from_a_box);
}
