"""Shared memory, spoken to by hand: /v1/buffers, `from` and `into`."""

import mmap
import os
import threading

import numpy as np
import pytest

from harness.buffers import ask_for_buffer
from harness.checks import assert_serves
from harness.cloud_files import npy
from harness.gridmapd import detail_of, document_of
from harness.operating import eventually
from harness.workloads import scatter


class Buffer:
    def __init__(self, daemon, size):
        _, document, (self.file, self.lease) = ask_for_buffer(daemon, size)
        self.name, self.bytes = document["buffer"], mmap.mmap(self.file, size)

    def hold(self, data, offset=0):
        self.bytes[offset : offset + len(data)] = data
        return {"from": f"{self.name},{offset},{len(data)}"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.file)
        os.close(self.lease)


CLOUD = scatter(1_700_000)
WIDE = np.zeros(400_001, [("pad", "u1", 3), ("xyz", "<f4", 3), ("tail", "u1", 7)])
WIDE["xyz"] = CLOUD[: len(WIDE), :3]


@pytest.mark.parametrize(
    ("body", "query"),
    [
        (CLOUD.tobytes(), "fields=xyzi"),
        (CLOUD.tobytes(), "fields=xyzi&bounds=auto&layers=median,intensity&format=npy"),
        (CLOUD[:10].tobytes(), "fields=xyzi&size=8x8"),
        (WIDE.tobytes(), "fields=x:f32@3,y:f32@7,z:f32@11&stride=22&format=sparse"),
        (npy(CLOUD[:100_000]), "format=png"),
        (b"x,y,z\n1,2,3\n", "bounds=auto"),
    ],
    ids=["raw", "kept", "short", "unaligned", "npy", "text"],
)
def test_shared_memory_gives_the_bytes_that_the_socket_does(daemon, body, query):
    right = daemon.answer(body, query)
    with Buffer(daemon, len(body) + 5) as points, Buffer(daemon, len(right)) as result:
        response = daemon.post(b"", query, **points.hold(body, 5), into=result.name)
        assert (response.status_code, response.content) == (200, b"")
        assert response.headers["Gridmapd-Into"] == str(len(right))
        assert result.bytes[:] == right


def test_an_answer_that_does_not_fit_comes_over_the_socket(daemon):
    right = daemon.answer(CLOUD[:99], "fields=xyzi&format=npy")
    with Buffer(daemon, len(right) - 1) as result:
        response = daemon.post(CLOUD[:99], "fields=xyzi&format=npy", into=result.name)
    assert (response.content, "Gridmapd-Into" in response.headers) == (right, False)


def test_maps_take_and_give_through_shared_memory(start_daemon):
    daemon = start_daemon(config="[defaults]\nclear_rays = true\n[map a]\n[map b]\n")
    body, query = CLOUD[:700_000].tobytes(), "fields=xyzi&stamp=1"
    document_of(daemon.request("POST", f"/v1/maps/a/points?{query}", data=body))
    right = daemon.get("/v1/maps/a/cells", layers="elevation,count,intensity", format="npy").content
    with Buffer(daemon, len(body)) as buffer:
        document_of(daemon.request("POST", f"/v1/maps/b/points?{query}", params=buffer.hold(body)))
        daemon.get("/v1/maps/b/cells", layers="elevation,count,intensity", format="npy", into=buffer.name)
        assert buffer.bytes[: len(right)] == right
    assert daemon.stop() == 0
    assert buffer.name not in daemon.log


def test_a_request_cannot_reach_past_its_buffer(daemon):
    with Buffer(daemon, 160) as buffer:
        for place in ("0,161", "160,16", "-16,16", "16,-16", f"{2**64 - 16},32", "0", "0,16,16"):
            assert "from" in daemon.refusal(b"", f"fields=xyzi&from={buffer.name},{place}")
        assert "no body" in daemon.refusal(b"1234", f"fields=xyzi&from={buffer.name},0,16")
        assert "inside a point" in daemon.refusal(b"", f"fields=xyzi&from={buffer.name},0,17")
        with pytest.raises(PermissionError):
            os.ftruncate(buffer.file, 0)
    eventually(lambda: daemon.post(b"", f"fields=xyzi&from={buffer.name},0,16").status_code == 410)
    assert "no such buffer" in daemon.refusal([], into="0" * 32, status=410)
    assert "Unix socket" in detail_of(daemon.request("POST", "/v1/buffers?bytes=16"))


def test_a_scribbler_cannot_poison_a_map(start_daemon):
    daemon, cloud = start_daemon(config="[map m]\nsize = 16x16\nresolution = 1\n"), CLOUD[:400_000]
    with Buffer(daemon, cloud.nbytes) as buffer:
        source, done = buffer.hold(cloud.tobytes()), threading.Event()
        heights = np.frombuffer(buffer.bytes, "<f4")[2::4]

        def scribble():
            while not done.is_set():
                for value in (1, np.nan, 1, 1e30):
                    heights[:] = value

        heights[:] = 1
        (scribbler := threading.Thread(target=scribble)).start()
        try:
            for _ in range(5):
                document_of(daemon.request("POST", "/v1/maps/m/points?fields=xyzi", params=source))
                stats = daemon.rasterize(b"", "fields=xyzi&size=9x9&layers=max", **source)["stats"]["max"]
                assert stats["max"] in (1, None)
        finally:
            done.set()
            scribbler.join()
    layers = document_of(daemon.get("/v1/maps/m/cells", layers="max,elevation"))["layers"]
    assert {value for layer in layers.values() for row in layer for value in row} <= {1, None}


def test_buffers_have_a_limit_and_end_with_their_lease(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_memory = 256M\n")
    assert ask_for_buffer(daemon, (64 << 20) + 1)[0] == 413
    with Buffer(daemon, 64 << 20):
        assert ask_for_buffer(daemon, 1)[0] == 503
        assert_serves(daemon)
    eventually(lambda: document_of(daemon.get("/v1/buffers"))["bytes"] == 0)


def test_shared_memory_can_be_turned_off(start_daemon):
    daemon = start_daemon(config="[server]\nshared_memory = false\n")
    assert document_of(daemon.get("/v1/buffers"))["socket"] is None
    assert "shared_memory" in detail_of(daemon.request("POST", "/v1/buffers?bytes=16"), 403)
