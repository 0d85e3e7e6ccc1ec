"""Zones and swept footprints as Shapely has them, and maps to try them on."""

import io
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from harness.gridmapd import Daemon
from harness.maps import Map

Floats = NDArray[np.float64]
BOX = [[0.45, 0.3], [-0.35, 0.3], [-0.35, -0.3], [0.45, -0.3]]
FORKS = [[1.2, 0.5], [-0.4, 0.5], [-0.4, -0.5], [1.2, -0.5], [1.2, -0.42], [0, -0.42], [0, 0.42], [1.2, 0.42]]


def level_ground(xmin: float, ymin: float, xmax: float, ymax: float, side: float = 0.1) -> Floats:
    """A point in the middle of each cell."""
    x, y = np.meshgrid(np.arange(xmin + side / 2, xmax, side), np.arange(ymin + side / 2, ymax, side))
    return np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])


def open_yard(daemon: Daemon, name: str | None = None, **options: Any) -> Map:
    """Free from -6,-5 to 7,5, which is no whole number of tiles or words."""
    yard = Map.create(daemon, name, bounds="-6,-5,7,5", **options)
    yard.add(level_ground(-6, -5, 7, 5))
    return yard


def put_zone(yard: Map, name: str, polygon: shapely.Geometry) -> None:
    response = yard.call("PUT", f"/zones/{name}", shapely.to_geojson(polygon))
    assert response.status_code in (200, 201), response.text


def zone_ids(yard: Map) -> list[str]:
    return [feature["id"] for feature in yard.get("/zones")["features"]]


def squares(xmin: float, ymin: float, shape: tuple[int, ...], side: float = 0.1, inset: float = 0) -> Any:
    """The cells of a grid, as polygons."""
    rows, cols = np.indices(shape)
    x, y = xmin + cols * side, ymin + rows * side
    return shapely.box(x + inset, y + inset, x + side - inset, y + side - inset)


def star(random: np.random.Generator, least: float, most: float, corners: int) -> Floats:
    """A simple polygon around 0,0, which is mostly concave."""
    angles = (np.arange(corners) + random.uniform(0.1, 0.9, corners)) * 2 * np.pi / corners
    radii = random.uniform(least, most, corners)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def npy_of(array: NDArray[Any]) -> bytes:
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def check(yard: Map, footprint: Any, paths: Any, **options: Any) -> list[tuple[str, int | None]]:
    body = {"footprint": np.asarray(footprint).tolist(), "paths": [np.asarray(p).tolist() for p in paths]}
    return [(path["verdict"], path["at"]) for path in yard.post("/check", body, **options)["paths"]]


def placed(footprint: Floats, poses: Floats) -> Any:
    """A polygon for each pose."""
    corners = (footprint @ [1, 1j]) * np.exp(1j * poses[..., 2:]) + poses[..., :1] + 1j * poses[..., 1:2]
    return shapely.polygons(np.stack([corners.real, corners.imag], axis=-1))


class Judge:
    """Places the footprint at every tenth of a cell that it moves, and allows a fifth too much."""

    def __init__(self, occupancy: Floats, xmin: float, ymin: float, side: float = 0.1) -> None:
        cells = squares(xmin, ymin, occupancy.shape, side)
        grid = shapely.box(*shapely.total_bounds(cells))
        outside = shapely.difference(shapely.buffer(grid, 1e4), grid)
        self.side = side
        self.blocked = shapely.union_all(cells[occupancy == 100])
        self.unknown = shapely.union_all([*cells[occupancy == -1], outside])
        shapely.prepare([self.blocked, self.unknown])

    def segments(self, footprint: Floats, path: Floats) -> list[Any]:
        ends, swept = path[1:] if len(path) > 1 else path, []
        for start, end in zip(path, ends, strict=False):
            way = end - start
            way[2] = np.angle(np.exp(1j * way[2]))
            travel = np.hypot(*way[:2]) + abs(way[2]) * np.hypot(*footprint.T).max()
            shares = np.linspace(0, 1, 2 + int(10 * travel / self.side))
            swept.append(placed(footprint, start + shares[:, None] * way))
        return swept

    def assert_agrees(self, footprint: Any, path: Any, verdict: str, at: int | None) -> None:
        swept = self.segments(np.asarray(footprint, float), np.asarray(path, float))
        for name, cells in (("blocked", self.blocked), ("unknown", self.unknown)):
            clear = swept[:at] if verdict == name else swept
            assert not any(shapely.intersects(cells, each).any() for each in clear), (name, verdict, at, path)
            if verdict == name:
                assert at is not None
                assert shapely.dwithin(cells, swept[at], self.side / 5).any(), (verdict, at, path)
                return
        assert (verdict, at) == ("free", None)
