"""A backend that runs out of memory, faults or hangs, and allocations that fail."""

import contextlib
import gzip
import threading

import numpy as np
import pytest
import requests

from harness import faulty
from harness.checks import assert_serves
from harness.cloud_files import npy
from harness.gridmapd import detail_of, document_of
from harness.operating import eventually, memory_in_use, metric
from harness.workloads import scatter

CLOUD = scatter(2000)


@pytest.fixture
def faults(tmp_path, backend):
    return faulty.Faults(tmp_path, backend)


def add_points(daemon, key=None):
    headers = {"Idempotency-Key": key} if key else {}
    return daemon.request(
        "POST", "/v1/maps/m/points?fields=xyzi&stamp=1", data=CLOUD.tobytes(), headers=headers
    )


def test_running_out_of_memory_fails_one_request(start_daemon, faults):
    daemon = start_daemon(**faults.settings)
    faults.break_backend(faulty.NO_MEMORY)
    response = daemon.post(CLOUD, fields="xyzi")
    assert "out of memory" in detail_of(response, 503)
    assert response.headers["Retry-After"]
    assert daemon.get("/healthz").status_code == 200
    faults.break_backend(faulty.NONE)
    assert_serves(daemon)


@pytest.mark.parametrize(
    ("fault", "cause"), [(faulty.STICKY, "illegal memory access"), (faulty.HANG, "hang_timeout")]
)
def test_a_broken_backend_fails_the_health_check_and_exits_with_maps_whole(
    start_daemon, faults, tmp_path, fault, cause
):
    config = f"[server]\nstate_dir = {tmp_path}/maps\nhang_timeout = 5\n"
    config += "[limits]\nmemory_wait = 0\n[map m]\nsize = 64x64\n"
    daemon = start_daemon(config=config, **faults.settings)
    document_of(add_points(daemon))
    before = daemon.get("/v1/maps/m/cells", layers="count,max,elevation").content

    def doomed():
        with contextlib.suppress(requests.ConnectionError):
            statuses.append(add_points(daemon).status_code)

    statuses = []
    faults.break_backend(fault)
    (client := threading.Thread(target=doomed)).start()
    eventually(lambda: (health := daemon.get("/healthz")).status_code == 503 and cause in health.text)
    assert daemon.process.wait(60) == 3
    client.join()
    assert 200 not in statuses
    assert start_daemon(config=config).get("/v1/maps/m/cells", layers="count,max,elevation").content == before


CSV = b"x,y,z\n" + b"".join(b"%r,%r,%r\n" % tuple(map(float, row[:3])) for row in CLOUD[:200])
SMALL = "size=8x8&resolution=1"
REQUESTS = {
    "raw": ("POST", f"/v1/rasterize?fields=xyzi&{SMALL}&preset=kitti", CLOUD.tobytes()),
    "json": (
        "POST",
        "/v1/rasterize?bounds=auto&format=sparse&layers=median,intensity",
        b'{"x":[1,2],"y":[1,2],"z":[3,4]}',
    ),
    "gzip csv": ("POST", f"/v1/rasterize?{SMALL}&format=csv", gzip.compress(CSV)),
    "npy to png": ("POST", f"/v1/rasterize?{SMALL}&format=png", npy(CLOUD)),
    "geotiff": ("POST", f"/v1/rasterize?{SMALL}&format=geotiff&crs=EPSG:32633", CSV),
    "text": ("POST", f"/v1/rasterize?{SMALL}&format=text", CSV),
    "nav2": ("POST", f"/v1/rasterize?{SMALL}&format=nav2&preset=car", CSV),
    "cells": ("GET", "/v1/maps/m/cells?layers=elevation,cost&since=0", None),
    "cell": ("GET", "/v1/maps/m/cell?at=0,0", None),
    "sample": ("POST", "/v1/maps/m/sample", b"[[0,0],[1,1]]"),
    "export": ("GET", "/v1/maps/m/state", None),
    "list": ("GET", "/v1/maps", None),
    "health": ("GET", "/healthz", None),
}


def fail_each_allocation(daemon, faults, attempt, check):
    """Until an attempt needs fewer allocations than its number. Returns how many attempts were refused."""
    refused = 0
    for number in range(1, 5000):
        faults.fail_allocation(number)
        try:
            response = attempt(number)
        except requests.ConnectionError:  # No memory even to hold the request.
            response = None
        was_hit = faults.has_failed_one
        faults.fail_allocation(0)
        assert daemon.running, daemon.log[-4000:]
        if response is not None and response.status_code >= 400:
            assert response.status_code == 503, (number, response.text)
        succeeded = response is not None and response.ok
        refused += not succeeded
        check(number, response if succeeded else None)
        if not was_hit:
            assert succeeded
            return refused
    pytest.fail("the request never ends its allocations")


@pytest.mark.parametrize("name", REQUESTS)
def test_each_failed_allocation_gives_an_error_or_the_right_answer(start_daemon, faults, backend, name):
    """Under AddressSanitizer, a leak shows in the exit status."""
    method, path, body = REQUESTS[name]
    daemon = start_daemon(config="[map m]\nsize = 8x8\nresolution = 1\n", **faults.settings)
    document_of(add_points(daemon))
    right = daemon.request(method, path, data=body)
    assert right.status_code == 200, right.text
    eventually(lambda: metric(daemon, "gridmapd_requests_in_flight") == 1)
    held = memory_in_use(daemon)

    def check(number, response):
        assert response is None or response.content == right.content, number

    refused = fail_each_allocation(daemon, faults, lambda _: daemon.request(method, path, data=body), check)
    # On the GPU only the pools fail, and a cell that was read before is answered without them.
    assert refused or (backend == "gpu" and name in ("list", "health", "cell"))
    # The metrics' own tables grow by a few rows.
    eventually(lambda: memory_in_use(daemon) < held + 4000, 10)


@pytest.mark.timeout(900)  # Each allocation costs a few syncs of the disk.
def test_a_failed_allocation_never_adds_a_batch_in_part_or_twice(start_daemon, faults, tmp_path):
    config = (
        f"[server]\nstate_dir = {tmp_path}/maps\n[map m]\nsize = 8x8\nresolution = 1\nclear_rays = false\n"
    )
    daemon = start_daemon(config=config, **faults.settings)
    binned = document_of(add_points(daemon))["points"]["binned"]

    def check(number, _):
        assert document_of(add_points(daemon, f"k{number}"))["version"] == number + 1
        counts = document_of(daemon.get("/v1/maps/m/cells", layers="count"))["layers"]["count"]
        assert np.sum(counts) == binned * (number + 1)

    assert fail_each_allocation(daemon, faults, lambda number: add_points(daemon, f"k{number}"), check)


@pytest.mark.timeout(900)  # Each allocation costs a few syncs of the disk.
def test_a_failed_allocation_makes_a_whole_map_or_none(start_daemon, faults, backend, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path / "maps", **faults.settings)

    def create(_):
        return daemon.request("PUT", "/v1/maps/m", data=b'{"size":"8x8","preset":"kitti"}')

    def check(number, _):
        assert create(number).status_code in (200, 201), number
        assert daemon.request("DELETE", "/v1/maps/m").status_code == 204

    assert fail_each_allocation(daemon, faults, create, check) or backend == "gpu"
