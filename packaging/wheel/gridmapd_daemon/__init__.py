"""The daemon as a wheel installs it: where it is, and the `gridmapd` command."""

import os
import sys
from pathlib import Path

PROGRAM = Path(__file__).resolve().parent / "bin/gridmapd"


def main() -> None:
    """Becomes the daemon, so that signals and the process's number are its own."""
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])
