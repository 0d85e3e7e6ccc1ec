"""Ground in thin surveys, under classed points, and between a sensor's rings."""

import io

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness.maps import Map
from harness.terrain import BLOCKED, FREE, Square

LAND = {
    "plane": lambda x, y: 0.36 * x,
    "ridge": lambda x, y: -0.36 * abs(x),
    "hills": lambda x, y: 3 * np.sin(x / 6) * np.cos(y / 8),
    "dike": lambda x, y: np.clip(4 - 0.5 * abs(y), 0, 3),
}


@pytest.mark.parametrize("resolution", [1, 0.5, 0.2])
@pytest.mark.parametrize("land", LAND)
def test_thinly_sampled_land_is_all_ground_but_for_a_house(daemon, land, resolution):
    grid, (x, y) = Square(40, resolution), np.random.default_rng(2).uniform(-40, 40, (2, 6400))
    on_house = (abs(x - 20) < 4) & (abs(y - 20) < 5)
    points = np.column_stack([x, y, np.where(on_house, LAND[land](20.0, 20.0) + 7, LAND[land](x, y))])
    error = abs(grid.layers(daemon, points, "ground", fill=20)[0] - LAND[land](grid.x, grid.y))
    assert np.mean(error[grid.box(-37, -37, 37, 37)] < 0.4) > 0.99
    assert error[grid.box(16, 15, 24, 25)].max() < 1


def classed(points, classes):
    laspy = pytest.importorskip("laspy", reason="NO laspy")
    survey = laspy.LasData(laspy.LasHeader(point_format=6, version="1.4"))
    survey.header.scales = [0.001] * 3
    survey.x, survey.y, survey.z = points.T
    survey.classification = classes
    survey.intensity = np.arange(len(points)) % 100
    survey.write(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("on_a_map", [False, True])
def test_noise_counts_as_points_and_not_as_terrain(daemon, on_a_map):
    grid = Square(20, 1)
    heights = np.where(grid.box(5, 5, 7, 7), np.nan, 0)
    noise = np.where(grid.box(-9, -9, 9, 9), -22, np.where(grid.box(10, 10, 14, 14), 60, np.nan))
    points = grid.points(heights, noise)
    body = classed(points, np.select([points[:, 2] < 0, points[:, 2] > 0], [7, 18], 1))
    names = "ground,filled,count,min,intensity"
    if on_a_map:
        target = Map.create(daemon, fill=4, **grid.options)
        target.add(body)
        found = target.layers(names)
    else:
        found = grid.layers(daemon, body, names, fill=4)
    assert_allclose(found[:2], 0, atol=1e-9)
    assert found[2].sum() == len(points)
    assert_array_equal(found[2:], grid.layers(daemon, body, "count,min,intensity"))


def test_points_classed_as_ground_are_not_filtered(daemon):
    grid = Square(20, 1)
    heights = 6.0 * grid.box(0, 0, 3, 3) - 4 * grid.box(-8, -8, -7, -7)
    body = classed(grid.points(heights, heights + 2), np.repeat([2, 5], heights.size))
    assert_allclose(grid.layers(daemon, body, "ground", classes=2)[0], heights)
    assert_allclose(grid.layers(daemon, body, "ground")[0], 0, atol=1e-9)


def test_one_batch_of_ground_makes_no_ground_of_a_map_s_roofs(daemon):
    grid = Square(20, 1)
    roof = grid.box(0, 0, 4, 4)
    target, bare = (Map.create(daemon, **own, **grid.options) for own in ({}, {"classes": 2}))
    target.add(classed(grid.points(6.0 * roof), np.full(roof.size, 6)))
    answer = target.send(classed(np.array([[-9.5, -9.5, 0]]), [2]), classes=2, layers="ground", format="npy")
    assert_allclose(np.load(io.BytesIO(answer.content)), 0, atol=1e-6)
    assert_allclose(target.layer("ground"), 0, atol=1e-6)
    bare.add(classed(grid.points(6.0 * roof), np.full(roof.size, 2)))
    assert_allclose(bare.layer("ground"), 6.0 * roof, atol=1e-6)


STREET, EYE = Square(30), 2
CAR = {"preset": "car", "sensor": [0, 0, EYE], **STREET.options}


def rings(degrees):
    """On level ground."""
    turn, away = np.meshgrid(np.radians(np.arange(0, 360, 0.2)), EYE / np.tan(np.radians(degrees)))
    return np.column_stack([(away * np.cos(turn)).ravel(), (away * np.sin(turn)).ravel(), 0 * away.ravel()])


def lane(near, far):
    return STREET.box(near, -1, far, 1)


def test_a_gap_between_neighbouring_beams_may_be_wider_than_fill(daemon):
    points = rings(np.arange(4, 25))  # The last gaps are 3.8 and 5.7 m.
    assert (
        STREET.layers(daemon, points, "occupancy", preset="car", sensor=[0, 0, EYE])[0][lane(0, 28)] == FREE
    ).all()
    assert np.isnan(STREET.layers(daemon, points, "filled", fill=2)[0][lane(20, 22)]).all()


def test_a_gap_in_which_a_beam_was_lost_is_not(daemon):
    """A canal, whose water returns nothing. From afar it falls between two beams."""
    target = Map.create(daemon, align=False, **CAR)
    for stamp, x in enumerate([-7, 0, -7]):
        points = rings(np.arange(4, 25))
        points[:, 0] += x
        target.add(points[abs(points[:, 0] - 13.7) > 1.2], sensor=[x, 0, EYE], stamp=stamp / 10)
        is_free = target.layer("occupancy")[lane(13, 14.5)] == FREE
        assert is_free.all() if stamp == 0 else not is_free.any()


def test_a_wall_behind_a_hedge_is_no_ground(daemon):
    y, z = (each.ravel() for each in np.meshgrid(np.arange(-3, 3, 0.02), np.arange(0.9, 1.9, 0.1)))
    road = rings(np.arange(10, 25, 0.5))
    points = np.vstack([road, np.column_stack([np.full_like(y, 18.05), y, z])])
    ground, occupancy = STREET.layers(daemon, points, "ground,occupancy", preset="car", sensor=[0, 0, EYE])
    assert_allclose(ground[lane(18, 18.1)], 0, atol=0.02)
    assert (occupancy[lane(18, 18.1)] == BLOCKED).all()


def test_a_low_sensor_vouches_for_no_wide_gap(daemon):
    points = rings([3, 5, 7, 9, 11, 13, 15]) * 0.3  # From 0.6 m, the last two are at 6.9 and 11.4 m.
    occupancy = STREET.layers(daemon, points, "occupancy", preset="wheeled", sensor=[0, 0, 0.3 * EYE])[0]
    assert (occupancy[lane(0, 4.5)] == FREE).all()
    assert not (occupancy[lane(7.2, 11)] == FREE).any()
