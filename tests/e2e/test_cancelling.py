"""Work ends when its client leaves or the daemon stops. The work here is a long wait for memory."""

import signal
import socket
import ssl
import time
from contextlib import contextmanager

import pytest

from harness.operating import eventually, make_certificate, memory_in_use, metric
from harness.wire import head

RASTERIZE = "POST /v1/rasterize?size=1000x1000&layers=count&format=summary"
CONFIG = """[server]
stop_timeout = 1
[limits]
max_memory = 120M
max_gpu_memory = 120M
memory_wait = 10
idle_timeout = 600
[security]
tls_certificate = {}
tls_key = {}
"""


@pytest.fixture
def crowded(start_daemon, tmp_path):
    """A daemon whose memory is held by an upload that lacks its last point."""
    config = CONFIG.format(*make_certificate(tmp_path))
    daemon = start_daemon(config=config, listen=f"127.0.0.1:0,unix:{tmp_path}/s,tls:127.0.0.1:0")
    with daemon.connect() as holder:
        holder.sendall(head(f"{RASTERIZE}&fields=xyzi", "Content-Length: 16000016") + bytes(16_000_000))
        eventually(lambda: memory_in_use(daemon) > 64e6)
        yield daemon, holder


@contextmanager
def waiting(daemon, folder, transport):
    if transport == "unix":
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(f"{folder}/s")
    elif transport == "tls":
        port = int(daemon.wait_for_log(r"listening on (?:https://|tls:)127.0.0.1:(\d+)")[1])
        context = ssl.create_default_context(cafile=folder / "tls.crt")
        # Version 1.3 leaves tickets unread, so that closing would send a reset and need no probe.
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        plain = socket.create_connection(("127.0.0.1", port), timeout=60)
        connection = context.wrap_socket(plain, server_hostname="127.0.0.1")
    else:
        connection = daemon.connect()
    with connection:
        connection.sendall(head(RASTERIZE, "Content-Length: 9") + b"[[0,0,1]]")
        eventually(lambda: metric(daemon, "gridmapd_requests_queued") == 1)
        yield connection


@pytest.mark.parametrize("transport", ["tcp", "unix", "tls"])
def test_a_hang_up_cancels_the_request(crowded, tmp_path, transport):
    daemon, _ = crowded
    with waiting(daemon, tmp_path, transport):
        pass
    assert daemon.wait_for_log(" 499, .*cancelled, as the client hung up")
    assert metric(daemon, "gridmapd_requests_queued") == 0
    assert metric(daemon, "gridmapd_requests_total", status="499") == 1
    assert metric(daemon, "gridmapd_requests_total", status="503") == 0


@pytest.mark.parametrize("transport", ["tcp", "unix", "tls"])
def test_a_client_that_only_stops_sending_gets_its_answer(crowded, tmp_path, transport):
    daemon, holder = crowded
    with waiting(daemon, tmp_path, transport) as connection:
        socket.socket.shutdown(connection, socket.SHUT_WR)
        time.sleep(0.3)  # Time to be mistaken for one that left.
        holder.sendall(bytes(16))
        assert connection.recv(4096).startswith(b"HTTP/1.1 200 ")


def test_stop_timeout_cancels_what_is_left(crowded, tmp_path):
    daemon, _ = crowded
    with waiting(daemon, tmp_path, "tcp"):
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(60) == 0
    assert "cancelled, as the daemon is stopping" in daemon.log
