#include "daemon/process.h"

#include <signal.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>
#include <uv.h>

#include "daemon/config_keys.h"
#include "daemon/http/server.h"
#include "daemon/supervisor.h"

enum { DRAIN_POLL_MS = 5, PARENT_POLL_MS = 100, UPKEEP_MS = 1000, FEWEST_FLUSHERS = 2, MOST_FLUSHERS = 8 };

typedef struct {
    uv_work_t work;
    uint64_t round; /* 0 while it rests. */
} flusher;

typedef struct {
    uv_loop_t loop;
    uv_signal_t terminate, interrupt, hang_up;
    uv_timer_t drain, flush_timer, upkeep_timer, parent_timer;
    flusher flushers[MOST_FLUSHERS];
    uint64_t flush_round;
    uv_work_t upkeep, making;
    bool is_in_upkeep, is_making, reload_due;
    uint64_t deadline; /* 0 until a signal to stop came. */
    gm_supervisor supervisor;
    gm_service *service;
    const gm_config_source *source;
    http_listeners *listeners;
    http_server *server;
} process;

static void flush_maps(uv_work_t *work)
{
    gm_engine_flush(((process *)work->loop->data)->service->engine, ((flusher *)work)->round);
}

static void start_flusher(process *self, flusher *one);

static void on_flushed(uv_work_t *work, GM_UNUSED int status)
{
    process *self = work->loop->data;
    flusher *one = (flusher *)work;
    if (one->round < self->flush_round)
        start_flusher(self, one);
    else
        one->round = 0;
}

static void start_flusher(process *self, flusher *one)
{
    one->round = self->flush_round;
    uv_queue_work(&self->loop, &one->work, flush_maps, on_flushed);
}

static void on_flush_due(uv_timer_t *timer)
{
    process *self = timer->loop->data;
    unsigned wanted = gm_workers_count(gm_engine_resources(self->service->engine)->workers) / 2;
    self->flush_round++;
    for (unsigned i = 0; i < MOST_FLUSHERS && (i < wanted || i < FEWEST_FLUSHERS); i++)
        if (!self->flushers[i].round)
            start_flusher(self, &self->flushers[i]);
}

/* The last quarter of the interval is for the writing. */
static void schedule_flushes(process *self)
{
    uint64_t period = (uint64_t)ceil(self->service->config->flush_interval * 750);
    if (self->service->config->state_dir[0] && period != uv_timer_get_repeat(&self->flush_timer))
        uv_timer_start(&self->flush_timer, on_flush_due, period, period);
}

static void look_after_maps(uv_work_t *work)
{
    gm_engine_look_after(((process *)work->loop->data)->service->engine);
}

static void on_looked_after(uv_work_t *work, GM_UNUSED int status)
{
    ((process *)work->loop->data)->is_in_upkeep = false;
}

static void on_upkeep_due(uv_timer_t *timer)
{
    process *self = timer->loop->data;
    if (!self->is_in_upkeep)
        self->is_in_upkeep = uv_queue_work(&self->loop, &self->upkeep, look_after_maps, on_looked_after) == 0;
}

static void say_ready(const process *self)
{
    const gm_backend *backend = self->service->backend;
    sd_notifyf(0, "READY=1\nSTATUS=Serving on the %s backend (%s)", gm_backend_name(backend),
               gm_backend_device(backend));
}

static void make_maps(uv_work_t *work)
{
    gm_service_make_maps(((process *)work->loop->data)->service);
}

static void reload(process *self);

static void on_maps_made(uv_work_t *work, GM_UNUSED int status)
{
    process *self = work->loop->data;
    self->is_making = false;
    gm_metrics_add(self->service->metrics, GM_RELOADS, "ok", 0, 1);
    gm_log(GM_LOG_NOTICE, "reloaded the configuration");
    if (!self->deadline)
        say_ready(self);
    if (self->reload_due)
        reload(self);
}

