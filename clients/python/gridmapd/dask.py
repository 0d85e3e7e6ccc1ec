"""Rasterizes more files, or a larger grid, than one daemon can, on a Dask cluster.

Each task fills a scratch map on its own node's daemon and hands on the exact state. For terrain, it
rasterizes one tile with a margin. A task has no effect but its result, so Dask may run it again anywhere.
"""

import math
import numbers
import os
import re
import socket
import uuid
import warnings
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.array
import distributed
import numpy as np

from gridmapd import Client, CloudWarning, DaemonError, Geometry, Grid, Map, Summary
from gridmapd.dask_options import (
    EXACT,
    FILE_OPTIONS,
    GRID_OPTIONS,
    TERRAIN,
    check_layers,
    check_options,
    margin_cells,
    reach_of,
)
from gridmapd.dask_progress import Tally, announce
from gridmapd.points import FilePath
from gridmapd.progress import Progress

FAN_IN = 4
# Warnings about a scratch map, not the job: one file may well miss one tile, and exact layers take any unit.
BESIDE_THE_POINT = ("the cloud misses the grid", "a map's elevation and terrain layers")
SCRATCH_HOLDERS = re.compile("^the map and the (batch|state)")

Box = tuple[float, float, float, float]
Partial = tuple[bytes, Counter[str]]  # A state, and the counts of its points.


@dataclass(frozen=True)
class Job:
    url: str | None
    grid: Geometry
    layers: tuple[str, ...]
    dtype: str
    options: Mapping[str, Any]
    margin: int | None = None  # In cells, around a tile of terrain. None without terrain.
    topic: str | None = None  # Where steps are announced, if anyone listens.


@dataclass(frozen=True)
class Tile:
    col: int
    row: int
    width: int
    height: int

    def box(self, grid: Geometry) -> Box:
        x, y = grid.origin[0] + self.col * grid.resolution, grid.origin[1] + self.row * grid.resolution
        return Geometry((x, y), grid.resolution, self.width, self.height).bounds

    def inner_box(self, grid: Geometry, margin: int = 0) -> Box:
        """Ends inside the outermost cells, so that no rounding adds or drops one."""
        (west, south, east, north), more = self.box(grid), (margin - 0.25) * grid.resolution
        return west - more, south - more, east + more, north + more


def step_name(tile: Tile, path: str = "") -> str:
    """Of binning a file into a tile, or with no path, of finishing the tile."""
    return f"{tile.col},{tile.row},{path}"


def steps_of(job: Job, tile: Tile, paths: Sequence[str]) -> list[str]:
    """Terrain reads all of a tile's files in one request."""
    return [step_name(tile, path) for path in ("", *(paths if job.margin is None else ()))]


def scratch_prefix() -> str:
    """The same for all processes that can see each other's ids."""
    namespace = os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns/pid") else ""
    return f"dask-{zlib.crc32((socket.gethostname() + namespace).encode()):08x}-"


def scratch_name() -> str:
    return f"{scratch_prefix()}{os.getpid()}-{uuid.uuid4().hex}"


def remove_orphans(url: str | None) -> None:
    """Deletes the scratch maps of this node's workers that died."""
    import psutil  # Comes with distributed.

    prefix = scratch_prefix()
    with Client(url) as client:
        for name in (each["name"] for each in client.maps()):
            owner = name.removeprefix(prefix).partition("-")[0]
            if name.startswith(prefix) and owner.isdecimal() and not psutil.pid_exists(int(owner)):
                with suppress(DaemonError):  # Another worker was first.
                    client.delete_map(name)


@contextmanager
def scratch_map(job: Job, tile: Tile) -> Iterator[Map]:
    remove_orphans(job.url)
    (x, y), side = job.grid.origin, job.grid.resolution
    with Client(job.url) as client:
        # Made at the grid's corner and slid into place, so that every tile has the whole grid's lattice.
        bounds = x, y, x + (tile.width - 0.5) * side, y + (tile.height - 0.5) * side
        scratch = client.map(scratch_name(), resolution=side, bounds=bounds, persist="never", follow=False)
        try:
            west, south, east, north = tile.box(job.grid)
            scratch.move(((west + east) / 2, (south + north) / 2))
            yield scratch
        finally:
            scratch.delete()


