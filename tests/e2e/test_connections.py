"""Strangers and listeners cannot keep a robot out."""

from contextlib import ExitStack

import pytest

from harness.operating import eventually
from harness.wire import ask, head, read_answer

TOKEN = "robot-0123456789abcdef"
BEARER = f"Authorization: Bearer {TOKEN}"
TWO_SLOTS = "[limits]\nmax_connections = 2\nidle_timeout = 3600\n[map m]\nsize = 2x2\n"
STRANGERS = {
    "silent": b"",
    "half a head": b"GET /v1/maps HTTP/1.1\r\n",
    "no token": head("GET /v1/maps"),
    "health": head("GET /healthz"),
    "viewer": head("GET /"),
    "preflight": head("OPTIONS /v1/maps", "Origin: http://test"),
    "stalled upload": head("POST /v1/rasterize", "Content-Length: 99"),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_strangers_give_way_to_a_robot(start_daemon, tmp_path, kind):
    (tmp_path / "tokens").write_text(TOKEN)
    daemon = start_daemon("--token-file", tmp_path / "tokens", config=TWO_SLOTS)
    with ExitStack() as stack:
        early = stack.enter_context(daemon.connect())
        early.sendall(head("GET /v1/maps", BEARER))
        assert read_answer(early)[0] == 200
        strangers = [stack.enter_context(daemon.connect()) for _ in range(150)]
        for stranger in strangers:
            stranger.sendall(STRANGERS[kind])
        assert ask(daemon, head("GET /v1/maps", BEARER))[0] == 200
        early.sendall(head("GET /v1/maps", BEARER))
        assert read_answer(early)[0] == 200


def test_the_oldest_stranger_goes_first(start_daemon):
    daemon = start_daemon(config=TWO_SLOTS)
    with ExitStack() as stack:
        strangers = []
        for _ in range(70):
            strangers.append(stack.enter_context(daemon.connect()))
            strangers[-1].sendall(head("GET /healthz"))
            assert read_answer(strangers[-1])[0] == 200
        assert strangers[0].recv(1) == b""
        strangers[30].sendall(head("GET /v1/maps"))
        assert read_answer(strangers[30])[0] == 200


def test_listeners_have_slots_of_their_own(start_daemon):
    daemon = start_daemon(config=TWO_SLOTS)

    def listen(stack):
        connection = stack.enter_context(daemon.connect())
        connection.sendall(head("GET /v1/maps/m/events"))
        return int(connection.recv(4096).split()[1])

    with ExitStack() as stack:
        assert [listen(stack) for _ in range(3)] == [200, 200, 503]
        assert daemon.request("POST", "/v1/maps/m/points", data="[[0,0,1]]").status_code == 200
    with ExitStack() as stack:
        eventually(lambda: listen(stack) == 200)
