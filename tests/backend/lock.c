/* The cell lock under the worst contention. racecheck sees only shared memory, so these tests carry it. */
#include "tests/backend/contend.h"
#include "tests/backend/harness.h"

static const struct {
    unsigned blocks, threads, streams;
} crowds[] = {
    {1, 32, 1},   /* A whole warp. */
    {264, 32, 1}, /* Blocks on every multiprocessor. */
    {4, 256, 2},  /* Two streams. */
};

START_TEST(a_crowd_on_one_lock_ends_with_the_exact_count)
{
    gm_error err;
    gm_bin_job job = {.cells.grid = {.width = 1, .height = 1}};
    gm_bin_job_reserve(queue, &job, GM_CHANNEL(stats), 1);
    gm_queue *second = gm_queue_open(backend, &err);
    ck_assert_msg(second && gm_wait(queue, &err), "%s", err.detail);
    for (unsigned i = 0; i < crowds[_i].streams; i++)
        contend_for_one_cell(i ? second : queue, &job, crowds[_i].blocks, crowds[_i].threads);
    ck_assert_msg(gm_wait(second, &err), "%s", err.detail);
    gm_queue_close(second);

    uint64_t threads = (uint64_t)crowds[_i].blocks * crowds[_i].threads * crowds[_i].streams;
    const gm_stats *cell = download(job.cells.planes.stats, sizeof *cell);
    ck_assert_msg(cell->count == threads, "lost updates: %ju of %ju points", (uintmax_t)cell->count,
                  (uintmax_t)threads);
    ck_assert(cell->sum == (gm_u128)threads << 24 && cell->squares == (gm_u128)threads << 48);
    ck_assert_int_eq(*(const int *)download(job.locks, sizeof(int)), 0);
}
END_TEST

void add_lock_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_crowd_on_one_lock_ends_with_the_exact_count, 0, GM_COUNT_OF(crowds));
}
