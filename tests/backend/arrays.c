/* Reducing, selecting and printing, at sizes on both sides of a block and a span. */
#include <stdlib.h>

#include "engine/read/raster.h"
#include "grid/backend/ops.h"
#include "tests/backend/harness.h"
#include "tests/unit/printf_reference.h"
#include "tests/unit/random.h"

static const size_t sizes[] = {1, 6, 1020, 1026, 8196, 70002, 1100004};

/* Eighths, so that sums are exact. Every fifth is null and every seventh 0. */
static double *make_values(size_t size)
{
    uint64_t seed = size;
    double *values = calloc(size, sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (size_t i = 0; i < size; i++)
        values[i] = i % 5 == 4 ? NAN : i % 7 == 6 ? 0 : floor(random_between(&seed, -8e4, 8e4)) / 8;
    return values;
}

START_TEST(reductions_are_exact)
{
    size_t size = sizes[_i];
    double *values = make_values(size);
    const double *uploaded = upload(queue, values, size * sizeof *values);
    gm_reduction arrays[2] = {{uploaded, 8, false}, {uploaded, 8, true}};
    gm_stats got[2];
    gm_reduce(queue, arrays, 2, size, got);
    for (int skip_zeros = 0; skip_zeros < 2; skip_zeros++) {
        int64_t count = 0, sum = 0, squares = 0;
        double min = INFINITY, max = -INFINITY;
        for (size_t i = 0; i < size; i++) {
            if (isnan(values[i]) || (skip_zeros && values[i] == 0))
                continue;
            count++;
            sum += (int64_t)(8 * values[i]);
            squares += (int64_t)(64 * values[i] * values[i]);
            min = fmin(min, values[i]);
            max = fmax(max, values[i]);
        }
        const gm_stats *stats = &got[skip_zeros];
        ck_assert_int_eq(stats->count, count);
        ck_assert(stats->sum == (gm_u128)sum && stats->squares == (gm_u128)squares);
        ck_assert(gm_stats_min(stats) == min && gm_stats_max(stats) == max);
    }
    free(values);
}
END_TEST

START_TEST(selection_lists_the_set_flags_in_order)
{
    size_t size = sizes[_i], selected;
    uint8_t *flags = malloc(size);
    ck_assert_ptr_nonnull(flags);
    for (size_t i = 0; i < size; i++)
        flags[i] = i % 3 == 2 ? 200 : 0;
    const uint32_t *indices = gm_select(queue, upload(queue, flags, size), size, &selected);
    ck_assert_uint_eq(selected, size / 3);
    indices = download(indices, selected * sizeof *indices);
    for (size_t i = 0; i < selected; i++)
        if (indices[i] != 3 * i + 2)
            ck_abort_msg("index %zu is %u", i, indices[i]);
    free(flags);
}
END_TEST

static void expect_text(const gm_printout *table, const char *want)
{
    gm_rope rope = {0};
    gm_error err;
    gm_print(queue, table, &rope);
    ck_assert_msg(gm_wait(queue, &err), "%s", err.detail);
    ck_assert_uint_eq(rope.size, strlen(want));
    size_t count;
    const gm_piece *pieces = gm_rope_pieces(&rope, &count);
    for (size_t i = 0; i < count; want += pieces[i++].size)
        ck_assert(memcmp(pieces[i].bytes, want, pieces[i].size) == 0);
    gm_rope_free(&rope);
}

/* As JSON, one column in rows of six; as CSV, the same values as two columns. */
START_TEST(tables_print_as_printf_does)
{
    size_t size = sizes[_i / 2];
    bool csv = _i % 2;
    double *values = make_values(size);
    const double *uploaded = upload(queue, values, size * sizeof *values);
    gm_printout table = {.columns = {uploaded, uploaded},
                         .decimals = {2, 0},
                         .column_count = csv ? 2 : 1,
                         .items = csv ? 2 * size : size,
                         .row_length = csv ? 2 : 6,
                         .style = csv ? GM_PRINT_CSV : GM_PRINT_JSON};
    char *want = calloc(table.items + 4, 16), *to = want;
    ck_assert_ptr_nonnull(want);
    for (size_t i = 0; i < table.items; i++) {
        double value = values[i / table.column_count];
        char number[64];
        print_by_printf(value, table.decimals[i % table.column_count], number);
        to = stpcpy(to, i == 0 ? "" : i % table.row_length ? "," : csv ? "\n" : "],[");
        to = stpcpy(to, !isnan(value) ? number : csv ? "" : "null");
    }
    expect_text(&table, want);
    free(want);
    free(values);
}
END_TEST

/* Each row keeps to one size of number, as a run of everyday ones is printed another way than the rest. */
START_TEST(long_rows_of_any_size_print_as_printf_does)
{
    enum { ROW = 150, ROWS = 440, COUNT = ROW * ROWS };
    static double values[COUNT];
    static char want[COUNT * GM_ITEM_ROOM];
    uint64_t seed = 7;
    char *to = want;
    for (int i = 0; i < COUNT; i++) {
        int row = i / ROW;
        double scale = pow(10, row % 20 - 10), value = random_between(&seed, -scale, scale);
        const double kinds[] = {value,
                                round(value * 1e3) / 1e3,
                                round(value * 64) / 64,
                                copysign(scale, value) * (1 - 1e-12),
                                i % 3 ? value : NAN,
                                i % ROW > 140 ? value : NAN,
                                value > 0.8 * scale ? value : NAN,
                                value > 0.9 * scale ? value : 0,
                                i % 5 ? copysign(0, value) : value,
                                i % 11 ? NAN : 0,
                                row % 2 ? NAN : copysign(0, value)};
        values[i] = kinds[row / 20 % GM_COUNT_OF(kinds)];
        char number[64];
        print_by_printf(values[i], (unsigned)_i, number);
        to = stpcpy(stpcpy(to, i == 0 ? "" : i % ROW ? "," : "],["), isnan(values[i]) ? "null" : number);
    }
    gm_printout table = {.columns = {upload(queue, values, sizeof values)},
                         .decimals = {(uint8_t)_i},
                         .column_count = 1,
                         .items = COUNT,
                         .row_length = ROW};
    expect_text(&table, want);
}
END_TEST

/* Each row has its own height, spread and count, on both sides of what 64-bit lanes hold. */
START_TEST(layers_have_the_bits_of_the_plain_arithmetic)
{
    enum { WIDTH = 70, ROWS = 600, CELLS = WIDTH * ROWS };
    static gm_stats cells[CELLS];
    memset(cells, 0, sizeof cells);
    uint64_t seed = 3;
    for (int i = 0; i < CELLS; i++) {
        int row = i / WIDTH;
        double height = ldexp(row % 2 ? -1 : 1, row % 19 * 2), spread = ldexp(1, row / 19 - 22);
        const int full = 1 + i % 6, most = i % 7, few = i % 41 ? 0 : 3;
        for (int points = row % 3 == 0 ? full : row % 3 == 1 ? most : few; points; points--)
            gm_stats_add(&cells[i], height + random_between(&seed, -spread, spread), GM_TICKS);
        for (int doublings = row % 5 * 6; doublings; doublings--)
            gm_stats_merge(&cells[i], &(gm_stats){cells[i].sum, cells[i].squares, cells[i].count, 0, 0, 0});
    }
    gm_cells host = {.grid = {.width = WIDTH, .height = ROWS}, .stats = cells};
    gm_read_cell_layers_args read = {.cells = host, .area = host.grid, .count = GM_LAYER_range + 1};
    read.cells.planes.stats = upload(queue, cells, sizeof cells);
    for (uint32_t i = 0; i < read.count; i++) {
        read.layers[i] = (uint8_t)i;
        read.outputs[i] = gm_alloc(queue, CELLS * sizeof(double));
    }
    gm_run(queue, GM_OP_read_cell_layers, &read, WIDTH, ROWS);
    for (int layer = 0; layer < (int)read.count; layer++) {
        const double *got = download(read.outputs[layer], CELLS * sizeof *got);
        for (size_t i = 0; i < CELLS; i++)
            if (gm_bits_of(got[i]) != gm_bits_of(gm_quantity_of(&host, i, layer)))
                ck_abort_msg("layer %d of cell %zu is %a", layer, i, got[i]);
    }
}
END_TEST

START_TEST(reductions_of_any_size_of_number_have_the_plain_sums)
{
    enum { COUNT = 50000 };
    static double values[COUNT];
    uint64_t seed = 5;
    gm_stats want = {0}, got;
    for (int i = 0; i < COUNT; i++) {
        values[i] = ldexp(random_between(&seed, i % 4096 < 2048 ? 0.99 : -1, 1), 8 * _i + 11);
        gm_stats_add(&want, values[i], 1);
    }
    gm_reduce(queue, &(gm_reduction){upload(queue, values, sizeof values), 1, false}, 1, COUNT, &got);
    ck_assert(got.sum == want.sum && got.squares == want.squares && got.count == COUNT &&
              got.low == want.low && got.high == want.high);
}
END_TEST

START_TEST(summaries_hold_for_huge_values)
{
    gm_stats cells[2] = {{0}};
    gm_stats_add(&cells[0], -2e11, GM_TICKS);
    gm_stats_add(&cells[1], 1e11, GM_TICKS);
    gm_layer_source source = {
        .cells = {.grid = {.width = 2, .height = 1}, .stats = upload(queue, cells, sizeof cells)}};
    gm_layer_list layers = {.count = 1};
    gm_raster raster;
    gm_error err;
    ck_assert(gm_layer_find("max", &layers.items[0]));
    ck_assert(gm_raster_compute(queue, &source, &source.cells.grid, &layers, &raster, &err));
    ck_assert_double_eq(raster.bands[0].summary.mean, -0.5e11);
    ck_assert_double_eq_tol(raster.bands[0].summary.stddev, 1.5e11, 1e-3);
}
END_TEST

START_TEST(running_out_of_memory_fails_one_queue)
{
    gm_error err;
    gm_queue *greedy = gm_queue_open(backend, &err);
    ck_assert_ptr_null(gm_alloc(greedy, (size_t)1 << 50));
    ck_assert_ptr_null(gm_alloc(greedy, 1));
    ck_assert(!gm_wait(greedy, &err));
    ck_assert_int_eq(err.status, GM_UNAVAILABLE);
    gm_queue_close(greedy);
    size_t selected;
    gm_select(queue, upload(queue, "a", 1), 1, &selected);
    ck_assert_uint_eq(selected, 1);
}
END_TEST

void add_array_tests(TCase *tests)
{
    tcase_add_loop_test(tests, reductions_are_exact, 0, GM_COUNT_OF(sizes));
    tcase_add_loop_test(tests, selection_lists_the_set_flags_in_order, 0, GM_COUNT_OF(sizes));
    tcase_add_loop_test(tests, tables_print_as_printf_does, 0, 2 * GM_COUNT_OF(sizes));
    tcase_add_loop_test(tests, long_rows_of_any_size_print_as_printf_does, 0, GM_MAX_DECIMALS + 1);
    tcase_add_test(tests, layers_have_the_bits_of_the_plain_arithmetic);
    tcase_add_loop_test(tests, reductions_of_any_size_of_number_have_the_plain_sums, 0, 7);
    tcase_add_test(tests, summaries_hold_for_huge_values);
    tcase_add_test(tests, running_out_of_memory_fails_one_queue);
}
