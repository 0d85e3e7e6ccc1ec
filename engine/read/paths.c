/* All paths are swept over the window. The rest of a stored map is cut into fixed parts, so that no verdict
 * depends on the other paths, and they are swept again over each part that any comes near. */
#include "engine/read/paths.h"

#include "engine/read/read.h"

enum { MOST_PARTS = 256, LEAST_PART_SIDE = 256 };

typedef struct {
    gm_task *task;
    const gm_snapshot *snapshot;
    const gm_options *options;
    const gm_paths *paths;
    uint32_t pose_count;
    gm_sweep_paths_args args;
    int64_t part_width, part_height;
    gm_geometry parts[MOST_PARTS];
    size_t part_count;
} checking;

static uint32_t start_of(const gm_paths *paths, uint32_t path)
{
    return paths->starts ? paths->starts[path] : path * paths->length;
}

/* In cells from the corner of `from`. */
static gm_box cells_of(const gm_geometry *grid, const gm_geometry *from)
{
    double col = (double)(grid->col - from->col), row = (double)(grid->row - from->row);
    return (gm_box){col, row, col + grid->width, row + grid->height};
}

/* Over a part, or with NULL the window. */
static bool sweep(const checking *self, gm_task *task, const gm_geometry *part, gm_error *err)
{
    gm_layer_list layers = {.values_only = true};
    gm_raster raster;
    gm_box box = part ? gm_geometry_bounds(part) : (gm_box){0};
    double inset = self->snapshot->head.window.resolution / 4;
    box = (gm_box){box.xmin + inset, box.ymin + inset, box.xmax - inset, box.ymax - inset};
    if (!gm_parse_layers("occupancy", NULL, &layers, err))
        return false;
    if (!gm_read(task, self->snapshot, self->options, &layers, part ? &box : NULL, &raster, err))
        return false;
    gm_sweep_paths_args args = self->args;
    size_t stride = gm_divide_up(raster.grid.width, 64);
    args.area = raster.grid;
    args.extent = cells_of(&self->snapshot->head.extent, &raster.grid);
    args.grid = (gm_bit_grid){gm_alloc(task->queue, stride * raster.grid.height * sizeof(gm_cell_bits)),
                              (int32_t)raster.grid.width, (int32_t)raster.grid.height, (int32_t)stride};
    GM_RUN(task->queue, pack_occupancy, (uint32_t)stride, raster.grid.height,
           .occupancy = raster.bands[0].values, .grid = args.grid);
    gm_run(task->queue, GM_OP_sweep_paths, &args, self->pose_count, 1);
    return true;
}

/* In a task of its own, so that its memory goes before the next part comes. */
static bool sweep_part(const checking *self, const gm_geometry *part, gm_error *err)
{
    gm_task task = gm_task_for(self->task->resources);
    bool ok = sweep(self, &task, part, err) && gm_wait(task.queue, err);
    gm_task_end(&task);
    return ok;
}

/* Along one axis, from the window's corner: the cells of the part that has this one. */
static void cut_axis(int64_t cell, int64_t window, int64_t side, int64_t *first, int64_t *end)
{
    *first = cell < 0        ? -((side - 1 - cell) / side) * side
             : cell < window ? 0
                             : cell - (cell - window) % side;
    *end = *first == 0 ? window : *first + side;
}

static bool add_part(checking *self, const gm_geometry *part, gm_error *err)
{
    for (size_t i = self->part_count; i--;)
        if (self->parts[i].col == part->col && self->parts[i].row == part->row)
            return true;
    if (self->part_count == MOST_PARTS)
        return gm_fail(err, GM_TOO_LARGE,
                       "outside the window, the paths cross more than %d parts of the map of %jdx%jd cells; "
                       "check them in shorter pieces",
                       MOST_PARTS, (intmax_t)self->part_width, (intmax_t)self->part_height);
    self->parts[self->part_count++] = *part;
    return true;
}

