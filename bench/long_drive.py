"""Drives a stored map far, backs it up and restores it, while its robot goes on posting."""

import hashlib
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import measure
from measure import milliseconds

from harness.maps import STATISTICS, Map
from harness.operating import process_status
from maps import PERIOD

SAMPLED_PLACES = 200


def curl(*arguments: str | Path) -> None:
    subprocess.run(["curl", "--noproxy", "*", "--fail-with-body", "-sS", *arguments], check=True)


def beside_batches(work: Callable[[], None], post: Callable[[], None]) -> dict[str, str]:
    has_ended, latencies = threading.Event(), []

    def keep_posting() -> None:
        while not has_ended.wait(PERIOD):
            start = time.perf_counter()
            post()
            latencies.append(1e3 * (time.perf_counter() - start))

    with ThreadPoolExecutor(1) as pool:
        robot, start = pool.submit(keep_posting), time.perf_counter()
        try:
            work()
        finally:
            has_ended.set()
    robot.result()
    median, p99, worst = map(milliseconds, np.percentile(latencies or [0], [50, 99, 100]))
    seconds = f"{time.perf_counter() - start:.0f}"
    return {
        "seconds": seconds,
        "batches": str(len(latencies)),
        "median ms": median,
        "p99": p99,
        "worst": worst,
    }


def digest_of(target: Map, length: float) -> str:
    digest = hashlib.sha256()
    for x in np.linspace(0, length, SAMPLED_PLACES):
        digest.update(target.layers(f"{STATISTICS},elevation", window=(x - 5, -29, x + 5, 29)).tobytes())
    return digest.hexdigest()


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=1)
    parser.add_argument("--km", type=float, default=100)
    parser.add_argument("--step", type=float, default=20, help="metres between sweeps")
    parser.add_argument("--tilt", type=float, default=0.01, help="of the poses, in radians")
    parser.add_argument("--size-only", action="store_true", help="stop after the drive")
    arguments = parser.parse_args()
    if not arguments.clouds:
        sys.exit("SKIPPED: give --clouds, a folder that holds kitti-000000.bin and the sweeps after it")
    sweeps = [path.read_bytes() for path in sorted(arguments.clouds.glob("kitti-*.bin"))]
    length, random = 1000 * arguments.km, np.random.default_rng(1)
    config = "[limits]\nmax_memory = 768M"
    with (
        measure.running_daemon(arguments.programs, arguments.backend, stores=True, config=config) as daemon,
        tempfile.TemporaryDirectory() as folder,
    ):
        options = {"follow": True, "fields": "xyzi", "persist": "interval"}
        rover = Map.create(daemon, "rover", **options)

        def post(target: Map, x: float) -> None:
            pose = (x, 0, 0, *random.normal(0, arguments.tilt / 2, 2), 0, 1)
            target.add(sweeps[random.integers(3)], pose=pose)

        for x in np.arange(0, length, arguments.step):
            post(rover, x)
        time.sleep(3)
        size = (daemon.log_path.parent / "state/rover.sqlite").stat().st_size
        print(f"{arguments.km} km: {size / 1e9:.2f} GB, {size / 1e6 / arguments.km:.0f} MB a km")
        if arguments.size_only:
            return
        backup, before = Path(folder) / "state", digest_of(rover, length)
        saving = beside_batches(
            lambda: curl("-o", backup, f"{daemon.url}{rover.path}/state"), lambda: post(rover, length + 99)
        )
        rover.call("DELETE")
        rover = Map.create(daemon, "rover", **options)
        restoring = beside_batches(
            lambda: curl("-T", backup, "-o", "/dev/null", f"{daemon.url}{rover.path}/state"),
            lambda: post(rover, length + 99),
        )
        if digest_of(rover, length) != before:
            sys.exit("the restored map differs")
        title = f"A state of {backup.stat().st_size / 1e9:.2f} GB, restored with the same cells"
        measure.print_table(title, [{"": "backup"} | saving, {"": "restore"} | restoring])
        print(f"\nMost resident memory: {process_status(daemon, 'VmHWM') >> 10} MiB")


if __name__ == "__main__":
    main()
