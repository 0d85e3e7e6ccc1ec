"""The memory budget, the connection limit, slow clients, and a short soak."""

import http.client
import select
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from harness.gridmapd import detail_of, document_of
from harness.operating import eventually, is_sanitized, memory_in_use, metric, process_status
from harness.soak import soak
from harness.workloads import scatter

# A cell takes 64 bytes, and 8 more for each layer.
ONE_FITS = "size=1000x1000&layers=count&format=summary"
BUDGET = "[limits]\nmax_memory = 120M\nmax_gpu_memory = 120M\n"


def hold_memory(daemon):
    """An upload that has its cells, as its first 16 MB have come, and waits for its last point."""
    connection = daemon.connect()
    connection.sendall(
        f"POST /v1/rasterize?{ONE_FITS}&fields=xyzi HTTP/1.1\r\nHost: test\r\n".encode()
        + b"Content-Length: 16000016\r\n\r\n"
        + bytes(16_000_000)
    )
    eventually(lambda: memory_in_use(daemon) > 64e6)
    return connection


def test_a_request_just_within_the_budget_runs_and_one_past_it_is_told_so(start_daemon):
    daemon = start_daemon(config=BUDGET)
    assert (
        daemon.rasterize([[0, 0, 1]], "size=1100x1100&layers=count&format=summary")["points"]["binned"] == 1
    )
    crowded = "fields=xyzi&size=1400x1400&layers=count&format=summary"
    assert "_memory" in daemon.refusal(scatter(1_000_000), crowded, status=413)
    assert daemon.rasterize([[0, 0, 1]], ONE_FITS)["points"]["binned"] == 1


def test_past_the_budget_a_request_waits_then_gets_503(start_daemon):
    daemon = start_daemon(config=BUDGET + "memory_wait = 0.2\n")
    with hold_memory(daemon):
        response = daemon.post([], ONE_FITS)
        assert "_memory" in detail_of(response, 503)
        assert int(response.headers["Retry-After"]) > 0
        assert daemon.get("/healthz").status_code == 200
    eventually(lambda: daemon.post([], ONE_FITS).status_code == 200)


def test_a_waiting_request_runs_once_there_is_room(start_daemon):
    daemon = start_daemon(config=BUDGET + "memory_wait = 10\n")
    with hold_memory(daemon) as first, ThreadPoolExecutor() as pool:
        second = pool.submit(daemon.post, [], ONE_FITS)
        eventually(lambda: metric(daemon, "gridmapd_requests_queued") == 1)
        first.sendall(bytes(16))
        assert second.result().status_code == 200


def test_a_crowd_takes_turns_where_all_would_starve(start_daemon):
    daemon = start_daemon(config=BUDGET + "memory_wait = 10\n")
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: daemon.post([[0, 0, 1]], "size=700x700&format=summary"), range(16))
        assert [answer.status_code for answer in answers] == [200] * 16


def test_maps_leave_half_of_the_budget_for_work(start_daemon):
    daemon, body = (
        start_daemon(config=BUDGET),
        np.random.default_rng(1).uniform(-10, 10, (20000, 3)).astype("<f4").tobytes(),
    )
    answers = []
    for name in range(12):
        daemon.request("PUT", f"/v1/maps/m{name}?size=200x200")
        answers.append(daemon.request("POST", f"/v1/maps/m{name}/points?fields=xyz", data=body))
    assert answers[2].status_code == 200
    assert "delete one" in detail_of(answers[-1], 503)
    assert document_of(daemon.get("/v1/maps/m11"))["version"] == 0
    assert (
        document_of(daemon.get("/v1/maps/m0/cells", format="summary"))["stats"] == answers[0].json()["stats"]
    )
    for name in range(2):
        daemon.request("DELETE", f"/v1/maps/m{name}")
    assert daemon.request("POST", "/v1/maps/m11/points?fields=xyz", data=body).status_code == 200


def test_a_greedy_crowd_stays_within_the_budget(start_daemon):
    daemon = start_daemon(config=BUDGET + "memory_wait = 0.1\n[map m]\nsize = 8x8\n")
    cloud = scatter(1_500_000)
    columns = b'{"x":[%b0],"y":[%b0],"z":[%b0]}' % ((b"0," * 1_500_000,) * 3)
    positions = b"[%b[0,0]]" % (b"[0,0]," * 300_000)
    greedy = [
        lambda: daemon.post(cloud, "fields=xyzi&bounds=auto&layers=median"),
        lambda: daemon.post(cloud[:1000], "fields=xyzi&size=700x700", headers={"Accept-Encoding": "zstd"}),
        lambda: daemon.post(columns, "size=2x2"),
        lambda: daemon.post(cloud[:1000], "fields=xyzi&size=4000x4000"),
        lambda: daemon.request("POST", "/v1/maps/m/sample", data=positions),
    ]
    # Once alone, as CUDA loads each kernel at its first use, which no request holds.
    assert {200, 413} <= {ask().status_code for ask in greedy}
    eventually(lambda: metric(daemon, "gridmapd_requests_in_flight") == 1)
    before = (
        process_status(daemon, "VmRSS")
        - metric(daemon, "gridmapd_memory_claimed_bytes", memory="host") / 1024
    )
    with ThreadPoolExecutor(15) as pool:
        statuses = {response.status_code for response in pool.map(lambda ask: ask(), greedy * 6)}
    assert statuses <= {200, 413, 503}
    # The automatic budget is three quarters of what is left after 1 MiB for each connection.
    assert is_sanitized(daemon) or process_status(daemon, "VmHWM") - before < (120 / 0.75 + 15) * 1024


