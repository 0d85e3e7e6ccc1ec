/* engine/raster.h: layers computed from cells, with their statistics. This is what answers are made of. */
#pragma once

#include "engine/layers/layers.h"
#include "grid/backend/backend.h"

/* Over the cells that have a value. Null where there are none. */
typedef struct {
    uint64_t cells;
    double min, max, mean, stddev;
} gm_summary;

typedef struct {
    gm_layer_choice choice;
    const double *values; /* In backend memory, by row and then column, null where empty. */
    gm_summary summary;
} gm_band;

typedef struct {
    gm_queue *queue;
    gm_geometry grid;
    gm_band bands[GM_MAX_LAYERS];
    size_t band_count;
    const uint8_t
        *listed; /* In backend memory: the cells that a sparse form lists, in place of those with values. */
} gm_raster;

/* Computes the layers over `area`, which lies within the source's grid. */
bool gm_raster_compute(gm_queue *queue, const gm_layer_source *source, const gm_geometry *area,
                       const gm_layer_list *layers, gm_raster *raster, gm_error *err);

/* The cells that have a value in some band, by row and then column. Arrays are in backend memory. */
typedef struct {
    size_t count;
    double *cols, *rows;
    double *values[GM_MAX_LAYERS];
} gm_sparse;

bool gm_raster_sparse(const gm_raster *raster, gm_sparse *sparse, gm_error *err);

/* A band on the host, as float32 or float64, until the queue closes. */
const void *gm_raster_fetch(const gm_raster *raster, size_t band, bool float64, gm_error *err);
/* Puts all bands in host memory, one after another. */
bool gm_raster_copy_out(const gm_raster *raster, bool float64, uint8_t *to, gm_error *err);
