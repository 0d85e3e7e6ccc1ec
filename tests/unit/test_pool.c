#include <stdlib.h>

#include "base/pool.h"
#include "tests/unit/suite.h"

static size_t held, capacity, obtained;
static gm_budget *budget;

static void *obtain(size_t size)
{
    if (held + size > capacity)
        return NULL;
    held += size;
    obtained++;
    return malloc(size);
}

static void release(void *memory, size_t size)
{
    held -= size;
    free(memory);
}

static gm_pool *pool_of(size_t total, size_t idle_limit)
{
    capacity = total;
    budget = gm_budget_open();
    return gm_pool_open(budget,
                        (gm_memory_source){.obtain = obtain, .release = release, .idle_limit = idle_limit});
}

START_TEST(blocks_are_reused_up_to_the_idle_limit)
{
    gm_pool *pool = pool_of(1 << 20, 8192);
    gm_block *blocks[3];
    for (int i = 0; i < 3; i++)
        blocks[i] = gm_pool_take(pool, 4000, &(gm_error){0});
    for (int i = 0; i < 3; i++)
        gm_block_release(blocks[i]);
    ck_assert_uint_eq(held, 8192);
    gm_block *again = gm_pool_take(pool, 3000, &(gm_error){0});
    ck_assert_uint_eq(held, 8192);
    gm_block_release(again);
    gm_pool_close(pool);
    gm_budget_close(budget);
    ck_assert_uint_eq(held, 0);
}
END_TEST

START_TEST(idle_blocks_make_way_when_memory_runs_out)
{
    gm_pool *pool = pool_of(16384, 16384);
    gm_block_release(gm_pool_take(pool, 8192, &(gm_error){0}));
    gm_block *large = gm_pool_take(pool, 16384, &(gm_error){0});
    ck_assert_ptr_nonnull(large);
    ck_assert_ptr_null(gm_pool_take(pool, 1, &(gm_error){0}));
    gm_block_release(large);
    gm_pool_close(pool);
    gm_budget_close(budget);
}
END_TEST

START_TEST(lower_ranks_leave_the_reserve_alone)
{
    gm_pool *pool = pool_of(1 << 20, 1 << 20);
    gm_budget_set_limit(budget, GM_HOST_MEMORY, 65536);
    gm_budget_reserve(budget, 1 << 20);
    gm_share share = {.budget = budget};
    gm_share_enter(&share);
    gm_block *blocks[17];
    size_t count = 0;
    const size_t pages[] = {[GM_BULK] = 12, [GM_ROUTINE] = 14, [GM_URGENT] = 16};
    for (gm_rank rank = GM_BULK; rank <= GM_URGENT; rank++) {
        gm_promote(rank);
        while ((blocks[count] = gm_pool_take(pool, 4096, &(gm_error){0})))
            count++;
        ck_assert_uint_eq(count, pages[rank]);
    }
    gm_block_release(blocks[--count]);
    share.rank = GM_BULK;
    ck_assert_ptr_null(gm_pool_take(pool, 4096, &(gm_error){0}));
    gm_share_enter(NULL);
    while (count)
        gm_block_release(blocks[--count]);
    gm_pool_close(pool);
    gm_budget_close(budget);
}
END_TEST

START_TEST(shared_device_memory_keeps_both_limits)
{
    gm_pool *host = pool_of(1 << 20, 1 << 20);
    gm_budget_unify(budget);
    gm_budget_set_limit(budget, GM_HOST_MEMORY, 16384);
    gm_budget_set_limit(budget, GM_DEVICE_MEMORY, 8192);
    gm_pool *device =
        gm_pool_open(budget, (gm_memory_source){obtain, release, GM_DEVICE_MEMORY, .idle_limit = 1 << 20});
    gm_error err;
    gm_block *on_device = gm_pool_take(device, 8192, &err);
    ck_assert_ptr_null(gm_pool_take(device, 4096, &err));
    ck_assert_ptr_nonnull(strstr(err.detail, "max_gpu_memory"));
    ck_assert_ptr_null(gm_pool_take(host, 12288, &err));
    gm_block_release(on_device);
    gm_block *on_host = gm_pool_take(host, 16384, &err);
    ck_assert_ptr_nonnull(on_host);
    ck_assert_ptr_null(gm_pool_take(device, 4096, &err));
    ck_assert_uint_eq(gm_budget_of(budget, GM_DEVICE_MEMORY).claimed, 0);
    gm_block_release(on_host);
    gm_pool_close(device);
    gm_pool_close(host);
    gm_budget_close(budget);
}
END_TEST

START_TEST(small_blocks_share_slabs_that_go_back_once_empty)
{
    enum { COUNT = 100, SLAB = 16 * 4096 };
    capacity = SIZE_MAX;
    obtained = 0;
    budget = gm_budget_open();
    gm_pool *pool =
        gm_pool_open(budget, (gm_memory_source){.obtain = obtain, .release = release, .slab_size = SLAB});
    gm_block *blocks[COUNT];
    for (int round = 0; round < 2; round++) {
        /* The second round fills the holes that it leaves. */
        for (int i = 0; round && i < COUNT; i += 3)
            gm_block_release(blocks[i]);
        for (int i = 0; i < COUNT; i += round ? 3 : 1) {
            blocks[i] = gm_pool_take(pool, i % 2 ? 4096 : 8192, &(gm_error){0});
            memset(blocks[i]->memory, i, blocks[i]->size);
        }
        ck_assert_uint_eq(obtained, 4 + 7); /* Of 16 small blocks each, and of 8 large ones. */
    }
    for (int i = 0; i < COUNT; i++) {
        const uint8_t *bytes = blocks[i]->memory;
        ck_assert(bytes[0] == i && bytes[blocks[i]->size - 1] == i);
        gm_block_release(blocks[i]);
    }
    ck_assert_uint_eq(held, 0);
    gm_pool_close(pool);
    gm_budget_close(budget);
}
END_TEST

Suite *test_suite(void)
{
    return SUITE_OF("pool", blocks_are_reused_up_to_the_idle_limit, idle_blocks_make_way_when_memory_runs_out,
                    small_blocks_share_slabs_that_go_back_once_empty, lower_ranks_leave_the_reserve_alone,
                    shared_device_memory_keeps_both_limits);
}
