"""What the benchmarks share: options, a lean HTTP client, timing in turns, and tables."""

import argparse
import os
import platform
import re
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Benchmarks start daemons and check answers as the tests do, and need no installed client.
sys.path[:0] = [str(ROOT / "tests"), str(ROOT / "clients/python")]

from harness.gridmapd import Daemon  # noqa: E402


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--programs",
        type=Path,
        default=ROOT / "build",
        help="the build folder, or one with copies of its programs",
    )
    return parser


def workload_parser(description: str | None, rounds: int) -> argparse.ArgumentParser:
    """For a benchmark that runs real sweeps on either backend."""
    parser = argument_parser(description)
    parser.add_argument("--backend", choices=["auto", "gpu", "cpu"], default="auto")
    parser.add_argument(
        "--clouds", type=Path, default=os.environ.get("GRIDMAPD_CLOUDS"), help="the folder of KITTI sweeps"
    )
    parser.add_argument("--rounds", type=int, default=rounds)
    return parser


def find_program(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / "bench" / name, folder / "bin" / name):
        if path.is_file():
            return path.resolve()
    raise SystemExit(f"{name} is not in {folder}: run ./run build, or give --programs")


@contextmanager
def running_daemon(
    programs: Path, backend: str, *flags: str, stores: bool = False, config: str | None = None
) -> Iterator[Daemon]:
    """In a folder of its own, where it keeps its maps if it `stores`."""
    with tempfile.TemporaryDirectory() as folder:
        state = ["--state-dir", f"{folder}/state"] if stores else []
        binary = find_program(programs, "gridmapd")
        daemon = Daemon(Path(folder), *flags, *state, backend=backend, config=config, binary=binary)
        try:
            yield daemon
        finally:
            daemon.stop()


def processor() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


class Client:
    """One kept-alive connection that reads into one buffer, so that little of the time is Python's."""

    def __init__(self, address: tuple[str, int] | str, room: int = 64 << 20) -> None:
        if isinstance(address, str):
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
            self.socket.connect(address)
        else:
            self.socket = socket.create_connection(address)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.buffer = memoryview(bytearray(room))
        self.head = ""  # Of the last answer.

    def close(self) -> None:
        self.socket.close()

    def receive(self, into: memoryview) -> int:
        if count := self.socket.recv_into(into):
            return count
        raise ConnectionError("the server hung up")

    def post(self, path: str, body: bytes) -> memoryview:
        """The answer is valid until the next request."""
        self.socket.sendall(
            f"POST {path} HTTP/1.1\r\nHost: bench\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        self.socket.sendall(body)
        filled, head, gap = 0, b"", b""
        while not gap:
            filled += self.receive(self.buffer[filled:4096])
            head, gap, _ = bytes(self.buffer[:filled]).partition(b"\r\n\r\n")
        start, self.head = len(head) + len(gap), head.decode()
        end = start + int(re.findall(rb"(?i)content-length: *(\d+)", head)[0])
        while filled < end:
            filled += self.receive(self.buffer[filled:end])
        if head.split()[1] != b"200":
            raise RuntimeError(f"{path}: {bytes(self.buffer[:end]).decode(errors='replace')}")
        return self.buffer[start:end]


def sample_in_turns(
    contenders: Mapping[str, Callable[[], object]], rounds: int, every: Mapping[str, int] | None = None
) -> dict[str, list[float]]:
    """Milliseconds. Taking turns shares the machine's moods; `every` lets slow ones skip rounds."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(rounds):
        # Who follows whom changes, as one may leave the caches cold for the next.
        for name in list(contenders)[:: 1 if turn % 2 else -1]:
            if turn % (every or {}).get(name, 1) == 0:
                start = time.perf_counter()
                contenders[name]()
                times[name].append(1000 * (time.perf_counter() - start))
    return times


def in_turns(
    contenders: Mapping[str, Callable[[], object]], rounds: int, every: Mapping[str, int] | None = None
) -> dict[str, float]:
    """The medians."""
    return {
        name: statistics.median(times) for name, times in sample_in_turns(contenders, rounds, every).items()
    }


def milliseconds(value: float | None) -> str:
    return "-" if value is None else f"{value:.{3 if value < 1 else 2 if value < 100 else 0}f}"


def spread(times: Sequence[float]) -> str:
    """The median and the 99th percentile, which is the slowest of fewer than 100."""
    return f"{milliseconds(statistics.median(times))} ({milliseconds(sorted(times)[len(times) * 99 // 100])})"


def ratio(above: float | None, below: float | None) -> str:
    return f"{above / below:.2f}x" if above and below else "-"


def print_table(title: str, rows: Sequence[Mapping[str, str]]) -> None:
    """In Markdown, for the docs."""
    widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in rows[0]}
    heading, rule = {name: name for name in widths}, {name: "-" * width for name, width in widths.items()}
    print(f"\n{title}\n")
    for row in (heading, rule, *rows):
        print("|", " | ".join(row[name].rjust(width) for name, width in widths.items()), "|")