@contextmanager
def about(path: str) -> Iterator[None]:
    try:
        yield
    except DaemonError as error:
        raise DaemonError(error.status, f"{path}: {error.detail}", error.request_id) from None


def pass_on(texts: Sequence[str], source: str = "") -> None:
    """From a worker to the caller."""
    for text in texts:
        if not any(words in text for words in BESIDE_THE_POINT):
            distributed.warn(source + SCRATCH_HOLDERS.sub("the files", text), CloudWarning)


def settle(url: str | None, layers: Sequence[str], options: Mapping[str, Any]) -> float:
    """Refuses options that would do nothing. Gives terrain's reach, by the daemon's presets and defaults."""
    with Client(url) as client:
        known = client.layers()
        check_options(options, layers, known)
        if not set(layers) & set(TERRAIN):
            return 0
        defaults = {each["name"]: each["default"] for each in known["options"]}
        asked = {name: value for name, value in options.items() if name in defaults or name == "preset"}
        scratch = client.map(scratch_name(), size="1x1", resolution=1e6, persist="never", **asked)
        try:
            return reach_of(layers, defaults | scratch.describe()["options"])
        finally:
            scratch.delete()


def survey(
    url: str | None, path: str, options: Mapping[str, Any], needed: bool, topic: str | None
) -> Summary | bool:
    """The cells that a file touches; or False for none, and True for too many to tell."""
    with about(path), Client(url) as client:
        try:
            summary = client.summarize(path, **options, bounds="auto", layers="count")
        except DaemonError as error:
            if error.status != 413 or needed:
                raise
            summary = None
    announce(topic, path)
    return True if summary is None else summary if summary.points["binned"] else False


def bin_files(job: Job, tile: Tile, paths: Sequence[str]) -> Partial:
    counts: Counter[str] = Counter()
    with scratch_map(job, tile) as scratch:
        for path in paths:
            with about(path):
                summary = scratch.add_quietly(path, stamp=0, clear_rays=False, **job.options)
            counts.update(summary["points"])
            pass_on(summary["warnings"], f"{path}: ")
            announce(job.topic, step_name(tile, path))
        return scratch.state(), counts


@contextmanager
def merged(job: Job, tile: Tile, partials: Sequence[Partial]) -> Iterator[tuple[Map, Counter[str]]]:
    total: Counter[str] = Counter()
    with scratch_map(job, tile) as scratch:
        for state, counts in partials:
            pass_on(scratch.merge_quietly(state)["warnings"])
            total.update(counts)
        yield scratch, total


def merge_states(job: Job, tile: Tile, *partials: Partial) -> Partial:
    with merged(job, tile, partials) as (scratch, counts):
        return scratch.state(), counts


def read_cells(job: Job, tile: Tile, *partials: Partial) -> Grid:
    with merged(job, tile, partials) as (scratch, counts):
        grid = scratch.cells(job.layers, dtype=job.dtype)
        announce(job.topic, step_name(tile))
        # Dask may keep the result for long, and the daemon's memory is only lent.
        return replace(grid, array=grid.array.copy(), points=dict(counts), version=None)


def read_terrain(job: Job, tile: Tile, paths: Sequence[str]) -> Grid:
    """On the whole grid's lattice, and with all the points that bear on the tile."""
    (x, y), side = job.grid.origin, job.grid.resolution
    with Client(job.url) as client:
        grid = client.rasterize_quietly(
            list(paths),
            **job.options,
            resolution=side,
            bounds=(x, y, x + (job.grid.width - 0.5) * side, y + (job.grid.height - 0.5) * side),
            crop=tile.inner_box(job.grid, job.margin or 0),
            window=tile.inner_box(job.grid),
            layers=job.layers,
            dtype=job.dtype,
        )
        pass_on(grid.warnings)
        announce(job.topic, step_name(tile))
        return replace(grid, array=grid.array.copy())


