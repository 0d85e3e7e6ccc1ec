"""Times gridmapd on the standard workloads beside the wire floor and PyTorch, and checks its answers."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import measure
from measure import Client, milliseconds, ratio

from harness import model, workloads
from harness.gridmapd import Daemon
from harness.process import Server, StartError

REQUEST = "/v1/rasterize?fields=xyzi"


@dataclass
class Rig:
    daemon: Server
    floor: Server
    peer: Server | None
    binning_command: list[str | Path]
    folder: Path


def start_peer(backend: str, folder: Path) -> Server | None:
    script = Path(__file__).with_name("torch_peer.py")
    try:
        return Server([sys.executable, script, "cuda" if backend == "gpu" else "cpu"], folder / "peer.log")
    except StartError as error:
        reason = error.log.strip().rpartition("\n")[2]
        print(f"SKIPPED the peer, which needs torch and aiohttp: {reason}")
        return None


def verdict(answer: bytes, want: model.Expected) -> str:
    try:
        model.assert_document(json.loads(answer), want)
    except AssertionError as error:
        return f"NO: {error}"
    return "yes"


def check_peer(answer: bytes, want: model.Expected) -> None:
    """Its float32 sums drift, so only what is exact shows that it did the same job."""
    layers = json.loads(answer)["layers"]
    for name in ("count", "min", "max"):
        if not np.allclose(np.array(layers[name], float), want.layers[name], 0, 1e-4, equal_nan=True):
            print(f"NOTE: the peer's {name} differs from NumPy's")


def whole_request(rig: Rig, body: bytes, want: model.Expected, rounds: int) -> dict[str, str]:
    with ExitStack() as stack:
        daemon, floor = (stack.enter_context(closing(Client(s.address))) for s in (rig.daemon, rig.floor))
        answer = bytes(daemon.post(REQUEST, body))
        contenders = {
            "gridmapd": lambda: daemon.post(REQUEST, body),
            "floor": lambda: floor.post(f"/{len(answer)}", body),
        }
        measure.in_turns(contenders, 3)  # Lets pools and socket buffers grow.
        if rig.peer:
            peer = stack.enter_context(closing(Client(rig.peer.address)))
            check_peer(bytes(peer.post("/rasterize", body)), want)
            contenders["peer"] = lambda: peer.post("/rasterize", body)
        times = measure.in_turns(contenders, rounds, every={"peer": max(1, rounds // 4)})
    return {
        "answer MB": f"{len(answer) / 1e6:.1f}",
        "gridmapd": milliseconds(times["gridmapd"]),
        "wire floor": milliseconds(times["floor"]),
        "gridmapd / floor": ratio(times["gridmapd"], times["floor"]),
        "aiohttp + PyTorch": milliseconds(times.get("peer")),
        "peer / gridmapd": ratio(times.get("peer"), times["gridmapd"]),
        "equals NumPy": verdict(answer, want),
    }


def binning_alone(rig: Rig, body: bytes) -> dict[str, str]:
    path = rig.folder / "points.bin"
    path.write_bytes(body)
    times = json.loads(
        subprocess.run([*rig.binning_command, path], stdout=subprocess.PIPE, check=True).stdout
    )
    scatter = None
    if rig.peer:
        with closing(Client(rig.peer.address)) as peer:
            scatter = json.loads(bytes(peer.post("/scatter", body)))["scatter"]
    return {
        "binning": milliseconds(times["binning"]),
        "with layers": milliseconds(times["with_layers"]),
        "PyTorch": milliseconds(scatter),
        "PyTorch / binning": ratio(scatter, times["binning"]),
        "PyTorch / with layers": ratio(scatter, times["with_layers"]),
        "lock per point": milliseconds(times.get("lock_per_point")),
    }


def set_up(stack: ExitStack, programs: Path, backend: str, with_peer: bool) -> Rig:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    daemon = Daemon(folder, backend=backend, binary=measure.find_program(programs, "gridmapd"))
    stack.callback(daemon.stop)
    health = daemon.get("/healthz").json()
    print(f"Backend: {health['backend']} ({health.get('device')}). Host: {measure.processor()}.")
    floor = Server([measure.find_program(programs, "wire_floor")], folder / "floor.log")
    stack.callback(floor.stop)
    peer = start_peer(health["backend"], folder) if with_peer else None
    if peer:
        stack.callback(peer.kill)
    return Rig(
        daemon, floor, peer, [measure.find_program(programs, "bench_binning"), health["backend"]], folder
    )


def main() -> int:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--backend", choices=["auto", "gpu", "cpu"], default="auto")
    parser.add_argument(
        "--clouds",
        type=Path,
        default=os.environ.get("GRIDMAPD_CLOUDS"),
        help=f"the folder of {workloads.KITTI_SCAN}",
    )
    parser.add_argument("--workload", action="append", choices=workloads.STANDARD, help="only these")
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--no-peer", action="store_true", help="leave PyTorch out")
    arguments = parser.parse_args()
    has_scan = arguments.clouds and (arguments.clouds / workloads.KITTI_SCAN).is_file()

    requests, binnings = [], []
    with ExitStack() as stack:
        rig = set_up(stack, arguments.programs, arguments.backend, not arguments.no_peer)
        for name in arguments.workload or workloads.STANDARD:
            if name in workloads.FROM_SCAN and not has_scan:
                print(f"SKIPPED {name}: give --clouds, a folder that holds {workloads.KITTI_SCAN}")
                continue
            cloud = workloads.standard(name, arguments.clouds)
            body, want = cloud.tobytes(), model.rasterize(cloud)
            requests.append({"workload": name, **whole_request(rig, body, want, arguments.rounds)})
            binnings.append({"workload": name, **binning_alone(rig, body)})
    if requests:
        measure.print_table("A whole request, 2M points in and five layers out as JSON (median ms)", requests)
        measure.print_table("Binning alone, with the points already on the device (median ms)", binnings)
    return 0 if requests and all(row["equals NumPy"] == "yes" for row in requests) else 1


if __name__ == "__main__":
    sys.exit(main())
