/* engine/task.h: one caller's work. One thread works on a task at a time, and any may cancel it. */
#pragma once

#include "engine/resources.h"

typedef struct {
    gm_resources *resources;
    gm_share share;  /* Enter it, so that the thread's own buffers count against the budget. */
    gm_queue *queue; /* What the task has made lasts until this closes. */
    gm_warnings warnings;
} gm_task;

/* Costs nothing until the first call that needs the backend. */
gm_task gm_task_for(gm_resources *resources);
/* Opens its queue, unless that is open. */
bool gm_task_start(gm_task *task, gm_error *err);
/* Frees all that it has made. It may start again. */
void gm_task_end(gm_task *task);
