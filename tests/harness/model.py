"""The HTTP contract in plain NumPy. It shares no code with the daemon, and sums in floating point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

DEFAULT_LAYERS = ("count", "min", "max", "mean", "variance")
ALL_LAYERS = (*DEFAULT_LAYERS, "stddev", "range", "intensity", "top_intensity")
EXACT_LAYERS = ("count", "min", "max", "range", "top_intensity")


def typed(number: float) -> Fraction:
    """The decimal that a person typed for this number."""
    return Fraction(str(number))


def lattice(coordinate: ArrayLike, anchor: float, resolution: float) -> Floats:
    at = np.asarray(coordinate, np.float64)
    return np.asarray(np.floor((at - anchor + (np.abs(at) + abs(anchor)) * 2.0**-49) * (1 / resolution)))


@dataclass(frozen=True)
class Axis:
    """Cells first to first + length of the lattice along x or y."""

    resolution: float
    anchor: float
    first: int
    length: int

    @classmethod
    def between(cls, resolution: float, low: float, high: float) -> "Axis":
        length = math.ceil((typed(high) - typed(low)) / typed(resolution))
        steps = typed(low) / typed(resolution)
        if steps.denominator == 1:
            return cls(resolution, 0, int(steps), length)
        return cls(resolution, low, 0, length)

    @classmethod
    def around(cls, resolution: float, center: float, length: int) -> "Axis":
        first = math.floor(typed(center) / typed(resolution) - Fraction(length - 1, 2))
        return cls(resolution, 0, first, length)

    @classmethod
    def holding(cls, resolution: float, coordinates: Floats) -> "Axis":
        places = lattice(coordinates, 0, resolution)
        return cls(resolution, 0, int(places.min()), int(places.max() - places.min()) + 1)

    @property
    def origin(self) -> float:
        return float(typed(self.anchor) + self.first * typed(self.resolution))

    def index(self, coordinates: Floats) -> Floats:
        return lattice(coordinates, self.anchor, self.resolution) - self.first

    def touched(self, low: float, high: float) -> "Axis":
        start, end = ((typed(edge) - typed(self.anchor)) / typed(self.resolution) for edge in (low, high))
        first = max(self.first, math.floor(start))
        return replace(self, first=first, length=min(self.first + self.length, math.ceil(end)) - first)


@dataclass(frozen=True)
class Expected:
    x: Axis
    y: Axis
    points: dict[str, int]
    layers: dict[str, Floats]


def matrix_of(pose: Sequence[float]) -> Floats:
    if len(pose) != 7:
        return np.array(pose, np.float64).reshape(-1, 4)[:3]
    quaternion = np.array(pose[3:], np.float64) / np.linalg.norm(pose[3:])
    axis, scalar, unit = quaternion[:3], quaternion[3], np.eye(3)
    turned = unit + 2 * np.cross(axis, np.cross(axis, unit) + scalar * unit)
    return np.column_stack([turned.T, np.array(pose[:3])])


def cell_layers(cell: NDArray[np.intp], z: Floats, intensity: Floats, cells: int) -> dict[str, Floats]:
    def extreme(pick: np.ufunc, where: NDArray[np.intp], values: Floats) -> Floats:
        result = np.full(cells, np.nan)
        pick.at(result, where, values)
        return result

    def mean_of(where: NDArray[np.intp], values: Floats) -> Floats:
        return np.bincount(where, values, cells) / np.bincount(where, minlength=cells)

    low, high = extreme(np.fmin, cell, z), extreme(np.fmax, cell, z)
    rise = z - low[cell]  # Keeps the sums small on high ground.
    mean_rise = mean_of(cell, rise)
    variance = mean_of(cell, (rise - mean_rise[cell]) ** 2)
    lit = np.isfinite(intensity)
    on_top = lit & (z == high[cell])
    return {
        "count": np.bincount(cell, minlength=cells).astype(np.float64),
        "min": low,
        "max": high,
        "mean": low + mean_rise,
        "variance": variance,
        "stddev": np.sqrt(variance),
        "range": high - low,
        "intensity": mean_of(cell[lit], intensity[lit]),
        "top_intensity": extreme(np.fmax, cell[on_top], intensity[on_top]),
    }


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def rasterize(
    points: ArrayLike,
    *,
    resolution: float = 0.1,
    bounds: Sequence[float] | str | None = None,
    size: str = "600x600",
    center: Sequence[float] = (0, 0),
    pose: Sequence[float] | None = None,
    sensor: Sequence[float] = (0, 0, 0),
    zmin: float = -math.inf,
    zmax: float = math.inf,
    min_range: float = 0,
    max_range: float = math.inf,
    exclude: Sequence[float] | None = None,
    window: Sequence[float] | None = None,
    layers: Sequence[str] = DEFAULT_LAYERS,
) -> Expected:
    """Takes rows of x, y, z and maybe intensity, and the daemon's options by their own names."""
    rows = np.asarray(points, np.float64)
    own = rows[:, :3]
    intensity = rows[:, 3] if rows.shape[1] > 3 else np.full(len(rows), np.nan)
    placed = own if pose is None else own @ matrix_of(pose)[:, :3].T + matrix_of(pose)[:, 3]
    xs, ys, zs = placed.T

    valid = np.isfinite(placed).all(axis=1) & (np.abs(zs) < 2**20)
    distance = np.linalg.norm(own - np.array(sensor), axis=1)
    kept = valid & (zs >= zmin) & (zs <= zmax) & (distance >= min_range) & (distance <= max_range)
    if exclude is not None:
        kept &= ~((own >= np.array(exclude[:3])) & (own <= np.array(exclude[3:]))).all(axis=1)

    if bounds is None:
        x, y = (Axis.around(resolution, center[i], int(size.split("x")[i])) for i in (0, 1))
    elif isinstance(bounds, str):
        x, y = Axis.holding(resolution, xs[kept]), Axis.holding(resolution, ys[kept])
    else:
        x, y = (Axis.between(resolution, bounds[i], bounds[i + 2]) for i in (0, 1))

    def kept_within(x: Axis, y: Axis) -> NDArray[np.bool_]:
        col, row = x.index(xs), y.index(ys)
        return np.asarray(kept & (col >= 0) & (col < x.length) & (row >= 0) & (row < y.length))

    inside = kept_within(x, y)
    counts = {
        "received": len(rows),
        "binned": int(inside.sum()),
        "outside": int((kept & ~inside).sum()),
        "filtered": int((valid & ~kept).sum()),
        "invalid": int((~valid).sum()),
    }
    if window is not None:
        x, y = x.touched(window[0], window[2]), y.touched(window[1], window[3])
        inside = kept_within(x, y)
    cell = (y.index(ys[inside]) * x.length + x.index(xs[inside])).astype(np.intp)
    values = cell_layers(cell, zs[inside], intensity[inside], x.length * y.length)
    return Expected(x, y, counts, {name: values[name].reshape(y.length, x.length) for name in layers})


