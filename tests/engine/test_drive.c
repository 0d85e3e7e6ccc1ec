/* A short drive that runs every operation, for compute-sanitizer, which is some fifty times slower.
 * The robot goes east over level ground, past a crate that is there for the first sweep alone. */
#include <stdio.h>
#include <zlib.h>

#include "engine/map/add.h"
#include "engine/map/clear.h"
#include "engine/map/merge.h"
#include "engine/map/zoning.h"
#include "engine/read/export.h"
#include "engine/read/paths.h"
#include "engine/read/read.h"
#include "engine/read/sample.h"
#include "proto/geojson.h"
#include "tests/engine/rig.h"

/* Neither side is whole tiles or blocks, so that kernels meet their edges. */
#define GRID "resolution=0.2&size=75x61&fill=1&start_radius=2"
#define MAP GRID "&follow=true&clear_rays=true&clear_after=1&max_age=10"
#define SENSOR_HEIGHT 1.0
#define CRATE_HEIGHT 0.6

enum { RINGS = 40, BEAMS = 360, POINTS = RINGS * BEAMS, MOST_ANSWERS = 32 };

/* The middle of the crate's west face; ground that only the first sweeps see; ground that the last sees. */
static const double crate[2] = {3.1, 0.1}, behind[2] = {-3.9, 0.1}, ahead[2] = {6.5, 1.1};

typedef struct {
    rig rig;
    unsigned long answers[MOST_ANSWERS]; /* A checksum of each. */
    size_t answer_count;
} drive;

/* In the frame of a sensor at x,0. Rings meet the ground from 1.5 m to 5.4 m out. */
static const point *sweep_from(double x, bool has_crate)
{
    static point points[POINTS];
    for (int ring = 0; ring < RINGS; ring++) {
        for (int beam = 0; beam < BEAMS; beam++) {
            double range = 1.5 + 0.1 * ring, angle = (beam + 0.5) * 2 * M_PI / BEAMS;
            double east = range * cos(angle), north = range * sin(angle), share = (crate[0] - x) / east;
            bool hits = has_crate && share > 0 && share < 1 && fabs(share * north - crate[1]) < 0.5 &&
                        SENSOR_HEIGHT * (1 - share) < CRATE_HEIGHT;
            share = hits ? share : 1;
            points[ring * BEAMS + beam] =
                (point){(float)(share * east), (float)(share * north), (float)(-share * SENSOR_HEIGHT)};
        }
    }
    return points;
}

static void add_sweep(drive *self, gm_map *map, double x, double stamp, bool has_crate)
{
    char query[96];
    snprintf(query, sizeof query, "pose=%g,0,%g,0,0,0,1&stamp=%g", x, SENSOR_HEIGHT, stamp);
    rig_add(&self->rig, map, query, sweep_from(x, has_crate), POINTS);
}

static void note(drive *self, unsigned long checksum)
{
    ck_assert_uint_lt(self->answer_count, MOST_ANSWERS);
    self->answers[self->answer_count++] = checksum;
}

static void answer(drive *self, gm_task *task, const gm_snapshot *snapshot, gm_request_options *options)
{
    const gm_options *engine = &options->engine;
    gm_raster raster;
    gm_rope body = {0};
    MUST(gm_output_settle(&options->output, NULL, &failure));
    MUST(gm_read(task, snapshot, engine, &options->output.layers, engine->has.window ? &engine->window : NULL,
                 &raster, &failure));
    gm_answer whole = {.raster = &raster, .options = &options->output, .warnings = &task->warnings};
    MUST(options->output.format->encode(&whole, &body, &failure));
    unsigned long checksum = 0;
    GM_EACH(const gm_piece, piece, &body.list)
        checksum = piece->size ? crc32_z(checksum, piece->bytes, piece->size) : checksum;
    note(self, checksum);
    gm_rope_free(&body);
}

/* All that a map can give, or all that a scan can. */
static void choose_every_layer(gm_layer_list *layers, bool of_map)
{
    char names[1024], *end = names;
    for (const gm_layer *layer = gm_layer_table; layer->name; layer++)
        if (of_map ? !layer->needs_points : !(layer->channels & ~GM_ALL_POINT_CHANNELS))
            end = stpcpy(stpcpy(end, ","), layer->name);
    MUST(gm_parse_layers(names + 1, NULL, layers, &failure));
}

