"""Runs gridmapd and its peers in turns, checks that they agree, and prints the times."""

import json
from contextlib import ExitStack
from pathlib import Path

import measure

import binning
import client
import scaling
import whole_request
from harness import workloads
from rig import Rig

PARTS = {
    "binning": binning.run,
    "reduction": binning.run_reduction,
    "request": whole_request.run,
    "client": client.run,
    "crowd": scaling.run_crowd,
    "growth": scaling.run_growth,
    "small": scaling.run_small,
}


def main() -> None:
    parser = measure.workload_parser(__doc__, rounds=31)
    parser.add_argument("--workload", action="append", choices=workloads.STANDARD, help="only these")
    parser.add_argument("--part", action="append", choices=PARTS, help="only these")
    parser.add_argument("--bars", type=Path, help="a file for chart.py")
    arguments = parser.parse_args()
    if not (arguments.clouds and (arguments.clouds / workloads.KITTI_SCAN).is_file()):
        arguments.clouds = None
        print(f"SKIPPED lidar and shuffled: give --clouds, a folder that holds {workloads.KITTI_SCAN}")
    with ExitStack() as stack:
        rig = Rig(stack, arguments)
        rig.workloads = [name for name in rig.workloads if name in (arguments.workload or workloads.STANDARD)]
        if not rig.workloads:
            parser.error("no workload is left")
        print(f"The {rig.backend} backend: {rig.hardware}.")
        for name in arguments.part or PARTS:
            PARTS[name](rig)
    if arguments.bars:
        arguments.bars.write_text(json.dumps({"hardware": rig.hardware, "bars": rig.bars}))


if __name__ == "__main__":
    main()
