#include "engine/task.h"

gm_task gm_task_for(gm_resources *resources)
{
    return (gm_task){.resources = resources, .share = {.budget = resources->budget, &resources->traffic}};
}

bool gm_task_start(gm_task *task, gm_error *err)
{
    return task->queue || (task->queue = gm_queue_open(task->resources->backend, err));
}

void gm_task_end(gm_task *task)
{
    gm_queue_close(task->queue);
    task->queue = NULL;
}