def cells_of(job: Job, tile: Tile, paths: Sequence[str], files_per_task: int) -> Any:
    """A delayed grid."""
    if job.margin is not None:
        return dask.delayed(read_terrain)(job, tile, paths)
    return dask.delayed(read_cells)(job, tile, *tree(job, tile, paths, files_per_task))


def tree(job: Job, tile: Tile, paths: Sequence[str], files_per_task: int) -> list[Any]:
    """Up to FAN_IN delayed partials that together hold all the files."""
    level = [
        dask.delayed(bin_files)(job, tile, paths[i : i + files_per_task])
        for i in range(0, len(paths), files_per_task)
    ]
    while len(level) > FAN_IN:
        level = [
            dask.delayed(merge_states)(job, tile, *level[i : i + FAN_IN])
            for i in range(0, len(level), FAN_IN)
        ]
    return level


def cells_between(low: float, high: float, resolution: float) -> int:
    """By the daemon's rule, whose slack keeps 2.1 at 0.3 to 7 cells."""

    def line(at: float, anchor: float) -> int:
        return math.floor((at - anchor + (abs(at) + abs(anchor)) * 2.0**-49) * (1 / resolution))

    anchor = 0 if line(low, 0) == -line(-low, 0) else low
    return max(1, -line(-high, -anchor) - line(low, anchor))


def grid_between(bounds: Sequence[float], resolution: float) -> Geometry:
    if len(bounds) != 4 or not (bounds[0] < bounds[2] and bounds[1] < bounds[3]):
        raise ValueError(f"bounds is 'auto' or XMIN, YMIN, XMAX, YMAX, not {bounds}")
    west, south, east, north = map(float, bounds)
    width, height = cells_between(west, east, resolution), cells_between(south, north, resolution)
    return Geometry((west, south), resolution, width, height)


def grid_around(extents: Sequence[Geometry], resolution: float) -> Geometry:
    if not extents:
        raise ValueError("no point passes the filters, so bounds='auto' has nothing to go by")
    boxes = np.array([extent.bounds for extent in extents])
    corner = boxes[:, :2].min(axis=0)
    width, height = np.rint((boxes[:, 2:].max(axis=0) - corner) / resolution).astype(int).tolist()
    return Geometry((float(corner[0]), float(corner[1])), resolution, width, height)


def touches(extent: Geometry | bool, box: Box) -> bool:
    if isinstance(extent, bool):
        return extent
    (west, south, east, north), margin = extent.bounds, extent.resolution / 2
    return (
        west - margin < box[2]
        and box[0] < east + margin
        and south - margin < box[3]
        and box[1] < north + margin
    )


def tiled(
    job: Job, side: int, extents: Sequence[tuple[str, Geometry | bool]], files_per_task: int, tally: Tally
) -> Grid:
    steps: list[str] = []

    def block(col: int, row: int) -> Any:
        tile = Tile(col, row, min(side, job.grid.width - col), min(side, job.grid.height - row))
        shape, box = (len(job.layers), tile.height, tile.width), tile.inner_box(job.grid, job.margin or 0)
        paths = [path for path, extent in extents if touches(extent, box)]
        if not paths:
            blank = np.array([0 if name == "count" else np.nan for name in job.layers], job.dtype)
            return dask.array.broadcast_to(blank[:, None, None], shape)
        steps.extend(steps_of(job, tile, paths))
        cells = cells_of(job, tile, paths, files_per_task).array
        return dask.array.from_delayed(cells, shape, job.dtype)

    rows, cols = range(0, job.grid.height, side), range(0, job.grid.width, side)
    array = dask.array.block([[block(col, row) for col in cols] for row in rows])
    tally.expect(steps)
    return Grid(
        **vars(job.grid), stats={}, points={}, warnings=[], version=None, layers=job.layers, array=array
    )


