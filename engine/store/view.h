/* engine/store/view.h: what one version of a map sees of its store. */
#pragma once

#include <sys/queue.h>

#include "grid/geometry/tile.h"

typedef struct gm_store gm_store;

typedef struct gm_store_view {
    uint64_t version, wiped_at;
    gm_tile_range resident; /* It never asks the store for these. */
    double oldest;          /* Nor does it show cells last seen before this. */
    LIST_ENTRY(gm_store_view) link;
} gm_store_view;
