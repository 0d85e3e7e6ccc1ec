"""Surfaces with known shapes, and terrain layers as arrays."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.gridmapd import Daemon

Floats = NDArray[np.float64]
FREE, BLOCKED, UNKNOWN = 0, 100, -1
SHAPE = "slope,normal_x,normal_y,normal_z,roughness,step"
EVERY_LAYER = f"filled,{SHAPE},ground,height,traversability,occupancy,cost,distance,floor,seen,upper_bound"


def layers(daemon: Daemon, points: Any, names: str, **options: Any) -> Floats:
    """An array's first three columns go as float64."""
    if isinstance(points, np.ndarray):
        points = np.ascontiguousarray(points[:, :3], "<f8")
        options = {"fields": "x:f64,y:f64,z:f64", **options}
    answer = daemon.answer(points, layers=names, format="npy", dtype="float64", **options)
    return np.asarray(np.load(io.BytesIO(answer)))


class Square:
    """A grid around 0,0, with the x and y of each cell's centre."""

    def __init__(self, half_side: float, resolution: float = 0.1) -> None:
        self.half_side, self.resolution = half_side, resolution
        centres = (np.arange(round(2 * half_side / resolution)) + 0.5) * resolution - half_side
        self.x, self.y = np.meshgrid(centres, centres)
        self.options = {"bounds": [-half_side, -half_side, half_side, half_side], "resolution": resolution}

    def points(self, *surfaces: Floats) -> Floats:
        """One at each cell's centre for each surface, unless that is NaN there."""
        points = np.vstack([np.column_stack([self.x.ravel(), self.y.ravel(), z.ravel()]) for z in surfaces])
        return points[~np.isnan(points[:, 2])]

    def scatter(self, surface: Callable[[Floats, Floats], Floats], noise: float = 0.005) -> Floats:
        """Ten points a cell on average, anywhere in it."""
        random = np.random.default_rng(1)
        x, y = random.uniform(-self.half_side, self.half_side, (2, 10 * self.x.size))
        return np.column_stack([x, y, surface(x, y) + random.normal(0, noise, len(x))])

    def layers(self, daemon: Daemon, points: Floats, names: str, **options: Any) -> Floats:
        return layers(daemon, points, names, **self.options, **options)

    def box(self, xmin: float, ymin: float, xmax: float, ymax: float) -> NDArray[np.bool_]:
        return (self.x > xmin) & (self.x < xmax) & (self.y > ymin) & (self.y < ymax)

    def cells_of(self, points: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Rows and columns, to index a layer by."""
        cells = np.floor((points[:, :2].astype(float) + self.half_side) / self.resolution).astype(np.int64)
        return cells[:, 1], cells[:, 0]
