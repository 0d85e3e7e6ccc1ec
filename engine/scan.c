#include "engine/scan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "grid/backend/ops.h"

/* Records held in backend memory for a second pass. */
typedef struct {
    gm_layout layout;
    const uint8_t *records;
    size_t count;
} kept_chunk;

struct gm_batch {
    gm_sink sink;
    gm_queue *queue;
    gm_batch_plan plan;
    gm_bin_job job, ray_job;
    uint8_t *chunk; /* Staged and being filled, or NULL. */
    size_t chunk_used, chunk_size;
    uint64_t received; /* Before the chunk. */
    unsigned roles;
    gm_buffer kept;
    uintptr_t lent_start, lent_end;
};

static bool keeps_points(const gm_batch *batch)
{
    return batch->plan.automatic || (batch->plan.planes & GM_PLANE_POINTS);
}

static bool bin_records(gm_batch *batch, const uint8_t *staged, size_t count, gm_error *err)
{
    if (keeps_points(batch)) {
        size_t size = count * batch->job.layout.stride;
        uint8_t *records = gm_alloc(batch->queue, size);
        gm_copy(batch->queue, records, staged, size);
        kept_chunk kept = {.layout = batch->job.layout, .records = records, .count = count};
        if (!gm_buffer_append(&batch->kept, &kept, sizeof kept, err))
            return false;
    }
    gm_bin(batch->queue, &batch->job, staged, count);
    if (batch->plan.with_rays) {
        batch->ray_job.layout = batch->job.layout;
        gm_bin(batch->queue, &batch->ray_job, staged, count);
    }
    batch->received += count;
    return true;
}

static bool submit_chunk(gm_batch *batch, gm_error *err)
{
    if (!batch->chunk)
        return true;
    uint32_t stride = batch->job.layout.stride;
    size_t count = batch->chunk_used / stride;
    if (batch->chunk_used % stride)
        return gm_fail(err, GM_BAD_INPUT, "the body ends inside point %" PRIu64 ", after %zu of its %u bytes",
                       batch->received + count + 1, batch->chunk_used % stride, stride);
    if (!bin_records(batch, batch->chunk, count, err))
        return false;
    batch->chunk = NULL;
    batch->chunk_used = 0;
    return true;
}

/* In pieces, so that the backend may bin one while it copies the next. */
static bool bin_lent_records(gm_batch *batch, const uint8_t *records, size_t count, gm_error *err)
{
    uint32_t stride = batch->job.layout.stride;
    bool read_once = !keeps_points(batch) && !batch->plan.with_rays && !gm_needs_samples(&batch->job);
    for (size_t part; count; count -= part, records += part * stride) {
        part = count;
        const uint8_t *staged = gm_stage_lent(batch->queue, records, stride, &part, read_once);
        if (!(staged ? bin_records(batch, staged, part, err) : gm_wait(batch->queue, err)))
            return false;
    }
    return true;
}

static bool check_layout(const gm_layout *layout, const gm_rules *rules, gm_error *err)
{
    if (layout->stride == 0 || layout->stride > GM_MAX_STRIDE)
        return gm_fail(err, GM_BAD_INPUT, "a point takes %u bytes, but must take 1 to %d", layout->stride,
                       GM_MAX_STRIDE);
    for (int role = 0; role < GM_ROLES; role++) {
        const gm_field *field = &layout->fields[role];
        if (role <= GM_Z && field->type == GM_ABSENT)
            return gm_fail(err, GM_BAD_INPUT, "the points have no %c", 'x' + role);
        if (field->type != GM_ABSENT && (uint64_t)field->offset + gm_type_size(field->type) > layout->stride)
            return gm_fail(err, GM_BAD_INPUT, "the field at offset %u ends past the point's %u bytes",
                           field->offset, layout->stride);
    }
    if (rules->has_classes && !gm_layout_has(layout, GM_CLASS))
        return gm_fail(err, GM_BAD_INPUT, "classes was given, but the points have no classification field");
    if (rules->returns && !gm_layout_has(layout, GM_RETURN))
        return gm_fail(err, GM_BAD_INPUT, "returns was given, but the points have no return number");
    if ((rules->returns & GM_LAST_RETURN) && !gm_layout_has(layout, GM_RETURNS))
        return gm_fail(err, GM_BAD_INPUT, "returns=last was given, but the points have no number of returns");
    return true;
}

