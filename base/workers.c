#include "base/workers.h"

#include <sched.h>
#include <stdlib.h>
#include <uv.h>

enum { RESTING_NS = 2000000 };

struct gm_workers {
    uv_mutex_t mutex;
    uv_cond_t posted, finished;
    gm_work *waiting; /* Work with parts not yet started, by rank and then oldest first. */
    bool closing;
    unsigned helpers;
    uv_thread_t threads[];
};

/* Called, and returns, with the mutex held. */
static void run_next_part(gm_workers *workers, gm_work *work)
{
    size_t part = work->started++;
    if (work->started == work->parts) {
        gm_work **link = &workers->waiting;
        while (*link != work)
            link = &(*link)->next;
        *link = work->next;
    }
    uv_mutex_unlock(&workers->mutex);
    gm_share *own = gm_share_enter(work->share);
    work->run(work->context, part);
    gm_share_enter(own);
    gm_give_way();
    uv_mutex_lock(&workers->mutex);
    if (++work->finished == work->parts)
        uv_cond_broadcast(&workers->finished);
}

static void help(void *context)
{
    gm_workers *workers = context;
    gm_keep_going();
    uv_mutex_lock(&workers->mutex);
    while (!workers->closing) {
        if (workers->waiting && gm_share_must_give_way(workers->waiting->share))
            uv_cond_timedwait(&workers->posted, &workers->mutex, RESTING_NS);
        else if (workers->waiting)
            run_next_part(workers, workers->waiting);
        else
            uv_cond_wait(&workers->posted, &workers->mutex);
    }
    uv_mutex_unlock(&workers->mutex);
}

static unsigned usable_processors(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}

gm_workers *gm_workers_open(unsigned threads, gm_error *err)
{
    if (threads == 0)
        threads = usable_processors();
    gm_workers *workers = calloc(1, sizeof *workers + threads * sizeof(uv_thread_t));
    if (!workers || uv_mutex_init(&workers->mutex) || uv_cond_init(&workers->posted) ||
        uv_cond_init(&workers->finished)) {
        free(workers);
        gm_out_of_memory(err);
        return NULL;
    }
    for (; workers->helpers + 1 < threads; workers->helpers++) {
        int status = uv_thread_create(&workers->threads[workers->helpers], help, workers);
        if (status) {
            gm_fail(err, GM_UNAVAILABLE, "cannot start %u threads: %s", threads, uv_strerror(status));
            gm_workers_close(workers);
            return NULL;
        }
    }
    return workers;
}

void gm_workers_close(gm_workers *workers)
{
    if (!workers)
        return;
    uv_mutex_lock(&workers->mutex);
    workers->closing = true;
    uv_cond_broadcast(&workers->posted);
    uv_mutex_unlock(&workers->mutex);
    for (unsigned i = 0; i < workers->helpers; i++)
        uv_thread_join(&workers->threads[i]);
    uv_cond_destroy(&workers->finished);
    uv_cond_destroy(&workers->posted);
    uv_mutex_destroy(&workers->mutex);
    free(workers);
}

unsigned gm_workers_count(const gm_workers *workers)
{
    return workers ? workers->helpers + 1 : 1;
}

void gm_workers_start(gm_workers *workers, gm_work *work)
{
    work->started = work->finished = 0;
    work->share = gm_share_current();
    work->rank = gm_current_rank();
    if (work->parts == 0)
        return;
    uv_mutex_lock(&workers->mutex);
    gm_work **link = &workers->waiting;
    while (*link && (*link)->rank >= work->rank)
        link = &(*link)->next;
    work->next = *link;
    *link = work;
    uv_mutex_unlock(&workers->mutex);
    for (size_t i = 0; i < work->parts && i < workers->helpers; i++)
        uv_cond_signal(&workers->posted);
}

void gm_workers_finish(gm_workers *workers, gm_work *work)
{
    uv_mutex_lock(&workers->mutex);
    while (work->started < work->parts)
        run_next_part(workers, work);
    while (work->finished < work->parts)
        uv_cond_wait(&workers->finished, &workers->mutex);
    uv_mutex_unlock(&workers->mutex);
}

void gm_workers_run(gm_workers *workers, size_t parts, gm_work_fn *run, void *context)
{
    if (!workers || parts == 1) {
        for (size_t part = 0; part < parts; part++)
            run(context, part);
        return;
    }
    gm_work work = {.run = run, .context = context, .parts = parts};
    gm_workers_start(workers, &work);
    gm_workers_finish(workers, &work);
}
