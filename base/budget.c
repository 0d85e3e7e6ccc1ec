#include "base/budget.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <uv.h>

enum { ALWAYS_GRANTED = 64 << 10, WORTH_TRIMMING = 1 << 20, RETRY_MS = 2, LONGEST_STAGGER = 8 };

typedef struct account {
    _Atomic uint64_t limit, claimed, idle, booked;
    atomic_uint waiting;
    struct account *within; /* The one that it is a part of, if any. */
} account;

struct gm_budget {
    account accounts[GM_MEMORY_KINDS];
    _Atomic uint64_t patience_ns, reserve;
    pthread_rwlock_t listing; /* Caches come and go only as an engine opens and closes. */
    gm_cache *caches;
};

gm_budget *gm_budget_open(void)
{
    gm_budget *budget = malloc(sizeof *budget);
    if (budget)
        *budget = (gm_budget){.accounts = {{.limit = UINT64_MAX}, {.limit = UINT64_MAX}},
                              .listing = PTHREAD_RWLOCK_INITIALIZER};
    return budget;
}

void gm_budget_close(gm_budget *budget)
{
    free(budget);
}

void gm_budget_set_limit(gm_budget *budget, gm_memory_kind kind, uint64_t bytes)
{
    budget->accounts[kind].limit = bytes;
}

void gm_budget_unify(gm_budget *budget)
{
    budget->accounts[GM_DEVICE_MEMORY].within = &budget->accounts[GM_HOST_MEMORY];
}

bool gm_budget_is_unified(const gm_budget *budget)
{
    return budget->accounts[GM_DEVICE_MEMORY].within;
}

void gm_budget_reserve(gm_budget *budget, int64_t change)
{
    budget->reserve += (uint64_t)change;
}

void gm_budget_set_patience(gm_budget *budget, double seconds)
{
    budget->patience_ns = (uint64_t)(seconds * 1e9);
}

gm_budget_state gm_budget_of(gm_budget *budget, gm_memory_kind kind)
{
    const account *own = &budget->accounts[kind];
    return (gm_budget_state){own->limit, own->claimed, own->idle, own->waiting, budget->patience_ns};
}

const char *gm_budget_key(gm_memory_kind kind)
{
    return kind == GM_HOST_MEMORY ? "max_memory" : "max_gpu_memory";
}

void gm_budget_add_cache(gm_budget *budget, gm_cache *cache)
{
    pthread_rwlock_wrlock(&budget->listing);
    gm_cache **link = &budget->caches;
    while (*link)
        link = &(*link)->next;
    *link = cache;
    pthread_rwlock_unlock(&budget->listing);
}

void gm_budget_remove_cache(gm_budget *budget, gm_cache *cache)
{
    pthread_rwlock_wrlock(&budget->listing);
    gm_cache **link = &budget->caches;
    while (*link != cache)
        link = &(*link)->next;
    *link = cache->next;
    pthread_rwlock_unlock(&budget->listing);
}

void gm_budget_count_idle(gm_budget *budget, gm_memory_kind kind, int64_t change)
{
    for (account *own = &budget->accounts[kind]; own; own = own->within)
        own->idle += (uint64_t)change;
}

bool gm_budget_evict(gm_budget *budget, gm_memory_kind kind, size_t size)
{
    pthread_rwlock_rdlock(&budget->listing);
    gm_cache *cache = budget->caches;
    while (cache && !cache->evict(cache, kind, size))
        cache = cache->next;
    pthread_rwlock_unlock(&budget->listing);
    return cache || (kind == GM_HOST_MEMORY && gm_budget_is_unified(budget) &&
                     gm_budget_evict(budget, GM_DEVICE_MEMORY, size));
}

static uint64_t ceiling_of(const gm_budget *budget, const account *own)
{
    uint64_t limit = own->limit, reserve = budget->reserve;
    return limit - GM_MIN(reserve, limit / 4) / GM_URGENT * (GM_URGENT - gm_current_rank());
}

bool gm_budget_could_hold(gm_budget *budget, gm_memory_kind kind, uint64_t size, gm_error *err)
{
    const account *own = &budget->accounts[kind];
    uint64_t ceiling = ceiling_of(budget, own);
    return size <= ceiling ||
           gm_fail(err, GM_TOO_LARGE,
                   "the request needs more than the daemon's %ju MiB of memory%s; ask for fewer cells or "
                   "layers, send the points in parts, or raise %s",
                   (uintmax_t)(ceiling >> 20), ceiling < own->limit ? " that are not kept for maps" : "",
                   gm_budget_key(kind));
}

