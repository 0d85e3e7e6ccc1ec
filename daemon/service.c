#include "daemon/service.h"

#include <stdio.h>

#include "cpu/backend.h"
#include "daemon/log.h"
#include "gpu/backend.h"

static bool open_backend(gm_service *service, gm_error *err)
{
    gm_backend_choice choice = service->config->backend;
    if (choice != GM_BACKEND_CPU) {
        service->backend = gm_gpu_open(err);
        if (service->backend)
            return true;
        if (choice == GM_BACKEND_GPU)
            return gm_fail_at(err, "the GPU backend cannot start");
        snprintf(service->why_no_gpu, sizeof service->why_no_gpu, "%s", err->detail);
        gm_log(GM_LOG_INFO, "no usable GPU, so using the CPU: %s", err->detail);
    }
    service->backend = gm_cpu_open(service->workers, err);
    return service->backend;
}

bool gm_service_open(gm_service *service, const gm_config *config, gm_error *err)
{
    *service = (gm_service){.config = config, .workers = gm_workers_open((unsigned)config->threads, err)};
    if (!service->workers || !open_backend(service, err))
        return false;
    gm_log(GM_LOG_INFO, "backend %s (%s)", gm_backend_name(service->backend),
           gm_backend_device(service->backend));
    service->maps = maps_open(config, service->backend, service->workers, err);
    return service->maps;
}

bool gm_service_close(gm_service *service, gm_error *err)
{
    bool stored = maps_close(service->maps, err);
    gm_backend_close(service->backend);
    gm_workers_close(service->workers);
    return stored;
}
