"""idle_timeout, with a min_rate so low that it cuts nobody off."""

import socket
import time

import pytest

from harness.wire import ask, head, read_answer

IDLE = "[limits]\nidle_timeout = 2\nmin_rate = 1\n"
LARGE = head("POST /v1/rasterize?size=1500x1500", "Content-Length: 2", "Connection: close") + b"[]"


def test_a_stalled_upload_is_told_of_idle_timeout(start_daemon):
    status, body = ask(start_daemon(config=IDLE), head("POST /v1/rasterize", "Content-Length: 9") + b"[")
    assert status == 408
    assert b"idle_timeout" in body


def test_a_connection_is_closed_after_its_last_answer(start_daemon):
    with start_daemon(config=IDLE).connect() as connection:
        connection.sendall(head("GET /v1/maps"))
        assert read_answer(connection)[0] == 200
        assert connection.recv(1) == b""


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX], ids=["tcp", "unix"])
def test_a_reader_is_cut_off_only_once_it_stops(start_daemon, tmp_path, family):
    daemon = start_daemon(config=IDLE, listen=f"127.0.0.1:0,unix:{tmp_path}/s")
    with socket.socket(family) as connection, connection.makefile("rb") as answer:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        connection.connect(f"{tmp_path}/s" if family == socket.AF_UNIX else daemon.address)
        connection.sendall(LARGE)
        for _ in range(9):
            assert len(answer.read(4 << 20)) == 4 << 20
            time.sleep(0.5)
        assert "not all delivered" not in daemon.log
        assert daemon.wait_for_log("not all delivered")
