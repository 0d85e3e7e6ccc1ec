"""What systemd and Prometheus see: notifications, passed sockets, stopping, the log and the metrics."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import uuid

import pytest
import requests

from harness import faulty
from harness.gridmapd import document_of, program
from harness.operating import eventually, metric, reload
from harness.process import Server
from harness.workloads import scatter


@pytest.fixture
def manager():
    """A socket like systemd's, and the variable that names it."""
    name = f"gridmapd-test-{uuid.uuid4()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.bind(f"\0{name}")
        line.settimeout(60)
        yield line, {"NOTIFY_SOCKET": f"@{name}"}


def test_it_says_when_it_is_ready_reloading_and_stopping(start_daemon, manager):
    line, env = manager
    daemon = start_daemon(config="", env=env)
    reload(daemon)
    assert daemon.stop() == 0
    states = [line.recv(4096).split(b"\n")[0] for _ in range(4)]
    assert states == [b"READY=1", b"RELOADING=1", b"READY=1", b"STOPPING=1"]


def test_the_watchdog_is_fed_only_while_the_backend_works(start_daemon, manager, backend, tmp_path):
    line, env = manager
    faults = faulty.Faults(tmp_path, backend)
    env = {**env, **faults.settings["env"], "WATCHDOG_USEC": "200000"}
    daemon = start_daemon(binary=faults.settings["binary"], env=env)
    assert [line.recv(4096)[:10] for _ in range(4)].count(b"WATCHDOG=1") == 3
    faults.break_backend(faulty.STICKY)
    assert "illegal memory access" in daemon.refusal([[0, 0, 0]], status=500)
    while b"backend has failed" not in line.recv(4096):
        pass
    assert daemon.process.wait(60) == 3
    line.setblocking(False)
    with pytest.raises(BlockingIOError):
        line.recv(4096)


