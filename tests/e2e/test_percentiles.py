"""Medians and percentiles, against NumPy to the last bit."""

import numpy as np
import pytest

from harness import workloads
from harness.gridmapd import detail_of
from harness.maps import Map
from harness.terrain import Square, layers

PERCENTS = [0, 5, 33.3, 50, 95, 99.9, 100]
NAMES = ",".join(["median", *(f"p{percent}" for percent in PERCENTS)])
GRID = Square(4, 0.5)


def expected(points, column=2):
    points = points[np.isfinite(points).all(axis=1) & (np.abs(points[:, :2]) < 4).all(axis=1)].astype(float)
    cells = np.ravel_multi_index(GRID.cells_of(points), GRID.x.shape)
    answer = np.full((1 + len(PERCENTS), GRID.x.size), np.nan)
    for cell in np.unique(cells):
        values = points[cells == cell, column]
        answer[:, cell] = [np.median(values), *np.percentile(values, PERCENTS)]
    return answer.reshape(-1, *GRID.x.shape)


@pytest.mark.parametrize("count", [1, 700, 1_200_000])
def test_they_are_numpys(daemon, count):
    """The largest comes in several chunks, and has a crowded cell."""
    points = np.random.default_rng(count).normal(0, 2, (count, 3))
    points[::3, 2] = points[::3, 2].round()
    points[1::5, :2] = 0.1
    points[50::97, 2] = np.nan
    np.testing.assert_array_equal(GRID.layers(daemon, points, NAMES), expected(points))


def test_they_follow_filters_pose_and_automatic_bounds(daemon):
    points = workloads.scatter(20_000, -3.99, 3.99).astype(float)[:, :3]
    moved = points + np.array([0, 0, 1])
    kept = moved[(moved[:, 2] <= 2) & (np.linalg.norm(points, axis=1) >= 1)]
    options = {"bounds": "auto", "resolution": 0.5, "pose": "0,0,1,0,0,0,1", "zmax": 2, "min_range": 1}
    np.testing.assert_array_equal(layers(daemon, points, NAMES, **options), expected(kept))


def test_they_are_of_the_chosen_value_and_window(daemon):
    cloud = workloads.scatter(5000)
    got = layers(
        daemon,
        cloud.tobytes(),
        NAMES,
        fields="xyzi",
        value="intensity",
        window="-3.9,0.1,-0.1,3.9",
        **GRID.options,
    )
    np.testing.assert_array_equal(got, expected(cloud, column=3)[:, 8:, :8])


def test_no_points_give_nulls(daemon):
    assert daemon.rasterize([], size="2x1", layers="median")["layers"] == {"median": [[None, None]]}


@pytest.mark.parametrize("name", ["p101", "p-1", "p5.5.5", "p1e1", "p."])
def test_other_names_are_refused(daemon, name):
    assert "p0 to p100" in daemon.refusal([[0, 0, 0]], layers=name)


def test_a_map_refuses_them_and_stays_as_it_was(daemon):
    yard = Map.create(daemon, size="4x4")
    assert "/v1/rasterize" in detail_of(yard.send([[0, 0, 0]], layers="median"))
    assert "p95" in detail_of(yard.call("GET", "/cells", layers="p95"))
    assert yard.get()["version"] == 0
