"""Times the chain from heights to cost beside CuPy or SciPy, and as the grid grows."""

import dataclasses
import io
import re
import statistics
import sys
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from numpy.typing import NDArray

import measure
from measure import Client, milliseconds, ratio

from harness import lidar, workloads
from terrain_peer import Chain, Robot

SIDE, RESOLUTION = 600, 0.1
ROBOT = {"fields": "xyz", "preset": "car", **dataclasses.asdict(Robot())}
BLOCKED, UNKNOWN = 254, 255
Cloud = NDArray[np.float32]


def load_sweep(clouds: Path | None) -> Cloud:
    if clouds:
        return np.fromfile(clouds / workloads.KITTI_SCAN, "<f4").reshape(-1, 4)[:, :3]
    print("No --clouds, so the sweep is simulated.")
    return lidar.sweep(lidar.TERRAIN, 0, seed=1, turn_steps=2048)[0]


def path_for(layers: str, **options: str) -> str:
    return "/v1/rasterize?" + urlencode({**ROBOT, "layers": layers, "format": "npy", **options})


def time_layers(client: Client, path: str, body: bytes) -> float:
    """By the daemon's clock, from binned cells until the backend has finished the layers."""
    client.post(path, body)
    return float(re.findall(r"layers;dur=([\d.]+)", client.head)[0])


def race(client: Client, sweep: Cloud, on_gpu: bool, rounds: int) -> None:
    body, name = sweep.tobytes(), "CuPy" if on_gpu else "SciPy"
    try:
        chain = Chain(on_gpu, SIDE, RESOLUTION, Robot())
    except ImportError as error:
        print(f"SKIPPED the {name} peer: {error}")
        return
    min_z, max_z, ours, occupancy = np.load(io.BytesIO(client.post(path_for("min,max,cost,occupancy"), body)))
    heights = chain.xp.asarray(min_z), chain.xp.asarray(max_z)
    theirs = chain.cost(*heights)
    theirs = theirs.get() if on_gpu else theirs
    judged = (occupancy >= 0) & (theirs != UNKNOWN)
    agreement = np.mean((ours == BLOCKED)[judged] == (theirs == BLOCKED)[judged])

    times = []
    for _ in range(rounds + 3):
        start = time.perf_counter()
        chain.cost(*heights)
        times.append((1e3 * (time.perf_counter() - start), time_layers(client, path_for("cost"), body)))
    rows = [
        {"": label, "gridmapd": milliseconds(own), name: milliseconds(peer), "ratio": ratio(peer, own)}
        for label, (peer, own) in (("median", np.median(times[3:], axis=0)), ("least", np.min(times, axis=0)))
    ]
    measure.print_table(f"From heights to cost at {SIDE}x{SIDE} (ms)", rows)
    print(f"\nBoth judge {judged.sum()} cells, and agree on whether {agreement:.1%} of them are blocked.")
    if not agreement > 0.85:
        sys.exit("The two chains do not do the same job.")


def time_each(client: Client, sweep: Cloud, rounds: int) -> None:
    rows, body = [], sweep.tobytes()
    for layer in ("ground", "filled", "slope", "step", "occupancy", "cost", "distance"):
        times = [time_layers(client, path_for(layer), body) for _ in range(rounds + 1)]
        rows.append({"layer": layer, "median": milliseconds(statistics.median(times[1:]))})
    measure.print_table("Each layer alone, with all that it is made from (ms)", rows)


def time_growth(client: Client, sweep: Cloud, largest: int) -> None:
    """The sweep is laid side by side, so that every grid is as full as the first."""
    span, rows = SIDE * RESOLUTION, []
    sweep = sweep[(np.abs(sweep[:, :2]).max(axis=1) < span / 2) & (np.linalg.norm(sweep, axis=1) > 3)]
    for side in (side for side in (600, 1200, 3000, 6000) if side <= largest):
        centres = (np.arange(side // SIDE) - (side // SIDE - 1) / 2) * span
        body = b"".join((sweep + np.array([x, y, 0], "f4")).tobytes() for y in centres for x in centres)
        # The window keeps the answer small; the layers are still computed for the whole grid.
        path = path_for("cost", size=f"{side}x{side}", window="0,0,1,1")
        least = min(time_layers(client, path, body) for _ in range(5))
        rows.append(
            {"grid": f"{side}x{side}", "ms": milliseconds(least), "ns a cell": f"{1e6 * least / side**2:.2f}"}
        )
    measure.print_table("From heights to cost as the grid grows (least of 5)", rows)


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=30)
    parser.add_argument(
        "--largest", type=int, default=6000, help="the side of the last grid; 6000 needs 7 GB"
    )
    arguments = parser.parse_args()
    sweep = load_sweep(arguments.clouds)

    with (
        measure.running_daemon(arguments.programs, arguments.backend) as daemon,
        closing(Client(daemon.address)) as client,
    ):
        health = daemon.get("/healthz").json()
        print(f"Backend: {health['backend']} ({health['device']}). Host: {measure.processor()}.")
        time_each(client, sweep, arguments.rounds)
        try:
            race(client, sweep, health["backend"] == "gpu", arguments.rounds)
        finally:  # These figures do not depend on the peer.
            time_growth(client, sweep, arguments.largest)


if __name__ == "__main__":
    main()
