/* engine/map/map.h: a named map. Any thread may call, with a queue of its own.
 * Changes take turns. Each makes new tiles, stores them if it must, and only then shows them. */
#pragma once

#include "daemon/settings.h"
#include "engine/store/head.h"
#include "engine/store/receipts.h"
#include "engine/store/state.h"

typedef struct gm_map gm_map;

const char *map_name(const gm_map *map);
/* What it was made with. `persist` is as it was asked for. */
const gm_settings *map_settings(const gm_map *map);
bool map_is_stored(const gm_map *map);
bool map_cannot_be_stored(const gm_map *map); /* Its last flush failed. */
map_head map_current_head(gm_map *map);
/* Tells this version from any other that ever had its number. */
uint64_t map_lineage(const gm_map *map);

/* Refuses layers that need the points themselves, which a map does not keep. */
bool map_check_layers(const gm_layer_list *layers, gm_error *err);

/* Copies one version's cells, for layers to be computed from. */
typedef struct {
    const gm_box *box; /* NULL for the window. */
    /* The box holds positions to interpolate at. If it misses, the area is an empty cell, not an error. */
    bool around_positions;
    const gm_layer_list *layers;
    const uint64_t *since; /* Asks for `changed`. */

    map_head head;
    gm_geometry area;
    gm_layer_source source;
    const uint8_t *changed; /* In backend memory: a flag for each cell of the area. */
} map_reading;

bool map_read(gm_map *map, gm_queue *queue, map_reading *reading, gm_error *err);
/* The state within a box, or with NULL all of it. */
bool map_export(gm_map *map, gm_queue *queue, const gm_box *box, gm_rope *body, map_head *head,
                gm_error *err);

/* One change. Parts that do not apply are zero. */
typedef struct {
    const char *key;      /* An earlier change with this key makes this one do nothing. */
    const double *center; /* Slide the window here first. */

    bool erase;
    const gm_box *erased; /* NULL for everything. */

    const gm_cells *batch;
    const gm_point_counts *points;
    const gm_settings *settings; /* Of the batch. */
    const gm_ray *rays;
    const double *stamp; /* NULL for the map's own clock. */

    const gm_state *state; /* To merge in. */

    map_reading *reading; /* Done before any other change. */
    gm_warnings *warnings;
} map_edit;

typedef struct {
    map_receipt receipt; /* Without its key. Its version is not 0 once the change is made. */
    bool repeated;
} map_outcome;

/* On failure the map is as it was, unless only the reading failed. */
bool map_change(gm_map *map, gm_queue *queue, const map_edit *edit, map_outcome *outcome, gm_error *err);

typedef struct {
    uint64_t version;
    gm_geometry window;
    double now;
} map_news;

typedef enum { MAP_NEWS, MAP_QUIET, MAP_CLOSED } map_wait_result;

/* The first version after `seen` that is still remembered, waiting a while for one. */
map_wait_result map_wait(gm_map *map, uint64_t seen, unsigned seconds, map_news *news);
