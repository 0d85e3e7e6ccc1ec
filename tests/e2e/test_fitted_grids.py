"""resolution=auto and crop."""

import numpy as np
import pytest

from harness import terrain
from harness.gridmapd import detail_of
from harness.maps import Map

ASKED = {"fields": "x:f64,y:f64,z:f64", "resolution": "auto", "layers": "count"}


def cloud(width, height, count):
    return np.random.default_rng(1).uniform(0, 1, (count, 3)) * [width, height, 1] + [500_000, 5_000_000, 0]


@pytest.mark.parametrize(
    ("width", "height", "count", "size"),
    [
        (100, 100, 10_000, 1),
        (100, 100, 250_000, 0.2),
        (0.1, 0.1, 10_000, 0.001),
        (3e5, 3e5, 10_000, 5000),
        (1000, 10, 10_000, 1),
        (5000, 0, 100_000, 5),
        (16, 16, 4, 1),
        (0, 0, 1, 0.1),
    ],
)
def test_the_size_suits_the_cloud(daemon, width, height, count, size):
    points = cloud(width, height, count)
    answer = daemon.rasterize(points, **ASKED)
    assert (answer["grid"]["resolution"], answer["points"]["binned"]) == (size, count)
    assert answer == daemon.rasterize(points[::-1], **{**ASKED, "resolution": size}, bounds="auto")


def test_with_bounds_a_size_or_no_points(daemon):
    points = cloud(100, 100, 10_000)
    grid = daemon.rasterize(points, **ASKED, bounds=(500_000, 5_000_000, 500_050, 5_000_020))["grid"]
    assert grid == {"origin": [500_000, 5_000_000], "resolution": 1, "width": 50, "height": 20}
    answer = daemon.rasterize(points, **ASKED, size="30x300")
    assert (answer["grid"]["resolution"], answer["grid"]["width"], answer["points"]["binned"]) == (
        5,
        30,
        10_000,
    )
    assert daemon.rasterize([], resolution="auto")["grid"]["width"] == 1


def test_it_stays_within_the_limit_and_is_not_for_maps(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_cells = 1000\n")
    assert daemon.rasterize(cloud(100, 100, 10_000), **ASKED)["grid"]["resolution"] == 5
    assert "resolution=auto" in detail_of(Map(daemon, "a").call("PUT", resolution="auto"))


def test_a_crop_is_a_part_of_a_grid_of_any_size(daemon):
    points, part = cloud(100, 100, 10_000), (500_020, 5_000_030, 500_060, 5_000_050)
    whole = {"resolution": 0.7, "bounds": (499_990.1, 4_999_990.1, 500_110, 5_000_110)}
    want = terrain.layers(daemon, points, "count,max", **whole, window=part)
    vast = {**whole, "bounds": (499_990.1, 4_999_990.1, 9e6, 9e6)}
    np.testing.assert_array_equal(terrain.layers(daemon, points, "count,max", **vast, crop=part), want)
    assert "crop" in daemon.refusal([], **vast, crop=(0, 0, 9e6, 9e6), status=413)
    assert "crop" in daemon.refusal([], **whole, crop=(0, 0, 1, 1))
