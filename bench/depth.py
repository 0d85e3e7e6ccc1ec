"""Times the fusing of a 640x480 depth image into a map with rays, beside the same frame as points."""

import re
import statistics
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

import measure
from measure import Client, milliseconds

from harness import depth
from harness.gridmapd import Daemon
from harness.maps import Map

FRAMES, STEP, PERIOD, WARM_UP = 20, 0.02, 1 / 30, 10
IMAGE = "intrinsics=" + ",".join(map(str, depth.KINECT))
ROBOT = {"preset": "legged", "size": "200x200", "resolution": 0.04, "follow": True, "clear_rays": True}


def time_frames(daemon: Daemon, bodies: list[bytes], query: str, align: bool, rounds: int) -> dict[str, str]:
    """The robot rocks back and forth before a crate, and the camera runs at 30 Hz."""
    site = Map.create(daemon, None, persist="never", align=align, **ROBOT)
    timings = []
    with closing(Client(daemon.address)) as client:
        for step in range(WARM_UP + rounds):
            start, frame = time.perf_counter(), abs(step % (2 * FRAMES - 2) - FRAMES + 1)
            pose = ",".join(map(str, depth.looking_east(STEP * frame).ravel()))
            client.post(f"{site.path}/points?{query}&pose={pose}&stamp={PERIOD * step}", bodies[frame])
            stages = {name: float(taken) for name, taken in re.findall(r"(\w+);dur=([\d.]+)", client.head)}
            timings.append(stages | {"whole": 1e3 * (time.perf_counter() - start)})
            time.sleep(max(0, start + PERIOD - time.perf_counter()))
    assert site.get("/cell", at="2.06,0", layers="occupancy")["layers"] == {"occupancy": 100}
    site.call("DELETE")

    def median(*names: str) -> str:
        return milliseconds(
            statistics.median(sum(each[name] for name in names) for each in timings[WARM_UP:])
        )

    return {
        "kB": str(len(bodies[0]) // 1000),
        "upload": median("upload"),
        "bin": median("bin"),
        "fuse": median("fuse"),
        "bin and fuse": median("bin", "fuse"),
        "whole request": median("whole"),
    }


def main() -> None:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--backend", choices=["auto", "gpu", "cpu"], default="auto")
    parser.add_argument("--rounds", type=int, default=100)
    arguments = parser.parse_args()
    random = np.random.default_rng(1)
    views = [depth.view(depth.looking_east(STEP * frame)) for frame in range(FRAMES)]
    frames = [(each * random.normal(1, 0.002, each.shape)).astype("u2") for each in views]
    forms: dict[str, tuple[str, Callable[[depth.Pixels], bytes]]] = {
        "16-bit pixels": (f"{IMAGE}&fields=depth:u16&width=640", lambda frame: frame.tobytes()),
        "Image, 32FC1": (IMAGE, lambda frame: depth.message((frame / 1000).astype("f4"))),
        "PNG": (IMAGE, depth.png),
        "points": (
            "fields=xyz&noise=depth",
            lambda frame: depth.points_of(frame, depth.KINECT).astype("f4").tobytes(),
        ),
    }
    with measure.running_daemon(arguments.programs, arguments.backend) as daemon:
        rows = [
            {"body": name, "align": str(align).lower()}
            | time_frames(daemon, [write(frame) for frame in frames], query, align, arguments.rounds)
            for name, (query, write) in forms.items()
            for align in (False, True)
        ]
        device = daemon.get("/healthz").json()["device"]
    measure.print_table(f"Median milliseconds, by Server-Timing but for the last, on {device}", rows)


if __name__ == "__main__":
    main()
