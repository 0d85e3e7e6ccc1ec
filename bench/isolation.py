"""Robots post at 10 Hz and read cost, first alone, and then while others do their worst."""

import gzip
import multiprocessing
import socket
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from typing import Any

import numpy as np

import measure
from measure import Client, milliseconds, ratio

from harness import workloads
from harness.maps import Map
from harness.wire import head
from maps import PERIOD, ROBOT, at_step

Address = tuple[str, int]
CAR: dict[str, Any] = {"preset": "car", "clear_range": 10, "ceiling": 2.5, "persist": "interval", **ROBOT}
POINT = b"[[0,0,1]]"
TRACK_STEPS, IDLE_MAPS, WARM_UP = 60, 12, 20


def send(address: Address, line: str, body: bytes = b"") -> socket.socket:
    connection = socket.create_connection(address, timeout=120)
    connection.sendall(head(line, f"Content-Length: {len(body)}", "Connection: close"))
    connection.sendall(body)
    return connection


def ask(address: Address, line: str, body: bytes = b"") -> str:
    """Drops the answer, and returns its status."""
    room = bytearray(1 << 20)
    with send(address, line, body) as connection:
        status = connection.recv(12, socket.MSG_WAITALL)[9:].decode()
        while connection.recv_into(room):
            pass
    return status


def linger(address: Address, line: str, body: bytes, seconds: float) -> str:
    with send(address, line, body):
        time.sleep(seconds)
    return "left"


def crowd(address: Address) -> str:
    with ExitStack() as stack:
        for _ in range(150):
            stack.enter_context(socket.create_connection(address))
            stack.enter_context(send(address, "GET /v1/maps/idle0/events"))
        time.sleep(2)
    return "left"


def nuisances(address: Address, state: bytes) -> dict[str, Callable[[int], str]]:
    blank = gzip.compress(b"x,y,z\n0,0,1\n" + b"\n" * 200_000_000)
    spread, far = workloads.scatter(9000, -30, 30).tobytes(), ",".join(["0,0", "1700,5"] * 500)
    rasterize = "POST /v1/rasterize"
    return {
        "5200x5200": lambda _: ask(address, f"{rasterize}?size=5200x5200&layers=count", POINT),
        "slow reader": lambda _: linger(address, f"{rasterize}?size=2500x2500", POINT, 3),
        "hang-up": lambda _: linger(
            address, f"{rasterize}?size=2000x2000&preset=car&layers=cost", POINT, 0.05
        ),
        "thin grid": lambda _: ask(address, f"{rasterize}?size=64000x10&preset=car&layers=cost", POINT),
        "blank gzip": lambda _: ask(address, f"{rasterize}?format=summary", blank),
        "export": lambda n: ask(address, f"GET /v1/maps/{'track' if n % 2 else 'robot0'}/state"),
        "merge": lambda _: ask(address, "POST /v1/maps/copy/state", state),
        "wide read": lambda _: ask(
            address, "GET /v1/maps/track/cells?window=0,-9,1800,9&layers=max&format=npy"
        ),
        "far samples": lambda _: ask(address, f"GET /v1/maps/track/sample?layers=max&at={far}"),
        "idle maps": lambda n: (
            ask(address, f"GET /v1/maps/idle{n % IDLE_MAPS}/cells?layers=max&format=npy")
            if n % 2
            else ask(address, f"POST /v1/maps/idle{n // 2 % IDLE_MAPS}/points?fields=xyzi", spread)
        ),
        "crowd": lambda _: crowd(address),
        "metrics": lambda _: ask(address, "GET /metrics"),
    }


def disturb(address: Address, state: bytes, only: list[str] | None, stop: Any, results: Any) -> None:
    """In a process of its own, so that Python's lock delays no robot. Each asks again after a second."""

    def repeat(act: Callable[[int], str]) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        while not stop.wait(1):
            outcome = "cut off"
            with suppress(OSError):
                outcome = act(outcomes.total())
            outcomes[outcome] += 1
        return outcomes

    acts = {name: act for name, act in nuisances(address, state).items() if not only or name in only}
    results.put(None)
    with ThreadPoolExecutor(len(acts)) as threads:
        results.put(dict(zip(acts, threads.map(repeat, acts.values()), strict=True)))


