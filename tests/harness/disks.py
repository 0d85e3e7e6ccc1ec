"""State directories on disks that fail, or cannot be written."""

import shutil
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from harness.gridmapd import Daemon, program


class Disk:
    """Starts daemons whose writes and syncs can be made to fail: see tests/faults/disk_faults.c."""

    def __init__(self, start_daemon: Callable[..., Daemon], folder: Path) -> None:
        self.start_daemon, self.state, self.plan = start_daemon, folder / "state", folder / "plan"
        self.plan.write_bytes(bytes(32))

    def start(self, **settings: Any) -> Daemon:
        library = program().with_name("disk_faults.so")
        env = {"LD_PRELOAD": str(library), "FAULT_DIR": str(self.state), "FAULT_PLAN": str(self.plan)}
        return self.start_daemon(
            "--state-dir", self.state, env=env | {"ASAN_OPTIONS": "verify_asan_link_order=0"}, **settings
        )

    def fail(self, first: int, last: int, kill: bool = False) -> int:
        """Returns the number of calls since the last time."""
        with self.plan.open("r+b") as plan:
            (calls,) = struct.unpack("q", plan.read(8))
            plan.seek(0)
            plan.write(struct.pack("4q", 0, first, last, kill))
        return int(calls)

    def mend(self) -> int:
        return self.fail(0, 0)


def read_only(state: Path, scratch: Path) -> dict[str, Any]:
    """The settings of a daemon that sees `state` on a read-only mount."""
    trial = ["unshare", "--map-root-user", "--mount", "true"]
    if not shutil.which("unshare") or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("NO MOUNT NAMESPACES here")
    wrapper = scratch / "read-only"
    inner = 'mount --bind -o ro "$STATE" "$STATE" && exec "$0" "$@"'
    wrapper.write_text(f'#!/bin/sh\nexec unshare --map-root-user --mount sh -c \'{inner}\' "$PROGRAM" "$@"\n')
    wrapper.chmod(0o755)
    return {"binary": wrapper, "env": {"STATE": str(state), "PROGRAM": str(program())}}
