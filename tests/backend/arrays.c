/* Reducing, copying, selecting and printing, at sizes on both sides of a block and a span. */
#include <stdlib.h>

#include "engine/read/read.h"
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

static void expect_reduced(size_t parts, size_t size)
{
    double *all = make_values(parts * size);
    const double *uploaded = upload(queue, all, parts * size * sizeof *all);
    gm_reduction arrays[2] = {{uploaded, 8, false}, {uploaded, 8, true}};
    gm_stats *got = calloc(2 * parts, sizeof *got);
    ck_assert_ptr_nonnull(got);
    gm_reduce(queue, arrays, 2, parts, size, got);
    for (size_t run = 0; run < 2 * parts; run++) {
        bool skip_zeros = run >= parts;
        const double *values = all + (skip_zeros ? run - parts : run) * size;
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
        const gm_stats *stats = &got[run];
        ck_assert_int_eq(stats->count, count);
        ck_assert(stats->sum == (gm_u128)sum && stats->squares == (gm_u128)squares);
        ck_assert(!count || (gm_stats_min(stats) == min && gm_stats_max(stats) == max));
    }
    free(got);
    free(all);
}

START_TEST(reductions_are_exact)
{
    expect_reduced(1, sizes[_i]);
}
END_TEST

/* Parts with no value, odd sizes that start between vectors, a map's tiles, and parts of several blocks. */
static const struct {
    size_t parts, size;
} splits[] = {{40, 1}, {5, 1023}, {400, 1024}, {3, 70001}};

START_TEST(each_part_has_its_own_statistics)
{
    expect_reduced(splits[_i].parts, splits[_i].size);
}
END_TEST

static const struct {
    size_t count, longest; /* In words of 16 bytes. */
} batches[] = {{1, 1}, {8, 300}, {9, 4100}, {700, 70}};

/* Each third transfer zeroes. The others read the source's rows backwards, and leave the rest of a row alone.
 */
START_TEST(transfers_write_their_own_bytes_and_no_others)
{
    bool from_host = _i % 3 == 1, to_host = _i % 3 == 2;
    size_t count = batches[_i / 3].count, longest = batches[_i / 3].longest, row = 16 * (longest + 1),
           size = count * row;
    uint8_t *source = gm_alloc_host(queue, size), *target = gm_alloc_host(queue, size), *want = malloc(size);
    gm_transfer *list = calloc(count, sizeof *list);
    ck_assert(source && target && want && list);
    uint64_t seed = 13;
    for (size_t i = 0; i < size; i++) {
        source[i] = (uint8_t)random_bits(&seed);
        want[i] = target[i] = 0x5a;
    }
    const uint8_t *from = from_host ? source : upload(queue, source, size);
    uint8_t *to = to_host ? target : upload(queue, target, size);
    for (size_t i = 0; i < count; i++) {
        size_t start = (count - 1 - i) * row, length = 16 * (longest - i * 37 % longest);
        list[i] = (gm_transfer){to + i * row, i % 3 == 2 ? NULL : from + start, length};
        for (size_t k = 0; k < length; k++)
            want[i * row + k] = list[i].from ? source[start + k] : 0;
    }
    gm_copy_all(queue, list, count);
    explicit_bzero(list, count * sizeof *list); /* The list may change at once. */
    ck_assert(gm_wait(queue, &(gm_error){0}));
    ck_assert(memcmp(to_host ? to : download(to, size), want, size) == 0);
    free(list);
    free(want);
}
END_TEST

/* The GPU merges neighbouring transfers, and sends a sequence that it has seen before as a graph. It keeps
 * fewer graphs than there are sequences here. Each step reads or overwrites what earlier ones wrote. */
