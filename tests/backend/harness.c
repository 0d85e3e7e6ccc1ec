#include "cpu/queue.h" /* First, as its parameters would shadow the global `queue`. */

#include "tests/backend/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/backend/choice.h"

enum { SECONDS_A_TEST = 100 };

gm_backend *backend;
gm_queue *queue;
static gm_workers *workers;

void *upload(gm_queue *on, const void *bytes, size_t size)
{
    gm_error err;
    void *memory = gm_alloc(on, size);
    gm_copy(on, memory, bytes, size);
    ck_assert_msg(gm_wait(on, &err), "%s", err.detail);
    return memory;
}

const void *download(const void *memory, size_t size)
{
    gm_error err;
    const void *view = gm_fetch(queue, memory, size);
    ck_assert_msg(gm_wait(queue, &err), "%s", err.detail);
    return view;
}

/* Check's own timeouts need fork, which a CUDA context does not survive. A hung lock ends in SIGALRM. */
static void set_up(void)
{
    gm_error err;
    alarm(SECONDS_A_TEST);
    queue = gm_queue_open(backend, &err);
    ck_assert_msg(queue != NULL, "%s", err.detail);
}

static void tear_down(void)
{
    gm_queue_close(queue);
}

static void close_backend(void)
{
    gm_backend_close(backend);
    gm_workers_close(workers);
}

Suite *test_suite(void)
{
    bool on_gpu = strcmp(chosen_backend(), "gpu") == 0;
    const char *bits = getenv("GRIDMAPD_VECTOR_BITS");
    if (!on_gpu && bits && cpu_vector_bits() < strtoul(bits, NULL, 10)) {
        printf("NO %s-BIT VECTORS ON THIS PROCESSOR, SO THEIR TESTS DID NOT RUN\n", bits);
        exit(EXIT_SKIPPED);
    }
    gm_error err;
    const char *threads = getenv("GRIDMAPD_THREADS");
    workers = on_gpu ? NULL : gm_workers_open(threads ? (unsigned)strtoul(threads, NULL, 10) : 4, &err);
    backend = open_backend(chosen_backend(), workers);
    setenv("CK_FORK", "no", 1);

    Suite *suite = suite_create(gm_backend_device(backend));
    TCase *tests = tcase_create("conformance");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_unchecked_fixture(tests, NULL, close_backend);
    add_binning_tests(tests);
    add_array_tests(tests);
#ifdef HAS_GPU
    if (on_gpu)
        add_lock_tests(tests);
#endif
    suite_add_tcase(suite, tests);
    return suite;
}
