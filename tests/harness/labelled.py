"""Scores of ground and occupancy against the labels that people gave to real clouds."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.gridmapd import Daemon
from harness.terrain import BLOCKED, FREE, Floats, Square

Flags = NDArray[np.bool_]
SWEEP_GRID = Square(30)


def listed(clouds: Path) -> list[dict[str, Any]]:
    manifest = json.loads((clouds / "labelled/manifest.json").read_text())
    return [entry for entry in manifest if "labels" in entry]


def read_surveys(clouds: Path) -> dict[str, tuple[Floats, Flags]]:
    """Each ISPRS sample's points, and which are ground."""
    tables = {path.stem[-2:]: np.loadtxt(path) for path in sorted(clouds.glob("labelled/isprs-samp*.txt"))}
    return {name: (table[:, :3], table[:, 3] == 0) for name, table in tables.items()}


def survey_ground(daemon: Daemon, points: Floats, resolution: float) -> Flags:
    """The points within 0.5 m and 1.25 times the slope of the bilinear layer, as SMRF classes them.

    A cell with no height takes that of the nearest with one."""
    from scipy import ndimage

    corner = np.floor(points[:, :2].min(0))
    answer = daemon.answer(
        np.ascontiguousarray(points, "<f8"),
        fields="x:f64,y:f64,z:f64",
        bounds=[*corner, *np.floor(points[:, :2].max(0)) + 1],
        resolution=resolution,
        fill=20,
        layers="ground",
        format="npy",
        dtype="float64",
    )
    ground = np.load(io.BytesIO(answer))[0]
    ground = ground[tuple(ndimage.distance_transform_edt(np.isnan(ground), None, False, True))]
    at = ((points[:, :2] - corner) / resolution - 0.5).T[::-1]
    height, slope = (
        ndimage.map_coordinates(layer, at, order=1, mode="nearest")
        for layer in (ground, np.hypot(*np.gradient(ground, resolution)))
    )
    return np.asarray(np.abs(points[:, 2] - height) <= 0.5 + 1.25 * slope)


@dataclass
class Sweep:
    name: str
    source: str
    points: NDArray[np.float32]  # x, y, z and intensity.
    sensor_height: float
    classes: dict[str, Flags]  # ground, road, obstacle and ignored.

    @property
    def judged(self) -> Flags:
        away = np.hypot(self.points[:, 0], self.points[:, 1])
        return (away > 3) & (away < 30) & ~self.classes["ignored"]

    def cells_with(self, chosen: Flags) -> Flags:
        cells = np.zeros(SWEEP_GRID.x.shape, bool)
        cells[SWEEP_GRID.cells_of(self.points[chosen & self.judged])] = True
        return cells

    def f1(self, found: Flags) -> float:
        found, true = found[self.judged], self.classes["ground"][self.judged]
        return float(200 * (found & true).sum() / (found.sum() + true.sum()))

    def near(self, ground: Floats) -> Flags:
        found = self.judged
        points = self.points[found]
        found[found] = np.abs(points[:, 2] - ground[SWEEP_GRID.cells_of(points)]) < 0.125
        return found

    def obstacle_cells(self) -> Flags:
        """Those with a labelled obstacle 0.3 to 1.8 m above the nearest point that is labelled ground."""
        from scipy.spatial import KDTree

        ground = self.points[self.classes["ground"]]
        away, nearest = KDTree(ground[:, :2]).query(self.points[:, :2])
        rise = self.points[:, 2] - ground[nearest, 2]
        return self.cells_with(self.classes["obstacle"] & (rise > 0.3) & (rise < 1.8) & (away < 5))

    def scores(self, ground: Floats, occupancy: Floats) -> dict[str, float]:
        """In percent."""
        from scipy import ndimage

        regions, _ = ndimage.label(occupancy == FREE)
        middle = len(regions) // 2
        joined = (regions == regions[middle, middle]) & (regions > 0)
        return {
            "F1": self.f1(self.near(ground)),
            "blocked": 100 * float((occupancy[self.obstacle_cells()] == BLOCKED).mean()),
            "joined": 100 * float(joined[self.cells_with(self.classes["road"])].mean()),
        }

    def layers(self, daemon: Daemon, names: str = "ground,occupancy") -> Floats:
        return SWEEP_GRID.layers(daemon, self.points.astype(float), names, preset="car")

    def patchwork_ground(self) -> Flags:
        import pypatchworkpp

        parameters = pypatchworkpp.Parameters()
        parameters.sensor_height = self.sensor_height
        segmenter = pypatchworkpp.patchworkpp(parameters)
        segmenter.estimateGround(self.points)
        return np.isin(np.arange(len(self.points)), segmenter.getGroundIndices())


def read_sweeps(clouds: Path) -> list[Sweep]:
    sweeps = []
    for entry in listed(clouds):
        path = clouds / "labelled" / entry["file"]
        if entry["format"] == "npy":
            table = np.load(path).reshape(-1, 6)
            points, labels = table[:, :4].astype("f4"), table[:, 5]
        elif entry["format"] == "raw":
            points = np.fromfile(path, "<f4").reshape(-1, 4)
            labels = np.fromfile(clouds / "labelled" / entry["labels_file"], "<u4") & 0xFFFF
        else:
            continue
        classes = {name: np.isin(labels, ids) for name, ids in entry["labels"].items()}
        sweeps.append(Sweep(path.stem, entry["set"], points, entry["sensor_height"], classes))
    return sweeps
