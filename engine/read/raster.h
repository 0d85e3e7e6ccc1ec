/* engine/read/raster.h: layers computed from cells, with their statistics. This is what answers are made of.
 */
#pragma once

#include "engine/layers/layers.h"
#include "engine/options/options.h"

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
    gm_units units; /* Neither is 0. */
    gm_band bands[GM_MAX_LAYERS];
    size_t band_count;
    /* In backend memory: the cells that a sparse form lists, in place of those with values. */
    const uint8_t *listed;
} gm_raster;

/* The cells that have a value in some band, by row and then column. Arrays are in backend memory. */
typedef struct {
    size_t count;
    double *cols, *rows;
    double *values[GM_MAX_LAYERS];
} gm_sparse;

bool gm_raster_sparse(const gm_raster *raster, gm_sparse *sparse, gm_error *err);

/* A band on the host, as float32 or float64, until the queue closes. */
const void *gm_raster_fetch(const gm_raster *raster, size_t band, bool float64, gm_error *err);
/* The bytes of all bands. */
size_t gm_raster_size(const gm_raster *raster, bool float64);
/* Puts all bands, one after another, in aligned host memory or a loan. They are there after gm_wait. */
void gm_raster_send(const gm_raster *raster, bool float64, void *to);
