#include "grid/backend/health.h"

#include <uv.h>

#include "engine/scan.h"
#include "grid/backend/driver.h"
#include "grid/sensors/rules.h"

double gm_backend_longest_call(gm_backend *backend)
{
    uint64_t now = uv_hrtime(), earliest = now;
    pthread_mutex_lock(&backend->mutex);
    for (gm_queue *queue = backend->queues; queue; queue = queue->next) {
        uint64_t since = __atomic_load_n(&queue->busy_since, __ATOMIC_RELAXED);
        earliest = since ? GM_MIN(earliest, since) : earliest;
    }
    pthread_mutex_unlock(&backend->mutex);
    return (double)(now - earliest) / 1e9;
}

bool gm_backend_is_suspect(gm_backend *backend)
{
    return __atomic_load_n(&backend->suspect, __ATOMIC_RELAXED);
}

static bool bin_known_points(gm_queue *queue, gm_error *err)
{
    static const float points[] = {0.5F, 0.5F, 1, 0.25F, 0.75F, 4};
    static const gm_layout layout = {
        .fields = {{.type = GM_F32}, {.type = GM_F32, .offset = 4}, {.type = GM_F32, .offset = 8}},
        .stride = 12};
    gm_geometry grid = {.resolution = 1, .inverse = 1, .width = 1, .height = 1};
    gm_bin_job job = {.layout = layout,
                      .rules = gm_rules_default(),
                      .cells = gm_cells_alloc(queue, &grid, 0),
                      .locks = gm_locks_alloc(queue, &grid),
                      .tally = gm_alloc_zeroed(queue, sizeof(gm_tally))};
    gm_bin(queue, &job, gm_upload(queue, points, sizeof points), 2);
    const gm_stats *cell = gm_fetch(queue, job.cells.stats, sizeof *cell);
    if (!cell)
        return gm_wait(queue, err);
    return (cell->count == 2 && gm_stats_mean(cell, GM_TICKS) == 2.5) ||
           gm_fail(err, GM_INTERNAL, "it gave a wrong answer for two known points");
}

bool gm_backend_probe(gm_backend *backend, gm_error *err)
{
    gm_queue *queue = gm_queue_open(backend, err);
    bool passed = queue && bin_known_points(queue, err);
    gm_queue_close(queue);
    if (passed)
        __atomic_store_n(&backend->suspect, false, __ATOMIC_RELAXED);
    return passed || err->status != GM_INTERNAL;
}

void gm_backend_condemn(gm_backend *backend, const gm_error *cause)
{
    pthread_mutex_lock(&backend->mutex);
    if (!backend->fault.status)
        gm_fail(&backend->fault, GM_UNAVAILABLE,
                "the %s backend has failed, and the daemon must restart: %.600s", backend->name,
                cause->detail);
    pthread_mutex_unlock(&backend->mutex);
}

bool gm_backend_check(gm_backend *backend, gm_error *err)
{
    pthread_mutex_lock(&backend->mutex);
    bool sound = !backend->fault.status;
    if (!sound)
        *err = backend->fault;
    pthread_mutex_unlock(&backend->mutex);
    return sound;
}
