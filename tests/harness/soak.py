"""Sixteen clients that mix good batches, bad ones, hang-ups and stalls, while the daemon is reloaded."""

import gzip
import random
import signal
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import requests

from harness import model
from harness.gridmapd import Daemon, document_of
from harness.operating import descriptors, eventually, memory_in_use, metric, process_status
from harness.workloads import scatter

CLIENTS = 16
MAPS = {"kept": "sync", "flushed": "interval", "passing": "never"}
CONFIG = (
    "[server]\nlog_level = notice\n[limits]\nidle_timeout = 5\nmax_memory = 192M\nmax_gpu_memory = 512M\n"
)


@dataclass
class Report:
    statuses: Counter[str] = field(default_factory=Counter)
    answers_checked: int = 0
    resident_mib: list[float] = field(default_factory=list)
    descriptors: list[int] = field(default_factory=list)


class Crowd:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon, self.report, self.lock = daemon, Report(), threading.Lock()
        self.batches: Counter[str] = Counter()
        self.sweep = scatter(3000, seed=9).tobytes()
        self.binned = daemon.rasterize(self.sweep, "fields=xyzi&size=64x64&resolution=2")["points"]["binned"]
        self.cases = []
        for seed, (count, side) in enumerate([(100, 20), (20_000, 100), (300_000, 300), (5000, 500)]):
            cloud, query = scatter(count, seed=seed), f"fields=xyzi&size={side}x{side}"
            response = daemon.post(cloud, query)
            model.assert_document(document_of(response), model.rasterize(cloud, size=f"{side}x{side}"))
            self.cases.append((cloud.tobytes(), query, response.content))

    def expect(self, response: requests.Response, *statuses: int) -> bool:
        assert response.status_code in (*statuses, 503), response.text[:500]
        with self.lock:
            self.report.statuses[str(response.status_code)] += 1
        return response.status_code != 503

    def good(self, dice: random.Random) -> None:
        body, query, right = dice.choice(self.cases)
        response = self.daemon.post(iter([body[:999], body[999:]]) if dice.random() < 0.3 else body, query)
        if self.expect(response, 200):
            assert response.content == right
            with self.lock:
                self.report.answers_checked += 1

    def add_to_map(self, dice: random.Random) -> None:
        name, key = dice.choice(list(MAPS)), {"Idempotency-Key": str(dice.getrandbits(64))}
        path = f"/v1/maps/{name}/points?fields=xyzi"
        while not self.expect(self.daemon.request("POST", path, data=self.sweep, headers=key), 200):
            pass
        with self.lock:
            self.batches[name] += 1

    def read_map(self, dice: random.Random) -> None:
        response = self.daemon.get(f"/v1/maps/{dice.choice(list(MAPS))}/cells", layers="count,slope")
        if self.expect(response, 200):
            document, version = response.json(), int(response.headers["Gridmapd-Version"])
            assert np.sum(document["layers"]["count"]) == version * self.binned

    def bad(self, dice: random.Random) -> None:
        body, query = dice.choice(
            [
                (self.sweep[:-3], "fields=xyzi"),
                (b"[[1,2,3],[4,5", ""),
                (dice.randbytes(5000), ""),
                (gzip.compress(self.sweep)[:-99], "fields=xyzi"),
                (self.sweep, "fields=xyzi&resolution=0"),
                (self.sweep, "fields=xyzi&size=9000x9000"),
            ]
        )
        self.expect(self.daemon.post(body, query), 400, 413, 415)

    def start_upload(self, dice: random.Random, whole: bool) -> socket.socket:
        body, query, _ = dice.choice(self.cases)
        path = dice.choice(
            [f"/v1/rasterize?{query}", *([] if whole else ["/v1/maps/kept/points?fields=xyzi"])]
        )
        request = f"POST {path} HTTP/1.1\r\nHost: soak\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        connection = self.daemon.connect()
        connection.sendall(request if whole else request[: dice.randrange(len(request))])
        return connection

    def hang_up(self, dice: random.Random) -> None:
        with self.start_upload(dice, whole=dice.random() < 0.3) as connection:
            connection.setsockopt(
                socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", dice.getrandbits(1), 0)
            )
        with self.lock:
            self.report.statuses["hung up"] += 1

    def stall(self, dice: random.Random) -> None:
        with self.start_upload(dice, whole=False) as connection:
            assert connection.recv(4096)[9:12] in (b"", b"408", b"503")
        with self.lock:
            self.report.statuses["stalled"] += 1

    def listen(self, _: random.Random) -> None:
        with self.daemon.request("GET", "/v1/maps/passing/events", stream=True) as response:
            self.expect(response, 200)

    def client(self, seed: int, end: float) -> None:
        dice = random.Random(seed)
        acts: dict[Callable[[random.Random], None], int]
        acts = {self.good: 40, self.add_to_map: 20, self.read_map: 10, self.bad: 15, self.hang_up: 10}
        acts |= {self.stall: 2, self.listen: 1}
        while time.monotonic() < end:
            dice.choices(list(acts), list(acts.values()))[0](dice)


def soak(start: Callable[..., Daemon], folder: Path, seconds: float) -> Report:
    """Fails at a wrong answer, a 5xx other than 503, or anything still held at the end."""
    maps = "".join(
        f"[map {name}]\nsize = 64x64\nresolution = 2\npersist = {how}\n" for name, how in MAPS.items()
    )
    daemon = start("--state-dir", folder / "maps", config=CONFIG + maps)
    crowd = Crowd(daemon)
    for seed in range(30):
        crowd.add_to_map(random.Random(-1 - seed - CLIENTS))
    eventually(lambda: metric(daemon, "gridmapd_requests_in_flight") == 1)
    files, held, end = descriptors(daemon), memory_in_use(daemon), time.monotonic() + seconds
    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = [pool.submit(crowd.client, seed, end) for seed in range(CLIENTS)]
        while time.monotonic() < end and not any(client.done() for client in clients):
            time.sleep(seconds / 40)
            assert daemon.get("/healthz").status_code == 200
            daemon.process.send_signal(signal.SIGHUP)
            crowd.report.resident_mib.append(process_status(daemon, "VmRSS") / 1024)
            crowd.report.descriptors.append(descriptors(daemon))
        for client in clients:
            client.result()
    for name, batches in crowd.batches.items():
        assert document_of(daemon.get(f"/v1/maps/{name}"))["version"] == batches
    eventually(lambda: descriptors(daemon) <= files)
    # Maps remember their latest idempotency keys.
    eventually(lambda: memory_in_use(daemon) < held + 4e6)
    assert daemon.stop() == 0, daemon.log[-8000:]
    return crowd.report
