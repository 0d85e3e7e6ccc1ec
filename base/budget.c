#include "base/budget.h"

#include <malloc.h>
#include <stdatomic.h>
#include <uv.h>

#include "base/pool.h"

enum { ALWAYS_GRANTED = 64 << 10, WORTH_TRIMMING = 1 << 20, RETRY_MS = 2, LONGEST_STAGGER = 8 };

static struct account {
    _Atomic uint64_t limit, claimed, booked;
    atomic_uint waiting;
} accounts[GM_MEMORY_KINDS] = {{.limit = UINT64_MAX}, {.limit = UINT64_MAX}};
static _Atomic uint64_t patience_ns;

void gm_budget_set_limit(gm_memory_kind kind, uint64_t bytes)
{
    accounts[kind].limit = bytes;
}

void gm_budget_set_patience(double seconds)
{
    patience_ns = (uint64_t)(seconds * 1e9);
}

gm_budget_state gm_budget_of(gm_memory_kind kind)
{
    return (gm_budget_state){accounts[kind].limit, accounts[kind].claimed, accounts[kind].waiting};
}

const char *gm_budget_key(gm_memory_kind kind)
{
    return kind == GM_HOST_MEMORY ? "max_memory" : "max_gpu_memory";
}

bool gm_budget_could_hold(gm_memory_kind kind, uint64_t size, gm_error *err)
{
    uint64_t limit = accounts[kind].limit;
    return size <= limit ||
           gm_fail(err, GM_TOO_LARGE,
                   "the request needs more than the daemon's %ju MiB of memory; ask for fewer cells or "
                   "layers, send the points in parts, or raise %s",
                   (uintmax_t)(limit >> 20), gm_budget_key(kind));
}

static bool try_claim(struct account *account, size_t size)
{
    uint64_t claimed = account->claimed;
    while (claimed + size <= account->limit)
        if (atomic_compare_exchange_weak(&account->claimed, &claimed, claimed + size))
            return true;
    return false;
}

static bool try_hard(gm_memory_kind kind, uint64_t size)
{
    while (!try_claim(&accounts[kind], size))
        if (!gm_pools_shed(kind, size))
            return false;
    return true;
}

static bool try_booking(gm_memory_kind kind, uint64_t size)
{
    uint64_t booked = accounts[kind].booked;
    while (booked == 0 || booked + size <= accounts[kind].limit)
        if (atomic_compare_exchange_weak(&accounts[kind].booked, &booked, booked + size))
            return true;
    return false;
}

static bool wait_for(bool (*attempt)(gm_memory_kind, uint64_t), gm_memory_kind kind, uint64_t size,
                     gm_error *err)
{
    if (attempt(kind, size))
        return true;
    /* Waiters may hold what the others need. Giving up in turn lets the later ones have it. */
    unsigned ahead = accounts[kind].waiting++;
    uint64_t deadline = uv_hrtime() + patience_ns + patience_ns / LONGEST_STAGGER * (ahead % LONGEST_STAGGER);
    bool granted = false;
    while (!granted && uv_hrtime() < deadline) {
        uv_sleep(RETRY_MS);
        granted = attempt(kind, size);
    }
    accounts[kind].waiting--;
    return granted ||
           gm_fail(err, GM_UNAVAILABLE, "the daemon's %ju MiB of memory are in use; try again, or raise %s",
                   (uintmax_t)(accounts[kind].limit >> 20), gm_budget_key(kind));
}

bool gm_budget_claim(gm_memory_kind kind, size_t size, gm_error *err)
{
    return gm_budget_could_hold(kind, size, err) && wait_for(try_hard, kind, size, err);
}

bool gm_budget_book(gm_memory_kind kind, uint64_t size, gm_error *err)
{
    return wait_for(try_booking, kind, size, err);
}

void gm_budget_unbook(gm_memory_kind kind, uint64_t size)
{
    accounts[kind].booked -= size;
}

void gm_budget_release(gm_memory_kind kind, size_t size)
{
    accounts[kind].claimed -= size;
}

bool gm_claim_raise(gm_claim *claim, size_t size, gm_error *err)
{
    if (size <= claim->size)
        return true;
    if (size <= ALWAYS_GRANTED)
        accounts[GM_HOST_MEMORY].claimed += size - claim->size;
    else if (!gm_budget_could_hold(GM_HOST_MEMORY, size, err) ||
             !gm_budget_claim(GM_HOST_MEMORY, size - claim->size, err))
        return false;
    claim->size = size;
    return true;
}

/* glibc keeps small freed blocks for one arena's threads, while the next claim may fill another arena. */
void gm_return_freed(size_t size)
{
    if (size > WORTH_TRIMMING)
        malloc_trim(0);
}

void gm_claim_drop(gm_claim *claim)
{
    gm_return_freed(claim->size);
    if (claim->size)
        gm_budget_release(GM_HOST_MEMORY, claim->size);
    claim->size = 0;
}
