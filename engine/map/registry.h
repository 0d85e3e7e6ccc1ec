/* engine/map/registry.h: the maps by name. Any thread may call. */
#pragma once

#include "engine/map/map.h"

typedef struct gm_maps gm_maps;

/* Loads the maps in the configuration's state directory, if it has one. One that cannot be loaded is logged,
 * and keeps its name from use. */
gm_maps *maps_open(const gm_config *config, gm_backend *backend, gm_workers *workers, gm_error *err);
/* Stores what is not yet, and says whether it could. Accepts NULL. */
bool maps_close(gm_maps *maps, gm_error *err);

void maps_set_limits(gm_maps *maps, const gm_config *config);

/* Each map that these two give must be released. */
gm_map *maps_find(gm_maps *maps, const char *name, gm_error *err);
/* Finds the map if it was made alike, and else makes it, taking over the settings' params. */
gm_map *maps_put(gm_maps *maps, const char *name, gm_settings *settings, bool *created, gm_error *err);
void maps_release(gm_maps *maps, gm_map *map); /* Accepts NULL. */
bool maps_delete(gm_maps *maps, const char *name, gm_error *err);

/* Visits the maps in the order of their names, until a visit fails. `damage` is NULL for a sound one. */
typedef bool maps_visitor(void *context, gm_map *map, const gm_error *damage, gm_error *err);
bool maps_each(gm_maps *maps, maps_visitor *visit, void *context, gm_error *err);

/* Stores the changes of maps with persist=interval, and logs any failure. */
bool maps_flush(gm_maps *maps);
/* Ends every map_wait, for good. */
void maps_dismiss_listeners(gm_maps *maps);
