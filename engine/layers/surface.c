/* The recipes of surfaces and their shape. */
#include "engine/layers/steps.h"

void gm_need_heights(gm_workbench *bench)
{
    if (bench->tops)
        return;
    bench->tops = gm_new_values(bench);
    bench->lows = gm_new_values(bench);
    GM_RUN(bench->queue, read_heights, bench->width, bench->height, .cells = bench->source->cells,
           .sensor_z = bench->source->origin[2], .tops = bench->tops, .lows = bench->lows);
}

void gm_locate_sensor(const gm_workbench *bench, double at[2])
{
    const gm_geometry *grid = &bench->source->cells.grid;
    at[0] = (bench->source->origin[0] - grid->anchor_x) * grid->inverse - (double)grid->col - 0.5;
    at[1] = (bench->source->origin[1] - grid->anchor_y) * grid->inverse - (double)grid->row - 0.5;
    /* From this far, a ray's steps are still whole numbers. */
    for (int axis = 0; axis < 2; axis++)
        at[axis] = fmin(fmax(at[axis], -GM_FARTHEST_CELL), GM_FARTHEST_CELL);
}

double *gm_close_gaps(gm_workbench *bench, const double *seen, float *standing)
{
    static const int directions[4][2] = {{1, 0}, {0, 1}, {1, 1}, {-1, 1}};
    const gm_terrain_options *options = &bench->source->terrain;
    double resolution = bench->source->cells.grid.resolution, *filled = gm_new_values(bench);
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
    double radius = bench->source->terrain.start_radius * bench->source->cells.grid.inverse;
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

int gm_reach_of(const gm_workbench *bench)
{
    return (int)fmax(gm_whole_cells(bench->source->terrain.radius, bench->source->cells.grid.resolution), 1);
}

static const double *complete(gm_workbench *bench, const double *seen)
{
    double *surface = gm_close_gaps(bench, seen, NULL);
    gm_fill_blind_spot(bench, surface);
    return surface;
}

static const double *make_filled(gm_workbench *bench, GM_UNUSED const gm_layer_choice *choice)
{
    gm_need_heights(bench);
    if (!bench->filled)
        bench->filled = complete(bench, bench->tops);
    return bench->filled;
}

static const double *make_ground(gm_workbench *bench, GM_UNUSED const gm_layer_choice *choice)
{
    if (!bench->ground)
        bench->ground = complete(bench, gm_seen_ground(bench));
    return bench->ground;
}

static const double *make_height(gm_workbench *bench, const gm_layer_choice *choice)
{
    const double *filled = make_filled(bench, choice), *ground = make_ground(bench, choice);
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, subtract, bench->cells, 1, .from = filled, .less = ground, .values = values);
    return values;
}

static const double *read_plane(gm_workbench *bench, const gm_layer_choice *choice, gm_op op)
{
    int reach = gm_reach_of(bench);
    gm_find_slope_args args = {.job = {make_filled(bench, choice), NULL, reach, reach},
                               .inverse = bench->source->cells.grid.inverse,
                               .axis = choice->layer->variant};
    args.job.to = gm_new_values(bench);
    gm_run(bench->queue, op, &args, bench->width, bench->height);
    return args.job.to;
}

static const double *make_slope(gm_workbench *bench, const gm_layer_choice *choice)
{
    return read_plane(bench, choice, GM_OP_find_slope);
}

static const double *make_normal(gm_workbench *bench, const gm_layer_choice *choice)
{
    return read_plane(bench, choice, GM_OP_find_normal);
}

static const double *make_roughness(gm_workbench *bench, const gm_layer_choice *choice)
{
    return read_plane(bench, choice, GM_OP_find_roughness);
}

static const double *make_step(gm_workbench *bench, const gm_layer_choice *choice)
{
    const double *filled = make_filled(bench, choice);
    double *ledges = gm_new_values(bench);
    GM_RUN(bench->queue, find_ledges, bench->width, bench->height,
           .job = {filled, ledges, 1, GM_LEDGE_REACH});
    /* A ledge lies between two cells and shows in both, so it has reached one cell already. */
    int reach = gm_reach_of(bench) - 1;
    if (reach == 0)
        return ledges;
    double *steps = gm_new_values(bench);
    GM_RUN(bench->queue, find_greatest, bench->width, bench->height, .job = {ledges, steps, reach, reach});
    gm_free(bench->queue, ledges);
    return steps;
}

const struct gm_recipe gm_filled_recipe = {make_filled, GM_FILL_BITS};
const struct gm_recipe gm_ground_recipe = {make_ground, GM_FILL_BITS};
const struct gm_recipe gm_height_recipe = {make_height, GM_FILL_BITS};
const struct gm_recipe gm_slope_recipe = {make_slope, GM_RELIEF_BITS};
const struct gm_recipe gm_normal_recipe = {make_normal, GM_RELIEF_BITS};
const struct gm_recipe gm_roughness_recipe = {make_roughness, GM_RELIEF_BITS};
const struct gm_recipe gm_step_recipe = {make_step, GM_RELIEF_BITS};
