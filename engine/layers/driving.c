/* The recipes from the robot's limits to its costs. */
#include "engine/layers/blind_spot.h"
#include "engine/layers/gaps.h"
#include "engine/layers/heights.h"
#include "engine/layers/zone_cells.h"

static double *find_risk(gm_workbench *bench, const double *floors)
{
    const gm_options *options = bench->options;
    double resolution = bench->source->grid.resolution, max_gradient = gm_max_gradient(bench);
    /* A diagonal ledge rises along both axes, so the baseline is 1.5 times what a straight one needs. On
     * stairs it spans a step each way, as a legged robot does. */
    bool takes_stairs = gm_takes_stairs(bench);
    int baseline = (int)fmin(ceil((takes_stairs ? 1 : 0.75) * options->max_step / max_gradient / resolution),
                             GM_MAX_REACH);
    int reach = gm_reach_of(bench), margin = GM_MAX(baseline, GM_LEDGE_REACH);
    double *first = gm_new_values(bench), *risks = gm_new_values(bench);
    gm_find_risk_args args = {.job = {floors, first, reach, GM_MAX(reach, GM_LEDGE_REACH)},
                              .standing = bench->standing,
                              .baseline = baseline,
                              .takes_stairs = takes_stairs,
                              .resolution = resolution,
                              .max_gradient = max_gradient,
                              .max_step = options->max_step,
                              .max_roughness = options->max_roughness,
                              .first_risks = first};
    gm_run(bench->queue, GM_OP_find_risk, &args, bench->width, bench->height);
    args.job = (gm_near_job){floors, risks, reach, GM_MAX(reach, margin)};
    gm_run(bench->queue, GM_OP_review_risk, &args, bench->width, bench->height);
    gm_free(bench->queue, first);
    gm_fill_blind_spot(bench, risks, max_gradient * resolution);
    GM_RUN(bench->queue, doubt_fills, bench->width, bench->height,
           .seen = gm_sheet_of(bench, bench->seen_floors), .props = bench->props, .risks = risks);
    return risks;
}

static const uint8_t *find_hidden(gm_workbench *bench)
{
    const gm_options *options = bench->options;
    uint8_t *hidden = gm_alloc_zeroed(bench->queue, bench->cells);
    if (options->fill == 0 && options->start_radius == 0)
        return hidden;
    gm_eye eye = gm_locate(bench, bench->origin);
    uint8_t *marks = gm_alloc(bench->queue, bench->cells);
    GM_RUN(bench->queue, mark_cells, bench->cells, 1, .risks = bench->risks, .seen = bench->seen_floors,
           .marks = marks);
    GM_RUN(bench->queue, cast_shadows, GM_MAX(bench->width, bench->height), 4, .marks = marks,
           .floors = bench->floors, .highs = bench->highs, .width = bench->width, .height = bench->height,
           .col = floor(eye.col + 0.5), .row = floor(eye.row + 0.5), .z = eye.z,
           .doubt = options->fill * bench->source->grid.inverse, .hidden = hidden);
    gm_free(bench->queue, marks);
    return hidden;
}

static void need_risks(gm_workbench *bench)
{
    if (bench->risks)
        return;
    gm_need_seen_floors(bench);
    double *floors = gm_close_gaps(bench, bench->seen_floors);
    bench->risks = find_risk(bench, floors);
    gm_fill_blind_spot(bench, floors, 0);
    bench->floors = floors;
    bench->hidden = find_hidden(bench);
}

const double *gm_make_floor(gm_workbench *bench)
{
    need_risks(bench);
    return bench->floors;
}

/* The cells that are blocked whatever was seen there. They cast no shadows, as nothing need stand in them. */
static void need_forced(gm_workbench *bench)
{
    if (bench->has_forced)
        return;
    bench->has_forced = true;
    bench->forced = gm_zone_flags(bench->queue, bench->zones, bench->grid);
}

