/* Coordinates here are whole numbers, so that plain integer arithmetic says what each cell must hold. */
#include <stdlib.h>
#include <uv.h>

#include "grid/backend/ops.h"
#include "tests/backend/harness.h"
#include "tests/unit/random.h"

enum { SIDE = 64, CELLS = SIDE * SIDE };

typedef struct {
    float x, y, z, intensity;
} point;

typedef struct {
    int64_t count, sum, squares, min, max, intensity;
} expectation;

static const unsigned channel_sets[] = {GM_CHANNEL(stats), GM_CHANNEL(stats) | GM_CHANNEL(details),
                                        GM_ALL_POINT_CHANNELS};

static gm_bin_job new_job(unsigned channels, size_t room)
{
    gm_geometry grid = {.resolution = 1, .inverse = 1, .width = SIDE, .height = SIDE};
    gm_bin_job job = {.layout = {.stride = sizeof(point)},
                      .rules = GM_NO_RULES,
                      .cells.grid = grid,
                      .tally = gm_alloc_zeroed(queue, sizeof(gm_tally))};
    gm_bin_job_reserve(queue, &job, channels, room);
    const gm_role roles[] = {GM_X, GM_Y, GM_Z, GM_INTENSITY};
    for (uint32_t i = 0; i < 4; i++)
        job.layout.fields[roles[i]] = (gm_field){.type = GM_F32, .offset = 4 * i};
    return job;
}

/* Spread over `side` by `side` cells, which may be more than the grid has. */
static point *scatter(size_t count, unsigned side)
{
    uint64_t seed = count;
    point *points = malloc(count * sizeof *points);
    ck_assert_ptr_nonnull(points);
    for (size_t i = 0; i < count; i++)
        points[i] = (point){(float)(random_bits(&seed) % side), (float)(random_bits(&seed) % side),
                            (float)(random_bits(&seed) % 2001) - 1000, (float)(random_bits(&seed) % 256)};
    return points;
}

static bool holds(const gm_stats *cell, const gm_details *details, const expectation *want)
{
    return cell->count == (uint64_t)want->count && cell->sum == (gm_u128)((gm_i128)want->sum * (1 << 24)) &&
           cell->squares == (gm_u128)want->squares << 48 &&
           (!want->count ||
            (gm_stats_min(cell) == (double)want->min && gm_stats_max(cell) == (double)want->max)) &&
           (!details || details->intensity_sum == (gm_u128)want->intensity << 24);
}

static void expect_binned(const gm_bin_job *job, const point *points, size_t count, int64_t times)
{
    static expectation want[CELLS];
    memset(want, 0, sizeof want);
    uint64_t outside = 0;
    for (size_t i = 0; i < count; i++) {
        if (points[i].x >= SIDE || points[i].y >= SIDE) {
            outside += (uint64_t)times;
            continue;
        }
        expectation *cell = &want[(int)points[i].y * SIDE + (int)points[i].x];
        int64_t z = (int64_t)points[i].z;
        cell->min = cell->count && cell->min < z ? cell->min : z;
        cell->max = cell->count && cell->max > z ? cell->max : z;
        cell->count += times;
        cell->sum += times * z;
        cell->squares += times * z * z;
        cell->intensity += times * (int64_t)points[i].intensity;
    }
    const gm_stats *cells = download(job->cells.planes.stats, job->room * sizeof *cells);
    const gm_details *details =
        job->cells.planes.details ? download(job->cells.planes.details, job->room * sizeof *details) : NULL;
    const uint32_t *slots = job->cells.slots ? download(job->cells.slots, CELLS * sizeof *slots) : NULL;
    for (uint32_t i = 0; i < CELLS; i++) {
        uint32_t at = slots ? slots[i] : i;
        if (at >= job->room || (slots && !at != !want[i].count))
            ck_abort_msg("cell %u has slot %u, with %jd points", i, at, (intmax_t)want[i].count);
        if (!holds(&cells[at], details ? &details[at] : NULL, &want[i]))
            ck_abort_msg("cell %u is wrong, with %ju of %jd points", i, (uintmax_t)cells[at].count,
                         (intmax_t)want[i].count);
    }
    const gm_tally *tally = download(job->tally, sizeof *tally);
    ck_assert_uint_eq(tally->words[GM_TALLY_OUTSIDE], outside);
}

/* One cell at each size where the GPU changes its team, then all blocks on one cell, then many cells. */
static const struct {
    size_t count;
    unsigned side;
} clouds[] = {{1, 1},     {32, 1},      {33, 1},   {4096, 1},    {4097, 1},
              {32769, 1}, {2200000, 1}, {900, 70}, {150000, 70}, {300000, 8}};

