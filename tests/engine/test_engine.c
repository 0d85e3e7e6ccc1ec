/* What engines, maps and snapshots promise. Maps here are 3 by 3 tiles of quarter-metre cells. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/map/clear.h"
#include "tests/engine/rig.h"

#define GRID "resolution=0.25&bounds=0,0,24,24"
enum { SIDE = 96, CELLS = SIDE * SIDE, TILES = CELLS / GM_TILE_CELLS };

/* A height is kept in 4095ths of a slab of 1/32 m. */
#define HEIGHT_STEP (1.0 / 32 / 4095)

/* A plane, at a cell's centre. Every number is exact in float32. */
static point on_ramp(int cell, float lift)
{
    int col = cell % SIDE, row = cell / SIDE;
    float x = ((float)col + 0.5F) / 4, y = ((float)row + 0.5F) / 4;
    return (point){x, y, x / 8 - y / 16 + lift};
}

static bool try_ramp(rig *on, gm_map *map, float lift, gm_change *change)
{
    static point points[CELLS];
    for (int i = 0; i < CELLS; i++)
        points[i] = on_ramp(i, lift);
    return rig_try_add(on, map, "stamp=1", points, CELLS, change);
}

static gm_map *ramp_map(rig *on, const char *query, float lift)
{
    gm_map *map = rig_put(on, "yard", query);
    MUST(try_ramp(on, map, lift, &(gm_change){0}));
    return map;
}

static void expect_ramp(rig *on, const gm_snapshot *snapshot, const char *layer, float lift)
{
    static double values[CELLS];
    rig_read(on, snapshot, layer, values, CELLS);
    for (int i = 0; i < CELLS; i++)
        if (!(fabs(values[i] - on_ramp(i, lift).z) <= HEIGHT_STEP))
            ck_abort_msg("%s of cell %d is %g, not %g", layer, i, values[i], on_ramp(i, lift).z);
}

static void expect_ramp_now(rig *on, gm_map *map, const char *layer, float lift)
{
    gm_snapshot *snapshot = snapshot_of(map);
    expect_ramp(on, snapshot, layer, lift);
    gm_snapshot_release(snapshot);
}

static void finish(rig *on, gm_map *map)
{
    gm_engine_release(on->engine, map);
    rig_close(on);
}

static uint64_t claimed(rig *on)
{
    gm_budget *budget = gm_engine_resources(on->engine)->budget;
    return gm_budget_of(budget, GM_HOST_MEMORY).claimed + gm_budget_of(budget, GM_DEVICE_MEMORY).claimed;
}

/* The two maps have one name, version and serial, so any cache in common would mix them up. */
START_TEST(two_engines_share_nothing)
{
    rig first, second;
    rig_open(&first, chosen_backend(), NULL);
    rig_open(&second, chosen_backend(), NULL);
    uint64_t untouched = claimed(&second);
    gm_map *low = ramp_map(&first, GRID, 0);
    expect_ramp_now(&first, low, "elevation", 0);
    ck_assert_uint_gt(claimed(&first), untouched);
    ck_assert_uint_eq(claimed(&second), untouched);
    ck_assert_ptr_null(gm_engine_find(second.engine, "yard", &failure));
    ck_assert_int_eq(failure.status, GM_NOT_FOUND);

    gm_map *high = ramp_map(&second, GRID, 5);
    expect_ramp_now(&second, high, "elevation", 5);
    expect_ramp_now(&first, low, "elevation", 0);
    gm_backend_condemn(gm_engine_resources(first.engine)->backend, &(gm_error){GM_INTERNAL, "a test"});
    expect_ramp_now(&second, high, "min", 5);
    finish(&first, low);
    expect_ramp_now(&second, high, "max", 5);
    finish(&second, high);
}
END_TEST

