"""Ground and occupancy against the labels that people made, beside Patchwork++ and PDAL's smrf."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import measure

from harness import labelled
from harness.gridmapd import Daemon
from harness.terrain import Floats


def smrf_ground(points: Floats) -> labelled.Flags:
    with tempfile.TemporaryDirectory() as folder:
        before, after = f"{folder}/before.csv", f"{folder}/after.csv"
        np.savetxt(before, points, "%.3f", ",", header="X,Y,Z", comments="")
        order = ["--writers.text.order=Classification", "--writers.text.keep_unspecified=false"]
        subprocess.run(["pdal", "translate", before, after, "smrf", *order], check=True)
        return np.asarray(np.loadtxt(after, skiprows=1) == 2)


def score_surveys(daemon: Daemon, clouds: Path) -> None:
    surveys, rows = labelled.read_surveys(clouds), []
    found = {
        f"{resolution} m cells": [
            labelled.survey_ground(daemon, points, resolution) for points, _ in surveys.values()
        ]
        for resolution in (1, 0.5, 0.25)
    }
    if shutil.which("pdal"):
        found["PDAL's smrf"] = [smrf_ground(points) for points, _ in surveys.values()]
    else:
        print("SKIPPED smrf: there is no pdal")
    for name, answers in found.items():
        errors = {
            sample: 100 * float(np.mean(answer != true))
            for answer, (sample, (_, true)) in zip(answers, surveys.items(), strict=True)
        }
        errors["mean"] = sum(errors.values()) / len(errors)
        rows.append({"": name} | {sample: f"{error:.1f}" for sample, error in errors.items()})
    measure.print_table("ISPRS samples: total error (%)", rows)


def score_sweeps(daemon: Daemon, clouds: Path) -> None:
    rows = []
    for sweep in labelled.read_sweeps(clouds):
        scores = {"Patchwork++ F1": sweep.f1(sweep.patchwork_ground())} | sweep.scores(*sweep.layers(daemon))
        rows.append({"sweep": sweep.name} | {name: f"{score:.1f}" for name, score in scores.items()})
    measure.print_table("Sweeps with preset=car, from 3 to 30 m (%)", rows)


def main() -> None:
    arguments = measure.workload_parser(__doc__, rounds=1).parse_args()
    if not arguments.clouds:
        sys.exit("SKIPPED: give --clouds, a folder whose labelled/ holds the clouds and their manifest")
    with measure.running_daemon(arguments.programs, arguments.backend) as daemon:
        score_surveys(daemon, arguments.clouds)
        score_sweeps(daemon, arguments.clouds)


if __name__ == "__main__":
    main()
