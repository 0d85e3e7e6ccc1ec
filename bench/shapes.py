"""Times terrain on grids of one size and many shapes, and how soon a hang-up ends such work."""

import socket
import time
from contextlib import closing
from functools import partial

import numpy as np

import measure
from measure import Client, milliseconds, ratio

from harness.gridmapd import Daemon
from harness.operating import metric
from harness.wire import head

SHAPES = [(800, 800), (64000, 10), (10, 64000), (640000, 1), (1, 640000)]
QUERY = "/v1/rasterize?fields=xyz&preset=wheeled&resolution=0.1"


def rough_floor(width: int, height: int) -> bytes:
    """A point in each cell, of which one in a hundred is an obstacle."""
    x, y = (np.mgrid[:width, :height].reshape(2, -1) + 0.5 - [[width // 2], [height // 2]]) / 10
    return bytes(
        np.column_stack([x, y, (np.random.default_rng(1).random(len(x)) < 0.01) / 2 - 1]).astype("f4")
    )


def time_to_cancel(daemon: Daemon, body: bytes, delay: float) -> float | None:
    """None if the work had ended before."""
    before = metric(daemon, "gridmapd_requests_total", status="499")
    with socket.create_connection(daemon.address) as connection:
        line = f"POST {QUERY}&size=4000x4000&layers=cost,distance,slope,roughness"
        connection.sendall(head(line, f"Content-Length: {len(body)}") + body)
        time.sleep(delay)
    start = time.perf_counter()
    while metric(daemon, "gridmapd_requests_in_flight") > 1:
        time.sleep(0.002)
    taken = 1e3 * (time.perf_counter() - start)
    return taken if metric(daemon, "gridmapd_requests_total", status="499") > before else None


def main() -> None:
    arguments = measure.workload_parser(__doc__, rounds=9).parse_args()
    with (
        measure.running_daemon(arguments.programs, arguments.backend) as daemon,
        closing(Client(daemon.address)) as client,
    ):
        contenders = {
            f"{width}x{height}": partial(
                client.post,
                f"{QUERY}&size={width}x{height}&layers=cost,distance&format=npy",
                rough_floor(width, height),
            )
            for width, height in SHAPES
        }
        times = measure.in_turns(contenders, arguments.rounds)
        rows = [
            {"cells": name, "ms": milliseconds(taken), "/ square": ratio(taken, times["800x800"])}
            for name, taken in times.items()
        ]
        measure.print_table("cost and distance", rows)
        body = rough_floor(800, 800)
        rows = [
            {
                "hang-up after ms": f"{1e3 * delay:.0f}",
                "ended after ms": milliseconds(time_to_cancel(daemon, body, delay)),
            }
            for delay in (0.03, 0.1, 0.2, 0.4, 0.8)
        ]
        measure.print_table("Terrain on 4000x4000 cells, as JSON", rows)


if __name__ == "__main__":
    main()
