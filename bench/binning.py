"""From points to five layers in memory, beside the libraries that do the same; and the reduction."""

import json
import os
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import median

import measure
from measure import milliseconds, ratio, spread

from peers import PEERS, Work, check_agreement
from rig import Rig


def prepare_peers(rig: Rig, workload: str) -> dict[str, Work]:
    cloud, want = rig.workload(workload)
    works = {}
    for name, peer in PEERS[rig.backend].items():
        try:
            works[name] = peer(cloud)
        except ImportError as error:
            print(f"SKIPPED {name} on {workload}: {error}")
            continue
        check_agreement(name, works[name](), want)
    return works


def sample(rig: Rig, workload: str, threads: int, works: dict[str, Work]) -> dict[str, list[float]]:
    """A turn is a few runs after one that is dropped, as two processes take a while to swap on a GPU."""
    rig.workload(workload)[0].tofile(path := rig.folder / "points")
    burst, turns = (7, rig.rounds) if rig.backend == "gpu" else (1, max(3, rig.rounds // 4))
    command: list[str | Path] = [rig.program("bench_binning"), rig.backend, path, str(threads), str(burst)]
    samples: dict[str, list[float]] = defaultdict(list)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ours:
        assert ours.stdout
        for _ in range(turns):
            print(file=ours.stdin, flush=True)
            for name, times in json.loads(ours.stdout.readline()).items():
                samples[name] += times
            for name, work in works.items():
                samples[name] += measure.sample_in_turns({name: work}, burst + (burst > 1))[name][-burst:]
    return samples


def run(rig: Rig) -> None:
    """The CPU peers run on one thread, so gridmapd does."""
    rows, cores = [], len(os.sched_getaffinity(0))
    title = "Points to five layers" + (" on one thread" if rig.backend == "cpu" else "")
    for workload in rig.workloads:
        works = prepare_peers(rig, workload)
        samples = sample(rig, workload, 1, works)
        ours = median(samples["with_layers"])
        row = {
            "workload": workload,
            "binning alone": milliseconds(median(samples["binning"])),
            "gridmapd": spread(samples["with_layers"]),
        }
        for name in works:
            row[name] = f"{spread(samples[name])}, {ratio(median(samples[name]), ours)}"
        if rig.backend == "gpu":
            row["a lock per point"] = (
                milliseconds(median(samples["lock_per_point"])) if samples["lock_per_point"] else "not run"
            )
        else:
            row[f"gridmapd, {cores} threads"] = milliseconds(
                median(sample(rig, workload, cores, {})["with_layers"])
            )
        rows.append(row)
        rig.bars[f"{title}, {workload}"] = {"gridmapd": ours} | {
            name: median(samples[name]) for name in works
        }
    measure.print_table(
        f"{title}, all in the backend's memory: median (p99) ms, and the peer's over gridmapd's",
        rows,
    )


def run_reduction(rig: Rig) -> None:
    if rig.backend != "gpu":
        print("SKIPPED the reduction: its peer, CUB, needs a GPU")
        return
    samples = json.loads(
        subprocess.run([rig.program("bench_reduction")], stdout=subprocess.PIPE, check=True).stdout
    )
    ours = median(samples["gridmapd"])
    rows = [
        {"reduction": name, "ms": spread(times), "gridmapd / this": ratio(ours, median(times))}
        for name, times in samples.items()
    ]
    measure.print_table("The statistics of 4096x4096 float64 values: median (p99)", rows)
