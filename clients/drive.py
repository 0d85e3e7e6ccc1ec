"""A simulated quadruped does laps of a yard, and feeds a map that you can watch in the viewer.

It passes a pit, climbs stairs, comes down a ramp and meets walkers, while its odometry drifts.
`./run drive` runs it. By hand: PYTHONPATH=tests:clients/python python clients/drive.py build/gridmapd
"""

import argparse
import itertools
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import gridmapd
from simulator.world import FAR, Box, Lidar, block, floor, matrix, stairs, trot, walls

Floats = NDArray[np.float64]

LIDAR, LIDAR_HEIGHT = Lidar(64, -40, 12, columns=600), 0.6
# A lap is two straights along x, at y = 0 and y = 2 * TURN, joined by half circles.
STRAIGHT, TURN, SPEED = 12.0, 2.5, 1.2
LAP = 2 * (STRAIGHT + np.pi * TURN)

PIT = Box((3.5, 5.5), (-2.8, -1.3), (-FAR, -1.2))
STEPS = stairs(8.6, (-1.2, 1.2), 5)
TERRACE = Box((10, 17), (-2, 7), (-FAR, 0.85))
RAMP = Box((6, 10), (3.8, 6.2), (-FAR, 0), slope=0.85 / 4)
CRATES = [block(-2.5, -3, 1, 1, 0.8), block(8, -3.6, 1.4, 0.8, 0.6), block(12, 2.5, 0.8, 0.8, 0.7, 0.85)]
YARD = [*floor(PIT), *STEPS, TERRACE, RAMP, *CRATES, *walls((-5, 17), (-5, 9), height=2)]
# Each walker paces along x: the lane's y, its two ends, and the metres a second.
LANES = [(1.7, -0.5, 7, 1.1), (3.1, 4.5, -0.5, 0.8), (7.3, -3, 8, 1.3)]


def lap(t: Floats) -> Floats:
    """Poses (x, y, z, roll, pitch, yaw) of the lidar, without the gait."""
    half, along = np.divmod(SPEED * np.asarray(t), LAP / 2)
    turned, sense = np.maximum(along - STRAIGHT, 0) / TURN, 1 - 2 * (half % 2)
    x = STRAIGHT / 2 + sense * (np.minimum(along, STRAIGHT) - STRAIGHT / 2 + TURN * np.sin(turned))
    y = TURN - sense * TURN * np.cos(turned)

    def ground(at: Floats) -> Floats:
        return np.where(y < TURN, np.interp(at, (8.46, 9.86), (0, 0.85)), np.interp(at, RAMP.x, (0, 0.85)))

    front, rear = ground(x + 0.3 * sense), ground(x - 0.3 * sense)
    z, pitch = LIDAR_HEIGHT + (front + rear) / 2, np.arctan2(rear - front, 0.6)
    return np.stack([x, y, z, 0 * x, pitch, np.pi * half + turned], -1)


ROUTE = trot(lap)


def walkers(t: float) -> list[Box]:
    def pacing(start: float, end: float, speed: float) -> float:
        return end + (start - end) * abs(speed * t / abs(end - start) % 2 - 1)

    return [block(pacing(start, end, speed), y, 0.3, 0.5, 1.75) for y, start, end, speed in LANES]


def drift(t: float) -> Floats:
    """How far the odometry is off: it climbs a centimetre a second, and wanders."""
    return np.array([0.08 * np.sin(t / 20), 0.06 * np.sin(t / 31), 0.01 * t, 0, 0, 0])


def open_map(client: gridmapd.Client) -> gridmapd.Map:
    return client.map("drive", preset="legged", bounds=(-6, -6, 18, 10), clear_rays=True, persist="never")


def sweeps(target: gridmapd.Map) -> Iterator[float]:
    """Adds a sweep at each step, for ever, and gives its time."""
    rng = np.random.default_rng(1)
    for t in (k * LIDAR.period for k in itertools.count()):
        error = drift(t)
        error[3:5] = np.radians(rng.normal(0, 0.2, 2))  # Roll and pitch jitter too.
        pose, end_pose = (matrix(ROUTE(at) + error)[:3] for at in (t, t + LIDAR.period))
        points = LIDAR.sweep(YARD + walkers(t), ROUTE, t, rng)
        target.add(points, fields="x,y,z,time", pose=pose, end_pose=end_pose, stamp=t)
        yield t


def drive(program: Path) -> None:
    with gridmapd.serve(program=program.resolve(), listen="127.0.0.1:0") as client:
        target = open_map(client)
        print(f"Watch the robot at {client.url}/#map=drive&layer=cost\nCtrl-C stops it.", flush=True)
        due = time.monotonic()
        for _ in sweeps(target):
            # A slow machine gives a slow robot, which does not race to catch up.
            due = max(due + LIDAR.period, time.monotonic())
            time.sleep(max(0, due - time.monotonic()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gridmapd", type=Path, help="the daemon's program")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            drive(parser.parse_args().gridmapd)
    except (gridmapd.Error, OSError) as error:
        sys.exit(f"drive: {error}")


if __name__ == "__main__":
    main()
