/* Each test makes a mistake that the CPU backend forgives, and shows that the strict one does not. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "cpu/backend.h"
#include "grid/backend/ops.h"
#include "tests/strict/backend.h"
#include "tests/strict/memory.h"
#include "tests/unit/suite.h"

#define POISON (0x0101010101010101ULL * STRICT_POISON)

static gm_backend *backend;
static gm_queue *queue;
static gm_error err;
static const uint64_t answer = 42;

static void set_up(void)
{
    backend = strict_open(gm_cpu_open(NULL, &err), &err);
    queue = backend ? gm_queue_open(backend, &err) : NULL;
    ck_assert_msg(queue != NULL, "%s", err.detail);
}

static void tear_down(void)
{
    gm_queue_close(queue);
    gm_backend_close(backend);
}

static uint64_t word_at(const void *memory)
{
    const uint64_t *word = gm_fetch(queue, memory, sizeof *word);
    ck_assert_ptr_nonnull(word);
    return *word;
}

START_TEST(a_read_before_the_wait_finds_nothing_done)
{
    uint32_t *narrow = gm_alloc(queue, sizeof *narrow);
    float result = 0;
    GM_RUN(queue, narrow, 1, 1, .from = gm_upload(queue, &(double){2.5}, sizeof(double)), .to = narrow);
    gm_copy(queue, &result, narrow, sizeof result);
    ck_assert(gm_queue_check(queue, &err));
    ck_assert_float_eq(result, 0);
    ck_assert(gm_wait(queue, &err));
    ck_assert_float_eq(result, 2.5F);
}
END_TEST

START_TEST(a_source_changed_before_the_wait_arrives_changed)
{
    uint64_t source = 1, *copied = gm_alloc(queue, sizeof source);
    const uint64_t *uploaded = gm_upload(queue, &source, sizeof source);
    gm_copy(queue, copied, &source, sizeof source);
    source = 2;
    ck_assert_uint_eq(word_at(copied), source);
    ck_assert_uint_eq(word_at(uploaded), 1);
}
END_TEST

START_TEST(fresh_memory_is_poison)
{
    ck_assert_uint_eq(word_at(gm_alloc(queue, sizeof answer)), POISON);
    ck_assert_uint_eq(*(const uint64_t *)gm_alloc_host(queue, sizeof answer), POISON);
    ck_assert_uint_eq(word_at(gm_alloc_zeroed(queue, sizeof answer)), 0);
}
END_TEST

START_TEST(freed_memory_is_poison_to_later_work_alone)
{
    uint64_t before = 0, *memory = gm_upload(queue, &answer, sizeof answer);
    gm_copy(queue, &before, memory, sizeof before);
    gm_free(queue, memory);
    ck_assert_uint_eq(word_at(memory), POISON);
    ck_assert_uint_eq(before, answer);
}
END_TEST

START_TEST(a_block_released_before_the_wait_is_poison)
{
    uint64_t result = 0;
    gm_block *block = gm_pool_take(gm_backend_pool(backend), sizeof answer, &err);
    gm_copy(queue, block->memory, &answer, sizeof answer);
    ck_assert_uint_eq(word_at(block->memory), answer);
    gm_copy(queue, &result, block->memory, sizeof result);
    gm_block_release(block);
    ck_assert(gm_wait(queue, &err));
    ck_assert_uint_eq(result, POISON);
}
END_TEST

START_TEST(a_transfer_of_part_of_a_word_fails)
{
    gm_copy_all(queue, &(gm_transfer){.to = gm_alloc(queue, 16), .size = 8}, 1);
    ck_assert(!gm_wait(queue, &err));
    ck_assert_int_eq(err.status, GM_INTERNAL);
}
END_TEST

START_TEST(the_host_faults_on_backend_memory)
{
    const volatile uint64_t *memory = gm_upload(queue, &answer, sizeof answer);
    ck_assert(gm_wait(queue, &err));
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGSEGV, SIG_DFL); /* Or a sanitizer would report it. */
    ck_abort_msg("the host read %ju", (uintmax_t)*memory);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("strict");
    TCase *tests = tcase_create("mistakes");
    tcase_set_timeout(tests, 60);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_read_before_the_wait_finds_nothing_done);
    tcase_add_test(tests, a_source_changed_before_the_wait_arrives_changed);
    tcase_add_test(tests, fresh_memory_is_poison);
    tcase_add_test(tests, freed_memory_is_poison_to_later_work_alone);
    tcase_add_test(tests, a_block_released_before_the_wait_is_poison);
    tcase_add_test(tests, a_transfer_of_part_of_a_word_fails);
    if (strict_guards_memory())
        tcase_add_test_raise_signal(tests, the_host_faults_on_backend_memory, SIGSEGV);
    else
        puts("NO PROTECTION KEYS ON THIS MACHINE, SO THE HOST CAN READ THE STRICT BACKEND'S MEMORY");
    suite_add_tcase(suite, tests);
    return suite;
}
