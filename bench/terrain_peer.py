"""The chain from heights to cost, as it is written with array libraries: SciPy on a CPU, or CuPy on a GPU.

It has the daemon's stages, each in the cheapest form that the library offers, and works in float32.
"""

import importlib
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # NumPy's or CuPy's.
BLOCK = 5  # Cells along the side of the blocks that the ground is found on.
HIGH = 1e4  # Stands in for an empty cell where a filter takes the least.


@dataclass(frozen=True)
class Robot:
    """In metres and degrees, under the names of the daemon's options."""

    fill: float = 2
    start_radius: float = 5
    max_slope: float = 20
    max_step: float = 0.14
    max_roughness: float = 0.08
    robot_height: float = 2
    robot_radius: float = 0.9
    inflation_radius: float = 2
    cost_scaling_factor: float = 2


class Chain:
    """For square grids with the sensor at the centre, at height 0. What follows from that is made once."""

    def __init__(self, on_gpu: bool, side: int, resolution: float, robot: Robot) -> None:
        self.xp: Any = importlib.import_module("cupy" if on_gpu else "numpy")
        self.ndimage: Any = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
        self.on_gpu, self.resolution, self.robot = on_gpu, resolution, robot
        xp, half = self.xp, side // 2
        centres = xp.arange(side, dtype="float32") - (half - 0.5)
        self.x, self.y = xp.meshgrid(centres, centres)
        reach = xp.hypot(self.x, self.y)
        self.blind = reach * resolution <= robot.start_radius
        self.around = xp.flatnonzero(reach * resolution <= 1.5 * robot.start_radius)
        terms = [xp.ones_like(self.x), self.x, self.y]
        self.terms = xp.stack([term.ravel()[self.around] for term in terms])

        rays, self.steps = 4 * side, xp.arange(1, int(half * 1.42) + 1, dtype="float32")
        angles = xp.arange(rays)[None, :] * (2 * xp.pi / rays)
        cols, rows = (
            xp.clip(xp.floor(half + self.steps[:, None] * turn(angles)), 0, side - 1).astype("int64")
            for turn in (xp.cos, xp.sin)
        )
        self.cell_of_step = rows * side + cols
        ray = xp.rint(xp.arctan2(self.y, self.x) * (rays / (2 * xp.pi))).astype("int64") % rays
        self.step_of_cell = xp.clip(reach.astype("int64") - 2, 0, len(self.steps) - 1) * rays + ray
        self.reach = reach

    def nearest(self, values: Array, missing: Array) -> tuple[Array, Array]:
        """The nearest value that is not missing, and how many cells away it is."""
        away, index = self.ndimage.distance_transform_edt(missing, return_indices=True)
        return values[index[0], index[1]], away

    def ground(self, min_z: Array) -> Array:
        """A progressive morphological filter."""
        xp, blocks = self.xp, len(min_z) // BLOCK
        pooled = xp.where(xp.isnan(min_z), HIGH, min_z).reshape(blocks, BLOCK, blocks, BLOCK)
        pooled = pooled.min(axis=1).min(axis=2)
        level, _ = self.nearest(pooled, pooled == HIGH)
        raised = (pooled == HIGH) | (pooled < self.ndimage.median_filter(level, size=3) - 0.3)
        level, _ = self.nearest(pooled, raised)
        for reach in (1, 2, 4, 8, 16):
            raised |= pooled > self.ndimage.grey_opening(level, size=(2 * reach + 1,) * 2) + 0.1 + 0.1 * reach
        return self.nearest(pooled, raised)[0].repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)

    def start_plane(self, ground: Array, seen: Array) -> Array:
        weighted = self.terms * seen.ravel()[self.around]
        columns = self.xp.concatenate([self.terms, ground.ravel()[self.around][None, :]])
        sums = (weighted[:, None, :] * columns[None, :, :]).sum(axis=2)
        sums = sums.get() if self.on_gpu else sums
        level, east, north = map(float, np.linalg.solve(sums[:, :3], sums[:, 3]))
        return level + east * self.x + north * self.y

    def blocked(self, floor: Array, standing: Array) -> Array:
        xp, ndimage, robot = self.xp, self.ndimage, self.robot
        smooth = ndimage.uniform_filter(floor, size=5)
        east, north = (ndimage.sobel(smooth, axis=axis) / (8 * self.resolution) for axis in (1, 0))
        slope = xp.degrees(xp.arctan(xp.hypot(east, north)))
        roughness = xp.sqrt(xp.abs(ndimage.uniform_filter((floor - smooth) ** 2, size=3)))
        step = ndimage.maximum_filter(floor, size=3) - ndimage.minimum_filter(floor, size=3)
        too_tall = xp.maximum(step, standing) >= robot.max_step
        return too_tall | (slope >= robot.max_slope) | (roughness >= robot.max_roughness)

    def hidden(self, floor: Array, obstacles: Array) -> Array:
        """Under the line of sight over an obstacle, by a running maximum along each ray."""
        xp = self.xp
        horizon = xp.where(obstacles, floor, -HIGH).ravel()[self.cell_of_step] / self.steps[:, None]
        if self.on_gpu:  # CuPy has no maximum.accumulate.
            for shift in (1 << power for power in range(len(horizon).bit_length())):
                horizon[shift:] = xp.maximum(horizon[shift:], horizon[:-shift])
        else:
            horizon = xp.maximum.accumulate(horizon)
        return floor + 0.03 < horizon.ravel()[self.step_of_cell] * self.reach

    def cost(self, min_z: Array, max_z: Array) -> Array:
        xp, robot = self.xp, self.robot
        ground = self.ground(min_z)
        seen = min_z < ground + robot.robot_height
        floor = xp.where((max_z > ground + robot.robot_height) & (min_z < ground + 0.1), min_z, max_z)
        floor, away = self.nearest(floor, ~seen)
        known = away * self.resolution <= robot.fill / 2
        floor = xp.where(self.blind & ~known, self.start_plane(ground, seen), floor)
        blocked = self.blocked(floor, floor - ground) & known
        known = (known | self.blind) & (seen | ~self.hidden(floor, blocked & seen))

        distance = self.ndimage.distance_transform_edt(~(blocked & known)).astype("float32") * self.resolution
        beyond = xp.maximum(distance - robot.robot_radius, 0)
        cost = xp.floor(252 * xp.exp(-robot.cost_scaling_factor * beyond))
        cost = xp.where(beyond == 0, 253, cost * (distance <= robot.inflation_radius))
        cost = xp.where(known, xp.where(blocked, 254, cost), 255)
        if self.on_gpu:
            xp.cuda.get_current_stream().synchronize()
        return cost