bool gm_budget_allows(gm_budget *budget, gm_memory_kind kind, uint64_t size)
{
    for (const account *own = &budget->accounts[kind]; own; own = own->within) {
        uint64_t ceiling = ceiling_of(budget, own), idle = own->idle, claimed = own->claimed;
        if (ceiling < own->limit && claimed - GM_MIN(idle, claimed) + size > ceiling)
            return false;
    }
    return true;
}

static bool take_room(gm_budget *budget, account *own, uint64_t size)
{
    for (;;) {
        uint64_t claimed = own->claimed, limit = own->limit;
        if (claimed + size > limit) {
            if (!gm_budget_evict(budget, (gm_memory_kind)(own - budget->accounts), claimed + size - limit))
                return false;
        } else if (atomic_compare_exchange_weak(&own->claimed, &claimed, claimed + size)) {
            return true;
        }
    }
}

static bool try_claiming(gm_budget *budget, gm_memory_kind kind, uint64_t size)
{
    account *own = &budget->accounts[kind];
    if (!gm_budget_allows(budget, kind, size) || !take_room(budget, own, size))
        return false;
    if (!own->within || take_room(budget, own->within, size))
        return true;
    own->claimed -= size;
    return false;
}

static bool try_booking(gm_budget *budget, gm_memory_kind kind, uint64_t size)
{
    account *own = &budget->accounts[kind];
    uint64_t booked = own->booked;
    while (booked == 0 || booked + size <= own->limit)
        if (atomic_compare_exchange_weak(&own->booked, &booked, booked + size))
            return true;
    return false;
}

static bool wait_for(bool (*attempt)(gm_budget *, gm_memory_kind, uint64_t), gm_budget *budget,
                     gm_memory_kind kind, uint64_t size, gm_error *err)
{
    if (attempt(budget, kind, size))
        return true;
    /* Waiters may hold what the others need. Giving up in turn lets the later ones have it. */
    account *own = &budget->accounts[kind];
    uint64_t patience = budget->patience_ns, ahead = own->waiting++;
    uint64_t deadline = uv_hrtime() + patience + patience / LONGEST_STAGGER * (ahead % LONGEST_STAGGER);
    gm_fail(err, GM_UNAVAILABLE, "the daemon's %ju MiB of memory are in use; try again, or raise %s",
            (uintmax_t)(own->limit >> 20), gm_budget_key(kind));
    bool granted = false;
    while (!granted && uv_hrtime() < deadline && gm_may_go_on(err)) {
        gm_rest(RETRY_MS);
        granted = attempt(budget, kind, size);
    }
    own->waiting--;
    if (granted)
        err->status = GM_OK;
    return granted;
}

bool gm_budget_claim(gm_budget *budget, gm_memory_kind kind, size_t size, gm_error *err)
{
    return gm_budget_could_hold(budget, kind, size, err) && wait_for(try_claiming, budget, kind, size, err);
}

void gm_budget_release(gm_budget *budget, gm_memory_kind kind, size_t size)
{
    for (account *own = &budget->accounts[kind]; own; own = own->within)
        own->claimed -= size;
}

uint64_t gm_budget_book(gm_budget *budget, gm_memory_kind kind, uint64_t size, gm_error *err)
{
    size = GM_MIN(size, budget->accounts[kind].limit / 4 * 3);
    return wait_for(try_booking, budget, kind, size, err) ? size : 0;
}

void gm_budget_unbook(gm_budget *budget, gm_memory_kind kind, uint64_t size)
{
    budget->accounts[kind].booked -= size;
}

bool gm_claim_raise(gm_claim *claim, size_t size, gm_error *err)
{
    if (size <= claim->size)
        return true;
    if (!claim->size)
        claim->budget = gm_share_current() ? gm_share_current()->budget : NULL;
    gm_budget *budget = claim->budget;
    if (budget && size <= ALWAYS_GRANTED)
        budget->accounts[GM_HOST_MEMORY].claimed += size - claim->size;
    else if (budget && !(gm_budget_could_hold(budget, GM_HOST_MEMORY, size, err) &&
                         gm_budget_claim(budget, GM_HOST_MEMORY, size - claim->size, err)))
        return false;
    claim->size = size;
    return true;
}

/* glibc keeps small freed blocks for one arena's threads, while the next claim may fill another arena. */
static void return_freed(size_t size)
{
    if (size > WORTH_TRIMMING)
        malloc_trim(0);
}

void gm_claim_drop(gm_claim *claim)
{
    return_freed(claim->size);
    if (claim->budget)
        gm_budget_release(claim->budget, GM_HOST_MEMORY, claim->size);
    *claim = (gm_claim){0};
}
