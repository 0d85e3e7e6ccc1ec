/* daemon/service.h: what every request shares. */
#pragma once

#include <pthread.h>

#include "daemon/buffers.h"
#include "daemon/config.h"
#include "daemon/metrics.h"
#include "engine/engine.h"

typedef struct {
    gm_engine *engine;
    gm_backend *backend; /* The engine's, for its name and its health. */
    gm_buffers *buffers;
    gm_metrics *metrics;
    char why_no_gpu[sizeof(gm_error)]; /* Empty unless `auto` fell back to the CPU. */
    uint64_t spare_memory;             /* What the machine has left for work and maps. */

    pthread_mutex_t mutex;
    const gm_config *config; /* The main thread may read this; the others use gm_service_config. */
} gm_service;

/* Close it also after a failure. */
bool gm_service_open(gm_service *service, const gm_config *config, gm_error *err);
/* Fails if a map could not be stored. */
bool gm_service_close(gm_service *service, gm_error *err);

/* The settings now in force. Release them after use. */
const gm_config *gm_service_config(gm_service *service);
void gm_service_configure(gm_service *service, const gm_config *config);
/* Finds the map if it was made with such options, and else makes it. Release it. */
gm_map *gm_service_put_map(gm_service *service, const gm_config *config, const char *name,
                           const gm_params *options, bool *created, gm_error *err);
/* Makes the configured maps that do not exist. One that exists is never changed, but a difference is logged.
 */
void gm_service_make_maps(gm_service *service);
