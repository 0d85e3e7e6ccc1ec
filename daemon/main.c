/* The process: start, serve until a signal, let requests finish, stop. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <uv.h>

#include "daemon/flags.h"
#include "daemon/http/server.h"
#include "daemon/log.h"

enum { EXIT_USAGE = 2, DRAIN_LIMIT_MS = 10000, DRAIN_POLL_MS = 5 };

typedef struct {
    uv_loop_t loop;
    uv_signal_t terminate, interrupt;
    uv_timer_t drain, flush_timer;
    uv_work_t flush;
    bool flushing;
    const gm_service *service;
    uint64_t deadline; /* 0 until a signal came. */
    http_server *server;
} process;

static void flush_maps(uv_work_t *work)
{
    maps_flush(((process *)work->loop->data)->service->maps);
}

static void on_flushed(uv_work_t *work, GM_UNUSED int status)
{
    ((process *)work->loop->data)->flushing = false;
}

static void on_flush_due(uv_timer_t *timer)
{
    process *self = timer->loop->data;
    if (!self->flushing)
        self->flushing = uv_queue_work(&self->loop, &self->flush, flush_maps, on_flushed) == 0;
}

static void check_drained(uv_timer_t *timer)
{
    process *self = timer->loop->data;
    unsigned busy = http_server_busy(self->server);
    if (busy && uv_now(&self->loop) < self->deadline)
        return;
    if (busy)
        gm_log(GM_LOG_WARNING, "cutting off %u unfinished requests", busy);
    uv_stop(&self->loop);
}

/* A second signal ends the wait. */
static void on_stop_signal(uv_signal_t *handle, GM_UNUSED int number)
{
    process *self = handle->loop->data;
    if (self->deadline) {
        self->deadline = uv_now(&self->loop);
        return;
    }
    gm_log(GM_LOG_INFO, "stopping");
    self->deadline = uv_now(&self->loop) + DRAIN_LIMIT_MS;
    http_server_quiesce(self->server);
    maps_dismiss_listeners(self->service->maps);
    uv_timer_start(&self->drain, check_drained, 0, DRAIN_POLL_MS);
}

static void close_handle(uv_handle_t *handle, GM_UNUSED void *context)
{
    uv_close(handle, NULL);
}

static bool serve(const gm_service *service, gm_error *err)
{
    process self = {.service = service};
    int status = uv_loop_init(&self.loop);
    if (status)
        return gm_fail(err, GM_INTERNAL, "cannot start the event loop: %s", uv_strerror(status));
    self.loop.data = &self;
    uv_timer_init(&self.loop, &self.drain);
    uv_timer_init(&self.loop, &self.flush_timer);
    uint64_t flush_ms = (uint64_t)(service->config->flush_interval * 1000);
    if (service->config->state_dir[0])
        uv_timer_start(&self.flush_timer, on_flush_due, flush_ms, flush_ms);
    uv_signal_init(&self.loop, &self.terminate);
    uv_signal_init(&self.loop, &self.interrupt);
    uv_signal_start(&self.terminate, on_stop_signal, SIGTERM);
    uv_signal_start(&self.interrupt, on_stop_signal, SIGINT);

    self.server = http_server_open(service, err);
    bool started = self.server;
    if (started)
        uv_run(&self.loop, UV_RUN_DEFAULT);
    http_server_close(self.server);

    uv_walk(&self.loop, close_handle, NULL);
    uv_run(&self.loop, UV_RUN_DEFAULT);
    uv_loop_close(&self.loop);
    return started;
}

static bool run(const gm_config *config, gm_error *err)
{
    gm_service service;
    bool ok = gm_service_open(&service, config, err) && serve(&service, err);
    return gm_service_close(&service, err) && ok;
}

/* Each connection takes two descriptors, and so does each stored map. */
static void allow_many_files(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A file at its size limit then fails a write, as a full disk does. */
    allow_many_files();
    gm_log_open();
    gm_config config;
    gm_error err;
    bool done;
    int status = EXIT_SUCCESS;
    if (!gm_flags_read(argc, argv, &config, &done, &err))
        status = EXIT_USAGE;
    else if (!done && !run(&config, &err))
        status = EXIT_FAILURE;
    if (status != EXIT_SUCCESS)
        gm_log(GM_LOG_ERROR, "%s", err.detail);
    gm_config_free(&config);
    return status;
}
