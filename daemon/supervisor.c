#include "daemon/supervisor.h"

#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "grid/backend/probe.h"

enum {
    TICK_MS = 1000,
    LAST_WORDS_MS = 1000, /* For the health check to be seen failing, and for answers on their way out. */
    GPU_HANG_SECONDS = 30,
    CPU_HANG_SECONDS = 900,
};

static void give_up(gm_supervisor *self, const gm_error *cause)
{
    gm_error fault;
    gm_backend_condemn(self->service->backend, cause);
    gm_backend_check(self->service->backend, &fault);
    gm_log(GM_LOG_ERROR, "%s", fault.detail);
    sd_notifyf(0, "STATUS=%s", fault.detail);
    self->failed_ms = uv_now(self->tick.loop);
}

static void probe(uv_work_t *work)
{
    gm_supervisor *self = work->data;
    self->passed = gm_backend_probe(self->service->backend, &self->cause);
}

static void on_probed(uv_work_t *work, GM_UNUSED int status)
{
    gm_supervisor *self = work->data;
    self->probing = false;
    if (self->failed_ms)
        return;
    if (self->passed)
        sd_notify(0, "WATCHDOG=1");
    else
        give_up(self, &self->cause);
}

static uint64_t hang_seconds(const gm_service *service)
{
    bool on_gpu = strcmp(gm_backend_name(service->backend), "gpu") == 0;
    uint64_t chosen = service->config->hang_timeout;
    return chosen ? chosen : on_gpu ? GPU_HANG_SECONDS : CPU_HANG_SECONDS;
}

static void on_tick(uv_timer_t *timer)
{
    gm_supervisor *self = timer->data;
    gm_backend *backend = self->service->backend;
    uint64_t now = uv_now(timer->loop), limit = hang_seconds(self->service);
    if (self->failed_ms) {
        if (now - self->failed_ms >= LAST_WORDS_MS)
            _exit(GM_EXIT_BACKEND_FAILED);
        return;
    }
    /* A call may first have waited for memory. */
    if (gm_backend_longest_call(backend) > (double)limit + 2 * self->service->config->memory_wait) {
        gm_error cause;
        gm_fail(&cause, GM_INTERNAL, "a call has hung for %ju s (hang_timeout)", (uintmax_t)limit);
        give_up(self, &cause);
        return;
    }
    bool due = self->watchdog_ms && now - self->probed_ms >= self->watchdog_ms / 4;
    if (!self->probing && (due || gm_backend_is_suspect(backend))) {
        self->probed_ms = now;
        self->probing = uv_queue_work(timer->loop, &self->probe, probe, on_probed) == 0;
    }
}

void gm_supervisor_start(gm_supervisor *self, uv_loop_t *loop, gm_service *service)
{
    *self = (gm_supervisor){.service = service, .tick.data = self, .probe.data = self};
    uint64_t microseconds, period = TICK_MS;
    if (sd_watchdog_enabled(0, &microseconds) > 0) {
        self->watchdog_ms = microseconds / 1000 + 1;
        period = GM_MIN(period, self->watchdog_ms / 8 + 1);
    }
    uv_timer_init(loop, &self->tick);
    uv_timer_start(&self->tick, on_tick, 0, period);
}
