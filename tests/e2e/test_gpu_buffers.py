"""GPU buffers, spoken to by hand: /v1/buffers?device=cuda, `from` and `into`."""

import gzip
import os
import threading

import numpy as np
import pytest

from gridmapd import DeviceArray, cuda
from harness.buffers import ask_for_buffer
from harness.checks import assert_serves
from harness.cloud_files import npy
from harness.gridmapd import detail_of, document_of
from harness.operating import eventually
from harness.workloads import scatter

pytestmark = [
    pytest.mark.usefixtures("driver"),
    pytest.mark.parametrize("backend", ["gpu", "strict"], indirect=True),
]

HEADER = 128  # Of an NPY.
CLOUD = scatter(300_000)
WIDE = np.zeros(100_001, [("pad", "u1", 3), ("xyz", "<f4", 3), ("tail", "u1", 7)])
WIDE["xyz"] = CLOUD[: len(WIDE), :3]
DEPTHS = np.random.default_rng(1).integers(0, 5000, (240, 320), "u2")


class Buffer:
    def __init__(self, daemon, size):
        _, document, (file, self.lease) = ask_for_buffer(daemon, size, "cuda")
        self.name, size, gpu = (
            document["buffer"],
            document["bytes"],
            cuda.gpu_at(cuda.ordinal_of(document["uuid"])),
        )
        self.bytes = DeviceArray.at(gpu, None, gpu.map(self, file, size), (size,), np.dtype("u1"))
        os.close(file)

    def hold(self, data, offset=0):
        self.bytes[offset : offset + len(data)] = np.frombuffer(data, "u1")
        return {"from": f"{self.name},{offset},{len(data)}"}

    def read(self, size):
        return np.asarray(self.bytes[:size]).tobytes()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.lease)


def usage(daemon):
    return document_of(daemon.get("/v1/buffers"))["cuda"]


def with_colours():
    return np.column_stack([CLOUD[:, :3], np.abs(CLOUD[:, :3]) % 1]).tobytes()


def with_late_marker():
    """Only the records that the host samples can show it."""
    cloud = CLOUD.copy()
    cloud[200_000:, 2] = -9999
    return cloud.tobytes()


BODIES = {
    "raw": (CLOUD.tobytes, "fields=xyzi"),
    "kept": (CLOUD.tobytes, "fields=xyzi&bounds=auto&layers=median,intensity"),
    "large grid": (CLOUD.tobytes, "fields=xyzi&size=1100x1000&layers=max&dtype=float64"),
    "terrain": (CLOUD.tobytes, "fields=xyzi&size=99x99&layers=slope,upper_bound&start_radius=1"),
    "short": (CLOUD[:10].tobytes, "fields=xyzi&size=8x8"),
    "unaligned": (WIDE.tobytes, "fields=x:f32@3,y:f32@7,z:f32@11&stride=22"),
    "several pieces": (lambda: np.tile(CLOUD, (4, 4)).tobytes(), "fields=xyzi&stride=64&size=99x99"),
    "colours": (with_colours, "fields=x:f32,y:f32,z:f32,red:f32,green:f32,blue:f32&layers=color"),
    "no-data": (with_late_marker, "fields=xyzi&size=99x99"),
    "swapped": (CLOUD.astype(">f4").tobytes, "fields=xyzi&size=99x99"),
    "depths": (DEPTHS.tobytes, "fields=depth:u16&width=320&intrinsics=300,300,160,120&size=99x99"),
    "npy": (lambda: npy(CLOUD), "size=99x99"),
    "gzip": (lambda: gzip.compress(CLOUD.tobytes(), 1), "fields=xyzi&size=99x99"),
    "text": (lambda: b"x,y,z\n1,2,3\n", "bounds=auto"),
}


@pytest.mark.parametrize("offset", [0, 5])
@pytest.mark.parametrize("name", BODIES)
def test_a_gpu_buffer_gives_the_bytes_that_the_socket_does(daemon, name, offset):
    body, query = BODIES[name][0](), f"{BODIES[name][1]}&format=arrays"
    right = daemon.answer(body, query)
    with Buffer(daemon, len(body) + offset) as points, Buffer(daemon, len(right)) as result:
        response = daemon.post(b"", query, **points.hold(body, offset), into=result.name)
        values = result.read(int(response.headers["Gridmapd-Into"]))
    assert response.content[HEADER:].startswith(b"{")
    assert response.content[:HEADER] + values + response.content[HEADER:] == right


def test_the_host_still_checks_points_that_stay_on_the_gpu(daemon):
    with Buffer(daemon, CLOUD.nbytes) as points:
        answer = daemon.rasterize(
            b"", "fields=xyzi&format=summary", **points.hold(CLOUD.astype(">f4").tobytes())
        )
    assert "byte order" in " ".join(answer["warnings"])


