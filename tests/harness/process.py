"""Starts a server, waits until it says where it listens, and stops it."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

READY = re.compile(r"listening on (http://\S+|unix:\S+)\n")
PATIENCE = 60  # Seconds. A cold GPU driver, or a sanitizer on a busy machine, needs a good few.


class StartError(Exception):
    """The server ended, or stayed silent, instead of listening."""

    def __init__(self, status: int, log: str) -> None:
        super().__init__(f"exit status {status} before it listened:\n{log}")
        self.status = status
        self.log = log


class Server:
    """A process that logs `listening on ADDRESS` when it is ready."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log_path: Path,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> None:
        self.log_path = log_path
        with log_path.open("wb") as log:
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=pass_fds,
                env={**os.environ, **(env or {})},
            )
        ready = self.wait_for_log(READY)
        if not ready:
            raise StartError(self.kill(), self.log)
        self.url = ready[1]

    @property
    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    @property
    def address(self) -> tuple[str, int]:
        host, _, port = self.url.removeprefix("http://").rpartition(":")
        return host.strip("[]"), int(port)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def wait_for_log(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        """None if the process ends, or patience does, before it has logged a match."""
        deadline = time.monotonic() + PATIENCE
        while self.running and time.monotonic() < deadline and not re.search(pattern, self.log):
            time.sleep(0.005)
        return re.search(pattern, self.log)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        """Returns the exit status, which is negative if a signal ended the process."""
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self.process.kill()
        return self.process.wait()