static bool describe(gm_sink *sink, const gm_layout *layout, gm_error *err)
{
    gm_batch *batch = (gm_batch *)sink;
    if (!check_layout(layout, &batch->plan.rules, err) || !submit_chunk(batch, err))
        return false;
    batch->job.layout = *layout;
    for (gm_role role = 0; role < GM_ROLES; role++)
        batch->roles |= gm_layout_has(layout, role) ? GM_ROLE_BIT(role) : 0;
    return true;
}

static bool stage_records(gm_batch *batch, const uint8_t *from, size_t size, gm_error *err)
{
    uint32_t stride = batch->job.layout.stride;
    while (size) {
        if (!batch->chunk) {
            batch->chunk = gm_stage(batch->queue, &batch->chunk_size);
            if (!batch->chunk)
                return gm_wait(batch->queue, err);
            batch->chunk_size -= batch->chunk_size % stride;
        }
        size_t part = GM_MIN(size, batch->chunk_size - batch->chunk_used);
        memcpy(batch->chunk + batch->chunk_used, from, part);
        batch->chunk_used += part;
        from += part;
        size -= part;
        if (batch->chunk_used == batch->chunk_size && !submit_chunk(batch, err))
            return false;
    }
    return true;
}

static bool write_records(gm_sink *sink, const void *bytes, size_t size, gm_error *err)
{
    gm_batch *batch = (gm_batch *)sink;
    uint32_t stride = batch->job.layout.stride;
    if (size && batch->received + (batch->chunk_used + size) / stride > batch->plan.max_points)
        return gm_fail(err, GM_TOO_LARGE,
                       "the body holds more than the limit of %" PRIu64
                       " points; send it in parts, or raise max_points",
                       batch->plan.max_points);
    const uint8_t *from = bytes;
    if ((uintptr_t)from < batch->lent_start || (uintptr_t)from >= batch->lent_end)
        return stage_records(batch, from, size, err);
    size_t to_finish = GM_MIN(size, (stride - batch->chunk_used % stride) % stride),
           count = (size - to_finish) / stride;
    size_t done = to_finish + count * stride;
    return stage_records(batch, from, to_finish, err) &&
           (!count || (submit_chunk(batch, err) && bin_lent_records(batch, from + to_finish, count, err))) &&
           stage_records(batch, from + done, size - done, err);
}

void gm_batch_lend(gm_batch *batch, const uint8_t *bytes, size_t size)
{
    batch->lent_start = (uintptr_t)bytes;
    batch->lent_end = batch->lent_start + size;
}

static void aim(gm_queue *queue, gm_bin_job *job, const gm_geometry *grid, unsigned planes)
{
    job->cells = gm_cells_alloc(queue, grid, planes);
    job->locks = gm_locks_alloc(queue, grid);
    job->tally = gm_alloc_zeroed(queue, sizeof(gm_tally));
}

/* A return that is too high, low or far for the map still shows that the way to it was free. */
static void prepare_rays(gm_batch *batch)
{
    gm_rules *rules = &batch->ray_job.rules;
    *rules = batch->plan.rules;
    rules->by_direction = true;
    rules->zmin = -HUGE_VAL;
    rules->zmax = rules->max_range = HUGE_VAL;
    aim(batch->queue, &batch->ray_job,
        &(gm_geometry){.resolution = 1, .inverse = 1, .width = GM_SIGHT_COLS, .height = GM_SIGHT_ROWS}, 0);
}

gm_batch *gm_batch_open(gm_queue *queue, const gm_batch_plan *plan, gm_error *err)
{
    gm_batch *batch = malloc(sizeof *batch);
    if (!batch) {
        gm_out_of_memory(err);
        return NULL;
    }
    *batch = (gm_batch){.sink = {describe, write_records}, .queue = queue, .plan = *plan};
    batch->job.rules = plan->rules;
    /* Every point falls outside a grid of no cells, so a first pass on one finds their extent. */
    aim(queue, &batch->job, plan->automatic ? &(gm_geometry){.resolution = 1, .inverse = 1} : &plan->grid,
        plan->planes);
    if (plan->with_rays)
        prepare_rays(batch);
    if (plan->with_rays ? batch->ray_job.tally : batch->job.tally)
        return batch;
    gm_wait(queue, err);
    free(batch);
    return NULL;
}

