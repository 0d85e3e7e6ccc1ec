#include "engine/scan.h"

#include <stdlib.h>

#include "engine/intake.h"
#include "engine/options/fitting.h"
#include "grid/sensors/poses.h"

enum {
    ROUND_BYTES = 3 << 20,       /* Of the records that a sparse scan bins while more arrive. */
    MOST_ALWAYS_DENSE = 1 << 20, /* In cells. */
    CELLS_A_SPARSE_POINT = 8,
};

/* What the host learns of a survey. */
typedef struct {
    uint32_t slots_taken;
    uint8_t touched[];
} findings;

typedef struct {
    gm_scan scan;
    gm_intake intake;
    gm_task *task;
    gm_buffer kept; /* Of gm_chunk. The first `binned` are in the cells already. */
    size_t binned, waiting_bytes;
    bool finds_extent;
    bool waits_for_all; /* No point can be placed until all have come. */
    findings *found;
    gm_tally *tally; /* On the host. */
} scanner;

static scanner *scanner_of(gm_intake *intake)
{
    return (scanner *)((char *)intake - offsetof(scanner, intake));
}

static size_t dense_bytes(const gm_scan_plan *plan)
{
    return gm_cell_count(&plan->grid) * gm_bytes_a_cell(plan->channels);
}

static void aim(scanner *self, const gm_geometry *grid)
{
    self->scan.job.cells = (gm_cells){.grid = *grid, .field_rules = self->scan.plan.options->channels.rules};
    self->scan.job.room = 0;
    self->scan.job.locks = NULL;
    self->scan.job.tally = gm_alloc_zeroed(self->task->queue, sizeof(gm_tally));
}

static void make_dense_cells(scanner *self)
{
    const gm_scan_plan *plan = &self->scan.plan;
    /* With layers and an answer, the work takes about three times what its cells do. */
    gm_book(self->task->queue, 3 * dense_bytes(plan));
    gm_bin_job_reserve(self->task->queue, &self->scan.job, plan->channels, gm_cell_count(&plan->grid));
}

static size_t findings_size(const gm_geometry *grid)
{
    gm_tile_range tiles = gm_tiles_under(grid);
    return gm_divide_up(sizeof(findings) + gm_range_size(&tiles), 16) * 16;
}

/* Returns the number of cells that points have reached. */
static size_t fetch_findings(scanner *self)
{
    size_t size = findings_size(&self->scan.job.cells.grid);
    gm_queue *queue = self->task->queue;
    gm_scan *scan = &self->scan;
    findings *found = gm_alloc_host(queue, size);
    gm_transfer list[2] = {{found, self->found, size}};
    if (scan->image) {
        list[1] = (gm_transfer){gm_alloc_host(queue, sizeof scan->image->farthest), scan->image->farthest,
                                sizeof scan->image->farthest};
        scan->farthest = list[1].to;
    }
    gm_copy_all(queue, list, scan->image ? 2 : 1);
    if (!gm_wait(queue, &(gm_error){0}))
        return 0;
    scan->touched = found->touched;
    return found->slots_taken;
}

static bool prepare_survey(scanner *self)
{
    gm_queue *queue = self->task->queue;
    gm_cells *cells = &self->scan.job.cells;
    if (self->found)
        return true;
    cells->slots = gm_alloc_zeroed(queue, gm_cell_count(&cells->grid) * sizeof(uint32_t));
    self->scan.image = self->scan.plan.with_rays ? gm_alloc_zeroed(queue, sizeof(gm_range_image)) : NULL;
    return (self->found = gm_alloc_zeroed(queue, findings_size(&cells->grid)));
}

