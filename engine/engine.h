/* engine/engine.h: a backend, its workers, its memory budget and its maps. Any thread may call.
 * docs/architecture.md follows a sweep through it. */
#pragma once

#include "engine/map/map.h"

typedef struct gm_engine gm_engine;

/* Takes over the backend and the workers, also on failure. Loads the maps in the state directory, which may
 * be NULL. One that cannot be loaded is logged, and keeps its name from use. */
gm_engine *gm_engine_open(gm_backend *backend, gm_workers *workers, const char *state_dir, gm_error *err);
/* After its tasks. Stores what is not yet, and says whether it could. Accepts NULL. */
bool gm_engine_close(gm_engine *engine, gm_error *err);
/* For tasks, and to set the limits in. */
gm_resources *gm_engine_resources(gm_engine *engine);

/* Counts up whenever a release changes a built-in preset. */
enum { GM_PRESET_EDITION = 1 };

typedef struct {
    const gm_options *options;
    /* What the same request meant under the built-in presets of release 1, for a map made then. May be NULL.
     */
    const gm_options *in_release_1;
} gm_map_request;

/* Refuses options that no map can have, and gives the window that they describe. */
bool gm_check_map_options(const gm_options *options, uint64_t max_cells, gm_geometry *window, gm_error *err);
/* Each map that these two give must be released. The second finds the map if it was made alike, and else
 * makes it. */
gm_map *gm_engine_find(gm_engine *engine, const char *name, gm_error *err);
gm_map *gm_engine_put(gm_engine *engine, const char *name, const gm_map_request *request, bool *created,
                      gm_error *err);
void gm_engine_release(gm_engine *engine, gm_map *map); /* Accepts NULL. */
bool gm_engine_delete(gm_engine *engine, const char *name, gm_error *err);

/* Visits the maps in the order of their names, until a visit fails. `damage` is NULL for a sound one. */
typedef bool gm_map_visitor(void *context, gm_map *map, const gm_error *damage, gm_error *err);
bool gm_engine_each(gm_engine *engine, gm_map_visitor *visit, void *context, gm_error *err);

/* Stores the changes of maps with persist=interval, and logs any failure. Rounds count up from 1. Callers of
 * the same round share the maps out, so that a slow one holds up no other. */
bool gm_engine_flush(gm_engine *engine, uint64_t round);
/* Unloads idle maps, and frees the disk of what has gone or is past a limit. Call it about once a second. */
void gm_engine_look_after(gm_engine *engine);
/* Ends every wait on a map's history, for good. */
void gm_engine_dismiss_listeners(gm_engine *engine);