START_TEST(every_point_reaches_its_cell_once)
{
    size_t count = clouds[_i / 2].count;
    point *points = scatter(count, clouds[_i / 2].side);
    gm_bin_job job = new_job(channel_sets[_i % 2], CELLS);
    const uint8_t *records = upload(queue, points, count * sizeof *points);
    gm_bin(queue, &job, records, count);
    gm_bin(queue, &job, records, count);
    expect_binned(&job, points, count, 2);
    free(points);
}
END_TEST

static size_t cells_reached(const point *points, size_t count)
{
    bool reached[CELLS] = {0};
    size_t cells = 0;
    for (size_t i = 0; i < count; i++) {
        if (points[i].x >= SIDE || points[i].y >= SIDE)
            continue;
        bool *flag = &reached[(int)points[i].y * SIDE + (int)points[i].x];
        cells += !*flag;
        *flag = true;
    }
    return cells;
}

/* In two rounds, so that the planes grow with cells in them, and never have a slot to spare. */
START_TEST(slots_give_memory_only_to_the_cells_that_points_reach)
{
    enum { TILES = CELLS / GM_TILE_CELLS };
    size_t count = clouds[_i / 3].count, ends[] = {0, count / 64, count};
    point *points = scatter(count, clouds[_i / 3].side);
    gm_bin_job job = new_job(channel_sets[_i % 3], 1);
    uint32_t *slots = gm_alloc_zeroed(queue, CELLS * sizeof *slots),
             *taken = gm_alloc_zeroed(queue, sizeof *taken);
    uint8_t *touched = gm_alloc_zeroed(queue, TILES);
    const uint8_t *all = upload(queue, points, count * sizeof *points);
    job.cells.slots = slots;
    for (int round = 0; round < 2; round++) {
        const uint8_t *records = all + ends[round] * sizeof *points;
        size_t size = ends[round + 1] - ends[round], reached = cells_reached(points, ends[round + 1]);
        GM_RUN(queue, survey_points, (uint32_t)size, 1, .layout = job.layout, .rules = job.rules,
               .grid = job.cells.grid, .records = records, .slots = slots, .touched = touched);
        GM_RUN(queue, number_slots, GM_TILE_SIDE, TILES, .grid = job.cells.grid, .touched = touched,
               .slots = slots, .taken = taken);
        ck_assert_uint_eq(*(const uint32_t *)download(taken, sizeof *taken), reached);
        gm_bin_job_reserve(queue, &job, channel_sets[_i % 3], reached + 1);
        gm_bin(queue, &job, records, size);
    }
    expect_binned(&job, points, count, 1);
    free(points);
}
END_TEST

/* The largest grid that the GPU bins by tiles, and the next. Values differ in their last bits, and sums
 * carry. */
START_TEST(wide_values_on_large_grids_have_the_plain_sums)
{
    enum { COUNT = 200000 };
    static double records[COUNT][4];
    gm_geometry grid = {.resolution = 1, .inverse = 1, .width = 1024, .height = 1024 + (uint32_t)_i};
    gm_stats *want = calloc(gm_cell_count(&grid), sizeof *want);
    ck_assert_ptr_nonnull(want);
    uint64_t seed = 11;
    for (size_t i = 0; i < COUNT; i++) {
        size_t cell = gm_cell_count(&grid) - 1 - random_bits(&seed) % (i % 2 ? gm_cell_count(&grid) : 700),
               row = cell / grid.width;
        double value = ldexp(cell % 2 ? -1 : 1, (int)(cell % 38)) *
                       (1 + random_between(&seed, -1, 1) * (cell % 3 ? 1e-9 : 0.9));
        memcpy(records[i], (double[]){(double)(cell % grid.width), (double)row, 0, value}, sizeof records[i]);
        gm_stats_add(&want[cell], value, GM_TICKS);
    }
    gm_bin_job job = {.layout = {.stride = sizeof records[0]},
                      .rules = GM_NO_RULES,
                      .cells.grid = grid,
                      .tally = gm_alloc_zeroed(queue, sizeof(gm_tally))};
    gm_bin_job_reserve(queue, &job, GM_CHANNEL(stats), gm_cell_count(&grid));
    for (uint32_t role = GM_X; role <= GM_VALUE; role++)
        job.layout.fields[role] = (gm_field){.type = GM_F64, .offset = 8 * role};
    gm_bin(queue, &job, upload(queue, records, sizeof records), COUNT);
    size_t size = gm_cell_count(&grid) * sizeof *want;
    ck_assert(memcmp(download(job.cells.planes.stats, size), (const void *)want, size) == 0);
    free(want);
}
END_TEST

