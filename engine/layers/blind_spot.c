#include "engine/layers/blind_spot.h"

#include "engine/layers/gaps.h"
#include "engine/layers/heights.h"

/* The robot stands on this much, whatever its sensor sees. */
#define UNDERFOOT 0.6

static gm_disc disc_around_start(const gm_workbench *bench, double radius)
{
    gm_eye start = gm_locate(bench, bench->start);
    double at[2] = {start.col, start.row}, size[2] = {bench->width, bench->height}, first[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = fmin(fmax(ceil(at[axis] - radius), 0), size[axis]);
        end[axis] = fmin(fmax(floor(at[axis] + radius) + 1, first[axis]), size[axis]);
    }
    return (gm_disc){.x = at[0],
                     .y = at[1],
                     .radius = radius,
                     .col = (uint32_t)first[0],
                     .row = (uint32_t)first[1],
                     .width = (uint32_t)(end[0] - first[0]),
                     .height = (uint32_t)(end[1] - first[1])};
}

static void fit_plane(gm_workbench *bench, const gm_disc *disc)
{
    gm_need_seen_floors(bench);
    gm_disc around = disc_around_start(bench, 1.5 * disc->radius + 2);
    gm_fit *plane = gm_alloc(bench->queue, sizeof *plane);
    gm_fit_disc_args fit = {.ground = gm_sheet_of(bench, bench->seen_ground),
                            .disc = around,
                            .feet = gm_feet_under(bench, gm_locate(bench, bench->start)),
                            .resolution = bench->source->grid.resolution,
                            .plane = plane};
    fit.picked = gm_alloc(bench->queue, (size_t)around.width * around.height * sizeof *fit.picked);
    fit.columns = gm_alloc(bench->queue, around.width * sizeof *fit.columns);
    uint8_t *assumed = gm_alloc(bench->queue, (size_t)disc->width * disc->height);
    gm_run(bench->queue, GM_OP_pick_disc, &fit, around.width, around.height);
    gm_run(bench->queue, GM_OP_sum_disc, &fit, around.width, 1);
    gm_run(bench->queue, GM_OP_fit_disc, &fit, 1, 1);
    gm_free(bench->queue, fit.picked);
    GM_RUN(bench->queue, vouch_disc, disc->width, disc->height, .cells = *bench->source, .disc = *disc,
           .plane = plane, .floors = gm_sheet_of(bench, bench->seen_floors), .voids = bench->voids,
           .underfoot = UNDERFOOT * bench->source->grid.inverse, .farthest = around.radius,
           .max_step = bench->options->max_step, .assumed = assumed);
    bench->start_plane = plane;
    bench->assumed = assumed;
}

void gm_fill_blind_spot(gm_workbench *bench, double *values, double max_rise)
{
    gm_disc disc = disc_around_start(bench, bench->options->start_radius * bench->source->grid.inverse);
    if (disc.radius == 0 || !disc.width || !disc.height ||
        fabs(bench->start[2] - bench->origin[2]) > GM_STOREY || !(fabs(bench->start[2]) < GM_HEIGHT_LIMIT))
        return;
    if (!bench->start_plane)
        fit_plane(bench, &disc);
    GM_RUN(bench->queue, fill_disc, disc.width, disc.height, .disc = disc, .plane = bench->start_plane,
           .assumed = bench->assumed, .width = bench->width, .max_rise = max_rise, .values = values);
}
