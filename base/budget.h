/* base/budget.h: a memory budget. Whatever grows with its input is claimed here before it is allocated, so
 * that a crowd gets refusals where the kernel would kill. Any thread may call. */
#pragma once

#include "base/share.h"

GM_BEGIN_C

typedef enum { GM_HOST_MEMORY, GM_DEVICE_MEMORY, GM_MEMORY_KINDS } gm_memory_kind;

typedef struct {
    uint64_t limit, claimed;
    uint64_t idle;    /* Of that, what is only kept for reuse. */
    unsigned waiting; /* Claims that wait for room. */
    uint64_t patience_ns;
} gm_budget_state;

gm_budget *gm_budget_open(void); /* With no limit. NULL is out of memory. */
void gm_budget_close(gm_budget *budget);

void gm_budget_set_limit(gm_budget *budget, gm_memory_kind kind, uint64_t bytes);
/* From now on, what the device claims counts for the host too, as on a Jetson. Before any claim. */
void gm_budget_unify(gm_budget *budget);
bool gm_budget_is_unified(const gm_budget *budget);
/* Keeps that much more of each kind, or less, from the lower ranks. At most a quarter is kept in all. */
void gm_budget_reserve(gm_budget *budget, int64_t change);
void gm_budget_set_patience(gm_budget *budget, double seconds);
gm_budget_state gm_budget_of(gm_budget *budget, gm_memory_kind kind);
const char *gm_budget_key(gm_memory_kind kind); /* Its name in the configuration. */

/* Fails, as GM_TOO_LARGE, if `size` would not fit even with nothing else running. */
bool gm_budget_could_hold(gm_budget *budget, gm_memory_kind kind, uint64_t size, gm_error *err);
/* Whether the thread's rank may use that much more. */
bool gm_budget_allows(gm_budget *budget, gm_memory_kind kind, uint64_t size);
/* Takes idle memory back if it must, then waits a while for others to finish, then fails. */
bool gm_budget_claim(gm_budget *budget, gm_memory_kind kind, size_t size, gm_error *err);
void gm_budget_release(gm_budget *budget, gm_memory_kind kind, size_t size);

/* Admits work that will need about `size` in all, once what is already admitted leaves room for it. Were
 * all let in, each would hold a part and wait for the rest. Returns what it booked, which leaves some room
 * for others however large the work is; 0 is a failure. */
uint64_t gm_budget_book(gm_budget *budget, gm_memory_kind kind, uint64_t size, gm_error *err);
void gm_budget_unbook(gm_budget *budget, gm_memory_kind kind, uint64_t size);

/* Something that keeps claimed memory only for reuse. The budget asks them in the order of their coming. */
typedef struct gm_cache {
    /* Gives up about `size` bytes, and says whether it had any. It may not claim. */
    bool (*evict)(struct gm_cache *cache, gm_memory_kind kind, size_t size);
    struct gm_cache *next;
} gm_cache;

void gm_budget_add_cache(gm_budget *budget, gm_cache *cache);
void gm_budget_remove_cache(gm_budget *budget, gm_cache *cache);
void gm_budget_count_idle(gm_budget *budget, gm_memory_kind kind, int64_t change);
/* Asks the first cache that has any. False if none has. */
bool gm_budget_evict(gm_budget *budget, gm_memory_kind kind, size_t size);

/* Host memory that one owner has claimed. All zeros is none. */
typedef struct {
    gm_budget *budget; /* That of the thread that first raised it. With none, nothing is counted. */
    size_t size;
} gm_claim;

/* Raises the claim to `size`, if it is less. A small one is never refused, so that errors and health checks
 * are answered with the budget spent. */
bool gm_claim_raise(gm_claim *claim, size_t size, gm_error *err);
void gm_claim_drop(gm_claim *claim);

GM_END_C
