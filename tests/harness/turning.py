"""A lidar that drives and turns at steady rates through a field of posts, one in each cell of a grid."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]
VELOCITY, SPIN = np.array([3.0, -1, 2]), np.array([0, 0, 2.0])  # A millisecond is 2 mm of height.
GRID: dict[str, Any] = {"resolution": 0.5, "bounds": "-10,-10,10,10"}
HEIGHTS = np.random.default_rng(0).uniform(-3, -2, (40, 40))
POSTS = np.column_stack([*(np.indices((40, 40))[::-1].reshape(2, -1) * 0.5 - 9.75), HEIGHTS.ravel()])
PERIOD = 0.1
OFFSETS = np.linspace(0, PERIOD, len(POSTS))  # When in a sweep each post is hit.


def motion_at(seconds: Any) -> tuple[Floats, Any]:
    return np.multiply.outer(seconds, VELOCITY), Rotation.from_rotvec(np.multiply.outer(seconds, SPIN))


def pose_at(seconds: float) -> list[float]:
    place, turn = motion_at(seconds)
    return [*place.tolist(), *turn.as_quat().tolist()]


def sweep(start: float, **columns: NDArray[Any]) -> NDArray[Any]:
    """The posts as the lidar sees them from `start` on, with further fields."""
    places, turns = motion_at(start + OFFSETS)
    seen = turns.inv().apply(POSTS - places).astype(np.float32)
    fields = {**dict(zip("xyz", seen.T, strict=True)), **columns}
    layout = [(name, values.dtype) for name, values in fields.items()]
    return np.asarray(np.rec.fromarrays(list(fields.values()), layout))


def assert_posts(highest: NDArray[Any]) -> None:
    np.testing.assert_allclose(highest, HEIGHTS, atol=2e-4)
