"""Scenes in which poses are wrong, the sensor moves in a sweep, or clocks jump."""

import numpy as np

from simulator.runs import BLOCKED, FREE, RIGS, SEED, Run, ahead, each, rms_cm, share, ticks
from simulator.world import (
    FAR,
    LIDAR16,
    LIDAR64,
    Box,
    block,
    deskew,
    floor,
    height,
    matrix,
    path,
    trot,
    walls,
)

STONES = [block(x + 0.03, y + 0.03, 0.4, 0.4, 0.15) for x in (2, 5, 8, 11) for y in (-3, 1.5)]
YARD = walls((-6, 16), (-7, 7))
ERRORS = {
    "none": lambda t, rng: np.zeros(6),
    "jitter": lambda t, rng: np.r_[0, 0, 0, np.radians(rng.normal(0, 0.3, 2)), 0],
    "z drift up": lambda t, rng: np.r_[0, 0, 0.05 * t, 0, 0, 0],
    "z drift down": lambda t, rng: np.r_[0, 0, -0.05 * t, 0, 0, 0],
    "xy drift": lambda t, rng: np.r_[0.06 * t, 0.08 * t, 0, 0, 0, np.radians(0.5 * t)],
    "loop closure": lambda t, rng: np.r_[0.3, 0.2, -0.15, 0, 0, np.radians(2)] * (t >= 6),
}


def pose_error(daemon, options=""):
    """8 s at 1 m/s among 15 cm stones, with a wrong pose. The map is judged around the robot at the end.

    `false` counts blocked floor cells within 6 m, of about 10,000, and `stones` is the share of those in
    that circle with a blocked cell. `underfoot_cm` is how far the ground within 1 m is from where the
    robot believes its feet are.
    """

    def drive(wrong, lidar, z):
        run = Run(daemon, floor() + STONES + YARD, ahead(z), f"preset=wheeled&{options}")
        rng = np.random.default_rng(SEED + 1)
        for t in ticks(8):
            pose, error = run.route(t), wrong(t, rng)
            run.error = matrix(pose + error) @ np.linalg.inv(matrix(pose))
            run.sweep(lidar, t)
        cells = run.read()
        x, y, c, s = (
            cells.x - pose[0] - error[0],
            cells.y - pose[1] - error[1],
            np.cos(error[5]),
            np.sin(error[5]),
        )
        cells.x, cells.y = pose[0] + c * x + s * y, pose[1] - s * x + c * y
        level, blocked = cells.near(pose, 6) & ~cells.inside(STONES, 0.25), cells.occupancy == BLOCKED
        stones = [
            stone for stone in STONES if cells.near(pose, 6)[cells.inside([stone])].all() and stone.x[0] > 3
        ]
        return {
            "false": int(blocked[level].sum()),
            "free": share(cells.occupancy[level] == FREE),
            "rmse_cm": rms_cm(cells.elevation[level] - np.nanmedian(cells.elevation[level])),
            "stones": share(np.array([blocked[cells.inside([stone])].any() for stone in stones])),
            "underfoot_cm": rms_cm(cells.elevation[cells.near(pose, 1)] - error[2]),
        }

    return {
        f"{name} {rig}": drive(ERRORS[name], *RIGS[rig]) for name in ERRORS for rig in ("16@0.6", "64@1.7")
    }


def ramp(daemon, options=""):
    """Up a long ramp with true poses. Nothing is taken off the error, so alignment must keep the climb."""

    def climb(degrees):
        slope = np.tan(np.radians(degrees))
        world = [*floor(), Box((2, FAR), (-FAR, FAR), (-FAR, 0), slope)]

        def z(t):
            return 0.6 + slope * np.maximum(2 * t - 2, 0)

        def pitch(t):
            return -np.arctan(slope) * np.clip(2 * t - 1.5, 0, 1)

        run = Run(daemon, world, path(x=lambda t: 2 * t, z=z, pitch=pitch), f"preset=wheeled&{options}")
        for t in ticks(10):
            run.sweep(LIDAR16, t)
        cells = run.read()
        around = cells.near(run.route(t), 6)
        errors = cells.elevation - height(world, cells.x, cells.y)
        return {"rmse_cm": rms_cm(errors[around]), "free": share(cells.occupancy[around] == FREE)}

    return each({"2 degrees": 2, "10 degrees": 10}, climb)