/* Of every layer, unless the query names some. */
static void read_map(drive *self, gm_map *map, const char *query)
{
    gm_request_options options = options_from(query, map);
    if (!options.output.layers.count)
        choose_every_layer(&options.output.layers, true);
    gm_task task = rig_task(&self->rig);
    gm_snapshot *snapshot = snapshot_of(map);
    answer(self, &task, snapshot, &options);
    gm_task_end(&task);
    gm_snapshot_release(snapshot);
    gm_options_free(&options.engine);
}

static double sample(drive *self, gm_map *map, const char *query, const double at[2])
{
    gm_request_options options = options_from(query, map);
    gm_task task = rig_task(&self->rig);
    gm_snapshot *snapshot = snapshot_of(map);
    gm_raster raster;
    double value;
    MUST(gm_sample_map(&task, snapshot, &options.engine, &options.output.layers, at, 1, &raster, &failure));
    gm_raster_send(&raster, true, &value);
    MUST(gm_wait(raster.queue, &failure));
    gm_task_end(&task);
    gm_snapshot_release(snapshot);
    gm_options_free(&options.engine);
    return value;
}

static void merge(drive *self, gm_map *into, gm_map *from)
{
    gm_task task = rig_task(&self->rig);
    gm_snapshot *snapshot = snapshot_of(from);
    gm_export *export = gm_export_open(&task, snapshot, NULL, &failure);
    MUST(export != NULL);
    gm_state state = {0};
    unsigned long checksum = 0;
    for (size_t size = 1; size;) {
        uint8_t bytes[4096];
        MUST(gm_export_read(export, bytes, sizeof bytes, &size, &failure));
        MUST(gm_state_feed(&state, bytes, size, &failure));
        checksum = crc32_z(checksum, bytes, size);
    }
    note(self, checksum);
    MUST(gm_state_finish(&state, &failure));
    MUST(gm_map_merge(into, &task, &state, &(gm_change){0}, &failure));
    gm_task_end(&task);
    gm_state_free(&state);
    gm_export_close(export);
    gm_snapshot_release(snapshot);
}

static void clear_around(drive *self, gm_map *map, const double at[2])
{
    gm_task task = rig_task(&self->rig);
    MUST(gm_map_clear(map, &task, &(gm_box){at[0] - 1, at[1] - 1, at[0] + 1, at[1] + 1}, &(gm_change){0},
                      &failure));
    gm_task_end(&task);
}

static void rasterize(drive *self, const char *query)
{
    gm_request_options options = options_from(query, NULL);
    options.engine.units = gm_options_units(&options.engine);
    choose_every_layer(&options.output.layers, false);
    gm_task task = rig_task(&self->rig);
    gm_scan *scan = gm_scan_open_for(&task, &options.engine, &options.output.layers, &failure);
    fill_scan(scan, sweep_from(0, true), POINTS);
    gm_snapshot *snapshot = gm_scan_snapshot(scan, &failure);
    MUST(snapshot != NULL);
    answer(self, &task, snapshot, &options);
    gm_snapshot_release(snapshot);
    gm_scan_close(scan);
    gm_task_end(&task);
    gm_options_free(&options.engine);
}

/* The pose rises, and the ground with it. */
static void drift(drive *self)
{
    gm_map *map = rig_put(&self->rig, "drifting", MAP "&align=true");
    add_sweep(self, map, 0, 1, true);
    rig_add(&self->rig, map, "pose=0,0,1.1,0,0,0,1&end_pose=0.3,0,1.1,0,0,0.01,1&stamp=3",
            sweep_from(0, false), POINTS);
    ck_assert_double_eq_tol(sample(self, map, "layers=min", behind), 0.1, 0.001);
    read_map(self, map, "format=npy&dtype=float64");
    gm_engine_release(self->rig.engine, map);
}