static void reload(process *self)
{
    self->reload_due = self->is_making;
    if (self->is_making || self->deadline)
        return;
    sd_notifyf(0, "RELOADING=1\nMONOTONIC_USEC=%ju", (uintmax_t)(uv_hrtime() / 1000));
    gm_error err;
    gm_config *config = gm_config_load(self->source, &err);
    if (config)
        gm_config_keep_fixed_keys(config, self->service->config);
    if (config && http_listeners_check(self->listeners, config, &err) &&
        http_server_renew_tls(self->server, config, &err)) {
        gm_service_configure(self->service, config);
        schedule_flushes(self);
        self->is_making = uv_queue_work(&self->loop, &self->making, make_maps, on_maps_made) == 0;
    } else {
        gm_metrics_add(self->service->metrics, GM_RELOADS, "failed", 0, 1);
        gm_log(GM_LOG_ERROR, "keeping the old configuration: %s", err.detail);
        say_ready(self);
    }
    gm_config_release(config);
}

static void on_hang_up(uv_signal_t *handle, GM_UNUSED int number)
{
    reload(handle->loop->data);
}

static void check_drained(uv_timer_t *timer)
{
    process *self = timer->loop->data;
    unsigned busy = http_server_busy(self->server);
    if (self->supervisor.failed_ms || (busy && uv_now(&self->loop) < self->deadline))
        return;
    if (busy)
        gm_log(GM_LOG_WARNING, "cutting off %u unfinished requests", busy);
    http_server_cancel(self->server);
    uv_stop(&self->loop);
}

static void begin_stopping(process *self)
{
    sd_notify(0, "STOPPING=1");
    self->deadline = uv_now(&self->loop) + 1000 * self->service->config->stop_timeout;
    http_server_quiesce(self->server);
    gm_engine_dismiss_listeners(self->service->engine);
    gm_log(GM_LOG_NOTICE, "stopping");
    uv_timer_start(&self->drain, check_drained, DRAIN_POLL_MS, DRAIN_POLL_MS);
}

/* A second signal ends the wait. */
static void on_stop_signal(uv_signal_t *handle, GM_UNUSED int number)
{
    process *self = handle->loop->data;
    if (self->deadline)
        self->deadline = uv_now(&self->loop);
    else
        begin_stopping(self);
}

/* PR_SET_PDEATHSIG would fire when the starting thread ends, and a pipe stays open in the parent's forks. */
static void check_parent(uv_timer_t *timer)
{
    process *self = timer->loop->data;
    if (!self->deadline && (uint64_t)getppid() != self->source->parent)
        begin_stopping(self);
}

static void close_handle(uv_handle_t *handle, GM_UNUSED void *context)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void catch_signal(process *self, uv_signal_t *handle, int number, uv_signal_cb handler)
{
    uv_signal_init(&self->loop, handle);
    uv_signal_start(handle, handler, number);
}

bool gm_process_serve(gm_service *service, http_listeners *listeners, const gm_config_source *source,
                      gm_error *err)
{
    process self = {.service = service, .source = source, .listeners = listeners};
    int status = uv_loop_init(&self.loop);
    if (status)
        return gm_fail(err, GM_INTERNAL, "cannot start the event loop: %s", uv_strerror(status));
    self.loop.data = &self;
    uv_timer_init(&self.loop, &self.drain);
    uv_timer_init(&self.loop, &self.flush_timer);
    uv_timer_init(&self.loop, &self.upkeep_timer);
    uv_timer_init(&self.loop, &self.parent_timer);
    if (source->parent)
        uv_timer_start(&self.parent_timer, check_parent, PARENT_POLL_MS, PARENT_POLL_MS);
    if (service->config->state_dir[0])
        uv_timer_start(&self.upkeep_timer, on_upkeep_due, UPKEEP_MS, UPKEEP_MS);
    schedule_flushes(&self);
    catch_signal(&self, &self.terminate, SIGTERM, on_stop_signal);
    catch_signal(&self, &self.interrupt, SIGINT, on_stop_signal);
    catch_signal(&self, &self.hang_up, SIGHUP, on_hang_up);
    gm_supervisor_start(&self.supervisor, &self.loop, service);

    self.server = http_server_open(&self.loop, service, listeners, err);
    bool started = self.server;
    if (started) {
        say_ready(&self);
        uv_run(&self.loop, UV_RUN_DEFAULT);
    }
    uv_walk(&self.loop, close_handle, NULL);
    /* Closing their handles gave the signals their default back, which would cut the storing of maps short.
     */
    signal(SIGTERM, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    uv_run(&self.loop, UV_RUN_DEFAULT);
    http_server_close(self.server);
    uv_loop_close(&self.loop);
    return started;
}
