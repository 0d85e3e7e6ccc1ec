"""Times checks of many paths against a map, as JSON and as arrays, beside Shapely.

The daemon's time is the stage `check` of Server-Timing, with `parse` for JSON. It leaves out the upload. The
map's occupancy is kept between checks, except in the row that follows each change. Shapely gets the cells
for nothing, and places the footprint only at the poses, so it does less.
"""

import io
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
import shapely

import measure

import gridmapd
from harness.maps import Map
from harness.planning import BOX, Floats, Judge, level_ground, npy_of, placed, put_zone

HALF_SIDE = 30
POND = shapely.box(3, 2, 6, 4)


def fill(yard: Map) -> None:
    """Level ground, with a post or an unseen cell in every few square metres."""
    random, ground = np.random.default_rng(1), level_ground(-HALF_SIDE, -HALF_SIDE, HALF_SIDE, HALF_SIDE)
    ground[random.choice(len(ground), 200), 2] = 1
    yard.add(np.delete(ground, random.choice(len(ground), 200), axis=0))
    put_zone(yard, "pond", POND)


def rollouts(count: int, poses: int) -> Floats:
    """From all over the map, at up to 2 m/s and about 1 rad/s, with a pose each tenth of a second."""
    random = np.random.default_rng(2)
    yaw = random.uniform(-np.pi, np.pi, (count, 1)) + random.normal(0, 0.1, (count, poses)).cumsum(axis=1)
    steps = random.uniform(0.05, 0.2, (count, 1, 1)) * np.stack([np.cos(yaw), np.sin(yaw)], axis=-1)
    return np.dstack([random.uniform(-22, 22, (count, 1, 2)) + steps.cumsum(axis=1), yaw])


def by_shapely(judge: Judge, paths: Floats) -> Any:
    shapes = placed(np.array(BOX), paths)
    blocked, unknown = (
        shapely.intersects(cells, shapes).any(axis=1) for cells in (judge.blocked, judge.unknown)
    )
    return np.select([blocked, unknown], [2, 1], 0)


def time_request(
    client: measure.Client, target: str, body: bytes, rounds: int, before: Callable[[], object]
) -> dict[str, str]:
    daemon, whole = [], []
    for _ in range(rounds):
        before()
        start = time.perf_counter()
        client.post(target, body)
        whole.append(1000 * (time.perf_counter() - start))
        daemon.append(sum(map(float, re.findall(r"(?:parse|check);dur=([\d.]+)", client.head))))
    return {
        "body, MB": f"{len(body) / 1e6:.1f}",
        "daemon": measure.spread(daemon),
        "whole": measure.spread(whole),
    }


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=100)
    parser.add_argument("--paths", type=int, default=2000)
    parser.add_argument("--poses", type=int, default=50)
    arguments = parser.parse_args()
    paths = rollouts(arguments.paths, arguments.poses)
    with measure.running_daemon(arguments.programs, arguments.backend) as daemon:
        fill(yard := Map.create(daemon, "yard"))
        client, route = measure.Client(daemon.address), f"{yard.path}/check"
        binary = f"{route}?format=npy&footprint={','.join(map(str, np.ravel(BOX)))}"
        table = np.load(io.BytesIO(client.post(binary, npy_of(paths))))
        judge = Judge(yard.layer("occupancy"), -HALF_SIDE, -HALF_SIDE)
        names = ["free", "unknown", "blocked"]
        for path, (code, at) in zip(paths[:100], table, strict=False):
            judge.assert_agrees(BOX, path, names[code], at if code else None)
        assert (table[:, 0] >= by_shapely(judge, paths)).all()

        text = json.dumps({"footprint": BOX, "paths": paths.round(4).tolist()}).encode()
        requests: dict[str, tuple[str, bytes, Callable[[], object]]] = {
            "float32": (binary, npy_of(paths.astype(np.float32)), lambda: None),
            "float64": (binary, npy_of(paths), lambda: None),
            "float64, after a change": (binary, npy_of(paths), lambda: put_zone(yard, "pond", POND)),
            "JSON, 4 decimals": (route, text, lambda: None),
        }
        rows = [
            {"paths as": name, **time_request(client, target, body, arguments.rounds, before)}
            for name, (target, body, before) in requests.items()
        ]
        with gridmapd.Client(daemon.url) as python:
            remote = python.map("yard")
            others = measure.sample_in_turns(
                {
                    "Python's Map.check": lambda: remote.check(BOX, paths),
                    "Shapely, at the poses": lambda: by_shapely(judge, paths),
                },
                arguments.rounds,
                {"Shapely, at the poses": 20},
            )
        rows += [
            {"paths as": name, "body, MB": "-", "daemon": "-", "whole": measure.spread(times)}
            for name, times in others.items()
        ]
        device = daemon.get("/healthz").json()["device"]
        client.close()
    title = f"{arguments.paths} paths of {arguments.poses} poses on {device}; ms, median (99th percentile)"
    measure.print_table(title, rows)
    print("\nVerdicts:", dict(Counter(names[code] for code in table[:, 0])))


if __name__ == "__main__":
    main()
