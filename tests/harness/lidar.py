"""A street for the simulated lidar, whose heights are known."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulator.world import LIDAR16, LIDAR64, Box, block, height, path

Floats = NDArray[np.float64]
YAW = 0.2  # The scene is turned, so that no edge lies along the cells.
TURN = np.array([[np.cos(YAW), -np.sin(YAW), 0], [np.sin(YAW), np.cos(YAW), 0], [0, 0, 1]])


GROUND = Box((-60, 60), (-60, 60), (-1, 0))
KERB = Box((-12, 14), (3, 6), (0, 0.15))
WALL = Box((-12, 14), (6, 6.3), (0, 1.5))
GRAZED_WALL = Box((4, 14), (-1.3, -1.1), (0, 1.4))
SLOPE = Box((-1, 5), (-7, -4), (-1, 0), slope=0.15)
STAIRS = [Box((-9, -6 - 0.4 * step), (-2, 1), (0, 0.17 * (step + 1))) for step in range(5)]
POLE = Box((6, 6.12), (2, 2.12), (0, 1.6))
TABLE = Box((-5, -3.5), (-5, -3.8), (0.7, 0.75))
BRANCH = Box((7, 9), (0, 5), (2.6, 2.9))
TERRAIN = [GROUND, KERB, WALL, GRAZED_WALL, SLOPE, *STAIRS, POLE, TABLE]


def walker_at(x: float, y: float) -> Any:
    return block(x, y, 0.4, 0.5, 1.75)


def sweep(
    boxes: list[Any], x: float, seed: int, z: float = 1.7, beams: int = 64, turn_steps: int = 1024
) -> tuple[NDArray[np.float32], list[float]]:
    """Points in the sensor's frame, and its pose. Noise is 2 cm along a beam, and 1 cm more each way."""
    random = np.random.default_rng(seed)
    sensor = (LIDAR64 if beams > 16 else LIDAR16)._replace(beams=beams, columns=turn_steps, noise=0.02)
    points = sensor.sweep(boxes, path(x=x, z=z), 0, random, skew=False)[:, :3]
    points += random.normal(0, 0.01, points.shape)
    return points, [*(TURN @ [x, 0, z]), 0, 0, np.sin(YAW / 2), np.cos(YAW / 2)]


def heights(boxes: list[Any], half_side: float, resolution: float) -> Floats:
    """The true top at the cell centres of a square around 0,0."""
    centres = np.arange(-half_side, half_side - resolution / 2, resolution) + resolution / 2
    east, north = np.meshgrid(centres, centres)
    x, y = TURN[0, 0] * east + TURN[1, 0] * north, TURN[0, 1] * east + TURN[1, 1] * north
    return np.asarray(height(boxes, x, y))
