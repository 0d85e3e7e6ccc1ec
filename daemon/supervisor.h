/* daemon/supervisor.h: watches the backend from the main loop, and feeds systemd's watchdog while it works.
 *
 * Nothing can bring back a CUDA context that has faulted or hung, and no call on it can be trusted to return.
 * So the supervisor ends the process without cleaning up. Stored maps are whole after any exit. */
#pragma once

#include <uv.h>

#include "daemon/service.h"

enum { GM_EXIT_BACKEND_FAILED = 3 };

typedef struct {
    gm_service *service;
    uv_timer_t tick;
    uv_work_t probe;
    bool probing, passed;
    gm_error cause;
    uint64_t watchdog_ms, probed_ms, failed_ms;
} gm_supervisor;

/* It runs until the loop's handles are closed. */
void gm_supervisor_start(gm_supervisor *self, uv_loop_t *loop, gm_service *service);
