#include "daemon/service.h"

#include <stdio.h>
#include <stdlib.h>

#include "cpu/backend.h"
#include "daemon/gpu_presence.h"
#include "daemon/machine.h"
#include "gpu/backend.h"
#include "proto/coordinates.h"

/* What libmicrohttpd, a thread's stack and a decoder take outside the budget. */
enum { CONNECTION_OVERHEAD = 1 << 20 };

/* By the environment, as CUDA's other way of choosing holds for one thread only. */
static bool choose_device(const char *device, gm_error *err)
{
    if (!*device)
        return true;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    char chosen[128];
    snprintf(chosen, sizeof chosen, "%.100s", device);
    if (visible && *device <= '9') {
        const char *rest = visible;
        for (unsigned long before = strtoul(device, NULL, 10), i = 0; i <= before; i++)
            if (!gm_next_item(&rest, chosen, sizeof chosen))
                return gm_fail(err, GM_UNAVAILABLE, "CUDA_VISIBLE_DEVICES=%s has no device %s", visible,
                               device);
    }
    if (!visible)
        setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0); /* As nvidia-smi counts. */
    return setenv("CUDA_VISIBLE_DEVICES", chosen, 1) == 0 || gm_out_of_memory(err);
}

static bool open_backend(gm_service *service, const gm_config *config, gm_workers *workers, gm_error *err)
{
    if (config->backend != GM_BACKEND_CPU) {
        service->backend = choose_device(config->device, err) ? gm_gpu_open(err) : NULL;
        if (service->backend)
            return true;
        if (config->backend == GM_BACKEND_GPU)
            return gm_fail_at(err, "the GPU backend cannot start");
        if (GM_HAS_GPU && config->expect_gpu && gm_gpu_is_not_ready())
            return gm_fail_at(err,
                              "this machine's NVIDIA GPU is not ready (to do without it, set backend = cpu)");
        snprintf(service->why_no_gpu, sizeof service->why_no_gpu, "%s", err->detail);
        gm_log(GM_LOG_NOTICE, "no usable GPU, so using the CPU: %s", err->detail);
    }
    service->backend = gm_cpu_open(workers, err);
    return service->backend;
}

static void set_budget(const gm_service *service, const gm_config *config)
{
    uint64_t spare = service->spare_memory, device = gm_backend_device_bytes(service->backend);
    uint64_t for_connections = GM_MIN(config->max_connections * CONNECTION_OVERHEAD, spare / 2);
    gm_budget *budget = gm_backend_budget(service->backend);
    uint64_t host = config->max_memory ? config->max_memory : (spare - for_connections) / 4 * 3;
    device = config->max_gpu_memory && device ? config->max_gpu_memory : device / 10 * 9;
    gm_budget_set_limit(budget, GM_HOST_MEMORY, host);
    gm_budget_set_limit(budget, GM_DEVICE_MEMORY,
                        gm_budget_is_unified(budget) ? GM_MIN(device, host) : device);
    gm_budget_set_patience(budget, config->memory_wait);
}

void gm_service_configure(gm_service *service, const gm_config *config)
{
    pthread_mutex_lock(&service->mutex);
    const gm_config *old = service->config;
    service->config = gm_config_hold(config);
    pthread_mutex_unlock(&service->mutex);
    gm_config_release(old);
    gm_log_set_level(config->log_level);
    set_budget(service, config);
    if (!service->engine)
        return;
    gm_resources *resources = gm_engine_resources(service->engine);
    resources->max_points = config->max_points;
    resources->max_cells = config->max_cells;
    resources->max_maps = config->max_maps;
}

const gm_config *gm_service_config(gm_service *service)
{
    pthread_mutex_lock(&service->mutex);
    const gm_config *config = gm_config_hold(service->config);
    pthread_mutex_unlock(&service->mutex);
    return config;
}

gm_map *gm_service_put_map(gm_service *service, const gm_config *config, const char *name,
                           const gm_params *options, bool *created, gm_error *err)
{
    gm_request_options now, then = {0};
    gm_option_sources sources = {.kinds = GM_STORED_OPTIONS, .own = options};
    bool ok = gm_config_read_options(config, sources, &now, err) && gm_check_options_for_map(&now, err) &&
              gm_crs_asked_for(&now.output, &(gm_crs){0}, &(gm_warnings){0}, err);
    sources.preset = gm_config_preset_in_release_1(config, gm_params_get(options, "preset"));
    /* A map that was made by release 1 has no `crs` from a preset or the defaults, and must still match. */
    bool inherits_crs = ok && now.output.has_crs && !gm_params_get(options, "crs");
    bool differed = ok && (sources.preset || inherits_crs) &&
                    gm_config_read_options(config, sources, &then, &(gm_error){0});
    gm_params_remove(&then.engine.params, inherits_crs ? "crs" : "");
    gm_map_request request = {&now.engine, differed ? &then.engine : NULL};
    gm_map *map = ok ? gm_engine_put(service->engine, name, &request, created, err) : NULL;
    gm_options_free(&now.engine);
    gm_options_free(&then.engine);
    return map;
}

void gm_service_make_maps(gm_service *service)
{
    const gm_config *config = gm_service_config(service);
    GM_EACH(const gm_named_options, wanted, &config->maps) {
        gm_error err;
        bool created = false;
        gm_map *map = gm_service_put_map(service, config, wanted->name, &wanted->options, &created, &err);
        if (!map)
            gm_log(GM_LOG_WARNING, "[map %s] has no effect: %s", wanted->name, err.detail);
        else if (created)
            gm_log(GM_LOG_INFO, "made map %s", wanted->name);
        gm_engine_release(service->engine, map);
    }
    gm_config_release(config);
}

bool gm_service_open(gm_service *service, const gm_config *config, gm_error *err)
{
    *service = (gm_service){.mutex = PTHREAD_MUTEX_INITIALIZER};
    gm_workers *workers = gm_workers_open((unsigned)config->threads, err);
    if (!workers || !open_backend(service, config, workers, err)) {
        gm_workers_close(workers);
        return false;
    }
    uint64_t usable = gm_usable_memory(), used = gm_resident_memory();
    service->spare_memory = usable - GM_MIN(used, usable / 2);
    gm_service_configure(service, config);
    gm_log(GM_LOG_INFO, "backend %s (%s), with a budget of %ju MiB of host memory",
           gm_backend_name(service->backend), gm_backend_device(service->backend),
           (uintmax_t)(gm_budget_of(gm_backend_budget(service->backend), GM_HOST_MEMORY).limit >> 20));
    service->engine =
        gm_engine_open(service->backend, workers, config->state_dir[0] ? config->state_dir : NULL, err);
    if (!service->engine || !(service->metrics = gm_metrics_open(err)) ||
        !(service->buffers = gm_buffers_open(service->backend, err)))
        return false;
    gm_service_configure(service, config);
    gm_service_make_maps(service);
    return true;
}

bool gm_service_close(gm_service *service, gm_error *err)
{
    gm_buffers_close(service->buffers);
    gm_metrics_close(service->metrics); /* Its memory counts against the engine's budget. */
    bool stored = gm_engine_close(service->engine, err);
    gm_config_release(service->config);
    return stored;
}
