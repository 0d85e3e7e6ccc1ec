#include "tests/engine/rig.h"

#include <stdlib.h>
#include <unistd.h>

#include "engine/map/add.h"
#include "engine/read/read.h"
#include "proto/query.h"

enum { THREADS = 2, SECONDS_A_SUITE = 280 };

gm_error failure;

Suite *rig_suite(const char *name, const TTest *const *tests, size_t count)
{
    gm_backend_close(open_backend(chosen_backend(), NULL));
    /* Check's own timeouts need fork. A call that blocks for good ends in SIGALRM. */
    setenv("CK_FORK", "no", 1);
    alarm(SECONDS_A_SUITE);
    return suite_of(name, tests, count);
}

static void run(gm_queue *queue, int op, const void *arguments, uint32_t width, uint32_t height)
{
    rig *self = (rig *)queue->backend->driver;
    self->places[op] += (uint64_t)width * height;
    self->watched->run(queue, op, arguments, width, height);
}

static void reduce(gm_queue *queue, const gm_reduction *arrays, size_t count, size_t parts, size_t size,
                   gm_stats *results)
{
    rig *self = (rig *)queue->backend->driver;
    self->reductions++;
    self->watched->reduce(queue, arrays, count, parts, size, results);
}

void rig_open(rig *self, const char *backend, const char *state_dir)
{
    gm_workers *workers = gm_workers_open(THREADS, &failure);
    MUST(workers != NULL);
    gm_backend *opened = open_backend(backend, workers);
    *self = (rig){.driver = *opened->driver, .watched = opened->driver};
    self->driver.run = run;
    self->driver.reduce = reduce;
    opened->driver = &self->driver;
    self->engine = gm_engine_open(opened, workers, state_dir, &failure);
    MUST(self->engine != NULL);
}

void rig_close(rig *self)
{
    MUST(gm_engine_close(self->engine, &failure));
}

void rig_reset_counts(rig *self)
{
    memset(self->places, 0, sizeof self->places);
    self->reductions = 0;
}

#define NAME_ROW(name, grain) #name,
#define NEAR_NAME_ROW(name) #name,
const char *op_name(int op)
{
    static const char *const names[GM_OP_COUNT] = {GM_OPS(NAME_ROW) GM_NEAR_OPS(NEAR_NAME_ROW)};
    return names[op];
}

gm_task rig_task(rig *self)
{
    return gm_task_for(gm_engine_resources(self->engine));
}

gm_request_options options_from(const char *query, gm_map *map)
{
    gm_params own = {0};
    gm_request_options options;
    gm_option_sources sources = {UINT32_MAX, &own, .map = map ? &gm_map_options(map)->params : NULL};
    MUST(gm_params_add_query(&own, query, &failure));
    MUST(gm_request_options_read(&options, sources, &failure));
    gm_params_free(&own);
    return options;
}

gm_map *rig_put(rig *self, const char *name, const char *query)
{
    gm_request_options options = options_from(query, NULL);
    bool created = false;
    gm_map *map =
        gm_engine_put(self->engine, name, &(gm_map_request){.options = &options.engine}, &created, &failure);
    MUST(map && created);
    gm_options_free(&options.engine);
    return map;
}

void fill_scan(gm_scan *scan, const point *points, size_t count)
{
    /* As if the sensor swept from south to north. */
    gm_layout layout = {.stride = sizeof(point),
                        .fields[GM_TIME] = {.type = GM_F32, .offset = offsetof(point, y)}};
    for (uint32_t axis = GM_X; axis <= GM_Z; axis++)
        layout.fields[axis] = (gm_field){.type = GM_F32, .offset = axis * sizeof(float)};
    MUST(scan != NULL);
    for (int i = 0; gm_rule_of(scan->job.cells.field_rules, i); i++)
        layout.fields[GM_FIELD + i] = layout.fields[GM_Z];
    MUST(scan->sink.describe(&scan->sink, &layout, &failure));
    MUST(scan->sink.write(&scan->sink, points, count * sizeof *points, &failure));
    MUST(gm_scan_finish(scan, &failure));
}

bool rig_try_add(rig *self, gm_map *map, const char *query, const point *points, size_t count,
                 gm_change *change)
{
    gm_request_options options = options_from(query, map);
    gm_task task = rig_task(self);
    gm_scan *scan = gm_map_open_scan(map, &task, &options.engine, &failure);
    fill_scan(scan, points, count);
    bool added = gm_map_add(map, &task, scan, change, &failure);
    gm_scan_close(scan);
    gm_task_end(&task);
    gm_options_free(&options.engine);
    return added;
}

void rig_add(rig *self, gm_map *map, const char *query, const point *points, size_t count)
{
    MUST(rig_try_add(self, map, query, points, count, &(gm_change){0}));
}

gm_snapshot *snapshot_of(gm_map *map)
{
    gm_snapshot *snapshot = gm_map_snapshot(map, &failure);
    MUST(snapshot != NULL);
    return snapshot;
}

void rig_read(rig *self, const gm_snapshot *snapshot, const char *names, double *values, size_t count)
{
    gm_task task = rig_task(self);
    gm_layer_list layers = {0};
    gm_raster raster;
    MUST(gm_parse_layers(names, NULL, &layers, &failure));
    MUST(gm_read(&task, snapshot, snapshot->options, &layers, NULL, &raster, &failure));
    ck_assert_uint_eq(gm_cell_count(&raster.grid) * raster.band_count, count);
    gm_raster_send(&raster, true, values);
    MUST(gm_wait(raster.queue, &failure));
    gm_task_end(&task);
}