/* The sensor stands at 10,6,2 and faces north, so its x is the map's y and its y the map's -x. */
START_TEST(a_sweep_gives_the_heights_and_slope_of_its_plane)
{
    static point sweep[CELLS + 2] = {[CELLS] = {100, 0, 0}, {NAN, 0, 0}};
    static double slopes[CELLS];
    for (int i = 0; i < CELLS; i++) {
        point at = on_ramp(i, 0);
        sweep[i] = (point){at.y - 6, 10 - at.x, at.z - 2};
    }
    rig on;
    rig_open(&on, chosen_backend(), NULL);
    gm_map *map = rig_put(&on, "yard", GRID);
    gm_change change = {0};
    MUST(rig_try_add(&on, map, "pose=0,-1,0,10,1,0,0,6,0,0,1,2", sweep, GM_COUNT_OF(sweep), &change));
    const gm_receipt *receipt = &change.receipt;
    ck_assert(receipt->version == 1 && receipt->binned == CELLS && receipt->outside == 1 &&
              receipt->invalid == 1);

    gm_snapshot *snapshot = snapshot_of(map);
    expect_ramp(&on, snapshot, "elevation", 0);
    expect_ramp(&on, snapshot, "mean", 0);
    rig_read(&on, snapshot, "slope", slopes, CELLS);
    for (int i = 0; i < CELLS; i++)
        if (!(fabs(slopes[i] - atan(hypot(1.0 / 8, 1.0 / 16)) * 180 / M_PI) < 0.01))
            ck_abort_msg("the slope of cell %d is %g", i, slopes[i]);
    gm_snapshot_release(snapshot);
    finish(&on, map);
}
END_TEST

/* One thread holds and changes, so a change that waited for a holder would never return. Each read is of a
 * new layer, which no cache can answer. */
START_TEST(a_snapshot_stays_the_same_and_blocks_no_change)
{
    static double counts[CELLS];
    rig on;
    rig_open(&on, chosen_backend(), NULL);
    gm_map *map = ramp_map(&on, GRID, 0);
    gm_snapshot *held = snapshot_of(map);
    MUST(try_ramp(&on, map, 1, &(gm_change){0}));
    expect_ramp_now(&on, map, "max", 1);
    expect_ramp(&on, held, "max", 0);

    gm_task task = rig_task(&on);
    MUST(gm_map_move(map, &task, (double[]){17, 15}, &(gm_change){0}, &failure));
    expect_ramp(&on, held, "elevation", 0);
    MUST(gm_map_clear(map, &task, NULL, &(gm_change){0}, &failure));
    gm_task_end(&task);
    expect_ramp(&on, held, "mean", 0);

    gm_snapshot *cleared = snapshot_of(map);
    rig_read(&on, cleared, "count", counts, CELLS);
    for (int i = 0; i < CELLS; i++)
        if (counts[i] != 0)
            ck_abort_msg("cell %d was not cleared", i);
    ck_assert_uint_eq(held->head.version, 1);
    ck_assert_uint_eq(cleared->head.version, 4);
    gm_snapshot_release(cleared);
    gm_snapshot_release(held);
    finish(&on, map);
}
END_TEST

START_TEST(a_second_read_of_a_version_runs_no_operation)
{
    enum { VALUES = 3 * CELLS };
    static double reads[2][VALUES];
    rig on;
    rig_open(&on, chosen_backend(), NULL);
    gm_map *map = ramp_map(&on, GRID, 0);
    for (int i = 0; i < 2; i++) {
        gm_snapshot *snapshot = snapshot_of(map);
        rig_reset_counts(&on);
        rig_read(&on, snapshot, "elevation,slope,cost", reads[i], VALUES);
        gm_snapshot_release(snapshot);
        ck_assert(i || (on.places[GM_OP_read_cell_layers] && on.places[GM_OP_inflate] && on.reductions));
    }
    for (int op = 0; op < GM_OP_COUNT; op++)
        ck_assert_msg(!on.places[op], "%s ran again", op_name(op));
    ck_assert_uint_eq(on.reductions, 0);
    ck_assert(memcmp((const void *)reads[0], (const void *)reads[1], sizeof reads[0]) == 0);

    MUST(try_ramp(&on, map, 1, &(gm_change){0}));
    expect_ramp_now(&on, map, "elevation", 1);
    finish(&on, map);
}
END_TEST

