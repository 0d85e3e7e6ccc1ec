"""What alignment does to real sweeps with true and with noisy poses, and what it and deskewing cost."""

import itertools
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import measure
from measure import Client, milliseconds

from harness.gridmapd import Daemon
from harness.maps import Map

CAR: dict[str, Any] = {"preset": "car", "follow": True, "clear_rays": True, "clear_range": 10, "ceiling": 2.5}
SWEEPS = {0: "kitti-000000.bin", 1: "kitti-000001.bin", 2: "kitti-000002.bin", 9: "labelled/kitti-000009.bin"}
NOISES = {
    "none": (0, 0),
    "2 cm, 0.1 degrees": (0.02, 0.1),
    "5 cm, 0.3 degrees": (0.05, 0.3),
    "10 cm, 1 degree": (0.1, 1),
}
ROAD, TRIALS = 40, 8
Floats = NDArray[np.float64]


def disturbed(pose: Floats, rise: float, roll: float, pitch: float) -> Floats:
    (cr, cp), (sr, sp) = np.cos([roll, pitch]), np.sin([roll, pitch])
    turn = np.array([[cp, sp * sr, sp * cr], [0, cr, -sr], [-sp, cp * sr, cp * cr]])
    return np.column_stack([turn @ pose[:, :3], pose[:, 3] + (0, 0, rise)])


def road_figures(daemon: Daemon, clouds: Path, poses: Floats, align: bool) -> tuple[float, float]:
    """Of the first sweep's road cells within 20 m: their mean range, and how many are blocked."""
    fixed: dict[str, Any] = {"follow": False}
    car = Map.create(daemon, align=align, persist="never", fields="xyzi", **CAR | fixed)
    for step, name in SWEEPS.items():
        car.add((clouds / name).read_bytes(), pose=poses[step].ravel().tolist(), stamp=step / 10)
    spread, occupancy = car.layers("range,occupancy")
    car.call("DELETE")
    points = np.fromfile(clouds / SWEEPS[0], "f4").reshape(-1, 4)
    is_road = np.fromfile(clouds / "labelled/kitti-000000.label", "u4") & 0xFFFF == ROAD
    near = points[is_road & (np.hypot(*points[:, :2].T) < 20)]
    cells = np.unique(np.floor(near[:, 1::-1] * 10).astype(int) + 300, axis=0)
    road = cells[:, 0], cells[:, 1]
    return 100 * float(np.nanmean(spread[road])), float((occupancy[road] == 100).sum())


def compare_maps(daemon: Daemon, clouds: Path) -> None:
    true, rows = np.loadtxt(clouds / "labelled/kitti-poses.txt").reshape(-1, 3, 4), []
    for name, (rise, tilt) in NOISES.items():
        found = []
        for seed in range(TRIALS if rise else 1):
            errors = np.random.default_rng(seed).normal(0, (rise, *np.radians([tilt] * 2)), (len(true), 3))
            poses = np.array([disturbed(pose, *error) for pose, error in zip(true, errors, strict=True)])
            found.append([road_figures(daemon, clouds, poses, align) for align in (False, True)])
        figures = np.array(found)
        plain, aligned = figures.mean(0)
        rows.append(
            {
                "noise": name,
                "range, cm": f"{plain[0]:.2f}",
                "aligned": f"{aligned[0]:.2f}",
                "blocked": f"{plain[1]:.0f}",
                "aligned ": f"{aligned[1]:.0f}",
                "trials harmed": f"{(figures[:, 1] > figures[:, 0]).any(1).sum()} of {len(figures)}",
            }
        )
    measure.print_table("Road cells of four KITTI sweeps", rows)


def time_sweeps(daemon: Daemon, clouds: Path, rounds: int) -> None:
    """Every contender sends the same bytes, so that the wire does not count."""
    sweeps = [np.fromfile(clouds / SWEEPS[step], "f4").reshape(-1, 4) for step in range(3)]
    bodies = [np.c_[xyz[:, :3], np.arctan2(xyz[:, 1], xyz[:, 0])].tobytes() for xyz in sweeps]

    def drive(client: Client, align: bool, deskew: bool) -> Callable[[], object]:
        car = Map.create(daemon, align=align, persist="never", fields="x:f32,y:f32,z:f32,t:f32", **CAR)

        def target(step: int) -> str:
            end = f"&end_pose={0.7 * step + 0.7:.1f},0,0,0,0,0.005,1" * deskew
            return f"{car.path}/points?pose={0.7 * step:.1f},0,0,0,0,0,1&stamp={step / 10}{end}"

        posts = ((target(step), bodies[step % 3]) for step in itertools.count())
        return lambda: client.post(*next(posts))

    with closing(Client(daemon.address)) as client:
        kinds = {
            "neither": (False, False),
            "align": (True, False),
            "deskew": (False, True),
            "both": (True, True),
        }
        contenders = {name: drive(client, *kind) for name, kind in kinds.items()}
        measure.in_turns(contenders, 10)
        times = measure.in_turns(contenders, rounds)
    rows = [
        {"with": name, "request": milliseconds(time), "added": f"{time - times['neither']:.3f}"}
        for name, time in times.items()
    ]
    measure.print_table("The car sweep (ms)", rows)


def main() -> None:
    arguments = measure.workload_parser(__doc__, rounds=200).parse_args()
    if not arguments.clouds:
        sys.exit("SKIPPED: give --clouds, a folder that holds the KITTI sweeps, labels and poses")
    with measure.running_daemon(arguments.programs, arguments.backend) as daemon:
        health = daemon.get("/healthz").json()
        print(f"Backend: {health['backend']} ({health['device']}). Host: {measure.processor()}.")
        compare_maps(daemon, arguments.clouds)
        time_sweeps(daemon, arguments.clouds, arguments.rounds)


if __name__ == "__main__":
    main()
