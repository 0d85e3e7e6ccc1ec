/* cpu/loops.h: the operations that have a loop of their own, as the plain one of cpu/run.c is slow for them.
 * Each leaves the same bytes as calling the operation for every place. */
#pragma once

#include "cpu/queue.h"

typedef struct {
    const void *arguments;
    uint32_t width, height;
    size_t places;
} cpu_op_run;

/* A part is `grain` places. Its context is a cpu_op_run. */
typedef struct {
    gm_work_fn *run;
    size_t grain;
} cpu_loop;

#define CPU_OWN_LOOPS(LOOP)                                                                                  \
    LOOP(survey_points) LOOP(pick_residuals) LOOP(fuse_scan) LOOP(fan_rays) LOOP(judge_returns)

#define CPU_DECLARE_LOOP(name) extern const cpu_loop cpu_##name##_loop;
CPU_OWN_LOOPS(CPU_DECLARE_LOOP)

#define CPU_LOOP(name, body, grain)                                                                          \
    CPU_VECTORISED(name##_part, body)                                                                        \
    const cpu_loop cpu_##name##_loop = {name##_part, grain};
