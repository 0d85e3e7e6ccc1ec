"""Times each kind of request on this build and on an earlier one, in turns."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np

import measure
from measure import Client, milliseconds, ratio

from harness import workloads
from harness.gridmapd import Daemon
from harness.maps import Map
from maps import ROBOT, at_step


def requests_to(daemon: Daemon, client: Client, clouds: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    sweeps = [path.read_bytes() for path in sorted(clouds.glob("kitti-*.bin"))]
    point, lidar = np.zeros(4, "f4").tobytes(), workloads.standard("lidar", clouds).tobytes()

    def rasterize(query: str, body: bytes) -> Callable[[], object]:
        return partial(client.post, f"/v1/rasterize?fields=xyzi&{query}", body)

    def drive(target: Map, bodies: list[bytes], query: str = "") -> Callable[[], object]:
        posts = ((f"{target.path}/points?{query}{at_step(n)}", bodies[n % 3]) for n in itertools.count())
        return lambda: client.post(*next(posts))

    for name in workloads.STANDARD:
        yield f"{name}, JSON", rasterize("", workloads.standard(name, clouds).tobytes())
    yield "lidar, bounds=auto", rasterize("bounds=auto&resolution=0.5&format=npy", lidar)
    yield "lidar, median", rasterize("layers=median&format=npy", lidar)
    yield "1,000 points, 100x100", rasterize("size=100x100", workloads.scatter(1000).tobytes())
    yield "a sweep to cost", rasterize("preset=car&layers=cost&format=npy", sweeps[0])
    for persist in ("never", "interval", "sync"):
        yield f"map sweep, {persist}", drive(Map.create(daemon, persist=persist, **ROBOT), sweeps)
    car = Map.create(daemon, preset="car", clear_range=10, ceiling=2.5, persist="never", **ROBOT)
    yield "car sweep and read", drive(car, sweeps, "layers=elevation,traversability&format=npy&")
    yield "one point into that map", partial(client.post, f"{car.path}/points?stamp=0", point)
    for rays in (False, True):
        still = Map.create(daemon, persist="never", fields="xyzi", clear_rays=rays)
        yield f"map, lidar, clear_rays={rays}", partial(client.post, f"{still.path}/points", lidar)


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=40)
    parser.add_argument("earlier", type=Path, help="the other build's folder")
    arguments, sides, rows = parser.parse_args(), [], []
    with ExitStack() as stack:
        for programs in (arguments.programs, arguments.earlier):
            daemon = stack.enter_context(measure.running_daemon(programs, arguments.backend, stores=True))
            client = stack.enter_context(closing(Client(daemon.address)))
            sides.append(requests_to(daemon, client, arguments.clouds))
        for (name, ours), (_, theirs) in zip(*sides, strict=True):
            measure.in_turns({"now": ours, "earlier": theirs}, 5)
            times = measure.in_turns({"now": ours, "earlier": theirs}, arguments.rounds)
            shown = {side: milliseconds(time) for side, time in times.items()}
            rows.append({"request": name, **shown, "now / earlier": ratio(*times.values())})
        print(f"{daemon.get('/healthz').json()['device']}; {measure.processor()}")
    measure.print_table("Whole requests over loopback (median ms)", rows)


if __name__ == "__main__":
    main()