static const double *read_occupancy(gm_workbench *bench, bool graded)
{
    need_risks(bench);
    need_forced(bench);
    double *values = gm_new_values(bench);
    GM_RUN(bench->queue, read_occupancy, bench->cells, 1, .risks = bench->risks, .hidden = bench->hidden,
           .forced = bench->forced, .blocked = bench->blocked, .graded = graded, .values = values);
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

static const double *measure_distances(gm_workbench *bench)
{
    const double *occupancy = bench->occupancy;
    uint32_t width = bench->width, height = bench->height;
    if (width <= LONGEST_RUN)
        return find_distances(bench, occupancy, width, height);
    double *turned = gm_new_values(bench);
    GM_RUN(bench->queue, transpose, width, height, occupancy, width, height, turned);
    double *distances = find_distances(bench, turned, bench->height, bench->width);
    GM_RUN(bench->queue, transpose, height, width, distances, height, width, turned);
    gm_free(bench->queue, distances);
    return turned;
}

/* Runs a recipe that reads only occupancy, so that it also sees the zones within a margin of the grid. */
static const double *with_zones_around(gm_workbench *bench, double margin, gm_recipe *recipe)
{
    const double *occupancy = gm_make_occupancy(bench);
    gm_geometry wider = gm_grid_with_zones(bench->zones, bench->grid, margin);
    const uint8_t *flags =
        gm_cell_count(&wider) > bench->cells ? gm_zone_flags(bench->queue, bench->zones, &wider) : NULL;
    if (!flags)
        return recipe(bench);
    gm_workbench wide = {.queue = bench->queue,
                         .source = bench->source,
                         .options = bench->options,
                         .width = wider.width,
                         .height = wider.height,
                         .cells = (uint32_t)gm_cell_count(&wider)};
    double *widened = gm_new_values(&wide), *values = gm_new_values(bench);
    GM_RUN(bench->queue, widen_occupancy, wider.width, wider.height, .occupancy = occupancy,
           .grid = *bench->grid, .wider = wider, .flags = flags, .values = widened);
    wide.occupancy = widened;
    const double *whole = recipe(&wide);
    GM_RUN(bench->queue, crop, bench->width, bench->height, .from = whole, .grid = wider,
           .area = *bench->grid, .to = values);
    gm_free(bench->queue, flags);
    gm_free(bench->queue, widened);
    gm_free(bench->queue, whole);
    return values;
}

const double *gm_make_distance(gm_workbench *bench)
{
    enum { ZONE_MARGIN = 100 }; /* In cells. */
    if (!bench->distances)
        bench->distances = with_zones_around(bench, ZONE_MARGIN, measure_distances);
    return bench->distances;
}

/* In cells. */
static double inflation_reach(const gm_workbench *bench)
{
    return gm_whole_cells(fmax(bench->options->robot_radius, bench->options->inflation_radius),
                          bench->source->grid.resolution);
}

static const double *inflate(gm_workbench *bench)
{
    enum { LONGEST_SEARCH = 100 }; /* In cells. Beyond it, all the distances are cheaper. */
    const gm_options *options = bench->options;
    const double *occupancy = bench->occupancy;
    double resolution = bench->source->grid.resolution, reach = inflation_reach(bench);
    gm_columns columns = {.width = bench->width};
    const double *distances = bench->distances;
    if (!distances && reach > LONGEST_SEARCH)
        distances = measure_distances(bench);
    if (!distances)
        columns = spread_columns(bench->queue, occupancy, bench->width, bench->height, (uint32_t)reach + 1);
    double *costs = gm_new_values(bench);
    GM_RUN(bench->queue, inflate, bench->width, bench->height, .occupancy = occupancy, .distances = distances,
           .columns = columns, .resolution = resolution, .robot_radius = options->robot_radius,
           .inflation_radius = options->inflation_radius, .scaling = options->cost_scaling_factor,
           .costs = costs);
    gm_free(bench->queue, columns.nearness);
    return costs;
}

const double *gm_make_cost(gm_workbench *bench)
{
    return with_zones_around(bench, inflation_reach(bench) + 1, inflate);
}
