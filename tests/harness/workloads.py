"""Clouds of float32 x, y, z and intensity: small ones for tests, and the five standard workloads."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Cloud = NDArray[np.float32]

POINTS = 2_000_000
KITTI_SCAN = "kitti-000000.bin"
FROM_SCAN = ("lidar", "shuffled")
SQUARES = {"uniform": (-30, 30), "patch": (0, 3.2), "one cell": (0.01, 0.09)}
STANDARD = (*FROM_SCAN, *SQUARES)


def scatter(count: int, low: float = -5, high: float = 5, seed: int = 1) -> Cloud:
    """Uniform over a square, with z in [-2, 2) and intensity in [0, 1)."""
    corners = [low, low, -2, 0], [high, high, 2, 1]
    return np.random.default_rng(seed).uniform(*corners, (count, 4)).astype(np.float32)


def drive(scan_path: Path) -> Cloud:
    """One scan over and over, sweep k turned by 0.01k rad about z and moved 0.1k along x."""
    scan = np.fromfile(scan_path, "<f4").reshape(-1, 4)
    sweep, point = np.divmod(np.arange(POINTS), len(scan))
    cloud = scan[point]
    ground = (cloud[:, 0] + 1j * cloud[:, 1]) * np.exp(0.01j * sweep) + 0.1 * sweep
    cloud[:, 0], cloud[:, 1] = ground.real, ground.imag
    return cloud


def standard(name: str, clouds: Path | None = None) -> Cloud:
    """Those in FROM_SCAN need the folder that holds KITTI_SCAN."""
    if name in SQUARES:
        return scatter(POINTS, *SQUARES[name])
    assert clouds is not None
    lidar = drive(clouds / KITTI_SCAN)
    return lidar[np.random.default_rng(1).permutation(POINTS)] if name == "shuffled" else lidar
