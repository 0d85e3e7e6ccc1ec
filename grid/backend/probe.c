#include "grid/backend/probe.h"

static bool bin_known_points(gm_queue *queue, gm_error *err)
{
    static const float points[] = {0.5F, 0.5F, 1, 0.25F, 0.75F, 4};
    static const gm_layout layout = {
        .fields = {{.type = GM_F32}, {.type = GM_F32, .offset = 4}, {.type = GM_F32, .offset = 8}},
        .stride = 12};
    gm_geometry grid = {.resolution = 1, .inverse = 1, .width = 1, .height = 1};
    gm_bin_job job = {.layout = layout,
                      .rules = GM_NO_RULES,
                      .cells.grid = grid,
                      .tally = gm_alloc_zeroed(queue, sizeof(gm_tally))};
    gm_bin_job_reserve(queue, &job, GM_CHANNEL(stats), 1);
    gm_bin(queue, &job, gm_upload(queue, points, sizeof points), 2);
    const gm_stats *cell = gm_fetch(queue, job.cells.planes.stats, sizeof *cell);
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
        gm_backend_clear_suspicion(backend);
    return passed || err->status != GM_INTERNAL;
}
