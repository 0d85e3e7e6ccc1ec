#include "base/share.h"

#include <uv.h>

/* Bulk work runs freely for a moment, so that a short request never waits, and then for a part of each
 * period, so that it never starves. */
enum { GRACE_NS = 5000000, PERIOD_NS = 100000000, FREE_NS = PERIOD_NS / 10 };

static _Thread_local gm_share *current;
static _Thread_local bool is_pressing, keeps_going;

static void press(bool on)
{
    on = on && current && current->traffic && gm_current_rank() > GM_BULK;
    if (on != is_pressing)
        __atomic_add_fetch(&current->traffic->pressing, on ? 1U : -1U, __ATOMIC_RELAXED);
    is_pressing = on;
}

gm_share *gm_share_enter(gm_share *share)
{
    gm_share *before = current;
    if (share != before) {
        press(false);
        current = share;
        press(true);
    }
    return before;
}

gm_share *gm_share_current(void)
{
    return current;
}

gm_rank gm_current_rank(void)
{
    return current ? __atomic_load_n(&current->rank, __ATOMIC_RELAXED) : GM_URGENT;
}

void gm_promote(gm_rank rank)
{
    if (gm_current_rank() < rank)
        __atomic_store_n(&current->rank, rank, __ATOMIC_RELAXED);
    press(true);
}

void gm_share_cancel(gm_share *share)
{
    __atomic_store_n(&share->cancelled, true, __ATOMIC_RELAXED);
}

static bool is_cancelled(const gm_share *share)
{
    return share && __atomic_load_n(&share->cancelled, __ATOMIC_RELAXED);
}

bool gm_share_must_give_way(gm_share *share)
{
    if (!share || !share->traffic || __atomic_load_n(&share->rank, __ATOMIC_RELAXED) > GM_BULK ||
        is_cancelled(share))
        return false;
    const gm_traffic *traffic = share->traffic;
    if (__atomic_load_n(&traffic->pressing, __ATOMIC_RELAXED) < traffic->crowd)
        return false;
    uint64_t now = uv_hrtime(), since = 0;
    return !__atomic_compare_exchange_n(&share->since_ns, &since, now, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) &&
           now > since + GRACE_NS && now % PERIOD_NS > FREE_NS;
}

void gm_give_way(void)
{
    while (!keeps_going && gm_share_must_give_way(current))
        uv_sleep(2);
}

void gm_keep_going(void)
{
    keeps_going = true;
}

void gm_rest(unsigned milliseconds)
{
    press(false);
    uv_sleep(milliseconds);
    press(true);
}

bool gm_may_go_on(gm_error *err)
{
    gm_give_way();
    return !is_cancelled(current) || gm_fail(err, GM_UNAVAILABLE, "the work was cancelled");
}