/* Heights tie, and lie in one slab or many; intensities may be null; and a cell may hold noise alone. */
static void make_sample_record(uint64_t *seed, double record[8])
{
    uint64_t cell = random_bits(seed) % CELLS, row = cell / SIDE;
    double z = ldexp(random_between(seed, -1, 1), (int)(cell % 16) - 7);
    record[0] = (double)(cell % SIDE), record[1] = (double)row, record[2] = cell % 3 ? z : round(z * 8) / 8;
    record[3] = random_bits(seed) % 5 ? random_between(seed, -9, 9) : gm_null();
    for (int i = 4; i < 7; i++)
        record[i] = (double)(random_bits(seed) % 256);
    record[7] = cell % 7 == 0 || random_bits(seed) % 4 == 0 ? GM_LOW_NOISE : 1;
}

START_TEST(samples_leave_the_bytes_that_adding_one_by_one_does)
{
    enum { COUNT = 40000 };
    static double records[COUNT][8];
    static const gm_role roles[] = {GM_X,   GM_Y,     GM_Z,    GM_INTENSITY,
                                    GM_RED, GM_GREEN, GM_BLUE, GM_SURVEY_CLASS};
    gm_details *details = calloc(CELLS, sizeof *details);
    gm_top_slabs *tops = calloc(CELLS, sizeof *tops);
    ck_assert(details && tops);
    gm_bin_job job = new_job(GM_ALL_POINT_CHANNELS, CELLS);
    job.layout = (gm_layout){.stride = sizeof records[0]};
    job.rules.noise = gm_noise_model((size_t)_i);
    for (uint32_t i = 0; i < (const uint32_t[]){3, 4, 8}[_i]; i++)
        job.layout.fields[roles[i]] = (gm_field){.type = GM_F64, .offset = 8 * i};
    uint64_t seed = 5;
    for (size_t i = 0; i < COUNT; i++) {
        make_sample_record(&seed, records[i]);
        gm_sample sample = gm_sample_of(&job.rules, &job.layout, (const uint8_t *)records[i], i);
        gm_details_add(&details[(size_t)(sample.y * SIDE + sample.x)], &sample);
        gm_top_slabs_add(&tops[(size_t)(sample.y * SIDE + sample.x)], &sample);
    }
    gm_bin(queue, &job, upload(queue, records, sizeof records), COUNT);
    ck_assert_mem_eq(download(job.cells.planes.details, CELLS * sizeof *details), details,
                     CELLS * sizeof *details);
    ck_assert_mem_eq(download(job.cells.planes.top_slabs, CELLS * sizeof *tops), tops, CELLS * sizeof *tops);
    free(details);
    free(tops);
}
END_TEST

enum { ROUNDS = 20, POINTS_A_ROUND = 50000 };

typedef struct {
    const gm_bin_job *job;
    const point *points;
    gm_error err;
} sender;

static void send_rounds(void *context)
{
    sender *self = context;
    gm_queue *own = gm_queue_open(backend, &self->err);
    for (int round = 0; own && round < ROUNDS; round++) {
        size_t capacity;
        uint8_t *chunk = gm_stage(own, &capacity);
        if (chunk && capacity >= POINTS_A_ROUND * sizeof(point))
            gm_bin(own, self->job, memcpy(chunk, self->points, POINTS_A_ROUND * sizeof(point)),
                   POINTS_A_ROUND);
    }
    if (own)
        gm_wait(own, &self->err);
    gm_queue_close(own);
}

START_TEST(two_queues_share_one_grid)
{
    point *points = scatter(POINTS_A_ROUND, _i % 2 ? SIDE : 2);
    gm_bin_job job = new_job(channel_sets[_i / 2], CELLS);
    download(job.tally, sizeof *job.tally);
    sender senders[2] = {{.job = &job, .points = points}, {.job = &job, .points = points}};
    uv_thread_t other;
    ck_assert_int_eq(uv_thread_create(&other, send_rounds, &senders[0]), 0);
    send_rounds(&senders[1]);
    uv_thread_join(&other);
    for (int i = 0; i < 2; i++)
        ck_assert_msg(senders[i].err.status == GM_OK, "%s", senders[i].err.detail);
    expect_binned(&job, points, POINTS_A_ROUND, 2 * ROUNDS);
    free(points);
}
END_TEST

void add_binning_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_point_reaches_its_cell_once, 0, 2 * GM_COUNT_OF(clouds));
    tcase_add_loop_test(tests, slots_give_memory_only_to_the_cells_that_points_reach, 0,
                        3 * GM_COUNT_OF(clouds));
    tcase_add_loop_test(tests, wide_values_on_large_grids_have_the_plain_sums, 0, 2);
    tcase_add_loop_test(tests, samples_leave_the_bytes_that_adding_one_by_one_does, 0, 3);
    tcase_add_loop_test(tests, two_queues_share_one_grid, 0, 4);
}
