"""The servers and settings that the parts of compare.py share."""

import tempfile
from argparse import Namespace
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import measure

from harness import model, workloads
from harness.gridmapd import Daemon
from harness.process import Server

REQUEST = "/v1/rasterize?fields=xyzi"
SUMMARY = f"{REQUEST}&format=summary"


class Rig:
    def __init__(self, stack: ExitStack, arguments: Namespace) -> None:
        self.stack, self.programs, self.backend = stack, arguments.programs, arguments.backend
        self.clouds, self.rounds = arguments.clouds, arguments.rounds
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.unix, self.floor_unix = str(self.folder / "daemon.sock"), str(self.folder / "floor.sock")
        self.daemon = self.start_daemon("--listen", f"unix:{self.unix}")
        health = self.daemon.get("/healthz").json()
        self.backend, self.hardware = health["backend"], measure.processor()
        if self.backend == "gpu":
            self.hardware = f"{health['device']}; {self.hardware}"
        self.floor = self.start([self.program("wire_floor")])
        self.start([self.program("wire_floor"), self.floor_unix])
        self.workloads = [
            name for name in workloads.STANDARD if self.clouds or name not in workloads.FROM_SCAN
        ]
        self.bars: dict[str, dict[str, float]] = {}  # For the chart: milliseconds by title and contender.

    def program(self, name: str) -> Path:
        return measure.find_program(self.programs, name)

    def start(self, command: list[str | Path]) -> Server:
        server = Server(command, Path(tempfile.mkdtemp(dir=self.folder)) / "log")
        self.stack.callback(server.kill)
        return server

    def start_daemon(self, *flags: str) -> Daemon:
        return self.stack.enter_context(measure.running_daemon(self.programs, self.backend, *flags))

    def connect(self, address: tuple[str, int] | str, room: int = 64 << 20) -> measure.Client:
        return self.stack.enter_context(closing(measure.Client(address, room)))

    def workload(self, name: str) -> tuple[workloads.Cloud, model.Expected]:
        return load(name, self.clouds)


@cache
def load(name: str, clouds: Path | None) -> tuple[workloads.Cloud, model.Expected]:
    cloud = workloads.standard(name, clouds)
    return cloud, model.rasterize(cloud)