def drive(address: Address, sweeps: list[bytes], robot: int, start: float, steps: range) -> list[float]:
    """Latency counts from when a sweep was due. A refusal ends the benchmark."""
    latencies = []
    with closing(Client(address, 4 << 20)) as client:
        for count, step in enumerate(steps):
            due = start + count * PERIOD
            time.sleep(max(0, due - time.monotonic()))
            client.post(
                f"/v1/maps/robot{robot}/points?layers=cost&format=npy&{at_step(step)}", sweeps[step % 3]
            )
            latencies.append(1e3 * (time.monotonic() - due))
    return latencies[WARM_UP:]


def time_fleet(address: Address, sweeps: list[bytes], robots: int, steps: range) -> list[float]:
    start = time.monotonic() + 1
    with ProcessPoolExecutor(robots) as pool:
        drives = [
            pool.submit(drive, address, sweeps, robot, start + PERIOD * robot / robots, steps)
            for robot in range(robots)
        ]
        return list(np.percentile([each.result() for each in drives], [50, 99, 100]))


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=300)
    parser.add_argument("--robots", type=int, help="32 on a GPU, and 1 without")
    parser.add_argument("--size", default="600x600", help="of the robots' windows")
    parser.add_argument("--memory", default="auto", help="max_memory and max_gpu_memory")
    parser.add_argument("--only", action="append", help="a nuisance to run; by default all")
    arguments = parser.parse_args()
    if not arguments.clouds:
        sys.exit("SKIPPED: give --clouds, a folder that holds kitti-000000.bin and the sweeps after it")
    sweeps = [path.read_bytes() for path in sorted(arguments.clouds.glob("kitti-*.bin"))]
    config = f"[limits]\nmax_memory = {arguments.memory}\nmax_gpu_memory = {arguments.memory}"
    with measure.running_daemon(arguments.programs, arguments.backend, stores=True, config=config) as daemon:
        health, address = daemon.get("/healthz").json(), daemon.address
        print(f"Backend: {health['backend']} ({health['device']}). Host: {measure.processor()}.")
        robots = [
            Map.create(daemon, f"robot{number}", size=arguments.size, **CAR)
            for number in range(arguments.robots or (32 if health["backend"] == "gpu" else 1))
        ]
        track = Map.create(daemon, "track", **CAR)
        for step in range(TRACK_STEPS):
            track.add(sweeps[step % 3], pose=(30 * step, 0, 0, 0, 0, 0, 1), stamp=step)
        for name in ["copy", *(f"idle{number}" for number in range(IDLE_MAPS))]:
            Map.create(daemon, name, persist="interval")
        steps = arguments.rounds + WARM_UP
        # New maps take their memory all at once, which would make the quiet run an easy one to match.
        times = {"new maps": time_fleet(address, sweeps, len(robots), range(-2 * WARM_UP, 0))}
        times["quiet"] = time_fleet(address, sweeps, len(robots), range(steps))

        stop = multiprocessing.Event()
        results: Any = multiprocessing.SimpleQueue()
        state = track.content("/state")
        multiprocessing.Process(target=disturb, args=(address, state, arguments.only, stop, results)).start()
        results.get()
        try:
            times["disturbed"] = time_fleet(address, sweeps, len(robots), range(steps, 2 * steps))
        finally:
            stop.set()
        outcomes = results.get()
        lost = sum(2 * (steps + WARM_UP) - robot.get()["version"] for robot in robots)
    rows = [
        {"": name, **dict(zip(("median", "p99", "worst"), map(milliseconds, found), strict=True))}
        | {"p99 / quiet": ratio(found[1], times["quiet"][1])}
        for name, found in times.items()
    ]
    measure.print_table(f"A sweep and its cost, {len(robots)} robots; {lost} batches lost (ms)", rows)
    answers = [{"nuisance": name, "outcomes": str(dict(counts))} for name, counts in outcomes.items()]
    measure.print_table("What the others got", answers)


if __name__ == "__main__":
    main()
