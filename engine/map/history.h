/* engine/map/history.h: a map's latest versions, for listeners and for `since`. Any thread may call. */
#pragma once

#include <pthread.h>

#include "engine/map/map.h"

enum { MAP_VERSIONS_KEPT = 1024 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t grown;
    map_news ring[MAP_VERSIONS_KEPT];
    uint64_t first, count; /* Of all that were added. */
    uint64_t wiped_at;     /* The version that last dropped every tile. */
    bool closed;
} map_history;

void map_history_init(map_history *history);
void map_history_destroy(map_history *history);
/* Versions come in order, with none left out. */
void map_history_add(map_history *history, const map_head *head, bool wiped);
/* Sends the listeners away. */
void map_history_close(map_history *history);

/* The cells that have been in the window at every version from `since` to the head's. None if that is
 * forgotten, or the map was wiped since. */
gm_geometry map_history_steady(map_history *history, uint64_t since, const map_head *head);
map_wait_result map_history_wait(map_history *history, uint64_t seen, unsigned seconds, map_news *news);
