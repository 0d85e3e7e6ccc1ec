"""The filter of one cell, against its equations."""

import numpy as np
import pytest

from harness.gridmapd import detail_of
from harness.maps import Map

CELL = {"resolution": 1, "bounds": "0,0,1,1"}


def at(*heights):
    return [[0.5, 0.5, z] for z in heights]


def settled(daemon, height=0.0, **options):
    cell = Map.create(daemon, **CELL, **options)
    for _ in range(3):
        cell.add(at(height, height), stamp=0)
    return cell


def elevation(cell):
    return cell.layer("elevation")[0, 0]


def lidar_variance(offset):
    distance = np.linalg.norm(offset)
    upright = (offset[2] / distance) ** 2
    return 0.018**2 * upright + (0.0015 + 0.0006 * distance) ** 2 * (1 - upright)


def test_it_is_a_kalman_filter(daemon):
    cell = Map.create(daemon, **CELL, variance_growth=1e-4, noise_floor=0.02)
    sensor, height, variance = np.array([-10, 0.5, 2]), 0, np.inf
    for second, z in enumerate([0.01, -0.02, 0.03, 0.0, 0.015]):
        cell.add(at(z), stamp=second, sensor=sensor)
        noise = lidar_variance([0.5, 0.5, z] - sensor) + 0.02**2
        variance += 1e-4
        height, variance = (
            (height / variance + z / noise) / (1 / variance + 1 / noise),
            1 / (1 / variance + 1 / noise),
        )
    cell.add([], stamp=14)
    got = cell.layers("elevation,elevation_variance,age")[:, 0, 0]
    assert got == pytest.approx([height, variance + 10e-4, 10], rel=1e-3)


@pytest.mark.parametrize(
    ("noise", "deviation"), [("lidar", 0.018), ("depth", 0.010359), ("kinect", 0.006064)]
)
def test_noise_models_straight_down_from_two_metres(daemon, noise, deviation):
    cell = Map.create(daemon, **CELL, noise_floor=0)
    cell.add(at(0), sensor="0.5,0.5,2", noise=noise, stamp=0)
    assert cell.layer("elevation_variance")[0, 0] == pytest.approx(deviation**2, rel=1e-3)


def test_noise_does_not_lift_the_surface(daemon):
    field = Map.create(daemon, resolution=1, bounds="0,0,20,20")
    random = np.random.default_rng(1)
    field.add(np.column_stack([random.uniform(0, 20, (40000, 2)), random.normal(1, 0.02, 40000)]))
    assert field.layer("max").mean() > 1.04
    assert field.layer("elevation").mean() == pytest.approx(1, abs=0.002)


def test_a_speck_is_ignored_and_an_obstacle_is_not(daemon):
    cell = settled(daemon)
    cell.add(at(0, 3), stamp=0)
    assert elevation(cell) == 0
    cell.add(at(0), stamp=0)
    cell.add(at(-2), stamp=0)
    assert elevation(cell) == 0
    cell.add(at(1, 1), stamp=0)
    assert elevation(cell) == 1


def test_a_lone_point_counts_when_it_comes_again(daemon):
    cell = settled(daemon)
    for z in (1, 0, 1):
        cell.add(at(z), stamp=0)
    assert elevation(cell) == 1


def test_a_wall_keeps_its_top_while_its_foot_is_seen(daemon):
    cell = Map.create(daemon, **CELL)
    cell.add(at(*np.linspace(0, 2, 200)), stamp=0)
    for _ in range(12):
        cell.add(at(*np.linspace(0, 1, 100)), stamp=0)
    assert elevation(cell) == pytest.approx(2, abs=0.03)


def test_ground_that_has_sunk_is_followed(daemon):
    cell = settled(daemon, 1.0)
    heights = [(cell.add(at(0.5), stamp=0), elevation(cell))[1] for _ in range(3)]
    assert heights == [1, 1, 0.5]


def test_a_ceiling_moves_with_the_sensor(daemon):
    cell = Map.create(daemon, **CELL, ceiling=1)
    answer = cell.add(at(-1, 1.5), pose="0,0,10,0,0,0,1")
    assert answer["points"]["filtered"] == 1
    assert elevation(cell) == 9


def test_old_cells_are_forgotten(daemon):
    strip = Map.create(daemon, resolution=1, bounds="0,0,3,1", max_age=10)
    for x, stamp in ((0, 100), (1, 105), (2, 110)):
        strip.add([[x, 0, 1]], stamp=stamp)
    assert strip.layer("age").tolist() == [[10, 5, 0]]
    strip.add([[0, 0, 7]], stamp=116)
    assert strip.get("/cells", layers="count,min")["layers"] == {"count": [[1, 0, 1]], "min": [[7, None, 1]]}
    assert "dropped" in strip.add([[1, 0, 1]], stamp=50)["warnings"][0]
    assert strip.layer("count").tolist() == [[1, 0, 1]]


def test_a_merge_leaves_out_cells_older_than_max_age(daemon):
    old = Map.create(daemon, resolution=1, bounds="0,0,2,1")
    old.add([[0, 0, 5]], stamp=1)
    old.add([[1, 0, 6]], stamp=95)
    strip = Map.create(daemon, resolution=1, bounds="0,0,2,1", max_age=10)
    strip.add([[0, 0, 1]], stamp=100)
    strip.post("/state", old.content("/state"))
    assert strip.get("/cells", layers="count,max")["layers"] == {"count": [[1, 1]], "max": [[1, 6]]}


def test_without_stamps_time_goes_on_from_the_newest(daemon):
    strip = Map.create(daemon, resolution=1, bounds="0,0,2,1")
    strip.add([[0, 0, 1]], stamp=5)
    strip.add([[1, 0, 1]])
    assert 5 < strip.get()["stamp"] < 100
    assert "seconds" in detail_of(strip.send([[0, 0, 1]], stamp=1.7e18))