/* Finds the cells that the waiting points reach, and makes room for them. */
static void survey(scanner *self)
{
    gm_queue *queue = self->task->queue;
    gm_scan *scan = &self->scan;
    gm_bin_job *job = &scan->job;
    const gm_geometry *grid = &job->cells.grid;
    gm_tile_range tiles = gm_tiles_under(grid);
    gm_step(queue, "survey");
    if (!prepare_survey(self))
        return;
    uint32_t *slots = (uint32_t *)job->cells.slots;
    for (size_t i = self->binned; i < self->kept.size / sizeof(gm_chunk); i++) {
        const gm_chunk *part = (const gm_chunk *)self->kept.bytes + i;
        GM_RUN(queue, survey_points, (uint32_t)part->count, 1, .layout = part->layout, .rules = job->rules,
               .grid = *grid, .records = part->records, .slots = slots, .touched = self->found->touched,
               .image = scan->image, .track = gm_place_sensor(&job->rules));
    }
    GM_RUN(queue, number_slots, GM_TILE_SIDE, (uint32_t)gm_range_size(&tiles), .grid = *grid,
           .touched = self->found->touched, .slots = slots, .taken = &self->found->slots_taken);
    /* Until the end, the points so far stand for the cells that they reach, which spares a device a wait. */
    size_t needed =
        (self->intake.is_ending || gm_runs_on_host(queue) ? fetch_findings(self) : self->intake.received) + 1;
    gm_step(queue, "bin");
    /* In powers of two, so that the next sweep finds blocks of its size in the pool. */
    if (GM_MIN(needed, gm_cell_count(grid) + 1) > job->room)
        gm_bin_job_reserve(queue, job, scan->plan.channels,
                           GM_MIN((size_t)2 << (63 - __builtin_clzll(needed)), gm_cell_count(grid) + 1));
}

static void bin_waiting(scanner *self)
{
    gm_bin_job *job = &self->scan.job;
    if (self->scan.plan.is_sparse)
        survey(self);
    else if (!job->locks)
        make_dense_cells(self);
    for (; self->binned < self->kept.size / sizeof(gm_chunk); self->binned++) {
        const gm_chunk *part = (const gm_chunk *)self->kept.bytes + self->binned;
        job->layout = part->layout;
        gm_bin(self->task->queue, job, part->records, part->count);
        if (!self->scan.plan.sorts_points)
            gm_free(self->task->queue, part->records);
    }
    if (!self->scan.plan.sorts_points)
        self->kept.size = self->binned = 0;
    self->waiting_bytes = 0;
}

/* A grid that is costly to the budget gets its cells only once the waiting points take a quarter as much, so
 * that a slow sender holds little. */
static bool bins_at_once(const scanner *self, size_t size)
{
    const gm_scan_plan *plan = &self->scan.plan;
    if (plan->is_sparse || self->finds_extent || self->waits_for_all)
        return false;
    gm_memory_kind kind = gm_pool_source(self->task->resources->tile_pool)->kind;
    bool is_cheap = dense_bytes(plan) <= gm_budget_of(self->task->resources->budget, kind).limit / 32;
    return self->scan.job.locks || gm_cell_count(&plan->grid) <= MOST_ALWAYS_DENSE ||
           (is_cheap && !self->intake.is_ending) || self->waiting_bytes + size >= dense_bytes(plan) / 4;
}

static bool reads_once(gm_intake *intake)
{
    const scanner *self = scanner_of(intake);
    return bins_at_once(self, 0) && !self->scan.plan.sorts_points &&
           self->scan.plan.channels == GM_CHANNEL(stats);
}

static bool take_records(gm_intake *intake, const uint8_t *staged, size_t count, gm_error *err)
{
    scanner *self = scanner_of(intake);
    gm_queue *queue = self->task->queue;
    size_t size = count * intake->layout.stride;
    bool at_once = bins_at_once(self, size);
    if (at_once)
        bin_waiting(self);
    if (!at_once || self->scan.plan.sorts_points) {
        uint8_t *records = gm_alloc(queue, size);
        gm_copy(queue, records, staged, size);
        if (!gm_buffer_append(&self->kept, &(gm_chunk){intake->layout, records, count}, sizeof(gm_chunk),
                              err))
            return false;
        /* A device would else be sent them twice. The host bins what is staged while more arrives. */
        staged = gm_runs_on_host(queue) ? staged : records;
        self->binned += at_once;
        self->waiting_bytes += size;
    }
    if (self->waits_for_all)
        return true;
    self->scan.job.layout = intake->layout;
    if (at_once || self->finds_extent)
        gm_bin(queue, &self->scan.job, staged, count);
    else if (self->scan.plan.is_sparse && self->waiting_bytes >= ROUND_BYTES && !intake->is_ending)
        bin_waiting(self);
    return true;
}

