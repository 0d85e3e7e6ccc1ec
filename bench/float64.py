"""Counts a legged sweep's float64 instructions with Nsight Compute (ncu). From them it estimates how long
its arithmetic would take on a Jetson Orin NX, which an H100's timings do not show."""

import csv
import os
import re
import shlex
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import measure

import sweeps

# Conversions of 64 bits are as slow on an Orin. The counter that has them also has float32's roots and
# divisions, so it gives an upper bound.
ARITHMETIC, SPECIAL = "smsp__inst_executed_pipe_fp64.sum", "smsp__inst_executed_pipe_xu.sum"
# 8 multiprocessors with 2 such units each, at 918 MHz. A warp takes 32 turns, however few threads work.
ORIN_PROCESSORS = 8
ORIN_WARPS_A_MS = ORIN_PROCESSORS * 2 * 918e3 / 32
EARLIER_SWEEPS, CELLS = 12, 200 * 200
LAUNCHES_TO_SKIP = 18 * EARLIER_SWEEPS  # Fewer than those sweeps have.

Launches = list[tuple[str, Counter[str]]]


def profile(programs: Path, clouds: Path, folder: Path) -> Launches:
    """Each kernel that a drive launches, and its counts. Only the last sweep is read."""
    log, daemon = folder / "counts.csv", folder / "gridmapd"
    command = [
        "env",
        f"GRIDMAPD_GPU_PROCESSORS={ORIN_PROCESSORS}",
        "ncu",
        "--clock-control=none",
        "--csv",
        "--metrics",
        f"{ARITHMETIC},{SPECIAL}",
    ]
    command += ["--launch-skip", str(LAUNCHES_TO_SKIP), "--log-file", str(log)]
    command.append(str(measure.find_program(programs, "gridmapd")))
    daemon.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
    daemon.chmod(0o755)
    with ExitStack() as stack:
        side = sweeps.Side(stack, folder, "gpu", clouds)
        target = side.map("legged")
        measure.in_turns({"drive": side.drive("legged", target)}, EARLIER_SWEEPS + 1)
        target.daemon.get(f"{target.path}/cells?{sweeps.READ}")
        # The profiler writes its report once the daemon has ended by itself.
        os.kill(int(re.findall(r"process (\d+)", log.read_text())[0]), signal.SIGTERM)
        side.daemon.process.wait()
    launches: dict[str, tuple[str, Counter[str]]] = {}
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')):
        name = re.sub(r"_kernel.*|void ", "", row["Kernel Name"])
        _, counts = launches.setdefault(row["ID"], (name, Counter()))
        counts[row["Metric Name"]] = int(row["Metric Value"].replace(",", ""))
    return list(launches.values())


def report(title: str, launches: Launches, points: int) -> None:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, counts in launches:
        totals[name] += counts
        totals["all"] += counts
    rows = [
        {
            "kernel": name,
            "warp instructions": str(counts[ARITHMETIC]),
            "lanes a point": f"{32 * counts[ARITHMETIC] / points:.0f}",
            "lanes a cell": f"{32 * counts[ARITHMETIC] / CELLS:.0f}",
            "Orin NX, estimated ms": f"{counts[ARITHMETIC] / ORIN_WARPS_A_MS:.2f}",
            "with conversions, at most": f"{counts.total() / ORIN_WARPS_A_MS:.2f}",
        }
        for name, counts in sorted(totals.items(), key=lambda item: -item[1].total())[:12]
    ]
    measure.print_table(title, rows)


def main() -> None:
    arguments = measure.workload_parser(__doc__, rounds=1).parse_args()
    if not arguments.clouds:
        sys.exit("SKIPPED: give --clouds, a folder that holds kitti-000000.bin and the sweeps after it")
    with tempfile.TemporaryDirectory() as folder:
        launches = profile(arguments.programs, arguments.clouds, Path(folder))
    names = [name for name, _ in launches]
    start = len(names) - 1 - names[::-1].index("pick_residuals")
    read = names.index("find_footing", start)
    points = len(sweeps.sweeps_of("legged", arguments.clouds)[0])
    report("Float64 in a legged sweep", launches[start:read], points)
    report(f"Float64 in reading {sweeps.LAYERS} after it", launches[read:], points)


if __name__ == "__main__":
    main()