START_TEST(one_point_costs_one_tile)
{
    rig on;
    rig_open(&on, chosen_backend(), NULL);
    gm_map *map = ramp_map(&on, GRID, 0);
    gm_snapshot *before = snapshot_of(map);
    rig_reset_counts(&on);
    rig_add(&on, map, "stamp=2", &(point){12, 20, 3}, 1); /* Cell 48,80, in tile 1,2. */
    /* Numbering visits each row of each tile, but only to see that the tile was not touched. */
    const uint64_t most[GM_OP_COUNT] = {[GM_OP_survey_points] = 1,
                                        [GM_OP_number_slots] = TILES * GM_TILE_SIDE,
                                        [GM_OP_fuse_scan] = GM_TILE_CELLS};
    for (int op = 0; op < GM_OP_COUNT; op++)
        ck_assert_msg(on.places[op] <= most[op], "%s ran for %ju places", op_name(op),
                      (uintmax_t)on.places[op]);

    gm_snapshot *after = snapshot_of(map);
    for (int i = 0; i < TILES; i++) {
        gm_tile_place place = {i % 3, i / 3};
        const gm_tile_entry *old = gm_tiles_find(&before->tiles, place),
                            *now = gm_tiles_find(&after->tiles, place);
        ck_assert(old && old->tile && now && now->tile);
        ck_assert_msg((old->tile != now->tile) == (place.x == 1 && place.y == 2), "tile %d", i);
    }
    gm_snapshot_release(before);
    gm_snapshot_release(after);
    finish(&on, map);
}
END_TEST

static int remove_entry(const char *path, GM_UNUSED const struct stat *status, GM_UNUSED int kind,
                        GM_UNUSED struct FTW *walk)
{
    return remove(path);
}

static char state_dir[4096];

static void make_state_dir(void)
{
    const char *temporary = getenv("TMPDIR");
    snprintf(state_dir, sizeof state_dir, "%s/gridmapd-test-XXXXXX", temporary ? temporary : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(state_dir));
}

static void remove_state_dir(void)
{
    ck_assert_int_eq(nftw(state_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static gm_map *reopen(rig *on, gm_map *map)
{
    finish(on, map);
    rig_open(on, chosen_backend(), state_dir);
    map = gm_engine_find(on->engine, "yard", &failure);
    MUST(map != NULL);
    return map;
}

/* It reads first, so that the version that never was leaves a layer in the cache if it can. */
static bool look_and_refuse(void *on, const gm_snapshot *snapshot, gm_error *err)
{
    expect_ramp(on, snapshot, "max", 2);
    return gm_fail(err, GM_TOO_LARGE, "no room for the answer");
}

START_TEST(a_change_that_cannot_be_shown_changes_nothing)
{
    rig on;
    make_state_dir();
    rig_open(&on, chosen_backend(), state_dir);
    gm_map *map = ramp_map(&on, GRID, 0);
    for (int i = 0; i < 2; i++) {
        ck_assert(!try_ramp(&on, map, 2, &(gm_change){.key = "k", .show = look_and_refuse, .context = &on}));
        ck_assert_str_eq(failure.detail, "no room for the answer");
        map = i ? map : reopen(&on, map);
        ck_assert_uint_eq(gm_map_head(map).version, 1);
        expect_ramp_now(&on, map, "max", 0);
        expect_ramp_now(&on, map, "elevation", 0);
    }
    gm_change retry = {.key = "k"};
    MUST(try_ramp(&on, map, 1, &retry));
    ck_assert(!retry.is_repeat && retry.receipt.version == 2);
    expect_ramp_now(&on, map, "max", 1);
    finish(&on, map);
    remove_state_dir();
}
END_TEST

START_TEST(a_stored_map_reopens)
{
    const char *const queries[] = {GRID "&gate=4&persist=sync", GRID "&gate=4&persist=interval"};
    for (size_t i = 0; i < GM_COUNT_OF(queries); i++) {
        rig on;
        make_state_dir();
        rig_open(&on, chosen_backend(), state_dir);
        gm_map *map = ramp_map(&on, queries[i], 0);
        MUST(try_ramp(&on, map, 1, &(gm_change){.key = "k"}));
        map = reopen(&on, map);
        ck_assert_uint_eq(gm_map_head(map).version, 2);
        ck_assert_double_eq(gm_map_options(map)->gate, 4);
        gm_change again = {.key = "k"};
        MUST(try_ramp(&on, map, 1, &again));
        ck_assert(again.is_repeat);
        expect_ramp_now(&on, map, "mean", 0.5F);
        expect_ramp_now(&on, map, "elevation", 1);
        finish(&on, map);
        remove_state_dir();
    }
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const tests[] = {two_engines_share_nothing,
                                  a_sweep_gives_the_heights_and_slope_of_its_plane,
                                  a_snapshot_stays_the_same_and_blocks_no_change,
                                  a_second_read_of_a_version_runs_no_operation,
                                  one_point_costs_one_tile,
                                  a_change_that_cannot_be_shown_changes_nothing,
                                  a_stored_map_reopens};
    return rig_suite("engine", tests, GM_COUNT_OF(tests));
}