static bool add_parts_under(checking *self, gm_box box, gm_error *err)
{
    const gm_geometry *window = &self->snapshot->head.window, *extent = &self->snapshot->head.extent;
    gm_box all = cells_of(extent, window);
    int64_t first_col = (int64_t)floor(fmax(box.xmin, all.xmin)),
            end_col = (int64_t)ceil(fmin(box.xmax, all.xmax));
    int64_t end_row = (int64_t)ceil(fmin(box.ymax, all.ymax)), left, right, bottom, top;
    for (int64_t row = (int64_t)floor(fmax(box.ymin, all.ymin)); row < end_row; row = top) {
        cut_axis(row, window->height, self->part_height, &bottom, &top);
        for (int64_t col = first_col; col < end_col; col = right) {
            cut_axis(col, window->width, self->part_width, &left, &right);
            gm_geometry part = *window;
            part.col += left;
            part.row += bottom;
            part.width = (uint32_t)(right - left);
            part.height = (uint32_t)(top - bottom);
            part = gm_geometry_overlap(&part, extent);
            if ((left || bottom) && !add_part(self, &part, err))
                return false;
        }
    }
    return true;
}

static bool add_parts_along(checking *self, uint32_t from, uint32_t to, gm_error *err)
{
    const gm_head *head = &self->snapshot->head;
    double reach = self->args.radius + 1, start, end;
    gm_segment segment;
    gm_segment_between(self->paths->poses, self->paths->is_float32, &head->window, from, to, &segment);
    if (!gm_clip_segment(&segment, cells_of(&head->extent, &head->window), reach, &start, &end))
        return true;
    double sides =
        fmax(fabs(segment.way.x) / (double)self->part_width, fabs(segment.way.y) / (double)self->part_height);
    uint64_t pieces = 1 + (uint64_t)(4 * sides * (end - start));
    double piece = (end - start) / (double)pieces;
    bool ok = pieces == 1 || gm_may_go_on(err);
    for (uint64_t i = 0; ok && i < pieces; i++)
        ok = add_parts_under(self,
                             gm_box_of_pair(gm_position_at(&segment, start + (double)i * piece),
                                            gm_position_at(&segment, start + (double)(i + 1) * piece), reach),
                             err);
    return ok;
}

static bool sweep_beyond_window(checking *self, const gm_path_finding *findings, gm_error *err)
{
    const gm_geometry *window = &self->snapshot->head.window;
    self->part_width = GM_MAX(window->width, (uint32_t)LEAST_PART_SIDE);
    self->part_height = GM_MAX(window->height, (uint32_t)LEAST_PART_SIDE);
    /* A read needs as much again on each side, to see what is ground. */
    if ((uint64_t)(4 * self->part_width * self->part_height) > self->task->resources->max_cells) {
        self->part_width = window->width;
        self->part_height = window->height;
    }
    bool ok = true;
    for (uint32_t path = 0; ok && path < self->paths->count; path++)
        for (uint32_t pose = start_of(self->paths, path), end = start_of(self->paths, path + 1);
             ok && findings[path].strays && pose < end; pose++)
            ok = add_parts_along(self, pose, GM_MIN(pose + 1, end - 1), err);
    for (size_t i = 0; ok && i < self->part_count; i++)
        ok = sweep_part(self, &self->parts[i], err);
    return ok;
}

static bool fail_at_pose(const gm_paths *paths, uint64_t mark, gm_error *err)
{
    uint32_t pose = (uint32_t)~mark, path = gm_path_of(paths->starts, paths->count, paths->length, pose);
    return gm_fail_at(err, "path %u, pose %u", path, pose - start_of(paths, path));
}

static size_t results_size(const gm_paths *paths)
{
    return sizeof(gm_sweep_report) + paths->count * sizeof(gm_path_finding);
}

