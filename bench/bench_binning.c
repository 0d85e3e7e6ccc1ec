/* bench_binning BACKEND FILE THREADS RUNS: times binning on the default grid, with FILE's float32 x, y, z,
 * intensity already in backend memory. For each line on its input, prints RUNS times in milliseconds as JSON:
 * by the host's clock, launches and waits included. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "bench/lock_per_point.h"
#include "cpu/backend.h"
#include "gpu/backend.h"
#include "grid/backend/ops.h"

enum {
    SIDE = 600,
    STRIDE = 16,
    COPIES = 4, /* Of the points, used in turn, so that they do not come from the cache. */
    MOST_FOR_ONE_LOCK = 5000,
    RUNS_WITH_ONE_LOCK = 100, /* It is slow and steady, so only the first turns have it. */
};

typedef struct {
    gm_queue *queue;
    gm_bin_job job;
    gm_read_cell_layers_args layers;
    const uint8_t *copies[COPIES];
    size_t count, runs;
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
    gm_zero(self->queue, self->job.cells.planes.stats, sizeof(gm_stats) * SIDE * SIDE);
}

static void bin(bench *self, const uint8_t *records)
{
    gm_bin(self->queue, &self->job, records, self->count);
}

static void bin_with_layers(bench *self, const uint8_t *records)
{
    clear(self);
    bin(self, records);
    gm_run(self->queue, GM_OP_read_cell_layers, &self->layers, SIDE, SIDE);
}

/* The first run is dropped. */
static void report(bench *self, const char *opening, void (*work)(bench *, const uint8_t *), long runs)
{
    fputs(opening, stdout);
    for (long i = 0; i <= runs; i++) {
        clear(self);
        require(gm_wait(self->queue, &err));
        uint64_t start = uv_hrtime();
        work(self, self->copies[self->runs++ % COPIES]);
        require(gm_wait(self->queue, &err));
        if (i)
            printf("%c%.4f", i > 1 ? ',' : '[', (double)(uv_hrtime() - start) / 1e6);
    }
    putchar(']');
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
    gm_reduce(self->queue, &(gm_reduction){self->layers.outputs[0], 1, false}, 1, 1, (size_t)SIDE * SIDE,
              &counts);
    if (gm_stats_max(&counts) <= MOST_FOR_ONE_LOCK && self->runs < RUNS_WITH_ONE_LOCK)
        report(self, ",\"lock_per_point\":", bin_point_by_point, 1);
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
                             .rules = GM_NO_RULES,
                             .cells.grid = grid,
                             .tally = gm_alloc_zeroed(self->queue, sizeof(gm_tally))};
    gm_bin_job_reserve(self->queue, &self->job, GM_CHANNEL(stats), gm_cell_count(&grid));
    for (uint32_t axis = GM_X; axis <= GM_Z; axis++)
        self->job.layout.fields[axis] = (gm_field){.type = GM_F32, .offset = 4 * axis};
    self->layers = (gm_read_cell_layers_args){
        .cells = self->job.cells,
        .area = grid,
        .stride = SIDE,
        .layers = {GM_LAYER_count, GM_LAYER_min, GM_LAYER_max, GM_LAYER_mean, GM_LAYER_variance},
        .count = 5};
    for (uint32_t i = 0; i < self->layers.count; i++)
        self->layers.outputs[i] = gm_alloc(self->queue, sizeof(double) * SIDE * SIDE);
}

int main(int argc, char **argv)
{
    require(argc == 5 || gm_fail(&err, GM_BAD_INPUT, "usage: bench_binning gpu|cpu FILE THREADS RUNS"));
    bool on_gpu = strcmp(argv[1], "gpu") == 0;
    gm_workers *workers = gm_workers_open((unsigned)strtoul(argv[3], NULL, 10), &err);
    require(workers);
    gm_backend *backend = on_gpu ? gm_gpu_open(&err) : gm_cpu_open(workers, &err);
    require(backend);
    bench self = {.queue = gm_queue_open(backend, &err)};
    require(self.queue);
    load_points(&self, argv[2]);
    prepare(&self);

    long runs = strtol(argv[4], NULL, 10);
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        report(&self, "{\"binning\":", bin, runs);
        report(&self, ",\"with_layers\":", bin_with_layers, runs);
#ifdef HAS_GPU
        if (on_gpu)
            report_lock_per_point(&self);
#endif
        puts("}");
        fflush(stdout);
    }
    gm_queue_close(self.queue);
    gm_backend_close(backend);
    gm_workers_close(workers);
    return EXIT_SUCCESS;
}
