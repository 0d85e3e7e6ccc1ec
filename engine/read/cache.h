/* engine/read/cache.h: the layers that have been computed from snapshots, so that a second read computes
 * nothing. They count against the budget, which takes them back when it needs room. Any thread may call. */
#pragma once

#include "engine/read/raster.h"

typedef struct gm_layer_cache gm_layer_cache;

gm_layer_cache *gm_layer_cache_open(gm_budget *budget, gm_memory_kind kind); /* NULL is out of memory. */
void gm_layer_cache_close(gm_layer_cache *cache);                            /* Accepts NULL. */

/* All that a layer's values follow from. Only the options that it reads count. */
typedef struct {
    uint64_t serial; /* The snapshot's. */
    const gm_layer_choice *choice;
    const gm_options *options;
    const gm_geometry *grid;
    gm_units units;
} gm_layer_key;

/* Its values until the queue closes, or NULL. Fills the summary if it has one, and says so. */
const double *gm_layer_cache_find(gm_layer_cache *cache, const gm_layer_key *key, gm_queue *queue,
                                  gm_summary *summary, bool *has_summary);
/* The values are the queue's, and have been waited for. The summary may be NULL. */
void gm_layer_cache_add(gm_layer_cache *cache, const gm_layer_key *key, gm_queue *queue, const double *values,
                        const gm_summary *summary);
void gm_layer_cache_drop(gm_layer_cache *cache, uint64_t serial);
