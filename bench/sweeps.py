"""Times a robot's sweeps beside an earlier build: with and without rays, read back, stored, and in a wide
window. The rows are the standard workloads of docs/performance.md."""

import itertools
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import measure
from measure import Client, milliseconds, ratio

import gridmapd
from harness import workloads
from harness.maps import Map
from maps import PERIOD, at_step, bytes_written

ROBOT = {"follow": True, "clear_rays": True, "clear_range": 10, "ceiling": 2.5, "persist": "never"}
MAPS: dict[str, dict[str, Any]] = {
    "car": {**ROBOT, "preset": "car"},
    "legged": {**ROBOT, "preset": "legged", "size": "200x200", "resolution": 0.04},
}
LAYERS = "elevation,traversability"
READ = f"layers={LAYERS}&format=arrays&"
NEAR = "max_range=29&"  # So that a wider window takes in no more points.
WARM_UP, TURN = 10, 8

Work = Callable[[], object]
Sweeps = list[NDArray[np.float32]]


def sweeps_of(robot: str, clouds: Path) -> Sweeps:
    paths = sorted(clouds.glob("kitti-*.bin"))
    whole = [np.fromfile(path, "f4").reshape(-1, 4)[:, :3] for path in paths]
    if robot == "legged":
        whole = [sweep[np.linspace(0, len(sweep) - 1, 30000).astype(int)] / 4 for sweep in whole]
    return [np.ascontiguousarray(sweep, "f4") for sweep in whole]


