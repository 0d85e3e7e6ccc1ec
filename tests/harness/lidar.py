"""A simulated lidar over ground whose heights are known."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
YAW = 0.2  # The scene is turned, so that no edge lies along the cells.
TURN = np.array([[np.cos(YAW), -np.sin(YAW), 0], [np.sin(YAW), np.cos(YAW), 0], [0, 0, 1]])


@dataclass(frozen=True)
class Block:
    """A box whose top rises by `grade` along x."""

    x: tuple[float, float]
    y: tuple[float, float]
    z: tuple[float, float]
    grade: float = 0

    def top(self, x: Floats, y: Floats) -> Floats:
        inside = (x >= self.x[0]) & (x <= self.x[1]) & (y >= self.y[0]) & (y <= self.y[1])
        return np.where(inside, self.z[1] + self.grade * (x - self.x[0]), -np.inf)

    def hit(self, origin: Floats, rays: Floats) -> Floats:
        """The distance along each ray, a column of `rays`, or infinity."""
        normals = np.array([[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [-self.grade, 0, 1]])
        limits = [
            -self.x[0],
            self.x[1],
            -self.y[0],
            self.y[1],
            -self.z[0],
            self.z[1] - self.grade * self.x[0],
        ]
        pace = (
            np.array([-rays[0], rays[0], -rays[1], rays[1], -rays[2], rays[2] - self.grade * rays[0]]) + 1e-30
        )
        reach = (limits - normals @ origin)[:, None] / pace
        enter, leave = np.where(pace < 0, reach, 0).max(axis=0), np.where(pace > 0, reach, np.inf).min(axis=0)
        return np.where((enter < leave) & (enter > 0), enter, np.inf)


GROUND = Block((-60, 60), (-60, 60), (-1, 0))
KERB = Block((-12, 14), (3, 6), (0, 0.15))
WALL = Block((-12, 14), (6, 6.3), (0, 1.5))
GRAZED_WALL = Block((4, 14), (-1.3, -1.1), (0, 1.4))
SLOPE = Block((-1, 5), (-7, -4), (-1, 0), grade=0.15)
STAIRS = [Block((-9, -6 - 0.4 * step), (-2, 1), (0, 0.17 * (step + 1))) for step in range(5)]
POLE = Block((6, 6.12), (2, 2.12), (0, 1.6))
TABLE = Block((-5, -3.5), (-5, -3.8), (0.7, 0.75))
BRANCH = Block((7, 9), (0, 5), (2.6, 2.9))
TERRAIN = [GROUND, KERB, WALL, GRAZED_WALL, SLOPE, *STAIRS, POLE, TABLE]


def walker_at(x: float, y: float) -> Block:
    return replace(GROUND, x=(x - 0.2, x + 0.2), y=(y - 0.25, y + 0.25), z=(0, 1.75))


def sweep(
    blocks: list[Block], x: float, seed: int, height: float = 1.7, beams: int = 64, turn_steps: int = 1024
) -> tuple[NDArray[np.float32], list[float]]:
    """Points in the sensor's frame, and its pose. Noise is 2 cm along a beam, and 1 cm more each way."""
    random = np.random.default_rng(seed)
    up = np.radians(np.linspace(-25, 15, beams) if beams > 16 else np.linspace(-15, 15, beams))
    around, up = (
        a.ravel() for a in np.meshgrid((np.arange(turn_steps) + random.random()) * 2 * np.pi / turn_steps, up)
    )
    rays = np.column_stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)])
    origin = np.array([x, 0, height])
    distance = np.min([block.hit(origin, rays.T.copy()) for block in blocks], axis=0)
    rays, distance = rays[distance < 60], distance[distance < 60]
    points = rays * (distance + random.normal(0, 0.02, len(rays)))[:, None] + random.normal(
        0, 0.01, rays.shape
    )
    return points.astype(np.float32), [*(TURN @ origin), 0, 0, np.sin(YAW / 2), np.cos(YAW / 2)]


def heights(blocks: list[Block], half_side: float, resolution: float) -> Floats:
    """The true top at the cell centres of a square around 0,0."""
    centres = np.arange(-half_side, half_side - resolution / 2, resolution) + resolution / 2
    east, north = np.meshgrid(centres, centres)
    x, y = TURN[0, 0] * east + TURN[1, 0] * north, TURN[0, 1] * east + TURN[1, 1] * north
    return np.asarray(np.max([block.top(x, y) for block in blocks], axis=0))
