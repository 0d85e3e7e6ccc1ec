"""What an operator does to a daemon, and reads from it."""

import re
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from harness.gridmapd import Daemon
from harness.process import PATIENCE

T = TypeVar("T")


def eventually(
    condition: Callable[[], T], seconds: float = PATIENCE, explain: Callable[[], object] = str
) -> T:
    """The first true thing that `condition` returns."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"the condition never came to hold {explain()}"
        time.sleep(0.01)
    return found


def metric(daemon: Daemon, name: str, **labels: str) -> float:
    """The sum of the samples that have these labels."""
    samples = re.findall(rf"(?m)^{name}(\{{.*\}})? (\S+)$", daemon.get("/metrics").text)
    wanted = [f'{label}="{value}"' for label, value in labels.items()]
    return sum(float(value) for found, value in samples if all(pair in found for pair in wanted))


def memory_in_use(daemon: Daemon) -> float:
    """Claimed and not idle, on the host and the GPU together."""
    text = daemon.get("/metrics").text
    samples = re.findall(r"(?m)^gridmapd_memory_(claimed|idle)_bytes\S* (\d+)", text)
    return sum(int(value) * (1 if kind == "claimed" else -1) for kind, value in samples)


def process_status(daemon: Daemon, field: str) -> int:
    """A number from /proc/PID/status; sizes are in KiB."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[0])


def descriptors(daemon: Daemon) -> int:
    return len(list(Path(f"/proc/{daemon.process.pid}/fd").iterdir()))


def is_sanitized(daemon: Daemon) -> bool:
    """A sanitizer's shadow memory makes the resident size meaningless."""
    return bool(re.search(r"lib[at]san", Path(f"/proc/{daemon.process.pid}/maps").read_text()))


def reload(daemon: Daemon, config: str | None = None) -> str:
    """Rewrites the daemon's file, sends SIGHUP, and returns what it logged until it was done."""
    if config is not None:
        daemon.log_path.with_name("gridmapd.conf").write_text(config)
    start = len(daemon.log)
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: re.search("reloaded the conf|keeping the old conf", daemon.log[start:]))
    return daemon.log[start:]


def make_certificate(folder: Path, name: str = "tls") -> tuple[Path, Path]:
    """A self-signed certificate for 127.0.0.1, and its key."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=gridmapd"
    )
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*command.split(), *names, "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key