static bool describe(gm_sink *sink, const gm_layout *layout, gm_error *err)
{
    if (gm_is_image(layout) && !((gm_scan *)sink)->plan.options->has.noise)
        ((gm_scan *)sink)->job.rules.noise = gm_noise_model(GM_DEPTH_NOISE);
    return gm_intake_describe(&((scanner *)sink)->intake, layout, &((gm_scan *)sink)->job.rules, err);
}

static bool write_records(gm_sink *sink, const void *bytes, size_t size, gm_error *err)
{
    return gm_intake_write(&((scanner *)sink)->intake, bytes, size, err);
}

gm_scan *gm_scan_open(gm_task *task, const gm_scan_plan *plan, gm_error *err)
{
    if (!gm_task_start(task, err))
        return NULL;
    scanner *self = GM_NEW(
        scanner, err,
        .scan = {.sink = {describe, write_records},
                 .plan = *plan,
                 .job.rules = gm_options_rules(plan->options)},
        .intake = {.queue = task->queue, task->resources->max_points, take_records, reads_once}, .task = task,
        .finds_extent = !plan->grid.width, .waits_for_all = plan->align || plan->options->has.end_pose);
    if (!self)
        return NULL;
    if (plan->offset != 0)
        gm_correct_pose(&self->scan.job.rules, 0, 0, -plan->offset);
    /* Every point falls outside a grid of no cells, so a first pass on one finds their extent. */
    aim(self, self->finds_extent ? &(gm_geometry){.resolution = 1, .inverse = 1} : &plan->grid);
    if (self->finds_extent)
        gm_bin_job_reserve(task->queue, &self->scan.job, GM_CHANNEL(stats), 0);
    /* Now, while points are on their way: the device is idle from the fit until the survey. */
    if (plan->align)
        prepare_survey(self);
    gm_step(task->queue, "upload");
    return &self->scan;
}

gm_scan *gm_scan_open_for(gm_task *task, const gm_options *options, const gm_layer_list *layers,
                          gm_error *err)
{
    gm_layer needs = gm_layers_needs(layers, options);
    bool has_fields = needs.channels & GM_CHANNEL(fields);
    bool with_rays = options->start_radius > 0 && (needs.options & GM_OPTION(start_radius));
    gm_scan_plan plan = {.options = options,
                         .is_sparse = with_rays || has_fields,
                         .with_rays = with_rays,
                         .for_terrain = needs.options & GM_OPTION(fill),
                         .channels = needs.channels,
                         .roles = needs.roles,
                         .sorts_points = needs.needs_points};
    gm_geometry area;
    if (!gm_options_grid(options, task->resources->max_cells, &plan.grid, err) ||
        !gm_options_check_spans(options, needs.options, options->resolution, err))
        return NULL;
    if (needs.channels & GM_CHANNEL(estimate)) {
        gm_fail(
            err, GM_BAD_INPUT,
            "elevation, elevation_variance and age are layers of a map; use max or mean here, or create a "
            "map with PUT /v1/maps/NAME");
        return NULL;
    }
    /* A window that misses is refused now, not once the points are in. */
    if (plan.grid.width && options->has.window &&
        !gm_geometry_window(&plan.grid, options->window, &area, err))
        return NULL;
    return gm_scan_open(task, &plan, err);
}

void gm_scan_close(gm_scan *scan)
{
    if (scan)
        gm_buffer_free(&((scanner *)scan)->kept);
    free(scan);
}

unsigned gm_scan_roles(const gm_scan *scan)
{
    const gm_rules *rules = &scan->job.rules;
    /* A robot's classes may be anybody's numbers, and no obstacle may be taken for noise. */
    bool is_survey = scan->plan.for_terrain && !scan->plan.with_rays;
    unsigned fields =
        scan->plan.channels & GM_CHANNEL(fields) ? GM_ROLE_BIT(GM_ROLES) - GM_ROLE_BIT(GM_FIELD) : 0;
    return scan->plan.roles | fields | (is_survey ? GM_ROLE_BIT(GM_SURVEY_CLASS) : 0) |
           GM_ROLE_BIT(GM_WITHHELD) | (rules->has_classes ? GM_ROLE_BIT(GM_CLASS) : 0) |
           (rules->returns ? GM_ROLE_BIT(GM_RETURN) | GM_ROLE_BIT(GM_RETURNS) : 0);
}

