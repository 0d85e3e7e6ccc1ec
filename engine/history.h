/* engine/history.h: a map's latest versions, for listeners and for `since`. Any thread may call. */
#pragma once

#include <pthread.h>

#include "engine/store/head.h"

typedef struct {
    uint64_t version;
    gm_geometry window;
    double now;
} gm_news;

typedef enum { GM_NEWS, GM_QUIET, GM_CLOSED } gm_wait_result;

enum { GM_VERSIONS_KEPT = 1024 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t grown;
    gm_news ring[GM_VERSIONS_KEPT];
    uint64_t first, count; /* Of all that were added. */
    bool closed;
} gm_history;

void gm_history_init(gm_history *history);
void gm_history_destroy(gm_history *history);
/* Versions come in order, with none left out. */
void gm_history_add(gm_history *history, const gm_head *head);
/* Sends the listeners away. */
void gm_history_close(gm_history *history);

/* The cells that have been in the window at every version from `since` to the head's. None if that is
 * forgotten, or all cells have changed since. */
gm_geometry gm_history_steady(gm_history *history, uint64_t since, const gm_head *head);
/* The first version after `seen` that is still remembered, waiting a while for one. */
gm_wait_result gm_history_wait(gm_history *history, uint64_t seen, unsigned seconds, gm_news *news);
