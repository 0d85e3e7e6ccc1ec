/* base/workers.h: the threads that all requests share. Idle workers sleep. */
#pragma once

#include "base/budget.h"

typedef struct gm_workers gm_workers;
typedef void gm_work_fn(void *context, size_t part);

/* Work in parts that may run in any order, at once. The caller owns it until it has finished. */
typedef struct gm_work {
    gm_work_fn *run;
    void *context;
    size_t parts;
    gm_share *share; /* The starter's, which whoever runs a part works for. */
    gm_rank rank;
    size_t started, finished;
    struct gm_work *next;
} gm_work;

/* `threads` counts the caller, which always helps. 0 is one for each processor that may be used. */
gm_workers *gm_workers_open(unsigned threads, gm_error *err);
void gm_workers_close(gm_workers *workers);           /* Accepts NULL. */
unsigned gm_workers_count(const gm_workers *workers); /* 1 for NULL. */

/* Runs every part and returns when all are done. With NULL workers, the caller runs them all. */
void gm_workers_run(gm_workers *workers, size_t parts, gm_work_fn *run, void *context);

/* The same in two steps, for a caller with something else to do. Finishing twice is harmless. */
void gm_workers_start(gm_workers *workers, gm_work *work);
void gm_workers_finish(gm_workers *workers, gm_work *work);
