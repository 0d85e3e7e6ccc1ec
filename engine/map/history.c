#include "engine/map/history.h"

#include <time.h>

void map_history_init(map_history *history)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&history->grown, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&history->mutex, NULL);
}

void map_history_destroy(map_history *history)
{
    pthread_cond_destroy(&history->grown);
    pthread_mutex_destroy(&history->mutex);
}

void map_history_add(map_history *history, const map_head *head, bool wiped)
{
    pthread_mutex_lock(&history->mutex);
    if (wiped)
        history->wiped_at = head->version;
    if (history->count++ == 0)
        history->first = head->version;
    history->ring[head->version % MAP_VERSIONS_KEPT] = (map_news){head->version, head->window, head->now};
    pthread_cond_broadcast(&history->grown);
    pthread_mutex_unlock(&history->mutex);
}

void map_history_close(map_history *history)
{
    pthread_mutex_lock(&history->mutex);
    history->closed = true;
    pthread_cond_broadcast(&history->grown);
    pthread_mutex_unlock(&history->mutex);
}

static uint64_t oldest_kept(const map_history *history)
{
    return history->first + history->count - GM_MIN(history->count, (uint64_t)MAP_VERSIONS_KEPT);
}

gm_geometry map_history_steady(map_history *history, uint64_t since, const map_head *head)
{
    gm_geometry steady = head->window;
    pthread_mutex_lock(&history->mutex);
    if (since < history->wiped_at || (since < head->moved_at && since < oldest_kept(history)))
        steady.width = 0;
    for (uint64_t version = since; steady.width && version < head->moved_at; version++)
        steady = gm_geometry_overlap(&steady, &history->ring[version % MAP_VERSIONS_KEPT].window);
    pthread_mutex_unlock(&history->mutex);
    return steady;
}

map_wait_result map_history_wait(map_history *history, uint64_t seen, unsigned seconds, map_news *news)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    uint64_t next = seen + 1;
    pthread_mutex_lock(&history->mutex);
    for (int status = 0; status == 0 && !history->closed && next >= history->first + history->count;)
        status = pthread_cond_timedwait(&history->grown, &history->mutex, &deadline);
    map_wait_result result = next < history->first + history->count ? MAP_NEWS
                             : history->closed                      ? MAP_CLOSED
                                                                    : MAP_QUIET;
    if (result == MAP_NEWS)
        *news = history->ring[GM_MAX(next, oldest_kept(history)) % MAP_VERSIONS_KEPT];
    pthread_mutex_unlock(&history->mutex);
    return result;
}
