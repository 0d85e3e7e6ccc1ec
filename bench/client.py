"""Times the Python client, host array to host arrays, beside PyTorch in this process and a bare C client."""

import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import measure
from measure import ratio, spread

import gridmapd
from harness import model, workloads
from harness.clients import assert_grid
from peers import check_agreement
from rig import REQUEST, Rig

SHARED, ORDINARY = "Python, from client.empty()", "Python, an ordinary array through shared memory"
SOCKET, BARE = "Python, over TCP", "bare C client, over TCP"
TORCH, PINNED = "PyTorch in the caller's process", "the same, from and to pinned memory"


def in_process(cloud: workloads.Cloud, want: model.Expected) -> dict[str, Callable[[], object]]:
    try:
        import torch

        from scatter import SIDE, scatter
    except ImportError as error:
        print(f"SKIPPED PyTorch: {error}")
        return {}
    points = torch.from_numpy(cloud)
    pinned, result = points.pin_memory(), torch.empty(5, SIDE * SIDE).pin_memory()

    def layers(source: "torch.Tensor") -> "torch.Tensor":
        return torch.stack(list(scatter(source.cuda(non_blocking=True)).values()))

    check_agreement("PyTorch", result.copy_(layers(pinned)), want)
    return {TORCH: lambda: layers(points).cpu(), PINNED: lambda: result.copy_(layers(pinned))}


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


def run(rig: Rig) -> None:
    cloud, want = rig.workload(rig.workloads[0])
    near = rig.stack.enter_context(gridmapd.Client(rig.daemon.url))
    far = rig.stack.enter_context(gridmapd.Client(rig.daemon.url, shared_memory=False))
    lent = near.empty(cloud.shape)
    lent[:] = cloud
    assert near.is_shared(lent), "the daemon lends no shared memory"
    for client, points in ((near, lent), (near, cloud), (far, cloud)):
        assert_grid(client.rasterize(points), want)

    cloud.tofile(path := rig.folder / "points")
    command: list[str | Path] = [
        rig.program("bare_client"),
        str(rig.daemon.address[1]),
        f"{REQUEST}&format=arrays",
        path,
    ]
    bare_times: list[float] = []
    contenders = {
        SHARED: lambda: near.rasterize(lent),
        ORDINARY: lambda: near.rasterize(cloud),
        SOCKET: lambda: far.rasterize(cloud),
        BARE: bare_client(rig.stack, command, bare_times),
    }
    measure.in_turns(contenders, 5)  # Lets pools and socket buffers grow.
    samples = measure.sample_in_turns(contenders, rig.rounds)
    samples[BARE] = bare_times[-rig.rounds :]
    if rig.backend != "gpu":
        print("SKIPPED PyTorch in the caller's process: it is timed only on a GPU")
    elif peers := in_process(cloud, want):
        # Two processes take a while to swap on a GPU, so each has a few runs, and its first is dropped.
        turns = {name: contenders[name] for name in (SHARED, ORDINARY)} | peers
        samples |= {name: [] for name in turns}
        for _ in range(rig.rounds):
            for name, work in turns.items():
                samples[name] += measure.sample_in_turns({name: work}, 5)[name][1:]

    times = {name: median(values) for name, values in samples.items()}
    rows = [
        {"route": name, "ms": spread(samples[name]), "/ the first": ratio(time, times[SHARED])}
        for name, time in times.items()
    ]
    measure.print_table(f"{rig.workloads[0]}, a host array in and five host arrays out: median (p99)", rows)
    print(f"\nPython / bare C, over TCP: {ratio(times[SOCKET], times[BARE])}")
    shown = {
        SHARED: "gridmapd, client.empty()",
        PINNED: "PyTorch, pinned array",
        ORDINARY: "gridmapd, ordinary array",
        TORCH: "PyTorch, ordinary array",
    }
    rig.bars[f"Host array to host arrays, {rig.workloads[0]}"] = {
        shown[name]: times[name] for name in shown if name in times
    }