START_TEST(work_that_comes_again_with_other_arguments_keeps_its_order)
{
    enum { SEQUENCES = 70, REPEATS = 4, PARTS = 4, PART = 4096 };
    const size_t size = (size_t)PARTS * PART;
    double *model = make_values(size);
    for (size_t i = 0; i < size; i++)
        model[i] = (double)i;
    double *memory = upload(queue, model, size * sizeof *model);
    uint64_t seed = 0x9e3779b97f4a7c15;
    for (uint64_t turn = 0; turn < (uint64_t)SEQUENCES * REPEATS; turn++) {
        uint64_t kinds = (turn / REPEATS + 1) * 0x9e3779b97f4a7c15;
        for (uint64_t step = 0; step < 3 + turn / REPEATS % 20; step++) {
            size_t from = (size_t)random_between(&seed, 0, PARTS) * PART, to = (from + PART) % size;
            size_t count = (size_t)random_between(&seed, 1, PART);
            if (random_between(&kinds, 0, 1) < 0.5) {
                gm_copy(queue, memory + to, memory + from, count * sizeof *memory);
                memcpy(model + to, model + from, count * sizeof *model);
                continue;
            }
            GM_RUN(queue, raise_heights, (uint32_t)count, 1, .from = memory + from, .rise = (double)turn,
                   .to = memory + to);
            for (size_t i = 0; i < count; i++)
                model[to + i] = model[from + i] + (double)turn;
        }
        ck_assert_mem_eq(download(memory, size * sizeof *memory), model, size * sizeof *model);
    }
    free(model);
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
    gm_cells host = {.grid = {.width = WIDTH, .height = ROWS}, .planes.stats = cells};
    gm_read_cell_layers_args read = {
        .cells = host, .area = host.grid, .stride = WIDTH, .count = GM_LAYER_range + 1};
    read.cells.planes.stats = upload(queue, cells, sizeof cells);
    for (uint32_t i = 0; i < read.count; i++) {
        read.layers[i] = (uint8_t)i;
        read.outputs[i] = gm_alloc(queue, CELLS * sizeof(double));
    }
    gm_run(queue, GM_OP_read_cell_layers, &read, WIDTH, ROWS);
    for (int layer = 0; layer < (int)read.count; layer++) {
        const double *got = download(read.outputs[layer], CELLS * sizeof *got);
        for (size_t i = 0; i < CELLS; i++)
            if (gm_bits_of(got[i]) !=
                gm_bits_of(gm_cell_layer_value(&host, (gm_cell){&host.planes, i}, cells[i].count, layer)))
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
    gm_reduce(queue, &(gm_reduction){upload(queue, values, sizeof values), 1, false}, 1, 1, COUNT, &got);
    ck_assert(got.sum == want.sum && got.squares == want.squares && got.count == COUNT &&
              got.low == want.low && got.high == want.high);
}
END_TEST

START_TEST(summaries_hold_for_huge_values)
{
    gm_stats cells[2] = {{0}};
    gm_stats_add(&cells[0], -2e11, GM_TICKS);
    gm_stats_add(&cells[1], 1e11, GM_TICKS);
    gm_cells scanned = {.grid = {.width = 2, .height = 1},
                        .planes.stats = upload(queue, cells, sizeof cells)};
    gm_resources resources = {.backend = backend};
    gm_task task = {.resources = &resources, .queue = queue};
    gm_snapshot snapshot = {.resources = &resources,
                            .head = {.window = scanned.grid, .extent = scanned.grid},
                            .scanned = &scanned};
    gm_options options;
    gm_options_reset(&options);
    gm_layer_list layers = {0};
    gm_raster raster;
    gm_error err;
    ck_assert(gm_parse_layers("max", NULL, &layers, &err));
    ck_assert(gm_read(&task, &snapshot, &options, &layers, NULL, &raster, &err));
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
    tcase_add_loop_test(tests, each_part_has_its_own_statistics, 0, GM_COUNT_OF(splits));
    tcase_add_loop_test(tests, transfers_write_their_own_bytes_and_no_others, 0, 3 * GM_COUNT_OF(batches));
    tcase_add_test(tests, work_that_comes_again_with_other_arguments_keeps_its_order);
    tcase_add_loop_test(tests, selection_lists_the_set_flags_in_order, 0, GM_COUNT_OF(sizes));
    tcase_add_loop_test(tests, tables_print_as_printf_does, 0, 2 * GM_COUNT_OF(sizes));
    tcase_add_loop_test(tests, long_rows_of_any_size_print_as_printf_does, 0, GM_MAX_DECIMALS + 1);
    tcase_add_test(tests, layers_have_the_bits_of_the_plain_arithmetic);
    tcase_add_loop_test(tests, reductions_of_any_size_of_number_have_the_plain_sums, 0, 7);
    tcase_add_test(tests, summaries_hold_for_huge_values);
    tcase_add_test(tests, running_out_of_memory_fails_one_queue);
}