void gm_scan_lend(gm_scan *scan, const uint8_t *bytes, size_t size)
{
    gm_intake *intake = &((scanner *)scan)->intake;
    intake->lent_start = (uintptr_t)bytes;
    intake->lent_end = intake->lent_start + size;
}

uint64_t gm_scan_received(const gm_scan *scan)
{
    return ((const scanner *)scan)->intake.received;
}

static void fetch_tally(scanner *self)
{
    if (!self->tally)
        self->tally = gm_alloc_host(self->task->queue, sizeof *self->tally);
    gm_copy(self->task->queue, self->tally, self->scan.job.tally, sizeof *self->tally);
}

bool gm_scan_count(gm_scan *scan, gm_point_counts *counts, gm_error *err)
{
    scanner *self = (scanner *)scan;
    if (!gm_wait(self->task->queue, err))
        return false;
    const uint64_t *words = self->tally->words;
    *counts = (gm_point_counts){.received = self->intake.received,
                                .outside = words[GM_TALLY_OUTSIDE],
                                .filtered = words[GM_TALLY_FILTERED],
                                .invalid = words[GM_TALLY_INVALID],
                                .at_origin = words[GM_TALLY_AT_ORIGIN],
                                .roles = self->intake.roles,
                                .checks = self->intake.checks};
    counts->binned = counts->received - counts->outside - counts->filtered - counts->invalid;
    if (counts->outside)
        counts->outside_extent =
            (gm_box){gm_from_key(~words[GM_TALLY_WEST]), gm_from_key(~words[GM_TALLY_SOUTH]),
                     gm_from_key(words[GM_TALLY_EAST]), gm_from_key(words[GM_TALLY_NORTH])};
    return true;
}

static bool fit_grid(scanner *self, gm_error *err)
{
    gm_point_counts counts;
    GM_EACH(const gm_chunk, part, &self->kept) {
        self->scan.job.layout = part->layout;
        if (self->waits_for_all)
            gm_bin(self->task->queue, &self->scan.job, part->records, part->count);
    }
    fetch_tally(self);
    if (!gm_scan_count(&self->scan, &counts, err))
        return false;
    gm_geometry *grid = &self->scan.plan.grid;
    const gm_options *options = self->scan.plan.options;
    gm_box extent = counts.outside_extent;
    if (!gm_grid_fitting(options, extent, counts.outside, self->task->resources->max_cells, grid, err))
        return gm_fail_at(err, "%s=auto found points from %.10g,%.10g to %.10g,%.10g%s",
                          options->bounds.is_automatic ? "bounds" : "resolution", extent.xmin, extent.ymin,
                          extent.xmax, extent.ymax,
                          gm_looks_byte_swapped(&counts.checks)
                              ? ", which make sense only in the other byte order (endian)"
                              : "");
    aim(self, grid);
    self->finds_extent = false;
    return true;
}

static gm_sorted sort_points(scanner *self)
{
    gm_queue *queue = self->task->queue;
    const gm_bin_job *job = &self->scan.job;
    size_t count = self->intake.received, done = 0;
    uint32_t *cells = gm_alloc(queue, count * sizeof *cells);
    uint64_t *keys = gm_alloc(queue, count * sizeof *keys);
    if (!keys)
        return (gm_sorted){0};
    GM_EACH(const gm_chunk, part, &self->kept) {
        GM_RUN(queue, list_values, (uint32_t)part->count, 1, .layout = part->layout, .rules = job->rules,
               .grid = job->cells.grid, .records = part->records, .cells = cells + done, .keys = keys + done);
        done += part->count;
    }
    gm_sort(queue, cells, keys, count, (uint32_t)gm_cell_count(&job->cells.grid));
    return (gm_sorted){cells, keys, count};
}

static void find_airborne(const gm_scan *scan, gm_queue *queue, gm_returns *returns)
{
    const gm_geometry *grid = &scan->job.cells.grid;
    const gm_track *track = &scan->sighting.track;
    const double beside = 0.2, *at = track->middle;
    double reach = GM_FARTHEST_JUDGED + 1 + 2 * fmax(fabs(track->travel[0]), fabs(track->travel[1]));
    gm_geometry near;
    if (!gm_geometry_window(grid, (gm_box){at[0] - reach, at[1] - reach, at[0] + reach, at[1] + reach}, &near,
                            &(gm_error){0}))
        return;
    GM_RUN(queue, find_airborne, near.width, near.height, .scan = scan->job.cells,
           .col = (uint32_t)(near.col - grid->col), .row = (uint32_t)(near.row - grid->row),
           .reach = (int)fmin(beside * grid->inverse + 0.5, 8), .returns = returns);
}

