"""Digests of every layer, over cases that reach every step of rasterizing and mapping.

To record them: PYTHONPATH=tests python -m harness.digests FOLDER_OF_CLOUDS > tests/fixtures/digests.json
"""

import hashlib
import io
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.gridmapd import Daemon
from harness.maps import Map

POINT_LAYERS = "count,min,max,mean,variance,stddev,range,intensity,top_intensity,color"
TERRAIN_LAYERS = (
    "filled,slope,normal_x,normal_y,normal_z,roughness,step,ground,height,"
    "traversability,occupancy,distance,cost,floor,seen,upper_bound"
)
RASTER_LAYERS = f"{POINT_LAYERS},median,p95,{TERRAIN_LAYERS}"
MAP_LAYERS = f"{POINT_LAYERS},elevation,elevation_variance,age,{TERRAIN_LAYERS}"
FIELDS = "x:f32,y:f32,z:f32,intensity:f32,red:f32,green:f32,blue:f32"
# Spelled out, so that a change to a preset changes no digest.
ROBOT: dict[str, Any] = {"min_range": 0.5, "fill": 2, "start_radius": 4, "radius": 0.1, "robot_height": 0.6}
# Ground, a wall, a kerb, a table and a pole, as lower and upper corners.
BOXES = [
    ((-40, -40, -1), (60, 40, 0)),
    ((-8, 5, 0), (30, 5.3, 2)),
    ((-8, -9, 0), (30, -4, 0.14)),
    ((4, 1.5, 0.8), (5.5, 3, 0.85)),
    ((7, -2, 0), (7.1, -1.9, 1.6)),
]

Answers = Iterator[tuple[str, bytes]]


def sweep(step: int) -> tuple[NDArray[np.float32], list[float]]:
    """Points and their pose, as a walker crosses. Sines would round differently from machine to machine."""
    random = np.random.default_rng(step)
    origin = np.array([0.9 * step, 0.05 * step, 0.9])
    rays = (random.random((30000, 3)) - [0.5, 0.5, 0.8]) * [2, 2, 0.4]
    walker = (6, step - 4, 0), (6.4, step - 3.5, 1.7)
    reach = np.full(len(rays), np.inf)
    for corners in [*BOXES, walker]:
        planes = (np.array(corners)[:, None] - origin) / rays
        enter, leave = planes.min(axis=0).max(axis=1), planes.max(axis=0).min(axis=1)
        reach = np.where((enter > 0) & (enter < leave), np.minimum(reach, enter), reach)
    hit = np.isfinite(reach)
    points = rays[hit] * reach[hit, None] + 0.02 * (random.random((hit.sum(), 3)) - 0.5)
    shades = np.floor(256 * random.random((len(points), 4)))
    return np.hstack([points, shades]).astype(np.float32), [*origin, 0, 0, 0, 1]


def layer_by_layer(name: str, layers: str, ask: Callable[..., bytes]) -> Answers:
    arrays = np.load(io.BytesIO(ask(layers=layers, format="npy", dtype="float64")))
    stats = json.loads(ask(layers=layers, format="summary", decimals=9))["stats"]
    for layer, values in zip(layers.split(","), arrays, strict=True):
        yield f"{name}: {layer}", values.tobytes() + json.dumps(stats[layer]).encode()


def read_map(name: str, target: Map, **options: Any) -> Answers:
    return layer_by_layer(name, MAP_LAYERS, lambda **more: target.content("/cells", **options, **more))


def rasterized(daemon: Daemon) -> Answers:
    points, pose = sweep(0)
    own: dict[str, Any] = {"fields": FIELDS, "pose": pose, "size": "220x180", **ROBOT}
    yield from layer_by_layer("sweep", RASTER_LAYERS, lambda **more: daemon.answer(points, **own, **more))
    for form in ("json", "sparse", "csv", "text"):
        yield form, daemon.answer(points, fields=FIELDS, bounds="auto", resolution=0.5, format=form)


def drive(target: Map, steps: range) -> Answers:
    for step in steps:
        points, pose = sweep(step)
        yield f"batch {step}", target.send(points.tobytes(), fields=FIELDS, pose=pose, stamp=step).content


def in_memory(daemon: Daemon) -> Answers:
    rover = Map.create(daemon, size="200x170", follow=True, clear_rays=True, persist="never", **ROBOT)
    yield from drive(rover, range(9))
    yield from read_map("driven", rover)
    yield "since", rover.content("/cells", since=7, layers="max,elevation")
    yield "sample", rover.content("/sample", at="3,1,8.04,-3.99,99,0", layers="mean,count", method="bilinear")
    rover.post("/clear", window="5,-3,9,2")
    rover.post("/move", center="2,-1")
    yield from read_map("moved", rover, window="-3,-5,9,6")


def stored(daemon: Daemon) -> Answers:
    options: dict[str, Any] = {"size": "90x100", "follow": True, "clear_rays": True, "max_age": 9, **ROBOT}
    rover, copy = Map.create(daemon, **options), Map.create(daemon, persist="interval", **options)
    yield from drive(rover, range(14))
    yield "since", rover.content("/cells", since=12, layers="count,age")
    yield from read_map("whole track", rover, window="-99,-99,99,99")
    yield from drive(copy, range(7, 9))
    copy.post("/state", rover.content("/state"))
    yield from read_map("merged", copy, window="-99,-99,99,99")
    copy.post("/clear", window="0,-99,3,0")
    yield from read_map("cleared", copy)


def kitti(daemon: Daemon, clouds: Path) -> Answers:
    sweeps = [(clouds / f"kitti-00000{number}.bin").read_bytes() for number in range(3)]
    car: dict[str, Any] = {**ROBOT, "fields": "xyzi", "min_range": 3, "start_radius": 5, "robot_height": 2}
    yield from layer_by_layer("sweep", RASTER_LAYERS, lambda **more: daemon.answer(sweeps[0], **car, **more))
    street = Map.create(daemon, follow=True, clear_rays=True, ceiling=2.5, persist="never", **car)
    for step in range(6):
        answer = street.send(sweeps[step % 3], pose=[0.7 * step, 0, 0, 0, 0, 0, 1], stamp=step / 10)
        yield f"batch {step}", answer.content
    yield from read_map("driven", street)


SIMULATED = {case.__name__: case for case in (rasterized, in_memory, stored)}


def digests_of(answers: Answers) -> dict[str, str]:
    digests: dict[str, str] = {}
    for name, content in answers:
        digests[name] = hashlib.sha256(digests.get(name, "").encode() + content).hexdigest()[:16]
    return digests


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        served = Daemon(Path(folder), "--state-dir", f"{folder}/maps")
        found = {name: digests_of(case(served)) for name, case in SIMULATED.items()}
        found["kitti"] = digests_of(kitti(served, Path(sys.argv[1])))
        served.stop()
    print(json.dumps(found, indent=1))