def test_a_parsed_body_s_memory_goes_back_to_the_system(start_daemon):
    daemon = start_daemon(config="[map m]\nsize = 8x8\n")
    if is_sanitized(daemon):
        pytest.skip("A SANITIZER keeps freed memory")

    def unclaimed_kib():
        eventually(lambda: metric(daemon, "gridmapd_requests_in_flight") == 1)
        claimed = metric(daemon, "gridmapd_memory_claimed_bytes", memory="host")
        return process_status(daemon, "VmRSS") - claimed / 1024

    def sample(count):
        return daemon.request(
            "POST", "/v1/maps/m/sample", data=b"[%b[0,0]]" % (b"[0,0]," * count)
        ).status_code

    assert sample(1) == 200
    before = unclaimed_kib()
    # Each is a tree of 72 MB in small blocks.
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(sample, [300_000] * 4)) == {200}
    eventually(lambda: unclaimed_kib() - before < 30 * 1024, explain=unclaimed_kib)


def test_past_max_connections_requests_get_503_and_health_answers(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_connections = 3\n")
    with ExitStack() as stack:
        for _ in range(3):
            admitted = http.client.HTTPConnection(*daemon.address, timeout=60)
            stack.callback(admitted.close)
            admitted.request("GET", "/v1/maps")
            assert admitted.getresponse().status == 200
        response = daemon.post(scatter(500_000), fields="xyzi")
        assert "max_connections" in detail_of(response, 503)
        assert response.headers["Retry-After"]
        for _ in range(100):
            stack.enter_context(daemon.connect())
        assert daemon.get("/healthz").status_code == 200
    eventually(lambda: daemon.get("/v1/maps").status_code == 200)


def drip(connection, piece, times):
    """Sends a piece every 0.2 s. Returns what the daemon said if it spoke or hung up first."""
    for _ in range(times):
        try:
            if select.select([connection], [], [], 0.2)[0]:
                return connection.recv(4096)
            connection.sendall(piece)
        except ConnectionError:
            return b""
    return None


SLOW = "[limits]\nidle_timeout = 1\nmin_rate = 1000\n"


def test_a_dripping_head_is_cut_off(start_daemon):
    with start_daemon(config=SLOW).connect() as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Slow: ")
        assert drip(connection, b"a", 100) == b""


@pytest.mark.parametrize(("piece", "status"), [(20, b"408"), (400, b"200")])
def test_a_body_must_keep_up_min_rate(start_daemon, piece, status):
    # The quick client gets more grace, so that a pause in this process is not taken for its own.
    config = f"[limits]\nidle_timeout = {1 if status == b'408' else 3}\nmin_rate = 1000\n"
    with start_daemon(config=config).connect() as connection:
        head = (
            b"POST /v1/rasterize?size=1x1&fields=xyzir HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n"
        )
        connection.sendall(head % (25 * piece))
        answer = drip(connection, bytes(piece), 25) or connection.recv(4096)
    assert answer.split()[1] == status
    assert (b"min_rate" in answer) == (status == b"408")


def test_a_client_that_does_not_read_gives_its_memory_back(start_daemon):
    daemon = start_daemon(config=SLOW)
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect(daemon.address)
        connection.sendall(
            b"POST /v1/rasterize?size=900x900 HTTP/1.1\r\nHost: test\r\nContent-Length: 2\r\n\r\n[]"
        )
        assert daemon.wait_for_log("not all delivered")


def test_a_quiet_event_stream_is_not_slow(start_daemon):
    daemon = start_daemon(config=SLOW + "[map m]\nsize = 2x2\n")
    with daemon.connect() as connection, connection.makefile("rb") as events:
        connection.sendall(b"GET /v1/maps/m/events HTTP/1.1\r\nHost: test\r\n\r\n")
        time.sleep(3.5)
        daemon.request("POST", "/v1/maps/m/clear")
        assert b"id: 1\n" in iter(events.readline, b"")


def test_a_short_soak(start_daemon, tmp_path):
    report = soak(start_daemon, tmp_path, seconds=8)
    assert report.answers_checked > 0
