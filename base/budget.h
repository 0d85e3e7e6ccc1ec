/* base/budget.h: the process's memory budget. Whatever grows with a request or a map is claimed here before
 * it is allocated, so that a crowd gets refusals where the kernel would kill. Any thread may call. */
#pragma once

#include "base/error.h"

GM_BEGIN_C

typedef enum { GM_HOST_MEMORY, GM_DEVICE_MEMORY, GM_MEMORY_KINDS } gm_memory_kind;

typedef struct {
    uint64_t limit, claimed;
    unsigned waiting; /* Claims that wait for room. */
} gm_budget_state;

/* Until these are called, there is no limit. */
void gm_budget_set_limit(gm_memory_kind kind, uint64_t bytes);
void gm_budget_set_patience(double seconds);
gm_budget_state gm_budget_of(gm_memory_kind kind);
const char *gm_budget_key(gm_memory_kind kind); /* Its name in the configuration. */

/* Fails, as GM_TOO_LARGE, if `size` would not fit even with nothing else running. */
bool gm_budget_could_hold(gm_memory_kind kind, uint64_t size, gm_error *err);
/* Frees idle pool blocks if it must, then waits a while for others to finish, then fails. */
bool gm_budget_claim(gm_memory_kind kind, size_t size, gm_error *err);
void gm_budget_release(gm_memory_kind kind, size_t size);

/* Admits a request that will need about `size` in all, once those already admitted leave room for it. Were
 * all let in, each would hold a part and wait for the rest. One alone is always admitted. */
bool gm_budget_book(gm_memory_kind kind, uint64_t size, gm_error *err);
void gm_budget_unbook(gm_memory_kind kind, uint64_t size);

/* Hands the system what was freed in many small blocks, if that is worth the time. */
void gm_return_freed(size_t size);

/* Host memory that one owner has claimed. All zeros is none. */
typedef struct {
    size_t size;
} gm_claim;

/* Raises the claim to `size`, if it is less. A small one is never refused, so that errors and health checks
 * are answered with the budget spent. */
bool gm_claim_raise(gm_claim *claim, size_t size, gm_error *err);
void gm_claim_drop(gm_claim *claim);

GM_END_C