def test_values_that_do_not_fit_come_over_the_socket(daemon):
    right = daemon.answer(CLOUD[:99], "fields=xyzi&format=npy")
    with Buffer(daemon, 1) as result:
        response = daemon.post(CLOUD[:99], "fields=xyzi&format=npy", into=result.name)
    assert (response.content, "Gridmapd-Into" in response.headers) == (right, False)


def test_maps_take_and_give_through_one_buffer(start_daemon):
    daemon = start_daemon(config="[defaults]\nclear_rays = true\nsize = 200x200\n[map a]\n[map b]\n")
    body, query = CLOUD.tobytes(), "fields=xyzi&stamp=1&layers=elevation,count,intensity&format=npy"
    right = daemon.request("POST", f"/v1/maps/a/points?{query}", data=body).content
    with Buffer(daemon, len(body)) as buffer:
        added = daemon.request(
            "POST", f"/v1/maps/b/points?{query}&into={buffer.name}", params=buffer.hold(body)
        )
        assert added.content + buffer.read(len(right) - HEADER) == right
        buffer.hold(body)
        read = daemon.get(
            "/v1/maps/b/cells", layers="elevation,count,intensity", format="npy", into=buffer.name
        )
        assert read.content + buffer.read(len(right) - HEADER) == right

        refused = daemon.request("POST", f"/v1/maps/b/points?fields=xyzi&into={buffer.name}", data=body)
        assert "format=npy or arrays" in detail_of(refused)
        assert daemon.get("/v1/maps/b/cells").headers["Gridmapd-Version"] == read.headers["Gridmapd-Version"]


def test_bad_requests_are_refused(daemon):
    with Buffer(daemon, 1 << 20) as buffer:
        size = len(buffer.bytes)
        assert "past the buffer" in daemon.refusal(b"", f"fields=xyzi&from={buffer.name},16,{size}")
        for length in (17, size - 1):
            assert "inside a point" in daemon.refusal(b"", f"fields=xyzi&from={buffer.name},0,{length}")
        assert "host buffer" in daemon.refusal(CLOUD[:9], f"fields=xyzi&format=png&into={buffer.name}")
    eventually(lambda: daemon.post(b"", f"fields=xyzi&from={buffer.name},0,16").status_code == 410)
    assert "cuda" in ask_for_buffer(daemon, 1, "gpu")[1]["detail"]


def test_a_daemon_on_the_cpu_says_that_it_lends_none(cpu_daemon, backend):
    status, problem, _ = ask_for_buffer(cpu_daemon, 1, "cuda")
    assert (status, "no GPU memory" in problem["detail"]) == (400, True)
    assert "cuda" not in document_of(cpu_daemon.get("/v1/buffers"))


def test_a_new_buffer_shows_nothing_of_an_old_one(daemon):
    for _ in range(3):
        with Buffer(daemon, 3 << 20) as buffer:
            assert not np.asarray(buffer.bytes).any()
            buffer.bytes[:] = 0xAB
        del buffer
        eventually(lambda: usage(daemon)["buffers"] == 0)


def test_buffers_count_against_the_gpu_s_budget_and_end_with_their_lease(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_gpu_memory = 512M\n")
    status, problem, _ = ask_for_buffer(daemon, (128 << 20) + 1, "cuda")
    assert (status, "max_gpu_memory" in problem["detail"]) == (413, True)
    with Buffer(daemon, 128 << 20):
        assert ask_for_buffer(daemon, 1, "cuda")[0] == 503
        metrics = dict(line.rsplit(" ", 1) for line in daemon.get("/metrics").text.splitlines())
        assert int(metrics["gridmapd_shared_gpu_memory_bytes"]) == 128 << 20
        assert int(metrics['gridmapd_memory_claimed_bytes{memory="gpu"}']) >= 128 << 20
        assert_serves(daemon)
    eventually(lambda: usage(daemon)["bytes"] == 0)


def test_a_scribbler_cannot_poison_a_map(start_daemon):
    daemon, cloud = start_daemon(config="[map m]\nsize = 16x16\nresolution = 1\n"), CLOUD.copy()
    with Buffer(daemon, cloud.nbytes) as buffer:
        cloud[:, 2], done = 1, threading.Event()
        source = buffer.hold(cloud.tobytes())

        def scribble():
            while not done.is_set():
                for value in (1, np.nan, 1, 1e30):
                    cloud[:, 2] = value
                    buffer.hold(cloud.tobytes())

        (scribbler := threading.Thread(target=scribble)).start()
        try:
            for size in ("9x9", "1100x1000") * 3:
                document_of(daemon.request("POST", "/v1/maps/m/points?fields=xyzi", params=source))
                answer = daemon.rasterize(b"", "fields=xyzi&layers=max&format=summary", size=size, **source)
                assert answer["stats"]["max"]["max"] in (1, None)
        finally:
            done.set()
            scribbler.join()
    layers = document_of(daemon.get("/v1/maps/m/cells", layers="max,elevation"))["layers"]
    assert {value for layer in layers.values() for row in layer for value in row} <= {1, None}
