/* The recipes from the robot's limits to its costs. */
#include "engine/layers/gaps.h"
#include "engine/layers/ground.h"
#include "engine/layers/heights.h"

/* By bisection, as libm's tan may round differently on another machine. */
static double gradient_of(double degrees)
{
    double low = 0, high = 0x1p20;
    for (int i = 0; i < 72; i++) {
        double middle = (low + high) / 2;
        *(gm_atan_degrees(middle) < degrees ? &low : &high) = middle;
    }
    return high;
}

static double *find_risk(gm_workbench *bench, const double *floors, const float *standing)
{
    const gm_options *options = bench->options;
    double resolution = bench->source->grid.resolution, max_gradient = gradient_of(options->max_slope);
    /* A diagonal ledge rises along both axes, so the baseline is 1.5 times what a straight one needs. */
    int baseline = (int)fmin(ceil(0.75 * options->max_step / max_gradient / resolution), GM_MAX_REACH);
    int reach = gm_reach_of(bench), margin = GM_MAX(baseline, GM_LEDGE_REACH);
    double *risks = gm_new_values(bench);
    GM_RUN(bench->queue, find_risk, bench->width, bench->height,
           .job = {floors, risks, reach, GM_MAX(reach, margin)}, .standing = standing, .baseline = baseline,
           .resolution = resolution, .max_gradient = max_gradient, .max_step = options->max_step,
           .max_roughness = options->max_roughness);

    gm_disc disc;
    const gm_fit *plane = gm_start_plane(bench, &disc);
    if (plane)
        GM_RUN(bench->queue, risk_disc, disc.width, disc.height, .disc = disc, .plane = plane,
               .width = bench->width, .max_rise = max_gradient * resolution, .risks = risks);
    return risks;
}

static const uint8_t *find_hidden(gm_workbench *bench, const double *seen, const double *floors)
{
    const gm_options *options = bench->options;
    uint8_t *hidden = gm_alloc_zeroed(bench->queue, bench->cells);
    if (options->fill == 0 && options->start_radius == 0)
        return hidden;
    double sensor[2];
    gm_locate_sensor(bench, sensor);
    uint8_t *marks = gm_alloc(bench->queue, bench->cells);
    GM_RUN(bench->queue, mark_cells, bench->cells, 1, .risks = bench->risks, .seen = seen, .marks = marks);
    GM_RUN(bench->queue, cast_shadows, GM_MAX(bench->width, bench->height), 4, .marks = marks,
           .floors = floors, .highs = bench->highs, .width = bench->width, .height = bench->height,
           .col = floor(sensor[0] + 0.5), .row = floor(sensor[1] + 0.5), .z = bench->origin[2],
           .doubt = options->fill * bench->source->grid.inverse, .hidden = hidden);
    gm_free(bench->queue, marks);
    return hidden;
}

static void need_risks(gm_workbench *bench)
{
    if (bench->risks)
        return;
    const double *ground = gm_seen_ground(bench);
    double *seen = gm_new_values(bench);
    float *standing = gm_alloc(bench->queue, bench->cells * sizeof *standing);
    GM_RUN(bench->queue, read_floor, bench->width, bench->height, .cells = *bench->source,
           .highs = bench->highs, .ground = ground, .robot_height = bench->options->robot_height,
           .floors = seen, .standing = standing);
    double *floors = gm_close_gaps(bench, seen, standing);
    bench->risks = find_risk(bench, floors, standing);
    gm_fill_blind_spot(bench, floors);
    bench->hidden = find_hidden(bench, seen, floors);
    gm_free(bench->queue, seen);
    gm_free(bench->queue, standing);
    gm_free(bench->queue, floors);
}

static const double *read_occupancy(gm_workbench *bench, bool graded)
{
    need_risks(bench);
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_occupancy, bench->cells, 1, .risks = bench->risks, .hidden = bench->hidden,
           .graded = graded, .values = values);
    return values;
}

const double *gm_make_traversability(gm_workbench *bench)
{
    return read_occupancy(bench, true);
}

const double *gm_make_occupancy(gm_workbench *bench)
{
    if (!bench->occupancy)
        bench->occupancy = read_occupancy(bench, false);
    return bench->occupancy;
}

/* A thread walks no farther than this, however thin the grid is. */
enum { LONGEST_RUN = 1 << 15 };

static gm_columns spread_columns(gm_queue *queue, const double *occupancy, uint32_t width, uint32_t height,
                                 uint32_t far)
{
    size_t size = (size_t)width * height * sizeof(uint32_t);
    gm_columns columns = {gm_alloc_zeroed(queue, size), width, height, far};
    uint32_t reach = GM_MIN(far, (uint32_t)LONGEST_RUN);
    GM_RUN(queue, spread_columns, width, height, .columns = columns, .occupancy = occupancy, .reach = reach);
    for (; reach < far; reach *= 2) {
        uint32_t *farther = gm_alloc(queue, size);
        GM_RUN(queue, spread_farther, width, height, .columns = columns, .reach = reach, .farther = farther);
        gm_free(queue, columns.nearness);
        columns.nearness = farther;
    }
    return columns;
}

static double *find_distances(gm_workbench *bench, const double *occupancy, uint32_t width, uint32_t height)
{
    gm_columns columns = spread_columns(bench->queue, occupancy, width, height, height);
    gm_site *sites = gm_alloc(bench->queue, bench->cells * sizeof *sites);
    double *distances = gm_new_values(bench);
    GM_RUN(bench->queue, scan_rows, height, 1, .columns = columns, .sites = sites,
           .resolution = bench->source->grid.resolution, .distances = distances);
    gm_free(bench->queue, columns.nearness);
    gm_free(bench->queue, sites);
    return distances;
}

const double *gm_make_distance(gm_workbench *bench)
{
    if (bench->distances)
        return bench->distances;
    const double *occupancy = gm_make_occupancy(bench);
    uint32_t width = bench->width, height = bench->height;
    if (width <= LONGEST_RUN)
        return bench->distances = find_distances(bench, occupancy, width, height);
    double *turned = gm_new_values(bench);
    GM_RUN(bench->queue, transpose, width, height, occupancy, width, height, turned);
    double *distances = find_distances(bench, turned, bench->height, bench->width);
    GM_RUN(bench->queue, transpose, height, width, distances, height, width, turned);
    gm_free(bench->queue, distances);
    return bench->distances = turned;
}

const double *gm_make_cost(gm_workbench *bench)
{
    enum { LONGEST_SEARCH = 100 }; /* In cells. Beyond it, all the distances are cheaper. */
    const gm_options *options = bench->options;
    const double *occupancy = gm_make_occupancy(bench);
    double resolution = bench->source->grid.resolution;
    double reach = gm_whole_cells(fmax(options->robot_radius, options->inflation_radius), resolution);
    gm_columns columns = {.width = bench->width};
    if (bench->distances || reach > LONGEST_SEARCH)
        gm_make_distance(bench);
    else
        columns = spread_columns(bench->queue, occupancy, bench->width, bench->height, (uint32_t)reach + 1);
    double *costs = gm_new_values(bench);
    GM_RUN(bench->queue, inflate, bench->width, bench->height, .occupancy = occupancy,
           .distances = bench->distances, .columns = columns, .resolution = resolution,
           .robot_radius = options->robot_radius, .inflation_radius = options->inflation_radius,
           .scaling = options->cost_scaling_factor, .costs = costs);
    gm_free(bench->queue, columns.nearness);
    return costs;
}
