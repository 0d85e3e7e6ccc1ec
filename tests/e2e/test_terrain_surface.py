"""Filling, shape and ground, on surfaces whose answers are known."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness.terrain import SHAPE, Square

GRID = Square(8)
X, Y = GRID.x, GRID.y
TILTED = 0.05 * X - 0.1 * Y - 2


def without(mask, surface):
    return np.where(mask, np.nan, surface)


@pytest.mark.parametrize("radius", [0, 0.3, 3.2])
@pytest.mark.parametrize(("east", "north"), [(0, 0), (0.3, -0.1), (-2, 5)])
def test_a_plane_with_holes_and_edges(daemon, east, north, radius):
    holes = np.random.default_rng(1).random(X.shape) < 0.2
    points = GRID.points(without(holes, east * X + north * Y + 900))
    *tilt, roughness, _ = GRID.layers(daemon, points, SHAPE, radius=radius)
    known = ~np.isnan(roughness)
    assert not known[holes].any()
    assert known[~holes].mean() > 0.99
    normal = np.array([-east, -north, 1]) / np.sqrt(east**2 + north**2 + 1)
    for layer, value in zip(tilt, [np.degrees(np.arccos(normal[2])), *normal], strict=True):
        assert_allclose(layer[known], value, atol=1e-8)
    assert roughness[known].max() < 1e-6


def test_too_little_to_tell_is_null(daemon):
    lone, line = [[0.05, 3.05, 1]], [[x, 0.05, x] for x in X[0]]
    *fitted, step = GRID.layers(daemon, np.array(lone + line), SHAPE)
    assert np.isnan(fitted).all()
    assert np.isnan(step[Y > 1]).all()


def test_a_sphere(daemon):
    z = np.sqrt(400 - X**2 - Y**2)
    slope, *normal = GRID.layers(daemon, GRID.points(z), "slope,normal_x,normal_y,normal_z")[:, 1:-1, 1:-1]
    assert_allclose(normal, np.array([X, Y, z])[:, 1:-1, 1:-1] / 20, atol=1e-4)
    assert_allclose(slope, np.degrees(np.arccos(z / 20))[1:-1, 1:-1], atol=0.005)


def test_slope_is_gdaldems(daemon, tool, tmp_path):
    z = np.sin(X) * np.cos(0.7 * Y) + 0.1 * X
    header = "ncols 160\nnrows 160\nxllcorner -8\nyllcorner -8\ncellsize 0.1"
    np.savetxt(tmp_path / "z.asc", z[::-1], header=header, comments="")
    subprocess.run(
        [tool("gdaldem"), "slope", "-q", "-of", "ENVI", "z.asc", "slope.raw"], cwd=tmp_path, check=True
    )
    theirs = np.fromfile(tmp_path / "slope.raw", "f4").reshape(X.shape)[::-1]
    assert_allclose(
        GRID.layers(daemon, GRID.points(z), "slope")[0, 1:-1, 1:-1], theirs[1:-1, 1:-1], atol=1e-3
    )


@pytest.mark.parametrize("reach", [1, 4])
def test_roughness_is_the_distance_from_a_least_squares_plane(daemon, reach):
    z = 0.8 * X + np.random.default_rng(2).normal(0, 0.03, X.shape)
    roughness = GRID.layers(daemon, GRID.points(z), "roughness", radius=reach / 10)[0]
    taper = reach + 1 - np.abs(np.arange(-reach, reach + 1))
    root = np.sqrt(np.outer(taper, taper).ravel())
    for row, col in [(20, 20), (31, 127), (32, 128), (150, 9)]:
        x, y, heights = (
            a[row - reach : row + reach + 1, col - reach : col + reach + 1].ravel() for a in (X, Y, z)
        )
        plane, squares, *_ = np.linalg.lstsq((np.array([x, y, x**0]) * root).T, heights * root, rcond=None)
        distance = np.sqrt(squares[0] / (root**2).sum() / (1 + plane[0] ** 2 + plane[1] ** 2))
        assert roughness[row, col] == pytest.approx(distance, rel=1e-6)


@pytest.mark.parametrize("radius", [0.1, 0.5])
@pytest.mark.parametrize("across", [X, Y], ids=["x", "y"])
def test_a_step_shows_within_the_radius(daemon, across, radius):
    step = GRID.layers(daemon, GRID.points(0.25 * (across > 0)), "step", radius=radius)[0]
    assert_allclose(step, 0.25 * (np.abs(across) < radius), atol=1e-12)


def test_a_plane_has_no_step(daemon):
    assert GRID.layers(daemon, GRID.points(0.7 * X - 0.4 * Y), "step").max() < 1e-9


def test_gaps_up_to_fill_are_closed_and_no_others(daemon):
    narrow, wide, beyond = GRID.box(-5, -9, -4, 9), GRID.box(0, -9, 1.1, 9), X > 7.5
    points = GRID.points(without(narrow | wide | beyond, TILTED))
    filled, slope = GRID.layers(daemon, points, "filled,slope", fill=1)
    assert_allclose(filled, without(wide | beyond, TILTED), atol=1e-9)
    assert_allclose(slope[narrow], np.degrees(np.arctan(np.hypot(0.05, 0.1))), atol=1e-6)
    assert_array_equal(GRID.layers(daemon, points, "filled")[0], without(narrow | wide | beyond, TILTED))


def test_the_blind_spot_is_the_plane_around_the_sensor(daemon):
    away = np.hypot(X - 2, Y + 1)
    points = GRID.points(without(away < 3.5, TILTED), np.where(GRID.box(5.6, -2, 6.4, 0), 0.0, np.nan))
    filled = GRID.layers(daemon, points, "filled", start_radius=3, sensor="2,-1,0")[0]
    assert_allclose(filled[away < 3], TILTED[away < 3], atol=0.01)
    assert np.isnan(filled[(away > 3) & (away < 3.5)]).all()


@pytest.mark.parametrize("resolution", [0.1, 0.25, 0.5])
def test_ground_goes_on_under_a_car_and_a_tree(daemon, resolution):
    grid = Square(12, resolution)
    bare = 0.05 * grid.x + 0.03 * grid.y - 2
    car, crown = grid.box(2, 2, 6.5, 4), np.hypot(grid.x + 5, grid.y + 4) < 3
    points = grid.points(bare + 1.5 * car, without(~crown, bare + 6))
    ground, height = grid.layers(daemon, points, "ground,height")
    assert_allclose(ground, bare, atol=0.05)
    assert_allclose(height, 1.5 * car + 6 * crown, atol=0.05)


@pytest.mark.parametrize("depth", [0.5, 3, 40])
@pytest.mark.parametrize("alone", [False, True], ids=["under the road", "alone in its cell"])
def test_a_ghost_does_not_dent_the_ground(daemon, depth, alone):
    spot = GRID.box(3, 3, 3.1, 3.1)
    points = GRID.points(without(spot & alone, TILTED), without(~spot, TILTED - depth))
    ground, occupancy = GRID.layers(daemon, points, "ground,occupancy", preset="wheeled")
    assert_allclose(ground, TILTED, atol=0.05)
    assert not occupancy.any()