gm_sink *gm_batch_sink(gm_batch *batch)
{
    return &batch->sink;
}

static bool read_counts(gm_batch *batch, gm_point_counts *counts, gm_error *err)
{
    const gm_tally *tally = gm_fetch(batch->queue, batch->job.tally, sizeof *tally);
    if (!tally)
        return gm_wait(batch->queue, err);
    const uint64_t *words = tally->words;
    *counts = (gm_point_counts){.received = batch->received,
                                .outside = words[GM_TALLY_OUTSIDE],
                                .filtered = words[GM_TALLY_FILTERED],
                                .invalid = words[GM_TALLY_INVALID],
                                .at_origin = words[GM_TALLY_AT_ORIGIN],
                                .roles = batch->roles};
    counts->binned = counts->received - counts->outside - counts->filtered - counts->invalid;
    if (counts->outside)
        counts->outside_extent =
            (gm_box){gm_from_key(~words[GM_TALLY_WEST]), gm_from_key(~words[GM_TALLY_SOUTH]),
                     gm_from_key(words[GM_TALLY_EAST]), gm_from_key(words[GM_TALLY_NORTH])};
    return true;
}

static bool bin_kept_points(gm_batch *batch, gm_box extent, gm_error *err)
{
    gm_geometry grid;
    if (!gm_geometry_holding(batch->plan.grid.resolution, extent, batch->plan.max_cells, &grid, err))
        return gm_fail_at(err, "bounds=auto found points from %.10g,%.10g to %.10g,%.10g", extent.xmin,
                          extent.ymin, extent.xmax, extent.ymax);
    aim(batch->queue, &batch->job, &grid, batch->plan.planes);
    const kept_chunk *kept = (const kept_chunk *)batch->kept.bytes;
    for (size_t i = 0; i < batch->kept.size / sizeof *kept; i++) {
        batch->job.layout = kept[i].layout;
        gm_bin(batch->queue, &batch->job, kept[i].records, kept[i].count);
    }
    return true;
}

static gm_sorted sort_kept_points(gm_batch *batch)
{
    const gm_geometry *grid = &batch->job.cells.grid;
    uint32_t *cells = gm_alloc(batch->queue, batch->received * sizeof *cells);
    uint64_t *keys = gm_alloc(batch->queue, batch->received * sizeof *keys);
    const kept_chunk *kept = (const kept_chunk *)batch->kept.bytes;
    for (size_t i = 0, done = 0; keys && i < batch->kept.size / sizeof *kept; done += kept[i++].count)
        GM_RUN(batch->queue, list_values, (uint32_t)kept[i].count, 1, .layout = kept[i].layout,
               .rules = batch->job.rules, .grid = *grid, .records = kept[i].records, .cells = cells + done,
               .keys = keys + done);
    gm_sort(batch->queue, cells, keys, batch->received, (uint32_t)gm_cell_count(grid));
    return (gm_sorted){cells, keys, batch->received};
}

bool gm_batch_finish(gm_batch *batch, gm_cells *cells, gm_point_counts *counts, gm_error *err)
{
    if (!submit_chunk(batch, err) || !read_counts(batch, counts, err))
        return false;
    if (batch->plan.automatic &&
        !(bin_kept_points(batch, counts->outside_extent, err) && read_counts(batch, counts, err)))
        return false;
    *cells = batch->job.cells;
    if (batch->plan.planes & GM_PLANE_POINTS)
        cells->points = sort_kept_points(batch);
    return true;
}

const gm_ray *gm_batch_rays(gm_batch *batch)
{
    if (!batch->plan.with_rays)
        return NULL;
    gm_ray *rays = gm_alloc(batch->queue, sizeof *rays * GM_SIGHT_COLS * GM_SIGHT_ROWS);
    GM_RUN(batch->queue, find_rays, GM_SIGHT_COLS, GM_SIGHT_ROWS, .pixels = batch->ray_job.cells.stats,
           .rays = rays);
    return rays;
}

void gm_batch_close(gm_batch *batch)
{
    if (!batch)
        return;
    gm_buffer_free(&batch->kept);
    free(batch);
}
