"""Soaks a daemon with 16 unruly clients, and shows its memory and descriptors over time."""

import statistics
import tempfile
from pathlib import Path
from typing import Any

from measure import argument_parser, find_program, print_table, processor

from harness.gridmapd import Daemon
from harness.soak import soak


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--backend", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--seconds", type=float, default=1200)
    arguments = parser.parse_args()
    binary, started = find_program(arguments.programs, "gridmapd"), []
    with tempfile.TemporaryDirectory() as folder:

        def start(*flags: str, **settings: Any) -> Daemon:
            started.append(Daemon(Path(folder), *flags, backend=arguments.backend, binary=binary, **settings))
            return started[-1]

        try:
            report = soak(start, Path(folder), arguments.seconds)
        finally:
            for daemon in started:
                daemon.kill()
    quarter = len(report.resident_mib) // 4
    rows = [
        {
            "quarter": str(i + 1),
            "resident MiB": f"{statistics.median(report.resident_mib[i * quarter :][:quarter]):.0f}",
            "descriptors": f"{statistics.median(report.descriptors[i * quarter :][:quarter]):.0f}",
        }
        for i in range(4)
    ]
    print_table(f"Medians over {arguments.seconds:.0f} s, {arguments.backend} backend; {processor()}", rows)
    print(f"\n{report.answers_checked} answers equal NumPy's. Outcomes: {dict(report.statuses)}")


if __name__ == "__main__":
    main()
