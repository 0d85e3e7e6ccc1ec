/* engine/resources.h: what all of an engine's tasks and maps share. */
#pragma once

#include <pthread.h>

#include "base/workers.h"
#include "engine/read/cache.h"
#include "engine/store/state_dir.h"

typedef struct gm_resources {
    gm_backend *backend;
    gm_workers *workers;
    gm_budget *budget;
    gm_traffic traffic;
    gm_pool *tile_pool;            /* For the planes of maps' tiles. */
    _Atomic uint64_t tiles_booked; /* By the changes that are under way. */
    /* Makes room there. False if no map can leave. */
    bool (*unload_a_map)(struct gm_resources *resources);
    const gm_state_dir *dir; /* NULL if there is none. */
    gm_layer_cache *layers;
    pthread_mutex_t summing; /* For the tiles' statistics. */
    _Atomic uint64_t max_points, max_cells, max_maps;
    _Atomic uint64_t last_serial; /* Of a snapshot. */
} gm_resources;
