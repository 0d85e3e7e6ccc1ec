"""2M points in and five layers out as JSON, beside the wire floor and a PyTorch server."""

import json
import sys
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

import measure
from measure import milliseconds, ratio, spread

from harness import model
from harness.process import StartError
from peers import check_agreement
from rig import REQUEST, Rig


def connect_to_peer(rig: Rig) -> measure.Client | None:
    script = Path(__file__).with_name("torch_peer.py")
    try:
        return rig.connect(
            rig.start([sys.executable, script, "cuda" if rig.backend == "gpu" else "cpu"]).address
        )
    except StartError as error:
        print(f"SKIPPED the server of aiohttp and PyTorch: {error.log.strip().splitlines()[-1]}")
        return None


def run(rig: Rig) -> None:
    tcp, unix = rig.connect(rig.daemon.address), rig.connect(rig.unix)
    floor, floor_unix, peer = (
        rig.connect(rig.floor.address),
        rig.connect(rig.floor_unix),
        connect_to_peer(rig),
    )
    rows = []
    for name in rig.workloads:
        cloud, want = rig.workload(name)
        body = cloud.tobytes()
        answer = bytes(tcp.post(REQUEST, body))
        model.assert_document(json.loads(answer), want)
        contenders = {
            "gridmapd": partial(tcp.post, REQUEST, body),
            "floor": partial(floor.post, f"/{len(answer)}", body),
            "unix": partial(unix.post, REQUEST, body),
            "unix floor": partial(floor_unix.post, f"/{len(answer)}", body),
        }
        measure.in_turns(contenders, 3)  # Lets pools and socket buffers grow.
        if peer:
            layers = json.loads(bytes(peer.post("/rasterize", body)))["layers"]
            check_agreement("the PyTorch server", [np.array(layer, float) for layer in layers.values()], want)
            contenders["peer"] = partial(peer.post, "/rasterize", body)
        samples = measure.sample_in_turns(contenders, rig.rounds, every={"peer": max(1, rig.rounds // 3)})
        times = {who: median(values) for who, values in samples.items()}
        rows.append(
            {
                "workload": name,
                "answer MB": f"{len(answer) / 1e6:.1f}",
                "gridmapd": spread(samples["gridmapd"]),
                "wire floor": spread(samples["floor"]),
                "/ floor": ratio(times["gridmapd"], times["floor"]),
                "on a Unix socket": spread(samples["unix"]),
                "its floor": milliseconds(times["unix floor"]),
                "aiohttp + PyTorch": milliseconds(times.get("peer")),
                "/ gridmapd": ratio(times.get("peer"), times["gridmapd"]),
            }
        )
        shown = {"floor": "wire floor", "gridmapd": "gridmapd", "peer": "aiohttp + PyTorch"}
        rig.bars.setdefault(
            f"A whole request, {name}", {shown[who]: times[who] for who in shown if who in times}
        )
    measure.print_table(
        "A whole request: median (p99) ms. Each workload's first answer equals NumPy's.", rows
    )
