/* daemon/service.h: what every request shares. */
#pragma once

#include "daemon/config.h"
#include "daemon/maps/registry.h"
#include "grid/backend.h"
#include "grid/workers.h"

typedef struct {
    const gm_config *config;
    gm_workers *workers;
    gm_backend *backend;
    gm_maps *maps;
    char why_no_gpu[sizeof(gm_error)]; /* Empty unless `auto` fell back to the CPU. */
} gm_service;

/* Close it also after a failure. */
bool gm_service_open(gm_service *service, const gm_config *config, gm_error *err);
/* Fails if a map could not be stored. */
bool gm_service_close(gm_service *service, gm_error *err);
