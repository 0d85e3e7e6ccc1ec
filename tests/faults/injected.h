/* tests/faults/injected.h: what gridmapd_faulty, a test build of the daemon, is told to do wrong.
 * $FAULT_PLAN names a file that holds one of these, shared with the test. */
#pragma once

#include "grid/backend/driver.h"

GM_BEGIN_C

enum { FAULT_NONE, FAULT_STICKY, FAULT_HANG, FAULT_NO_MEMORY };

typedef struct {
    int64_t allocations, failing; /* The count so far, and the one to fail. */
    int64_t only_pools;           /* Leave malloc alone, which the CUDA runtime calls too. */
    int64_t backend_fault;
} fault_plan;

extern fault_plan *injected;

/* Launches a kernel that writes to no memory, or one that spins for a minute. */
void gpu_misbehave(gm_queue *queue, int64_t fault);

GM_END_C
