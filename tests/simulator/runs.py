"""A robot that drives and posts what it senses, and the cells that it reads back."""

import io
import json
from urllib.parse import parse_qsl

import numpy as np

from harness.maps import Map
from simulator.world import LIDAR16, LIDAR64, Camera, matrix, path

FREE, BLOCKED = 0, 100
SEED = 1
LOW16, LOW64, HIGH64 = (LIDAR16, 0.6), (LIDAR64, 0.6), (LIDAR64, 1.7)
RIGS = {"16@0.6": LOW16, "64@0.6": LOW64, "64@1.7": HIGH64}
CAMERA, IDENTITY = Camera(), np.eye(4)
NOSE = matrix([0.3, 0, -0.1, 0, np.radians(35), 0])  # The camera, from the lidar.


def listed(numbers):
    return ",".join(f"{number:.7f}" for number in np.ravel(numbers))


def grow(flags):
    wide = np.pad(flags, 1)
    return flags | wide[2:, 1:-1] | wide[:-2, 1:-1] | wide[1:-1, 2:] | wide[1:-1, :-2]


class Cells:
    """Layers as attributes, with the cells' centres as x and y."""

    def __init__(self, answer):
        stream = io.BytesIO(answer)
        values, summary = np.load(stream), json.loads(stream.read())
        self.__dict__.update(zip(summary["stats"], values, strict=False))
        grid = summary["grid"]
        rows, cols = np.indices(values.shape[1:])
        self.origin, self.side = np.array(grid["origin"]), grid["resolution"]
        self.x, self.y = (
            low + (index + 0.5) * self.side for low, index in zip(self.origin, (cols, rows), strict=False)
        )

    def index(self, x, y):
        return tuple(int(k) for k in ((np.array([x, y]) - self.origin) // self.side)[::-1])

    def inside(self, boxes, margin=0.0):
        return np.any([box.covers(self.x, self.y, margin) for box in boxes], axis=0)

    def near(self, pose, radius):
        return np.hypot(self.x - pose[0], self.y - pose[1]) <= radius

    def reached(self, pose, passable):
        """The cells joined to a place by passable ones."""
        found = np.zeros_like(passable)
        found[self.index(*pose[:2])] = True
        while True:
            grown = found | passable & grow(found)
            if (grown == found).all():
                return found
            found = grown


class Run:
    """A fresh map that follows a robot along a route through a world."""

    def __init__(self, daemon, world, route, options):
        self.world, self.route, self.rng = world, route, np.random.default_rng(SEED)
        self.error, self.clock = np.eye(4), 0.0  # From the true frame and time to the robot's.
        standard = {"size": "200x200", "follow": "true", "clear_rays": "true", "persist": "never"}
        Map(daemon, "scene").call("DELETE")
        self.map = Map.create(daemon, "scene", **standard | dict(parse_qsl(options)))

    def post(self, points, t, mount=IDENTITY, period=0, **options):
        """With a period, the daemon deskews the points."""
        pose, end_pose = (listed((self.error @ matrix(self.route(at)) @ mount)[:3]) for at in (t, t + period))
        options |= {"end_pose": end_pose} if period else {}
        fields, stamp = "x:f32,y:f32,z:f32,time:f32", f"{t + self.clock:.4f}"
        return self.map.add(points, fields=fields, pose=pose, stamp=stamp, **options)

    def sweep(self, lidar, t):
        """A sweep with no skew."""
        return self.post(lidar.sweep(self.world, self.route, t, self.rng, skew=False), t)

    def picture(self, t, error=IDENTITY):
        image = CAMERA.image(self.world, lambda t: as_pose(matrix(self.route(t)) @ NOSE), t, self.rng)
        return self.post(
            CAMERA.points(image), t, NOSE @ error @ CAMERA.OPTICAL, noise="depth", min_range=0.2, max_range=4
        )

    def read(self, layers="occupancy,elevation"):
        return Cells(self.map.content("/cells", format="arrays", layers=layers))


def as_pose(m):
    return np.array(
        [*m[:3, 3], np.arctan2(m[2, 1], m[2, 2]), -np.arcsin(m[2, 0]), np.arctan2(m[1, 0], m[0, 0])]
    )


def ticks(seconds, start=0.0):
    return start + np.arange(round(seconds * 10) + 1) / 10


def ahead(z, speed=1.0, y=0.0):
    return path(x=lambda t: speed * t, y=y, z=z)


def share(flags):
    return round(100 * float(np.mean(flags)), 1) if flags.size else None


def rms_cm(errors):
    errors = errors[np.isfinite(errors)]
    return round(100 * float(np.sqrt(np.mean(errors**2))), 1) if errors.size else None


def each(cases, measure):
    return {name: measure(case) for name, case in cases.items()}