/* The paths' findings follow the report in memory. NULL on failure. */
static const gm_sweep_report *fetch_report(const checking *self, gm_error *err)
{
    const gm_sweep_report *report = gm_fetch(self->task->queue, self->args.report, results_size(self->paths));
    if (!report) {
        gm_queue_check(self->task->queue, err);
    } else if (report->bad_pose) {
        gm_fail(err, GM_BAD_INPUT,
                "x and y must be finite and within 2^44 cells of 0, and yaw within %g radians",
                GM_LARGEST_YAW);
        fail_at_pose(self->paths, report->bad_pose, err);
    } else if (report->long_segment) {
        gm_fail(err, GM_TOO_LARGE,
                "the way to the next pose is too much work for this footprint; put poses "
                "between them, or use fewer corners");
        fail_at_pose(self->paths, report->long_segment, err);
    } else if (report->is_spent) {
        gm_fail(err, GM_TOO_LARGE,
                "the paths turn and travel too far for one request with this footprint; "
                "send fewer at a time");
    } else {
        return report;
    }
    return NULL;
}

static bool upload(checking *self, const gm_footprint *cells, gm_error *err)
{
    const gm_paths *paths = self->paths;
    gm_queue *queue = self->task->queue;
    size_t size = (size_t)self->pose_count * 3 * (paths->is_float32 ? sizeof(float) : sizeof(double));
    void *poses = gm_alloc(queue, GM_MAX(size, (size_t)1));
    gm_copy(queue, poses, paths->poses, size);
    gm_sweep_report *report = gm_alloc_zeroed(queue, results_size(paths));
    self->args = (gm_sweep_paths_args){
        .poses = poses,
        .is_float32 = paths->is_float32,
        .starts =
            paths->starts ? gm_upload(queue, paths->starts, (paths->count + 1) * sizeof(uint32_t)) : NULL,
        .path_count = paths->count,
        .length = paths->length,
        .corners = gm_upload(queue, cells->corners, cells->count * sizeof(gm_xy)),
        .corner_count = (uint32_t)cells->count,
        .radius = gm_footprint_radius(cells),
        .perimeter = gm_footprint_perimeter(cells),
        .allowance = GM_MOST_SWEEP_WORK / 8 / GM_MAX(self->pose_count, 1U),
        .findings = report ? (gm_path_finding *)(report + 1) : NULL,
        .report = report};
    return gm_queue_check(queue, err);
}

static bool list_verdicts(const gm_path_finding *findings, size_t count, gm_buffer *verdicts, gm_error *err)
{
    if (!gm_buffer_reserve(verdicts, count * sizeof(gm_path_verdict), err))
        return false;
    verdicts->size = count * sizeof(gm_path_verdict);
    GM_EACH(gm_path_verdict, one, verdicts) {
        gm_path_finding found = *findings++;
        *one = found.blocked   ? (gm_path_verdict){GM_PATH_BLOCKED, (int32_t)~found.blocked}
               : found.unknown ? (gm_path_verdict){GM_PATH_UNKNOWN, (int32_t)~found.unknown}
                               : (gm_path_verdict){GM_PATH_FREE, -1};
    }
    return true;
}

bool gm_check_paths(gm_task *task, const gm_snapshot *snapshot, const gm_options *options,
                    const gm_paths *paths, gm_buffer *verdicts, gm_error *err)
{
    const gm_head *head = &snapshot->head;
    checking self = {task, snapshot, options, paths, .pose_count = start_of(paths, paths->count)};
    gm_footprint cells;
    if (!gm_footprint_in_cells(&paths->footprint, &head->window, &cells, err) || !gm_task_start(task, err))
        return false;
    if (!upload(&self, &cells, err) || !sweep(&self, task, NULL, err)) {
        gm_wait(task->queue, &(gm_error){0}); /* For the copy of the caller's poses. */
        return false;
    }
    const gm_sweep_report *report = fetch_report(&self, err);
    if (report && !gm_geometry_same(&head->window, &head->extent))
        report = sweep_beyond_window(&self, (const gm_path_finding *)(report + 1), err)
                     ? fetch_report(&self, err)
                     : NULL;
    return report && list_verdicts((const gm_path_finding *)(report + 1), paths->count, verdicts, err);
}