class Side:
    """One build's daemon, and the work that is timed on it."""

    def __init__(self, stack: ExitStack, programs: Path, backend: str, clouds: Path) -> None:
        self.stack, self.clouds = stack, clouds
        self.daemon = stack.enter_context(measure.running_daemon(programs, backend, stores=True))
        self.client = stack.enter_context(closing(Client(self.daemon.address)))
        self.aligns = Map(self.daemon, "trial").call("PUT", size="1x1", align=False).ok

    def map(self, robot: str, plain: bool = False, **options: Any) -> Map:
        """A plain one casts no rays and is not aligned."""
        own = {"clear_rays": False, "start_radius": 0, "align": False if self.aligns else None}
        return Map.create(self.daemon, **{**MAPS[robot], **(own if plain else {}), **options})

    def drive(self, robot: str, target: Map, query: str = "") -> Work:
        bodies = [sweep.tobytes() for sweep in sweeps_of(robot, self.clouds)]
        steps = itertools.count()
        start = f"{target.path}/points?fields=xyz&{query}"
        return lambda: self.client.post(start + at_step(step := next(steps)), bodies[step % len(bodies)])

    def sweep(self, robot: str, query: str = "", **options: Any) -> Work:
        return self.drive(robot, self.map(robot, **options), query)

    def lent_sweep(self, robot: str) -> Work:
        client = self.stack.enter_context(gridmapd.Client(self.daemon.url))
        target, steps, lent = client.map(self.map(robot).name), itertools.count(), []
        for sweep in sweeps_of(robot, self.clouds):
            lent.append(client.empty(sweep.shape))
            lent[-1][:] = sweep

        def add() -> object:
            step = next(steps)
            pose = (round(0.7 * step, 1), 0, 0, 0, 0, 0, 1)
            return target.add(lent[step % len(lent)], layers=LAYERS, pose=pose, stamp=PERIOD * step)

        return add

    def on_driven_map(self, route: str, body: bytes) -> Work:
        target = self.map("car")
        measure.in_turns({"drive": self.drive("car", target, READ)}, WARM_UP)
        return lambda: self.client.post(target.path + route, body)

    def batch(self, into_map: bool) -> Work:
        body = workloads.standard("lidar", self.clouds).tobytes()
        path = f"{Map.create(self.daemon, persist='never').path}/points" if into_map else "/v1/rasterize"
        return lambda: self.client.post(f"{path}?fields=xyzi&format=summary", body)

    def own_time(self) -> float:
        """Of the last request, without its upload."""
        stages = dict(re.findall(r"(\w+);dur=([\d.]+)", self.client.head))
        return float(stages["total"]) - float(stages.get("upload", 0))

    def peak_memory(self) -> float:
        status = Path(f"/proc/{self.daemon.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


POINT = np.array([9, 1, -2], "f4").tobytes()
SCAN = str((np.mgrid[:17, :11].reshape(2, -1).T / 10 + (8, 0)).tolist()).encode()
ROWS: dict[str, Callable[[Side], Work]] = {
    "plain car sweep": lambda side: side.sweep("car", plain=True),
    "plain legged sweep": lambda side: side.sweep("legged", plain=True),
    "plain car sweep, 9x the window": lambda side: side.sweep("car", plain=True, size="1800x1800"),
    "plain car sweep to 29 m": lambda side: side.sweep("car", NEAR, plain=True),
    "plain car sweep to 29 m, 9x the window": lambda side: side.sweep(
        "car", NEAR, plain=True, size="1800x1800"
    ),
    "car sweep": lambda side: side.sweep("car"),
    "car sweep, 9x the window": lambda side: side.sweep("car", size="1800x1800"),
    "car sweep, persist=sync": lambda side: side.sweep("car", persist="sync"),
    "plain car sweep, persist=sync": lambda side: side.sweep("car", plain=True, persist="sync"),
    "car sweep and traversability": lambda side: side.sweep("car", "layers=traversability&format=arrays&"),
    "car sweep and read": lambda side: side.sweep("car", READ),
    "legged sweep and read": lambda side: side.sweep("legged", READ),
    "one point": lambda side: side.on_driven_map("/points?fields=xyz&stamp=1", POINT),
    "187 samples": lambda side: side.on_driven_map("/sample?layers=traversability", SCAN),
    "2M points, rasterized": lambda side: side.batch(into_map=False),
    "2M points, into a map": lambda side: side.batch(into_map=True),
}


def turns(work: Mapping[str, Work], rounds: int, rest: float) -> Iterator[tuple[str, float]]:
    """Each request's side and milliseconds. A side sends several in a row, and its first is not timed, as a
    GPU takes a while to change from one daemon to the other."""
    measure.in_turns(work, WARM_UP)
    for done in range(0, rounds, TURN):
        for label, send in work.items():
            send()
            for _ in range(min(TURN, rounds - done)):
                if rest:
                    time.sleep(rest)
                yield label, measure.in_turns({label: send}, 1)[label]


def time_row(sides: Mapping[str, Side], name: str, rounds: int, rest: float) -> dict[str, str]:
    work = {label: ROWS[name](side) for label, side in sides.items()}
    whole: dict[str, list[float]] = {label: [] for label in sides}
    own: dict[str, list[float]] = {label: [] for label in sides}
    written: dict[str, list[int]] = {label: [] for label in sides}
    for label, taken in turns(work, rounds, rest):
        whole[label].append(taken)
        own[label].append(sides[label].own_time())
        written[label].append(bytes_written(sides[label].daemon))
    requests = rounds - 1 + (rounds - 1) // TURN  # From the first timed one to the last.
    row = {"work": name}
    for label, side in sides.items():
        row[label] = milliseconds(statistics.median(whole[label]))
        row[f"{label}, daemon"] = milliseconds(statistics.median(own[label]))
        row[f"{label}, MB written"] = (
            f"{(written[label][-1] - written[label][0]) / max(requests, 1) / 1e6:.1f}"
        )
        row[f"{label}, peak MiB"] = f"{side.peak_memory():.0f}"
    return row | {"now / earlier": ratio(*(statistics.median(times) for times in whole.values()))}


def time_clients(sides: Mapping[str, Side], robot: str, rounds: int, rest: float) -> dict[str, str]:
    work = {f"{label}, client.empty": side.lent_sweep(robot) for label, side in sides.items()}
    work |= {f"{label}, bare socket": side.sweep(robot, READ) for label, side in sides.items()}
    times = list(turns(work, rounds, rest))
    return {"robot": robot} | {
        label: milliseconds(statistics.median(taken for side, taken in times if side == label))
        for label in work
    }


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=40)
    parser.add_argument("earlier", type=Path, help="the other build's folder")
    parser.add_argument("--rest", type=float, default=0, help="seconds between requests: 0.1 for 10 Hz")
    parser.add_argument("--only", default="", help="a regular expression for the rows to time")
    arguments, rows = parser.parse_args(), []
    if not arguments.clouds:
        sys.exit("SKIPPED: give --clouds, a folder that holds kitti-000000.bin and the sweeps after it")

    def new_sides(stack: ExitStack) -> dict[str, Side]:
        builds = {"now": arguments.programs, "earlier": arguments.earlier}
        return {
            label: Side(stack, path, arguments.backend, arguments.clouds) for label, path in builds.items()
        }

    for name in filter(re.compile(arguments.only).search, ROWS):
        with ExitStack() as stack:  # New daemons, so that each row has its own peak.
            rows.append(time_row(new_sides(stack), name, arguments.rounds, arguments.rest))
    with ExitStack() as stack:
        sides = new_sides(stack)
        clients = [time_clients(sides, robot, arguments.rounds, arguments.rest) for robot in MAPS]
        print(f"{sides['now'].daemon.get('/healthz').json()['device']}; {measure.processor()}")
    measure.print_table("Whole requests over loopback, and the daemon's own time (median ms)", rows)
    measure.print_table("A sweep and read, from Python and from a lean client (median ms)", clients)


if __name__ == "__main__":
    main()
