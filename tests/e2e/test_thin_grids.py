"""Terrain on grids that are far longer than wide. bench/shapes.py times them."""

import io

import numpy as np
import pytest
from scipy import ndimage

LENGTH = 70_000


def layers_of(daemon, points, is_tall, width, length, sensor, **options):
    """As if the grid lay along x."""
    order = [1, 0, 2] if is_tall else [0, 1, 2]
    answer = daemon.answer(
        points[:, order].astype("f4"),
        fields="xyz",
        resolution=1,
        bounds=(0, 0, *np.array([length, width])[order[:2]]),
        sensor=np.array(sensor)[order],
        format="npy",
        dtype="float64",
        **options,
    )
    layers = np.load(io.BytesIO(answer))
    return layers.transpose(0, 2, 1) if is_tall else layers


def floor(length, width):
    x, y = np.mgrid[:length, :width].reshape(2, -1) + 0.5
    return np.column_stack([x, y, 0 * x])


@pytest.mark.parametrize("is_tall", [False, True])
@pytest.mark.parametrize("posts", [[3], [LENGTH - 2], [100, 40_000, 40_007]])
def test_distance_is_exact_along_any_length(daemon, is_tall, posts):
    points = np.vstack([floor(LENGTH, 4), [[x + 0.5, x % 4 + 0.5, 0.6] for x in posts]])
    occupancy, distance = layers_of(
        daemon, points, is_tall, 4, LENGTH, (0, 0, 1), layers="occupancy,distance"
    )
    assert all(occupancy[x % 4, x] == 100 for x in posts)
    np.testing.assert_allclose(distance, ndimage.distance_transform_edt(occupancy != 100), rtol=1e-12)


@pytest.mark.parametrize("is_tall", [False, True])
@pytest.mark.parametrize("aside", [5.5, 0.5, -40])
def test_every_cell_behind_a_far_wall_is_hidden(daemon, is_tall, aside):
    """Filling would close the gaps behind the walls, if a ray missed them."""
    points, walls = floor(4000, 10), [150, 900, 3500]
    points = points[~np.isin(points[:, 0] // 1, np.add.outer(walls, [1, 2, 3, 4]))]
    points = np.vstack([points, [[x + 0.5, y + 0.5, 0.9] for x in walls for y in range(10)]])
    (occupancy,) = layers_of(daemon, points, is_tall, 10, 4000, (0.5, aside, 0.5), layers="occupancy", fill=6)
    assert all((occupancy[2:, x : x + 5] != 0).all() for x in walls)
    assert (occupancy[:, 1000:3400] == 0).all()
