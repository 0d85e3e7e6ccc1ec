/* bench_binning BACKEND FILE: times binning alone, on the default grid, with FILE's float32 x, y, z,
 * intensity already in backend memory. Prints medians in milliseconds, by the host's clock, launches and
 * waits included. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "bench/lock_per_point.h"
#include "cpu/backend.h"
#include "gpu/backend.h"
#include "grid/batch.h"
#include "grid/ops.h"

enum {
    SIDE = 600,
    STRIDE = 16,
    REPEATS = 31,
    COPIES = 4, /* Of the points, used in turn, so that they do not come from the cache. */
    MOST_FOR_ONE_LOCK = 5000,
};

typedef struct {
    gm_queue *queue;
    gm_bin_job job;
    gm_read_quantities_args layers;
    const uint8_t *copies[COPIES];
    size_t count;
} bench;

static gm_error err;

static void require(bool ok)
{
    if (!ok) {
        fprintf(stderr, "bench_binning: %s\n", err.detail);
        exit(EXIT_FAILURE);
    }
}

static void clear(bench *self)
{
    gm_zero(self->queue, self->job.cells.stats, sizeof(gm_stats) * SIDE * SIDE);
}

static void bin(bench *self, const uint8_t *records)
{
    gm_bin(self->queue, &self->job, records, self->count);
}

static void bin_with_layers(bench *self, const uint8_t *records)
{
    clear(self);
    bin(self, records);
    gm_run(self->queue, GM_OP_read_quantities, &self->layers, SIDE, SIDE);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ms(bench *self, void (*work)(bench *, const uint8_t *), int repeats)
{
    double times[REPEATS];
    for (int i = -1; i < repeats; i++) {
        clear(self);
        require(gm_wait(self->queue, &err));
        uint64_t start = uv_hrtime();
        work(self, self->copies[(i + 1) % COPIES]);
        require(gm_wait(self->queue, &err));
        times[GM_MAX(i, 0)] = (double)(uv_hrtime() - start) / 1e6;
    }
    qsort(times, (size_t)repeats, sizeof *times, compare);
    return times[repeats / 2];
}

#ifdef HAS_GPU
static void bin_point_by_point(bench *self, const uint8_t *records)
{
    bin_with_a_lock_per_point(self->queue, &self->job, records, self->count);
}

/* Left out where one cell is so crowded that it would take minutes. */
static void report_lock_per_point(bench *self)
{
    gm_stats counts;
    gm_reduce(self->queue, &(gm_reduction){self->layers.outputs[0], 1, false}, 1, (size_t)SIDE * SIDE,
              &counts);
    printf(", \"hottest_cell\": %.0f", gm_stats_max(&counts));
    if (gm_stats_max(&counts) <= MOST_FOR_ONE_LOCK)
        printf(", \"lock_per_point\": %.4f", median_ms(self, bin_point_by_point, 5));
}
#endif

static void load_points(bench *self, const char *path)
{
    FILE *file = fopen(path, "rb");
    require((file && fseek(file, 0, SEEK_END) == 0) || gm_fail(&err, GM_BAD_INPUT, "cannot read %s", path));
    self->count = (size_t)ftell(file) / STRIDE;
    void *points = gm_alloc_host(self->queue, self->count * STRIDE);
    require(gm_wait(self->queue, &err));
    require((fseek(file, 0, SEEK_SET) == 0 && fread(points, STRIDE, self->count, file) == self->count) ||
            gm_fail(&err, GM_BAD_INPUT, "cannot read %s", path));
    fclose(file);
    for (int i = 0; i < COPIES; i++) {
        uint8_t *copy = gm_alloc(self->queue, self->count * STRIDE);
        gm_copy(self->queue, copy, points, self->count * STRIDE);
        self->copies[i] = copy;
    }
}

static void prepare(bench *self)
{
    gm_geometry grid;
    require(gm_geometry_from_size(0.1, (double[]){SIDE, SIDE}, (double[]){0, 0}, UINT32_MAX, &grid, &err));
    self->job = (gm_bin_job){.layout = {.stride = STRIDE},
                             .rules = gm_rules_default(),
                             .cells = gm_cells_alloc(self->queue, &grid, 0),
                             .locks = gm_locks_alloc(self->queue, &grid),
                             .tally = gm_alloc_zeroed(self->queue, sizeof(gm_tally))};
    for (uint32_t axis = GM_X; axis <= GM_Z; axis++)
        self->job.layout.fields[axis] = (gm_field){.type = GM_F32, .offset = 4 * axis};
    self->layers =
        (gm_read_quantities_args){.cells = self->job.cells,
                                  .area = grid,
                                  .quantities = {GM_COUNT, GM_MINIMUM, GM_MAXIMUM, GM_MEAN, GM_VARIANCE},
                                  .count = 5};
    for (uint32_t i = 0; i < self->layers.count; i++)
        self->layers.outputs[i] = gm_alloc(self->queue, sizeof(double) * SIDE * SIDE);
}

int main(int argc, char **argv)
{
    require(argc == 3 || gm_fail(&err, GM_BAD_INPUT, "usage: bench_binning gpu|cpu FILE"));
    bool on_gpu = strcmp(argv[1], "gpu") == 0;
    gm_workers *workers = gm_workers_open(0, &err);
    require(workers);
    gm_backend *backend = on_gpu ? gm_gpu_open(&err) : gm_cpu_open(workers, &err);
    require(backend);
    bench self = {.queue = gm_queue_open(backend, &err)};
    require(self.queue);
    load_points(&self, argv[2]);
    prepare(&self);

    printf("{\"binning\": %.4f", median_ms(&self, bin, REPEATS));
    printf(", \"with_layers\": %.4f", median_ms(&self, bin_with_layers, REPEATS));
#ifdef HAS_GPU
    if (on_gpu)
        report_lock_per_point(&self);
#endif
    puts("}");
    gm_queue_close(self.queue);
    gm_backend_close(backend);
    gm_workers_close(workers);
    return EXIT_SUCCESS;
}