/* Up to the fence, then through it; a turn on open ground; and out of the map. */
static void check_paths(drive *self, gm_map *map)
{
    static const double poses[][3] = {{2, 2, 0},  {2.4, 2, 0}, {4, 2, 0},  {-3, 0, 0},
                                      {-3, 0, 2}, {-3, 0, 0},  {-30, 0, 0}};
    static const gm_path_verdict expected[] = {
        {GM_PATH_BLOCKED, 1}, {GM_PATH_FREE, -1}, {GM_PATH_UNKNOWN, 0}};
    gm_paths paths = {.footprint = {{{0.4, 0}, {-0.3, 0.3}, {-0.3, -0.3}}, 3},
                      .poses = poses,
                      .starts = (const uint32_t[]){0, 3, 5, 7},
                      .count = 3};
    gm_task task = rig_task(&self->rig);
    gm_snapshot *snapshot = snapshot_of(map);
    gm_buffer verdicts = {0};
    MUST(gm_check_paths(&task, snapshot, gm_map_options(map), &paths, &verdicts, &failure));
    ck_assert(verdicts.size == sizeof expected && memcmp(verdicts.bytes, expected, sizeof expected) == 0);
    gm_task_end(&task);
    gm_snapshot_release(snapshot);
    gm_buffer_free(&verdicts);
}

/* A fence, thinner than a cell, that runs north through the ground ahead and out of the window. */
static void plan(drive *self)
{
    static const char fence[] =
        "{\"type\":\"Polygon\",\"coordinates\":[[[3.05,1],[3.1,1],[3.1,9],[3.05,1]]]}";
    gm_map *map = rig_put(&self->rig, "fenced", GRID);
    add_sweep(self, map, 0, 1, false);
    gm_task task = rig_task(&self->rig);
    gm_buffer zone = {0};
    MUST(gm_zone_from_json("fence", fence, strlen(fence), &zone, &failure));
    MUST(gm_map_put_zone(map, &task, (const gm_zone *)zone.bytes, &(bool){false}, &(gm_change){0}, &failure));
    gm_task_end(&task);
    gm_buffer_free(&zone);
    ck_assert_double_eq(sample(self, map, "layers=cost", (double[]){3.1, 2.1}), 254);
    ck_assert_double_eq_tol(sample(self, map, "layers=distance", (double[]){2.1, 2.1}), 1, 1e-9);
    read_map(self, map, "layers=traversability,distance,cost&format=npy&dtype=float64");
    check_paths(self, map);
    gm_engine_release(self->rig.engine, map);
}

/* A camera 2 m up looks straight down at ground that rises to the north. Its image comes in two chunks. */
static void look_down(drive *self)
{
    enum { WIDTH = 67, HEIGHT = 45, CUT = 1000 };
    static uint16_t depths[WIDTH * HEIGHT];
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        depths[i] = i % 11 == 0 ? 0 : i / WIDTH < HEIGHT / 2 ? 1500 : 2000;
    const gm_field depth = {.type = GM_U16, .scale = 0.001};
    gm_layout layout = {.fields = {depth, depth, depth}, .camera = {40, 40, 33, 22, WIDTH, 0}, .stride = 2};
    gm_map *map = rig_put(&self->rig, "camera", MAP);
    gm_request_options options = options_from("pose=0,0,2,1,0,0,0&stamp=1", map);
    gm_task task = rig_task(&self->rig);
    gm_scan *scan = gm_map_open_scan(map, &task, &options.engine, &failure);
    MUST(scan && scan->sink.describe(&scan->sink, &layout, &failure) &&
         scan->sink.write(&scan->sink, depths, CUT * sizeof *depths, &failure));
    layout.camera.first = CUT;
    MUST(scan->sink.describe(&scan->sink, &layout, &failure) &&
         scan->sink.write(&scan->sink, depths + CUT, sizeof depths - CUT * sizeof *depths, &failure));
    MUST(gm_scan_finish(scan, &failure) && gm_map_add(map, &task, scan, &(gm_change){0}, &failure));
    gm_scan_close(scan);
    gm_task_end(&task);
    gm_options_free(&options.engine);
    ck_assert_double_eq_tol(sample(self, map, "layers=elevation", (double[]){0.9, 0.5}), 0.5, 0.001);
    ck_assert_double_eq_tol(sample(self, map, "layers=elevation", (double[]){-1.3, -0.9}), 0, 0.001);
    read_map(self, map, "format=npy&dtype=float64");
    gm_engine_release(self->rig.engine, map);
}

