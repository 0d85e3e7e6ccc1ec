"""Zones and paths as the daemon takes them, and its verdicts."""

import io
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridmapd.points import Body, array_of, bytes_of

VERDICTS = np.array(["free", "unknown", "blocked"])
LEAST_PADDED = 4096  # Paths are padded to this many poses in all, or to four times their own.


@dataclass(frozen=True, eq=False)
class Verdicts:
    """From Map.check, with an item for each path."""

    verdict: NDArray[np.str_]
    """Each is free, unknown or blocked."""
    at: NDArray[np.int32]
    """The last pose before the path first touches such a cell: 0 if it starts on one; -1 if it is free."""
    version: int

    @property
    def free(self) -> NDArray[np.bool_]:
        return self.at < 0

    def __len__(self) -> int:
        return len(self.at)


def json_body(document: object) -> Body:
    return Body([bytes_of(json.dumps(document).encode())], {}, "application/json")


def corners_of(ring: Any, what: str) -> NDArray[np.float64]:
    corners = array_of(ring).astype(np.float64)
    if corners.ndim != 2 or corners.shape[1] != 2 or not np.isfinite(corners).all():
        raise ValueError(f"{what} is finite x, y pairs of shape (N, 2), and this has {corners.shape}")
    return corners


def geojson_of(polygon: Any, holes: Iterable[ArrayLike]) -> Mapping[str, Any]:
    shape, holes = getattr(polygon, "__geo_interface__", polygon), list(holes)
    if isinstance(shape, Mapping):
        if holes:
            raise ValueError("a GeoJSON polygon holds its own holes")
        return shape
    rings = [corners_of(ring, "a ring").tolist() for ring in (polygon, *holes)]
    return {"type": "Polygon", "coordinates": [r if r[:1] == r[-1:] else r + r[:1] for r in rings]}


def footprint_of(footprint: Any) -> NDArray[np.float64]:
    """A Shapely polygon gives its outline."""
    return corners_of(
        footprint.exterior.coords if hasattr(footprint, "exterior") else footprint, "a footprint"
    )


def poses_of(paths: Any, dimensions: int) -> NDArray[Any]:
    poses = array_of(paths)
    if poses.shape == (0,):
        poses = poses.reshape((0,) * (dimensions - 1) + (3,))
    if poses.ndim != dimensions or poses.shape[-1] != 3:
        shape = "(poses, 3) for each path" if dimensions == 2 else "(paths, poses, 3)"
        raise ValueError(
            f"paths are x, y, yaw of shape {shape}, not {poses.shape}; put a lone path in a list"
        )
    return np.ascontiguousarray(poses, "<f4" if poses.dtype == np.float32 else "<f8")


def paths_body(paths: Any) -> Body:
    """An NPY array, in which a short path stays at its last pose. What that cannot hold well goes as JSON."""
    if hasattr(paths, "shape") and getattr(paths, "dtype", None) != np.dtype(object):
        poses = poses_of(paths, 3)
    else:
        each = [poses_of(path, 2) for path in paths]
        lengths = np.array([len(path) for path in each], np.int64)
        if not each or not lengths.all() or len(each) * lengths.max() > max(4 * lengths.sum(), LEAST_PADDED):
            return json_body({"paths": [path.tolist() for path in each]})
        steps = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        poses = np.concatenate(each)[(lengths.cumsum() - lengths)[:, None] + steps]
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(poses))
    return Body([bytes_of(header.getvalue()), poses.reshape(-1).view(np.uint8)], {}, "application/x-npy")


def verdicts_of(answer: bytes, version: int) -> Verdicts:
    table = np.load(io.BytesIO(answer))
    return Verdicts(VERDICTS[table[:, 0]], table[:, 1].copy(), version)
