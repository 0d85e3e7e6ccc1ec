"""Times the Python client, host array to host arrays, beside PyTorch in this process and a bare C client."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import measure
from measure import milliseconds, ratio

import gridmapd
from harness import model, workloads
from harness.clients import assert_grid
from harness.gridmapd import Daemon

SHARED, ORDINARY = "Python, from client.empty()", "Python, an ordinary array through shared memory"
SOCKET, BARE, TORCH = "Python, over TCP", "bare C client, over TCP", "PyTorch in the caller's process"


def in_process(cloud: workloads.Cloud, backend: str, want: model.Expected) -> Callable[[], object] | None:
    try:
        import torch

        from scatter import scatter
    except ImportError as error:
        print(f"SKIPPED PyTorch: {error}")
        return None

    def run() -> "torch.Tensor":
        layers = scatter(torch.from_numpy(cloud).to("cuda" if backend == "gpu" else "cpu"))
        return torch.stack(list(layers.values())).cpu()

    if not np.array_equal(run()[0].numpy(), want.layers["count"].ravel()):
        print("NOTE: PyTorch's count differs from NumPy's")
    return run


def bare_client(stack: ExitStack, command: list[str | Path], times: list[float]) -> Callable[[], object]:
    """It keeps its own time, so that the pipe does not count against it."""
    process = stack.enter_context(
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    )

    def run() -> None:
        assert process.stdout
        print(file=process.stdin, flush=True)
        times.append(float(process.stdout.readline().split()[0]))

    return run


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--backend", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--clouds", type=Path, default=os.environ.get("GRIDMAPD_CLOUDS"), help="for lidar")
    parser.add_argument("--workload", choices=workloads.STANDARD, default="lidar")
    parser.add_argument("--rounds", type=int, default=51)
    arguments = parser.parse_args()
    if arguments.workload in workloads.FROM_SCAN and not arguments.clouds:
        parser.error(f"give --clouds, a folder that holds {workloads.KITTI_SCAN}, or another --workload")
    cloud = workloads.standard(arguments.workload, arguments.clouds)
    want, rounds = model.rasterize(cloud), arguments.rounds

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        daemon = Daemon(
            folder, backend=arguments.backend, binary=measure.find_program(arguments.programs, "gridmapd")
        )
        stack.callback(daemon.stop)
        near = stack.enter_context(gridmapd.Client(daemon.url))
        far = stack.enter_context(gridmapd.Client(daemon.url, shared_memory=False))
        print(f"Backend: {arguments.backend} ({near.health().get('device')}). Host: {measure.processor()}.")
        lent = near.empty(cloud.shape)
        lent[:] = cloud
        if not near.is_shared(lent):
            raise SystemExit("the daemon lends no shared memory")
        for client, points in ((near, lent), (near, cloud), (far, cloud)):
            assert_grid(client.rasterize(points), want)

        cloud.tofile(folder / "points")
        bare = measure.find_program(arguments.programs, "bare_client")
        target, bare_times = "/v1/rasterize?fields=xyzi&format=arrays", list[float]()
        contenders: dict[str, Callable[[], object]] = {
            SHARED: lambda: near.rasterize(lent),
            ORDINARY: lambda: near.rasterize(cloud),
            SOCKET: lambda: far.rasterize(cloud),
            BARE: bare_client(stack, [bare, str(daemon.address[1]), target, folder / "points"], bare_times),
        }
        if torch := in_process(cloud, arguments.backend, want):
            contenders[TORCH] = torch
        measure.in_turns(contenders, 5)  # Lets pools and socket buffers grow.
        times = measure.in_turns(contenders, rounds)
        times[BARE] = statistics.median(bare_times[-rounds:])

    rows = [{"route": name, "ms": milliseconds(time)} for name, time in times.items()]
    measure.print_table(f"{arguments.workload}: 2M points in, five 600x600 arrays out (median)", rows)
    print(f"\nPyTorch / shared memory: {ratio(times.get(TORCH), times[SHARED])}")
    print(f"Python / bare C, over TCP: {ratio(times[SOCKET], times[BARE])}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