static void keep_fields(drive *self)
{
    gm_map *map =
        rig_put(&self->rig, "classed",
                MAP "&channels=kind=z:vote,level=z:mean,roof=z:top&block=level>-0.9&layer.twice=2*level");
    add_sweep(self, map, 0, 1, true);
    ck_assert_double_eq(sample(self, map, "layers=twice", behind), -2 * SENSOR_HEIGHT);
    ck_assert_double_eq(sample(self, map, "layers=kind", behind), -SENSOR_HEIGHT);
    read_map(self, map, "layers=kind,level,roof,cost&format=npy&dtype=float64");
    gm_engine_release(self->rig.engine, map);
}

static void go(drive *self, const char *backend)
{
    rig_open(&self->rig, backend, NULL);
    gm_map *map = rig_put(&self->rig, "robot", MAP), *fleet = rig_put(&self->rig, "fleet", GRID);
    add_sweep(self, map, 0, 1, true);
    /* The highest ray that meets the crate is the one to the farthest ring. */
    ck_assert_double_eq_tol(sample(self, map, "layers=max", crate), SENSOR_HEIGHT * (1 - crate[0] / 5.4),
                            0.01);
    ck_assert_double_eq(sample(self, map, "layers=occupancy", crate), 100);
    read_map(self, map, "format=json");

    add_sweep(self, map, 0, 2, false);
    ck_assert_double_eq_tol(sample(self, map, "layers=elevation", crate), 0, 0.01);
    read_map(self, map, "layers=elevation,count&format=sparse&since=1");

    add_sweep(self, map, 2.6, 8, false);
    ck_assert_double_eq_tol(sample(self, map, "layers=elevation&method=bilinear", behind), 0, 0.01);
    add_sweep(self, map, 3, 13, false);
    ck_assert_double_nan(sample(self, map, "layers=elevation", behind));
    read_map(self, map, "layers=elevation,max&format=summary");
    read_map(self, map, "layers=elevation,cost&format=csv&window=1,-2,5,3");
    read_map(self, map, "layers=elevation&format=geotiff");
    read_map(self, map, "layers=slope&format=npy");

    double count = sample(self, map, "layers=count", ahead);
    ck_assert_double_gt(count, 0);
    merge(self, fleet, map);
    merge(self, fleet, map);
    clear_around(self, map, ahead);
    ck_assert_double_eq(sample(self, map, "layers=count", ahead), 0);
    ck_assert_double_eq(sample(self, fleet, "layers=count", ahead), 2 * count);
    read_map(self, fleet, "layers=count,mean,elevation&format=sparse");

    drift(self);
    plan(self);
    look_down(self);
    keep_fields(self);
    rasterize(self, GRID "&radius=0.6&pose=0,0,1,0,0,0,1&format=npy&dtype=float64");
    rasterize(self, "size=60x60&resolution=0.2&fill=4&pose=0,0,1,0,0,0,1&format=npy&dtype=float64");
    rasterize(self, GRID "&unit=ft&pose=0,0,1,0,0,0,1&format=npy&dtype=float64");
    rasterize(self, "size=33000x1&resolution=0.2&pose=0,0,1,0,0,0,1&format=npy");
    rasterize(self, "size=601x3&resolution=0.2&pose=0,0,1,0,0,0,1&format=cog");
    gm_engine_release(self->rig.engine, map);
    gm_engine_release(self->rig.engine, fleet);
    rig_close(&self->rig);
}

START_TEST(a_drive_runs_every_operation_and_gives_the_bytes_of_the_cpu)
{
    drive chosen = {0}, cpu = {0};
    go(&chosen, chosen_backend());
    for (int op = 0; op < GM_OP_COUNT; op++)
        ck_assert_msg(chosen.rig.places[op], "the drive never ran %s; add a step that does", op_name(op));
    go(&cpu, "cpu");
    for (size_t i = 0; i < cpu.answer_count; i++)
        ck_assert_msg(chosen.answers[i] == cpu.answers[i], "answer %zu is not the CPU's", i);
}
END_TEST

Suite *test_suite(void)
{
    return rig_suite("drive", &a_drive_runs_every_operation_and_gives_the_bytes_of_the_cpu, 1);
}