def assert_layer(name: str, got: ArrayLike, want: Floats, rounding: float = 0) -> None:
    """`rounding` is what the format may have lost. The rest of the margin is the contract's."""
    values = np.array(got, np.float64)
    assert values.shape == want.shape, name
    margin: Floats | float = 0 if name in EXACT_LAYERS else 1e-6
    if name == "variance":
        margin = 2e-7 * np.sqrt(want) + 1e-12 * want + 1e-14
    close = np.abs(values - want) <= margin + (rounding + 4 * np.spacing(np.abs(want)) if rounding else 0)
    wrong = np.argwhere(~close & ~(np.isnan(values) & np.isnan(want)))
    for place in map(tuple, wrong[:1].tolist()):
        raise AssertionError(f"{name}{place} is {values[place]}, not {want[place]}; {len(wrong)} differ")


def rounding_of(name: str, decimals: int | None) -> float:
    if decimals is None:
        decimals = 8 if name == "variance" else 4
    return 0.501 * 10.0**-decimals


def assert_summary(document: Any, want: Expected, decimals: int | None = None) -> None:
    """Checks `grid`, `points` and `stats`."""
    grid = {"resolution": want.x.resolution, "width": want.x.length, "height": want.y.length}
    assert document["grid"] == {"origin": [want.x.origin, want.y.origin], **grid}
    assert document["points"] == want.points
    assert list(document["stats"]) == list(want.layers)
    for name, layer in want.layers.items():
        stats, values = document["stats"][name], layer[layer > 0 if name == "count" else ~np.isnan(layer)]
        assert stats["cells"] == values.size, name
        for key, measure in (("min", np.min), ("max", np.max), ("mean", np.mean), ("stddev", np.std)):
            if values.size:
                margin = rounding_of(name, decimals) + 2e-6 + 1e-9 * np.abs(values).max()
                assert abs(stats[key] - measure(values)) <= margin, (name, key)
            else:
                assert stats[key] is None, (name, key)


def assert_document(document: Any, want: Expected, decimals: int | None = None) -> None:
    """Checks a whole `format=json` answer."""
    assert_summary(document, want, decimals)
    assert list(document["layers"]) == list(want.layers)
    for name, layer in want.layers.items():
        assert_layer(name, document["layers"][name], layer, rounding_of(name, decimals))
