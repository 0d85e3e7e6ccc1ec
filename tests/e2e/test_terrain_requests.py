"""Terrain through the interface: the list of layers, options, maps, and the same bytes everywhere."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from harness import lidar, workloads
from harness.gridmapd import detail_of, document_of
from harness.maps import Map
from harness.terrain import BLOCKED, EVERY_LAYER, FREE, Square, layers

GRID = Square(15)
POINT = [[0, 0, 0]]


@pytest.fixture(scope="module")
def sweep():
    crate = lidar.Box((-3, 0), (-10, -7), (0, 1))
    return lidar.sweep([*lidar.TERRAIN, lidar.BRANCH, crate], 0, seed=1)[0]


def test_every_listed_layer_works_where_it_says(daemon):
    listed, yard = document_of(daemon.get("/v1/layers"))["layers"], Map.create(daemon, size="3x3")
    assert {"count", "median", "elevation", *EVERY_LAYER.split(",")} <= {layer["name"] for layer in listed}
    assert {layer["name"]: layer["unit"] for layer in listed}["slope"] == "degrees"
    for layer in listed:
        assert layer["meaning"]
        assert daemon.post(POINT, size="3x3", layers=layer["name"]).ok == layer["rasterize"]
        assert yard.call("GET", "/cells", layers=layer["name"]).ok == layer["maps"]


def test_a_layer_lists_each_option_that_changes_it(daemon, sweep):
    table, names = document_of(daemon.get("/v1/layers")), EVERY_LAYER.split(",")
    listed = {layer["name"]: layer["options"] for layer in table["layers"]}
    base = {option["name"]: option["default"] or 4 for option in table["options"]} | {"radius": 0.2}
    before = GRID.layers(daemon, sweep, EVERY_LAYER, **base)
    for option, value in base.items():
        after = GRID.layers(daemon, sweep, EVERY_LAYER, **{**base, option: value / 20})
        changed = [
            name for name, a, b in zip(names, before, after, strict=True) if a.tobytes() != b.tobytes()
        ]
        assert changed, option
        assert all(option in listed[name] for name in changed), option


def test_options_that_make_no_sense_are_refused(daemon):
    yard = Map.create(daemon, size="3x3")
    for option in document_of(daemon.get("/v1/layers"))["options"]:
        name = option["name"]
        for value in [-1, "nan", "inf", "wide", "", 1e9, *([300] if "max_cells" in option else [])]:
            assert name in daemon.refusal(POINT, layers="cost", **{name: value})
            assert name in detail_of(yard.send(POINT, layers="cost", **{name: value}))
    assert yard.get()["version"] == 0
    assert "radius=3.2 or less" in daemon.refusal(POINT, layers="slope", radius=500)
    assert "radius" in detail_of(Map(daemon, "too-wide").call("PUT", radius=500))


def test_a_presets_lengths_bind_only_the_layers_that_read_them(daemon):
    options = {"preset": "car", "resolution": 0.001, "size": "3x3"}
    assert daemon.post(POINT, layers="max", **options).ok
    assert "larger cells" in daemon.refusal(POINT, layers="cost", **options)


AWKWARD = [
    {"preset": "car"},
    {"preset": "wheeled", "size": "333x129", "radius": 0.4, "sensor": "1,-2,0.3"},
    {"preset": "legged", "size": "130x70", "radius": 3.2, "max_slope": 0.1, "inflation_radius": 20},
    {"preset": "car", "resolution": 0.7, "bounds": "auto", "sensor": "1e12,-300,50"},
    {"preset": "car", "size": "1x200", "center": "6,0"},
    {"fill": 100, "start_radius": 100, "object_size": 1e6, "size": "200x1"},
    {"preset": "car", "size": "40x40", "center": "900,900"},
    {},
]


@pytest.mark.parametrize("options", AWKWARD, ids=str)
def test_the_same_bytes_in_any_order_on_any_backend(daemon, cpu_daemon, sweep, options):
    for points in (sweep, workloads.scatter(30_000, -12, 12)):
        for names in (f"{EVERY_LAYER},median,p5", "cost"):
            ours = layers(daemon, points[::-1], names, **options).view("u8")
            reference = layers(cpu_daemon, points, names, **options).view("u8")
            assert (ours != reference).sum(axis=(1, 2)).tolist() == [0] * len(ours), names


def test_a_layer_is_the_same_alone_and_through_a_window(daemon, sweep):
    together = GRID.layers(daemon, sweep, EVERY_LAYER, preset="legged")
    for name, whole in zip(EVERY_LAYER.split(","), together, strict=True):
        part = GRID.layers(daemon, sweep, name, preset="legged", window="0.05,-4.95,9.95,4.95")[0]
        assert_array_equal(part, whole[100:200, 150:250], name)


def test_the_order_of_the_layers_changes_none_of_a_real_sweep(daemon, clouds):
    body, names = (clouds / workloads.KITTI_SCAN).read_bytes(), EVERY_LAYER.split(",")
    car = {"fields": "xyzi", "preset": "car"}
    forwards, backwards = (layers(daemon, body, ",".join(order), **car) for order in (names, names[::-1]))
    assert_array_equal(forwards, backwards[::-1])


def test_a_map_of_a_drive(daemon):
    robot = Map.create(daemon, preset="wheeled", **GRID.options)
    for step in range(10):
        points, pose = lidar.sweep([*lidar.TERRAIN, lidar.BRANCH], 0.4 * step - 2, seed=step)
        robot.add(points, pose=pose, stamp=step / 10)

    def verdicts(x, y, **options):
        """In a box of the scene, which is turned against the grid."""
        along, across, _ = np.tensordot(lidar.TURN.T, [GRID.x, GRID.y, 0 * GRID.x], 1)
        inside = (along > x[0]) & (along < x[1]) & (across > y[0]) & (across < y[1])
        return robot.layer("occupancy", **options)[inside]

    assert (verdicts((-5, 5), (-0.7, 2.5)) == FREE).mean() > 0.999
    assert (verdicts((7, 9), (0, 1.5)) == FREE).all()  # Under the branch.
    assert (verdicts((0, 4), (-6.4, -4.6)) == FREE).mean() > 0.98  # On the slope.
    assert (verdicts((-4.8, -3.7), (-4.8, -4)) == FREE).mean() > 0.95  # Under the table.
    assert (verdicts((-4.8, -3.7), (-4.8, -4), robot_height=1) == BLOCKED).mean() > 0.95
    kerb = (-5, 5), (2.8, 3.2)
    assert all((verdicts((x, x + 0.15), kerb[1]) == BLOCKED).any() for x in np.arange(-5, 5, 0.15))
    assert (verdicts(*kerb, preset="legged") == FREE).mean() > 0.99
    assert (verdicts((-5, 5), (5.95, 6.05), preset="legged") == BLOCKED).all()  # The wall.


def test_every_read_of_a_map_sees_the_same_terrain(daemon, cpu_daemon, sweep):
    robot, twin = (Map.create(host, preset="car", **GRID.options) for host in (daemon, cpu_daemon))
    twin.add(sweep, stamp=0)
    answer = robot.add(sweep, stamp=0, layers="cost")
    assert robot.layers(EVERY_LAYER).tobytes() == twin.layers(EVERY_LAYER).tobytes()
    cost = robot.layer("cost")
    assert_array_equal(answer["layers"]["cost"], cost)
    assert_array_equal(robot.layer("cost", window="0.05,-4.95,9.95,4.95"), cost[100:200, 150:250])
    assert 0 < robot.get("/cell", at="0.05,4.55", layers="cost")["layers"]["cost"] == cost[195, 150]
    assert robot.content("/cells", format="nav2").startswith(b"map.yaml")


def test_a_copy_patched_with_since_stays_true(daemon):
    """One new point changes the cost of cells that it did not touch."""
    grid = Square(2)
    yard = Map.create(daemon, **grid.options)
    yard.add(grid.points(np.where(grid.box(0, 0, 0.1, 0.1), np.nan, 0.0)))
    copy = yard.layer("cost")
    yard.add([[0.05, 0.05, 0.5]])
    cells = yard.get("/cells", layers="cost", since=1)["cells"]
    copy[cells["row"], cells["col"]] = cells["cost"]
    assert (copy == 254).any()
    assert_array_equal(copy, yard.layer("cost"))


def test_a_map_keeps_its_terrain_options(start_daemon, tmp_path, sweep):
    first = start_daemon("--state-dir", tmp_path)
    options = {"preset": "car", "max_step": 0.3, **GRID.options}
    robot = Map.create(first, "robot", **options)
    robot.add(sweep)
    assert robot.get()["options"]["persist"] == "interval"
    before = robot.layer("cost")
    assert first.stop() == 0
    robot = Map(start_daemon("--state-dir", tmp_path), "robot")
    assert_array_equal(robot.layer("cost"), before)
    assert (robot.layer("cost", max_step=0.1) != before).any()
    assert robot.call("PUT", **{**options, "max_step": "0.30"}).status_code == 200
    assert "max_step" in detail_of(robot.call("PUT", **{**options, "max_step": 0.2}), 409)


def test_a_coarse_map_s_radius_is_judged_at_its_own_resolution(daemon):
    coarse = Map.create(daemon, resolution=1, size="50x50", radius=5)
    assert coarse.add(POINT, layers="slope", format="summary")["points"]["binned"] == 1
    assert "radius" in detail_of(coarse.send(POINT, radius=40))


def test_a_box_keeps_its_height_at_the_window_s_edge_and_beyond(start_daemon, tmp_path):
    grid = Square(10)
    yard = Map.create(start_daemon("--state-dir", tmp_path), **grid.options)
    yard.add(grid.points(np.where(grid.box(8, -1, 10, 1), 1.5, 0)), sensor="0,0,5")
    query = {"at": "9.85,0", "layers": "height,occupancy,distance"}
    for center in ("0.1,0", "0,0", "-30,0"):
        yard.post("/move", center=center)
        cell = yard.get("/cell", **query)["layers"]
        assert cell["height"] == pytest.approx(1.5, abs=0.01)
        assert cell["occupancy"] != FREE
        assert yard.get("/sample", **query)["layers"] == {name: [value] for name, value in cell.items()}
