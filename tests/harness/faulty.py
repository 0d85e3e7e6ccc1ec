"""The control file of gridmapd_faulty: see tests/faults/injected.h."""

from pathlib import Path

import numpy as np

from harness.gridmapd import program

NONE, STICKY, HANG, NO_MEMORY = range(4)


class Faults:
    def __init__(self, folder: Path, backend: str) -> None:
        path = folder / "fault-plan"
        self.words = np.memmap(path, np.int64, "w+", shape=4)
        self.words[2] = backend == "gpu"
        self.settings = {"binary": program().with_name("gridmapd_faulty"), "env": {"FAULT_PLAN": str(path)}}

    def fail_allocation(self, number: int) -> None:
        """Counted from now, and from 1; 0 fails none."""
        self.words[1] = 0
        self.words[0] = 0
        self.words[1] = number

    @property
    def has_failed_one(self) -> bool:
        return bool(0 < self.words[1] <= self.words[0])

    def break_backend(self, how: int) -> None:
        self.words[3] = how
