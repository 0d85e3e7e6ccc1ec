"""Costs as Nav2 publishes them, and a map that no longer vouches for its free cells."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gridmapd import Grid
from gridmapd.grid import UNKNOWN

BLOCKED, INSCRIBED = 100, 253
VERDICTS = ("occupancy", "cost", "traversability", "distance")
# By cost, the value in an OccupancyGrid.
PUBLISHED = np.array([0, *(1 + 97 * np.arange(252) // 251), 99, 100, -1], np.int8)


def published_costs(grid: Grid) -> NDArray[np.int8]:
    return PUBLISHED[grid["cost"].astype(np.uint8)]


def without_free(grid: Grid, formulas: Collection[str]) -> Grid:
    """Heights and other measurements stay. A formula may be a verdict, so it goes too."""
    stale = replace(grid, array=grid.array.copy())
    for name in grid:
        if name in VERDICTS or name in formulas:
            doubtful = grid["cost"] < INSCRIBED if name == "cost" else grid["occupancy"] != BLOCKED
            stale[name][doubtful] = UNKNOWN.get(name, np.nan)
    return stale