def test_a_passed_socket_serves_and_outlives_the_daemon(backend, tmp_path):
    # As systemd does: the socket becomes descriptor 3, for this very process.
    starter = (
        "import os, sys; os.dup2(int(sys.argv[1]), 3); os.set_inheritable(3, True);"
        "os.execve(sys.argv[2], sys.argv[2:], dict(os.environ, LISTEN_FDS='1', LISTEN_PID=str(os.getpid())))"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for _ in range(2):
            with socket.create_connection(listener.getsockname(), timeout=60) as early:
                early.sendall(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")
                command = [
                    sys.executable,
                    "-c",
                    starter,
                    str(listener.fileno()),
                    program(),
                    "--backend",
                    backend,
                ]
                server = Server(command, tmp_path / "log", pass_fds=[listener.fileno()])
                answer = early.recv(4096)
                assert server.stop() == 0, server.log
            assert answer.startswith(b"HTTP/1.1 200 ")
            assert server.address == listener.getsockname()


def wait_for_invitation(connection):
    """Ends a request's head, and returns once the daemon has begun on it."""
    connection.sendall(b"Expect: 100-continue\r\n\r\n")
    assert connection.recv(4096).startswith(b"HTTP/1.1 100 ")


def test_sigterm_finishes_an_upload_and_stores_its_map(start_daemon, tmp_path):
    config = f"[server]\nstate_dir = {tmp_path}/maps\nflush_interval = 9999\n[map m]\npersist = interval\n"
    daemon, body = start_daemon(config=config), scatter(100_000).tobytes()
    with daemon.connect() as connection:
        connection.sendall(b"POST /v1/maps/m/points?fields=xyzi HTTP/1.1\r\nHost: test\r\n")
        connection.sendall(b"Content-Length: %d\r\n" % len(body))
        wait_for_invitation(connection)
        connection.sendall(body[:1000])
        daemon.process.send_signal(signal.SIGTERM)
        daemon.wait_for_log("stopping")
        with pytest.raises(requests.ConnectionError):
            daemon.get("/healthz")
        connection.sendall(body[1000:])
        head, _, answer = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert b"Connection: close" in head
    assert daemon.process.wait(60) == 0
    stored = document_of(start_daemon(config=config).get("/v1/maps/m/cells", format="summary"))
    assert stored["stats"] == json.loads(answer)["stats"]


def test_stop_timeout_cuts_off_a_stalled_upload(start_daemon):
    daemon = start_daemon(config="[server]\nstop_timeout = 1\n")
    with daemon.connect() as connection:
        connection.sendall(b"POST /v1/rasterize HTTP/1.1\r\nHost: test\r\nContent-Length: 9\r\n")
        wait_for_invitation(connection)
        assert daemon.stop() == 0
    assert "cutting off 1 unfinished" in daemon.log


def test_a_request_has_one_line_with_its_id_and_no_raw_text(start_daemon):
    daemon = start_daemon()
    own = daemon.request("GET", "/healthz", headers={"X-Request-Id": "robot-7:41"})
    odd = daemon.request(
        "POST", "/v1/rasterize?x%0A%1B[2J%3C3%3Eforged=1", headers={"X-Request-Id": "a b\tc"}
    )
    assert daemon.stop() == 0
    assert own.headers["X-Request-Id"] == "robot-7:41"
    assert re.fullmatch("[0-9a-f]{16}", odd.headers["X-Request-Id"])
    assert len(re.findall(r"(?m)^gridmapd: robot-7:41 127.0.0.1:\d+ GET /healthz 200,", daemon.log)) == 1
    (line,) = (line for line in daemon.log.splitlines() if "forged" in line)
    assert odd.headers["X-Request-Id"] in line
    assert r"x\x0a\x1b[2J" in line


def test_lines_for_the_journal_carry_priorities(start_daemon, backend, tmp_path):
    (log := tmp_path / "journal").touch()
    stream = {"JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}"}
    server = Server([program(), "--backend", backend, "--listen", "127.0.0.1:0"], log, stream)
    for path in ("/healthz", "/nowhere"):
        requests.get(server.url + path, timeout=60)
    assert server.stop() == 0
    assert sorted(re.findall(r"(?m)^(<\d>).* GET (\S+)", server.log)) == [
        ("<5>", "/nowhere"),
        ("<6>", "/healthz"),
    ]
    assert not re.search("(?m)^<", start_daemon(env=stream).log), "the variable names another stream"


def test_metrics_count_what_happened(start_daemon, tool):
    daemon = start_daemon(config="[map m]\nsize = 4x4\n")
    body = b"[[0,0,1],[0,0,2],[0,0,9],[99,0,1]]"
    for _ in range(2):
        document_of(daemon.request("POST", "/v1/maps/m/points?zmax=5", data=body))
    daemon.get('/odd"path\\')
    eventually(lambda: metric(daemon, "gridmapd_requests_total", route="none", status="404") == 1)
    route = "/v1/maps/*/points"
    eventually(lambda: metric(daemon, "gridmapd_received_bytes_total", route=route) == 2 * len(body))
    assert metric(daemon, "gridmapd_requests_total", route=route, status="200") == 2
    assert metric(daemon, "gridmapd_request_duration_seconds_bucket", route=route, le="+Inf") == 2
    assert metric(daemon, "gridmapd_stage_duration_seconds_count", stage="fuse") == 2
    fates = {
        fate: metric(daemon, "gridmapd_points_total", fate=fate) for fate in ("binned", "filtered", "outside")
    }
    assert fates == {"binned": 4, "filtered": 2, "outside": 2}
    assert (metric(daemon, "gridmapd_maps"), metric(daemon, "gridmapd_map_version", map="m")) == (1, 2)
    assert (
        0
        < metric(daemon, "gridmapd_memory_limit_bytes", memory="host")
        < os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    )
    verdict = subprocess.run(
        [tool("promtool"), "check", "metrics"],
        input=daemon.get("/metrics").content,
        capture_output=True,
        check=False,
    )
    assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, b"")
