"""Many clients, more points, more cells, a small request, and none at all."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import measure
from measure import milliseconds, ratio, spread

from harness import workloads
from harness.operating import metric, process_status
from rig import REQUEST, SUMMARY, Rig

CLIENTS, REQUESTS_A_TURN = 8, 6


def run_crowd(rig: Rig) -> None:
    cloud, want = rig.workload(rig.workloads[0])
    body, first = cloud.tobytes(), rig.connect(rig.daemon.address, 1 << 16)
    answer = bytes(first.post(SUMMARY, body))
    assert json.loads(answer)["points"] == want.points
    with ThreadPoolExecutor(CLIENTS) as pool:

        def crowd(clients: list[measure.Client], path: str) -> None:
            sizes = pool.map(
                lambda client: {len(client.post(path, body)) for _ in range(REQUESTS_A_TURN)}, clients
            )
            assert all(size == {len(answer)} for size in sizes)

        ways: dict[str, tuple[tuple[str, int] | str, str]] = {
            "TCP": (rig.daemon.address, SUMMARY),
            "TCP floor": (rig.floor.address, f"/{len(answer)}"),
            "Unix socket": (rig.unix, SUMMARY),
            "Unix socket floor": (rig.floor_unix, f"/{len(answer)}"),
        }
        contenders = {
            name: partial(crowd, [rig.connect(address, 1 << 16) for _ in range(CLIENTS)], path)
            for name, (address, path) in ways.items()
        }
        measure.in_turns(contenders, 1)
        times = measure.in_turns(contenders, max(3, rig.rounds // 4))
    rates = {name: CLIENTS * REQUESTS_A_TURN * len(cloud) / time / 1e6 for name, time in times.items()}
    rows = [
        {
            "over": way,
            "gridmapd": f"{rates[way]:.2f}",
            "wire floor": f"{rates[f'{way} floor']:.2f}",
            "share": f"{rates[way] / rates[f'{way} floor']:.0%}",
        }
        for way in ("TCP", "Unix socket")
    ]
    measure.print_table(f"{CLIENTS} clients at once, summaries out: billions of points a second", rows)


def cost(rig: Rig, points: int, side: int) -> tuple[float, float]:
    """Median milliseconds, and the MB that a fresh daemon gains on the host and the GPU."""
    daemon, body = rig.start_daemon(), workloads.scatter(points, -30, 30).tobytes()
    client, before = rig.connect(daemon.address, 256 << 20), process_status(daemon, "VmRSS")
    request = partial(client.post, f"{REQUEST}&size={side}x{side}&resolution={60 / side}", body)
    times = measure.sample_in_turns({"": request}, 9)[""][2:]
    memory = 1024 * (process_status(daemon, "VmRSS") - before) + metric(
        daemon, "gridmapd_memory_claimed_bytes", memory="gpu"
    )
    daemon.stop()
    return median(times), memory / 1e6


def run_growth(rig: Rig) -> None:
    cases = {
        "2M points, 600x600": (2_000_000, 600),
        "10x the points": (20_000_000, 600),
        "10x the cells": (2_000_000, 1898),
    }
    costs = {name: cost(rig, *case) for name, case in cases.items()}
    base_time, base_memory = next(iter(costs.values()))
    rows = [
        {
            "request": name,
            "ms": milliseconds(time),
            "time": ratio(time, base_time),
            "MB": f"{memory:.0f}",
            "memory": ratio(memory, base_memory),
        }
        for name, (time, memory) in costs.items()
    ]
    measure.print_table("Growth, uniform points, JSON out", rows)


def run_small(rig: Rig) -> None:
    daemon, floor = rig.connect(rig.daemon.address), rig.connect(rig.floor.address)
    body, path = workloads.scatter(1000).tobytes(), f"{REQUEST}&size=100x100"
    size = len(daemon.post(path, body))
    samples = measure.sample_in_turns(
        {"gridmapd": partial(daemon.post, path, body), "wire floor": partial(floor.post, f"/{size}", body)},
        1001,
    )
    measure.print_table(
        "1,000 points to 100x100, JSON out: median (p99) ms",
        [{name: spread(times) for name, times in samples.items()}],
    )

    before = metric(rig.daemon, "process_cpu_seconds_total")
    time.sleep(5)
    used = metric(rig.daemon, "process_cpu_seconds_total") - before
    print(f"\nIdle for 5 s but for one /metrics, the daemon used {1000 * used:.1f} ms of CPU.")