static void follow_rays(gm_scan *scan, gm_queue *queue)
{
    gm_step(queue, "rays");
    gm_track track = gm_place_sensor(&scan->job.rules);
    gm_ray_fans *fans = gm_alloc(queue, sizeof *fans);
    gm_returns *returns = gm_alloc_zeroed(queue, scan->job.room * sizeof *returns);
    scan->sighting = (gm_sighting){fans, returns, track};
    GM_RUN(queue, fan_rays, GM_IMAGE_COLS, 1, .image = scan->image, .fans = fans);
    if (!(fabs(track.middle[2]) < GM_HEIGHT_LIMIT))
        return;
    GM_RUN(queue, judge_returns, GM_IMAGE_COLS, GM_IMAGE_ROWS, .scan = scan->job.cells, .image = scan->image,
           .track = track, .returns = returns);
    find_airborne(scan, queue, returns);
}

static void time_points(scanner *self)
{
    gm_queue *queue = self->task->queue;
    gm_rules *rules = &self->scan.job.rules;
    const gm_options *options = self->scan.plan.options;
    gm_sector_times *times = gm_alloc_zeroed(queue, sizeof *times);
    gm_timing *timing = gm_alloc(queue, sizeof *timing);
    GM_EACH(const gm_chunk, part, &self->kept)
        GM_RUN(queue, time_sectors, (uint32_t)gm_divide_up(part->count, GM_TIMES_A_PLACE), 1,
               .layout = part->layout, .rules = *rules, .records = part->records, .count = part->count,
               .times = times);
    GM_RUN(queue, time_columns, GM_IMAGE_COLS, 1, .times = times,
           .span = {options->span[0], options->span[1]}, .has_span = options->has.span,
           .spans_nanoseconds = gm_layout_has(&self->intake.layout, GM_SECOND) && options->span[0] < 1e9,
           .timing = timing);
    rules->motion.timing = timing;
}

bool gm_scan_finish(gm_scan *scan, gm_error *err)
{
    scanner *self = (scanner *)scan;
    if (!gm_intake_finish(&self->intake, err))
        return false;
    if (scan->job.rules.moves)
        time_points(self);
    if ((scan->plan.align && !scan->plan.align(scan->plan.context, self->task, scan, &self->kept, err)) ||
        (self->finds_extent && !fit_grid(self, err)))
        return false;
    size_t cells = gm_cell_count(&scan->plan.grid);
    if (!scan->job.locks && cells > MOST_ALWAYS_DENSE && cells / CELLS_A_SPARSE_POINT > self->intake.received)
        scan->plan.is_sparse = true;
    if (scan->plan.is_sparse || self->waiting_bytes || !scan->job.locks)
        bin_waiting(self);
    if (scan->plan.sorts_points)
        scan->job.cells.points = sort_points(self);
    if (scan->image)
        follow_rays(scan, self->task->queue);
    fetch_tally(self);
    gm_step(self->task->queue, "cells");
    return gm_queue_check(self->task->queue, err);
}

gm_snapshot *gm_scan_snapshot(gm_scan *scan, gm_error *err)
{
    gm_queue *queue = ((scanner *)scan)->task->queue;
    const gm_geometry *grid = &scan->plan.grid;
    if (scan->image) {
        gm_sight *sights = gm_alloc(queue, gm_cell_count(grid) * sizeof *sights);
        GM_RUN(queue, sight_scan, grid->width, grid->height, .sighting = scan->sighting,
               .scan = scan->job.cells, .sights = sights);
        scan->job.cells.sights = sights;
    }
    gm_snapshot whole = {.resources = ((const scanner *)scan)->task->resources,
                         .head = {.window = scan->plan.grid, .extent = scan->plan.grid},
                         .scanned = &scan->job.cells};
    memcpy(whole.head.origin, scan->job.rules.origin, sizeof whole.head.origin);
    return gm_snapshot_like(&whole, err);
}
