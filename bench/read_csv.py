"""Times requests with a CSV of 2M rows against pyarrow reading the same bytes from memory.

"read" uploads and parses every row, and a filter then drops it. "read and bin" maps the rows too.
"""

import json
import os
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from measure import (
    Client,
    argument_parser,
    in_turns,
    milliseconds,
    print_table,
    processor,
    ratio,
    running_daemon,
)

ROWS = 2_000_000
PATH = "/v1/rasterize?format=summary&layers=count,mean,intensity"


def make_csv(decimals: int | None) -> bytes:
    table = np.random.default_rng(1).uniform((-30, -30, -2, 0), (29.9, 29.9, 2, 1), (ROWS, 4))
    columns = list((table if decimals is None else table.round(decimals)).T)
    file = pyarrow.BufferOutputStream()
    pyarrow.csv.write_csv(pyarrow.table(columns, names=["x", "y", "z", "intensity"]), file)
    return bytes(file.getvalue())


def compare(programs: Path, body: bytes, threads: int, rounds: int) -> dict[str, float]:
    pyarrow.set_cpu_count(threads)
    options = pyarrow.csv.ReadOptions(use_threads=threads > 1)
    config = f"[server]\nthreads = {threads}\n"
    with running_daemon(programs, "cpu", config=config) as daemon, closing(Client(daemon.address)) as client:
        if json.loads(bytes(client.post(PATH, body)))["points"]["binned"] != ROWS:
            raise SystemExit("the daemon did not bin every row")
        contenders = {
            "read": lambda: client.post(f"{PATH}&zmin=100", body),
            "read and bin": lambda: client.post(PATH, body),
            "pyarrow": lambda: pyarrow.csv.read_csv(pyarrow.BufferReader(body), options),
        }
        return in_turns(contenders, rounds)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    rows = []
    for digits, decimals in (("3 decimals", 3), ("17 digits", None)):
        body = make_csv(decimals)
        for threads in sorted({1, len(os.sched_getaffinity(0))}):
            times = compare(arguments.programs, body, threads, arguments.rounds)
            rows.append(
                {"numbers": digits, "MB": f"{len(body) / 1e6:.0f}", "threads": str(threads)}
                | {f"{name} ms": milliseconds(time) for name, time in times.items()}
                | {"pyarrow / read": ratio(times["pyarrow"], times["read"])}
            )
    print_table(f"{processor()}; pyarrow {pyarrow.__version__}; medians of {arguments.rounds}", rows)


if __name__ == "__main__":
    main()
