"""Times 2M lidar points to five layers from Python, with both on the GPU or both on the host, beside PyTorch
in this process and an earlier build. Needs a GPU and PyTorch."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import torch

import measure
from measure import milliseconds, spread

import gridmapd
from harness import model, workloads
from peers import check_agreement
from scatter import SIDE, scatter

WARM_UP, RUN = 2, 10  # Calls in a turn.
Work = Callable[[], Any]


def routes_of(client: gridmapd.Client, cloud: workloads.Cloud) -> dict[str, Work]:
    """A build that lends no GPU memory goes by way of the host."""
    tensor, host = torch.from_numpy(cloud).cuda(), client.empty(cloud.shape)
    lent = torch.from_dlpack(client.empty(cloud.shape, device="cuda")).copy_(tensor)
    host[:] = cloud

    def on_gpu(points: torch.Tensor) -> Any:
        return torch.from_dlpack(client.rasterize(points, device="cuda").array).unbind()

    return {
        "a lent CUDA tensor to five": lambda: on_gpu(lent),
        "any CUDA tensor to five": lambda: on_gpu(tensor),
        "client.empty() to five host arrays": lambda: list(client.rasterize(host).values()),
    }


def peers_of(cloud: workloads.Cloud) -> list[Work]:
    """For those routes in turn."""
    pinned, result = torch.from_numpy(cloud).pin_memory(), torch.empty(5, SIDE * SIDE).pin_memory()
    tensor = pinned.cuda()

    def on_gpu() -> Any:
        layers = list(scatter(tensor).values())
        torch.cuda.synchronize()
        return layers

    return [
        on_gpu,
        on_gpu,
        lambda: result.copy_(torch.stack(list(scatter(pinned.cuda(non_blocking=True)).values()))),
    ]


def time_turn(work: Work, own: torch.Tensor | None) -> list[float]:
    """With `own`, a kernel of the caller's comes before each call, so the GPU has to change processes."""
    times = []
    for _ in range(WARM_UP + RUN):
        if own is not None:
            own.add_(1)
            torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return times[WARM_UP:]


def time_route(sides: dict[str, Work], rounds: int) -> dict[str, str]:
    own = torch.zeros(1, device="cuda")
    turns = {name: (work, own) for name, work in sides.items()} | {"now, back to back": (sides["now"], None)}
    times: dict[str, list[float]] = {name: [] for name in turns}
    for _ in range(rounds):
        for name, turn in turns.items():
            times[name] += time_turn(*turn)
    return {
        name: spread(each) if name == "now" else milliseconds(median(each)) for name, each in times.items()
    }


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=10)
    parser.add_argument("earlier", type=Path, help="the other build's folder")
    arguments, rows = parser.parse_args(), []
    if not arguments.clouds or not torch.cuda.is_available():
        sys.exit(f"SKIPPED: this needs a GPU, and --clouds, a folder that holds {workloads.KITTI_SCAN}")
    cloud = workloads.standard("lidar", arguments.clouds)
    want = model.rasterize(cloud)
    with ExitStack() as stack:
        builds = []
        for programs in (arguments.programs, arguments.earlier):
            daemon = stack.enter_context(measure.running_daemon(programs, "gpu"))
            builds.append(routes_of(stack.enter_context(gridmapd.Client(daemon.url)), cloud))
        for name, peer in zip(builds[0], peers_of(cloud), strict=True):
            sides = {"now": builds[0][name], "earlier": builds[1][name], "PyTorch": peer}
            for side, work in sides.items():
                check_agreement(side, work(), want)
            rows.append({"route": name, **time_route(sides, arguments.rounds)})
        print(f"{daemon.get('/healthz').json()['device']}; {measure.processor()}")
    measure.print_table("Whole calls, each after a kernel of the caller's: median (p99) ms", rows)


if __name__ == "__main__":
    main()