ROOM = walls((-4.03, 5.03), (-3.53, 4.03))


def skew(daemon, options=""):
    """Turning at 90 degrees a second in a room, level and at a trot; `ideal` is deskewed before it is
    sent.

    `wall` is the mean thickness in cells of what stands over 0.5 m, and `false` counts blocked floor
    cells 0.3 m or more from a wall, of about 5,800.
    """

    def turn(route, lidar, ideal):
        run = Run(daemon, floor() + ROOM, route, f"preset=legged&{options}")
        for t in ticks(4):
            points = lidar.sweep(run.world, route, t, run.rng)
            run.post(deskew(points, route, t) if ideal else points, t, period=lidar.period)
        cells = run.read()
        level = cells.inside([Box((-4.03, 5.03), (-3.53, 4.03), None)], -0.3)
        return {
            "wall": round(float((cells.elevation > 0.5).sum()) * cells.side / (2 * (9.06 + 7.56)), 2),
            "false": int((cells.occupancy[level] == BLOCKED).sum()),
            "rmse_cm": rms_cm(cells.elevation[level]),
        }

    level = path(x=lambda t: 0.3 * t, z=0.6, yaw=lambda t: np.pi / 2 * t)
    return {
        f"{gait} {lidar.beams}{' ideal' * ideal}": turn(route, lidar, ideal)
        for gait, route in (("level", level), ("trot", trot(level)))
        for lidar in (LIDAR16, LIDAR64)
        for ideal in (False, True)
    }


def clock(daemon, options=""):
    """The clock jumps; a crate goes and another comes. The share of each one's face blocked 3 s later."""
    gone, come = block(3, 1, 0.5, 0.5, 0.8), block(3, -1, 0.5, 0.5, 0.8)

    def jump(offset, own):
        run = Run(daemon, floor() + YARD + [gone], path(z=0.6), f"preset=wheeled&{own}&{options}")
        for t in ticks(4):
            run.clock, run.world[-1] = 1000 + offset(t), gone if t < 1 else come
            run.sweep(LIDAR16, t)
        cells = run.read()
        faces = {
            name: cells.inside([box]) & (cells.x < 2.8) for name, box in (("gone", gone), ("come", come))
        }
        return {name: share(cells.occupancy[face] == BLOCKED) for name, face in faces.items()}

    jumps = {
        "steady": lambda t: 0,
        "restart": lambda t: -1000 * (t >= 1),
        "one bad stamp": lambda t: 1e6 * (t == 0.9),
    }
    return {f"{name} {own}".strip(): jump(jumps[name], own) for name in jumps for own in ("", "max_age=30")}


def two_sensors(daemon, options=""):
    """A lidar at 10 Hz and a camera at 30 Hz among stones, past a walker. The camera may be mounted 2
    degrees off, or the lidar's sweeps come 0.1 s after the pictures of their time. `false` counts blocked
    floor cells within 5 m.
    """
    person = block(4.5, -3, 0.3, 0.5, 1.75, velocity=(0, 1.3, 0))

    def drive(case):
        camera, tilt, lag = case
        world = floor() + STONES + YARD + [person]
        run = Run(daemon, world, ahead(0.6, 0.7), f"preset=wheeled&resolution=0.05&{options}")
        for t in ticks(5):
            run.sweep(LIDAR16, t - lag)
            for k in range(3 * camera):
                run.picture(t + k / 30, matrix([0, 0, 0, 0, np.radians(tilt), 0]))
        cells = run.read()
        level = cells.near(run.route(t), 5) & ~cells.inside(STONES, 0.2) & (cells.y < 2)
        trail = cells.inside([person._replace(y=(-4, 4))], 0.3)
        return {
            "false": int((cells.occupancy[level & ~trail] == BLOCKED).sum()),
            "trail": int((cells.occupancy[level & trail] == BLOCKED).sum()),
            "rmse_cm": rms_cm(cells.elevation[level & ~trail]),
        }

    return each({"lidar": (0, 0, 0), "both": (1, 0, 0), "tilted": (1, 2, 0), "late": (1, 0, 0.1)}, drive)


SCENES = [pose_error, ramp, skew, clock, two_sensors]