def system_of(extents: Sequence[Summary | bool]) -> dict[str, Any]:
    """The `system` and `units` of the first file that has any."""
    known = [each for each in extents if isinstance(each, Summary) and (each.crs or each.units != (1, 1))]
    systems = list(dict.fromkeys((each.crs, each.units) for each in known))
    if len(systems) > 1:
        names = "; ".join((crs or "none")[:60] for crs, _ in systems[:4])
        text = f"the files describe different coordinate systems ({names}), and were not reprojected"
        warnings.warn(text, CloudWarning, stacklevel=3)
    return {"system": known[0].system, "units": known[0].units} if known else {}


def rasterize(
    files: Sequence[FilePath],
    *,
    resolution: float = 0.1,
    bounds: Sequence[float] | str = "auto",
    layers: str | Sequence[str] = EXACT[:5],
    dtype: str = "float32",
    tile: int = 2048,
    files_per_task: int = 4,
    url: str | None = None,
    client: "distributed.Client | None" = None,
    progress: Progress = False,
    **options: object,
) -> Grid:
    """One grid of all the files, which every worker must be able to read.

    A grid of more than `tile` x `tile` cells is lazy: its layers are Dask arrays, and it has no `stats`.
    Each worker reaches its daemon at `url`, or else at its own GRIDMAPD_URL, or else on its own host.
    `progress` is True for bars on standard error, or a function of the steps done and their total.
    The other options are the daemon's input, pose, filter, unit and terrain options.
    """
    names = tuple(layers.split(",") if isinstance(layers, str) else layers)
    options = {name: value for name, value in options.items() if value is not None}
    check_layers(names)
    if refused := [name for name in GRID_OPTIONS if name in options]:
        raise TypeError(f"{', '.join(refused)} cannot be used on a cluster; give the grid by bounds")
    if not isinstance(resolution, numbers.Real):
        raise ValueError(f"on a cluster, resolution is a number, not {resolution!r}")
    if isinstance(files, str | os.PathLike) or not len(files) or min(tile, files_per_task, resolution) <= 0:
        raise ValueError("give a list of files, and a resolution, tile and files_per_task above zero")
    cluster, paths = client or distributed.get_client(), [os.path.abspath(path) for path in files]
    has_terrain, reach = bool(set(names) & set(TERRAIN)), 0.0
    if has_terrain or options.keys() - FILE_OPTIONS:
        reach = cluster.compute(dask.delayed(settle)(url, names, options)).result()

    if isinstance(bounds, str):
        grid = None if bounds == "auto" else grid_between([float(n) for n in bounds.split(",")], resolution)
    else:
        grid = grid_between(bounds, resolution)
    extents: list[Summary | bool] = []
    if not grid or grid.width * grid.height > tile**2:
        asked = {name: options[name] for name in options.keys() & FILE_OPTIONS} | {"resolution": resolution}
        surveyed = Tally(cluster, progress, "surveying", "file")
        surveyed.expect(paths)
        surveys = [dask.delayed(survey)(url, path, asked, not grid, surveyed.topic) for path in paths]
        extents = surveyed.wait_for(surveys)
    grid = grid or grid_around([each for each in extents if isinstance(each, Geometry)], resolution)

    tally = Tally(cluster, progress, "rasterizing", "step")
    job = Job(url, grid, names, dtype, options, 0 if has_terrain else None, tally.topic)
    if grid.width * grid.height > tile**2:
        system = system_of(extents)
        if has_terrain:
            job = replace(job, margin=margin_cells(reach, resolution * system.get("units", (1, 1))[0]))
        if not any(touches(extent, grid.bounds) for extent in extents):
            warnings.warn("no file has points in the grid", CloudWarning, stacklevel=2)
        return replace(
            tiled(job, tile, list(zip(paths, extents, strict=True)), files_per_task, tally), **system
        )
    whole = Tile(0, 0, grid.width, grid.height)
    tally.expect(steps_of(job, whole, paths))
    result: Grid = tally.wait_for(cells_of(job, whole, paths, files_per_task))
    cluster.run(remove_orphans, url, on_error="ignore")
    if not result.points["binned"]:
        warnings.warn(f"no point fell in the grid: {result.points}", CloudWarning, stacklevel=2)
    return result
