/* tests/engine/rig.h: an engine with no socket, whose operations are counted.
 * Options are given as in a URL's query. A call that returns no error fails the test instead. */
#pragma once

#include "engine/engine.h"
#include "engine/map/change.h"
#include "grid/backend/driver.h"
#include "grid/backend/ops.h"
#include "proto/request_options.h"
#include "tests/backend/choice.h"
#include "tests/unit/suite.h"

extern gm_error failure;
#define MUST(call) ck_assert_msg(call, "%s: %s", #call, failure.detail)

typedef struct {
    gm_driver driver; /* First, so that a queue leads back to its rig. */
    const gm_driver *watched;
    gm_engine *engine;
    uint64_t places[GM_OP_COUNT]; /* That each operation has run for. */
    uint64_t reductions;
} rig;

typedef struct {
    float x, y, z;
} point;

/* A suite that runs in one process, as a GPU needs, and is skipped if the chosen backend is not there. */
Suite *rig_suite(const char *name, const TTest *const *tests, size_t count);

/* `state_dir` may be NULL. */
void rig_open(rig *self, const char *backend, const char *state_dir);
void rig_close(rig *self);
void rig_reset_counts(rig *self);
const char *op_name(int op);
gm_task rig_task(rig *self);

/* On top of the map's, unless that is NULL. Free the engine's part. */
gm_request_options options_from(const char *query, gm_map *map);
gm_map *rig_put(rig *self, const char *name, const char *query);
void fill_scan(gm_scan *scan, const point *points, size_t count);
bool rig_try_add(rig *self, gm_map *map, const char *query, const point *points, size_t count,
                 gm_change *change);
void rig_add(rig *self, gm_map *map, const char *query, const point *points, size_t count);

gm_snapshot *snapshot_of(gm_map *map);
/* Fills `values` with the named layers of the window, which must come to `count` values. */
void rig_read(rig *self, const gm_snapshot *snapshot, const char *names, double *values, size_t count);
