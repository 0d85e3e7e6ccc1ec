"""Times maps: a sweep with ray clearing, a batch of 2M points, a fleet, and what storing adds."""

import os
import re
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np

import measure
from measure import Client, milliseconds, ratio

from harness import workloads
from harness.gridmapd import Daemon
from harness.maps import Map
from harness.process import Server

ROBOT: dict[str, Any] = {"follow": True, "clear_rays": True, "fields": "xyzi"}
PERIOD = 0.1


def at_step(step: int) -> str:
    """The car of the KITTI sweeps goes about 0.7 m a sweep."""
    return f"pose={0.7 * step:.1f},0,0,0,0,0,1&stamp={PERIOD * step:.1f}"


def bytes_written(daemon: Daemon) -> int:
    """By write calls, which the daemon uses for files and its log; sockets go by send."""
    return int(Path(f"/proc/{daemon.process.pid}/io").read_text().split("wchar:")[1].split()[0])


def time_sweeps(daemon: Daemon, sweeps: list[bytes], persist: str, rounds: int) -> dict[str, str]:
    robot = Map.create(daemon, persist=persist, **ROBOT)
    whole, inside = [], []
    before = bytes_written(daemon)
    with closing(Client(daemon.address)) as client:
        for step in range(rounds):
            start = time.perf_counter()
            client.post(f"{robot.path}/points?{at_step(step)}", sweeps[step % len(sweeps)])
            whole.append(1e3 * (time.perf_counter() - start))
            stages = dict(re.findall(r"(\w+);dur=([\d.]+)", client.head))
            inside.append(float(stages["bin"]) + float(stages["fuse"]))
            time.sleep(max(0, start + PERIOD - time.perf_counter()))
    written = bytes_written(daemon) - before
    robot.call("DELETE")
    return {
        "persist": persist,
        "bin and fuse": milliseconds(statistics.median(inside)),
        "whole request": milliseconds(statistics.median(whole)),
        "MB written a sweep": f"{written / rounds / 1e6:.2f}",
    }


def time_batch(daemon: Daemon, floor: Server, body: bytes, rays: bool, rounds: int) -> dict[str, str]:
    target = Map.create(daemon, persist="never", fields="xyzi", clear_rays=rays)
    with closing(Client(daemon.address)) as ours, closing(Client(floor.address)) as bare:
        size = len(ours.post(f"{target.path}/points", body))
        contenders = {
            "gridmapd": lambda: ours.post(f"{target.path}/points", body),
            "floor": lambda: bare.post(f"/{size}", body),
        }
        measure.in_turns(contenders, 3)
        times = measure.in_turns(contenders, rounds)
    target.call("DELETE")
    return {
        "clear_rays": str(rays).lower(),
        "gridmapd": milliseconds(times["gridmapd"]),
        "wire floor": milliseconds(times["floor"]),
        "gridmapd / floor": ratio(times["gridmapd"], times["floor"]),
    }


def time_fleet(daemon: Daemon, sweeps: list[bytes], robots: int, rounds: int) -> dict[str, str]:
    """Latency counts from when a sweep was due, so falling behind shows. The first second fills the pools."""
    maps = [Map.create(daemon, persist="never", **ROBOT) for _ in range(robots)]
    starts = time.perf_counter() + 0.2 + np.random.default_rng(1).uniform(0, PERIOD, robots)

    def drive(robot: Map, start: float) -> list[float]:
        latencies = []
        with closing(Client(daemon.address, 1 << 16)) as client:
            for step in range(rounds + 10):
                due = start + step * PERIOD
                time.sleep(max(0, due - time.perf_counter()))
                client.post(f"{robot.path}/points?{at_step(step)}", sweeps[step % len(sweeps)])
                latencies.append(1e3 * (time.perf_counter() - due))
        return latencies[10:]

    with ThreadPoolExecutor(robots) as threads:
        median, p99, worst = np.percentile(list(threads.map(drive, maps, starts)), [50, 99, 100])
    for robot in maps:
        robot.call("DELETE")
    return {
        "robots": str(robots),
        "median": milliseconds(median),
        "p99": milliseconds(p99),
        "worst": milliseconds(worst),
    }


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=40)
    parser.add_argument("--robots", type=int, help="32 on a GPU, and one a core without")
    arguments = parser.parse_args()
    sweeps = (
        [path.read_bytes() for path in sorted(arguments.clouds.glob("kitti-*.bin"))]
        if arguments.clouds
        else []
    )
    if not sweeps:
        sys.exit("SKIPPED: give --clouds, a folder that holds kitti-000000.bin and the sweeps after it")

    with ExitStack() as stack:
        daemon = stack.enter_context(
            measure.running_daemon(arguments.programs, arguments.backend, stores=True)
        )
        floor = Server(
            [measure.find_program(arguments.programs, "wire_floor")], daemon.log_path.with_name("floor.log")
        )
        stack.callback(floor.stop)
        health = daemon.get("/healthz").json()
        print(f"Backend: {health['backend']} ({health['device']}). Host: {measure.processor()}.")

        rows = [
            time_sweeps(daemon, sweeps, persist, arguments.rounds)
            for persist in ("never", "interval", "sync")
        ]
        measure.print_table("One robot at 10 Hz, following and clearing rays (median ms)", rows)
        body = workloads.standard("lidar", arguments.clouds).tobytes()
        rows = [time_batch(daemon, floor, body, rays, arguments.rounds) for rays in (False, True)]
        measure.print_table("A batch of 2M lidar points, persist=never (median ms)", rows)
        robots = arguments.robots or (32 if health["backend"] == "gpu" else len(os.sched_getaffinity(0)))
        rows = [time_fleet(daemon, sweeps, robots, 2 * arguments.rounds)]
        measure.print_table("A fleet at 10 Hz, a map each, persist=never (ms)", rows)


if __name__ == "__main__":
    main()
