"""What the default limits allow, and what happens at configured ones."""

import itertools
import json
from contextlib import ExitStack

import pytest

from harness.checks import assert_serves
from harness.operating import metric
from harness.workloads import scatter


def test_the_default_limits_allow_8192_by_8192_cells(daemon):
    if metric(daemon, "gridmapd_memory_limit_bytes", memory="host") < 6e9:
        pytest.skip("TOO LITTLE MEMORY for 8192x8192 cells")
    corners = [[0, 0, 1], [8191.5, 8191.5, 2]]
    document = daemon.rasterize(corners, "resolution=1&bounds=0,0,8192,8192&layers=max&format=sparse")
    assert document["cells"] == {"col": [0, 8191], "row": [0, 8191], "max": [1, 2]}


def test_the_default_limits_allow_100_million_points(daemon):
    chunks = itertools.repeat(bytes([1, 2, 3, 1, 2, 5]) * 500_000, 100)
    document = daemon.rasterize(chunks, "fields=x:u8,y:u8,z:u8&resolution=1&bounds=1,2,2,3")
    want = {"count": 100_000_000, "min": 3, "max": 5, "mean": 4, "variance": 1}
    assert document["layers"] == {name: [[value]] for name, value in want.items()}


def test_the_default_limits_invite_100_million_wide_points(daemon):
    with daemon.connect() as connection:
        connection.sendall(
            b"POST /v1/rasterize?fields=xyz&stride=32 HTTP/1.1\r\nHost: test\r\n"
            b"Content-Length: 3200000000\r\nExpect: 100-continue\r\n\r\n"
        )
        assert connection.recv(4096).startswith(b"HTTP/1.1 100 ")


def test_configured_limits_hold_to_the_last_unit(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_points = 1000\nmax_cells = 400\nmax_body = 64K\n")
    grid = "size=20x20"
    assert daemon.rasterize(scatter(1000), grid, fields="xyzi")["points"]["received"] == 1000
    assert "max_points" in daemon.refusal(scatter(1001), grid, fields="xyzi", status=413)
    assert "max_points" in daemon.refusal([[1, 2, 3]] * 1001, grid, status=413)
    assert "max_points" in daemon.refusal([[1, 2, 3]] * 1001, bounds="auto", status=413)
    assert "max_cells" in daemon.refusal([], size="401x1", status=413)

    full = json.dumps([[0, 0, 3]]).encode().ljust(65536)
    assert daemon.rasterize(full, grid)["points"]["binned"] == 1
    for body in (full + b" ", iter([full, b" "]), full.ljust(32_000_000)):
        assert "max_body" in daemon.refusal(body, grid, status=413)
    assert_serves(daemon)


def test_idle_connections_are_closed(start_daemon):
    daemon = start_daemon(config="[limits]\nidle_timeout = 1\n")
    with ExitStack() as stack:
        connections = [stack.enter_context(daemon.connect()) for _ in range(3)]
        connections[0].sendall(b"POST /v1/rasterize HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n\r\n[")
        for connection in connections:
            try:
                while connection.recv(4096):
                    pass
            except TimeoutError:
                pytest.fail("the daemon kept an idle connection open")
    assert_serves(daemon)
