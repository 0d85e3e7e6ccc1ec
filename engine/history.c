#include "engine/history.h"

#include <time.h>

void gm_history_init(gm_history *history)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&history->grown, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&history->mutex, NULL);
}

void gm_history_destroy(gm_history *history)
{
    pthread_cond_destroy(&history->grown);
    pthread_mutex_destroy(&history->mutex);
}

void gm_history_add(gm_history *history, const gm_head *head)
{
    pthread_mutex_lock(&history->mutex);
    if (history->count++ == 0)
        history->first = head->version;
    history->ring[head->version % GM_VERSIONS_KEPT] =
        (gm_news){head->version, head->window, gm_stamp_of(head)};
    pthread_cond_broadcast(&history->grown);
    pthread_mutex_unlock(&history->mutex);
}

void gm_history_close(gm_history *history)
{
    pthread_mutex_lock(&history->mutex);
    history->closed = true;
    pthread_cond_broadcast(&history->grown);
    pthread_mutex_unlock(&history->mutex);
}

static uint64_t oldest_kept(const gm_history *history)
{
    return history->first + history->count - GM_MIN(history->count, (uint64_t)GM_VERSIONS_KEPT);
}

gm_geometry gm_history_steady(gm_history *history, uint64_t since, const gm_head *head)
{
    gm_geometry steady = head->window;
    pthread_mutex_lock(&history->mutex);
    if (since < GM_MAX(head->wiped_at, head->renewed_at) ||
        (since < head->moved_at && since < oldest_kept(history)))
        steady.width = 0;
    /* A version that is not yet shown has its window in the head alone. */
    for (uint64_t version = since; steady.width && version < head->moved_at; version++)
        steady = gm_geometry_overlap(&steady, &history->ring[version % GM_VERSIONS_KEPT].window);
    pthread_mutex_unlock(&history->mutex);
    return steady;
}

gm_wait_result gm_history_wait(gm_history *history, uint64_t seen, unsigned seconds, gm_news *news)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    uint64_t next = seen + 1;
    pthread_mutex_lock(&history->mutex);
    for (int status = 0; status == 0 && !history->closed && next >= history->first + history->count;)
        status = pthread_cond_timedwait(&history->grown, &history->mutex, &deadline);
    gm_wait_result result = next < history->first + history->count ? GM_NEWS
                            : history->closed                      ? GM_CLOSED
                                                                   : GM_QUIET;
    if (result == GM_NEWS)
        *news = history->ring[GM_MAX(next, oldest_kept(history)) % GM_VERSIONS_KEPT];
    pthread_mutex_unlock(&history->mutex);
    return result;
}
