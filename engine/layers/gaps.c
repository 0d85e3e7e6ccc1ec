#include "engine/layers/gaps.h"

#include "engine/layers/ground.h"
#include "engine/layers/heights.h"

double *gm_close_gaps(gm_workbench *bench, const double *seen, float *standing)
{
    static const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    const gm_options *options = bench->options;
    double resolution = bench->source->grid.resolution, *filled = gm_new_values(bench);
    if (gm_whole_cells(options->fill, resolution) == 0) {
        gm_copy(bench->queue, filled, seen, bench->cells * sizeof *filled);
        return filled;
    }
    uint8_t *has_points = gm_alloc(bench->queue, bench->cells);
    GM_RUN(bench->queue, start_filling, bench->cells, 1, .seen = seen, .filled = filled,
           .has_points = has_points);
    size_t count;
    const uint32_t *starts = gm_select(bench->queue, has_points, bench->cells, &count);
    uint16_t *merits = gm_alloc_zeroed(bench->queue, bench->cells * sizeof *merits);
    for (int i = 0; i < 4; i++)
        GM_RUN(bench->queue, bridge_gaps, (uint32_t)count, 1, .seen = gm_sheet_of(bench, seen),
               .has_points = has_points, .starts = starts, .east = directions[i][0],
               .north = directions[i][1],
               .longest = (int)gm_whole_cells(options->fill, i < 2 ? resolution : resolution * GM_SQRT2),
               .step_cost = i < 2 ? GM_STRAIGHT_COST : GM_DIAGONAL_COST, .max_step = options->max_step,
               .filled = filled, .merits = merits, .standing = standing);
    gm_free(bench->queue, merits);
    gm_free(bench->queue, has_points);
    gm_free(bench->queue, starts);
    return filled;
}

static gm_disc disc_around_sensor(const gm_workbench *bench, double radius)
{
    double at[2], size[2] = {bench->width, bench->height}, first[2], end[2];
    gm_locate_sensor(bench, at);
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

const gm_fit *gm_start_plane(gm_workbench *bench, gm_disc *disc)
{
    double radius = bench->options->start_radius * bench->source->grid.inverse;
    *disc = disc_around_sensor(bench, radius);
    if (radius == 0 || !disc->width || !disc->height)
        return NULL;
    if (bench->start_plane)
        return bench->start_plane;
    gm_disc around = disc_around_sensor(bench, 1.5 * radius + 2);
    gm_sheet ground = gm_sheet_of(bench, gm_seen_ground(bench));
    gm_moments *columns = gm_alloc(bench->queue, around.width * sizeof *columns);
    gm_fit *plane = gm_alloc(bench->queue, sizeof *plane);
    GM_RUN(bench->queue, sum_disc, around.width, 1, .ground = ground, .disc = around, .columns = columns);
    GM_RUN(bench->queue, fit_disc, 1, 1, .disc = around, .columns = columns, .plane = plane);
    return bench->start_plane = plane;
}

void gm_fill_blind_spot(gm_workbench *bench, double *surface)
{
    gm_disc disc;
    const gm_fit *plane = gm_start_plane(bench, &disc);
    if (plane)
        GM_RUN(bench->queue, fill_disc, disc.width, disc.height, .disc = disc, .plane = plane,
               .width = bench->width, .surface = surface);
}
