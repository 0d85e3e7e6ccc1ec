"""Counts a legged sweep's float64 instructions with Nsight Compute (ncu). From them it estimates how long
its arithmetic would take on a Jetson Orin NX, which an H100's timings do not show."""

import csv
import os
import re
import shlex
import signal
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import measure

import sweeps

METRIC = "sass__inst_executed_per_opcode_with_modifier_all"
# Conversions and roundings of 64 bits go through the same two units as the arithmetic.
SLOW = re.compile(r"D(ADD|MUL|FMA|SETP|MNMX)|(F2F|F2I|I2F|FRND)\S*\.[FSU]64")
# 8 multiprocessors with 2 such units each, at 918 MHz. A warp takes 32 turns, however few threads work.
ORIN_WARPS_A_MS = 8 * 2 * 918e3 / 32
EARLIER_SWEEPS, CELLS = 12, 200 * 200
LAUNCHES_TO_SKIP = 8 * EARLIER_SWEEPS  # Fewer than those sweeps have.


def profile(programs: Path, clouds: Path, folder: Path) -> list[tuple[str, int]]:
    """Each kernel that a drive launches, and its slow instructions. Only the last sweep is read."""
    log, daemon = folder / "counts.csv", folder / "gridmapd"
    command = [
        "ncu",
        "--clock-control=none",
        "--csv",
        "--print-metric-instances=details",
        "--metrics",
        METRIC,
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
    launches = []
    for row in csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"')):
        counts = re.findall(r"([A-Z][\w.]*): ([\d,]+)", row["Metric Value"])
        name = re.sub(r"_kernel.*|void ", "", row["Kernel Name"])
        launches.append((name, sum(int(n.replace(",", "")) for code, n in counts if SLOW.match(code))))
    return launches


def report(title: str, launches: list[tuple[str, int]], points: int) -> None:
    totals: Counter[str] = Counter()
    for name, count in launches:
        totals.update({name: count, "all": count})
    rows = [
        {
            "kernel": name,
            "warp instructions": str(count),
            "lanes a point": f"{32 * count / points:.0f}",
            "lanes a cell": f"{32 * count / CELLS:.0f}",
            "Orin NX, ms (estimate)": f"{count / ORIN_WARPS_A_MS:.2f}",
        }
        for name, count in totals.most_common(12)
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
