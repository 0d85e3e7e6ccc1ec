"""Heads and answers at the edge of libmicrohttpd's pool for a connection."""

import json
from contextlib import suppress

import pytest

from harness.checks import assert_serves
from harness.operating import eventually, is_sanitized, metric
from harness.wire import ask, head, read_answer

POOL = 512 << 10
MAP = "[map m]\nsize = 600x600\n"
CELLS = "GET /v1/maps/m/cells?layers=count"


def test_an_answer_of_very_many_pieces_arrives_whole(start_daemon):
    layers = start_daemon().rasterize([[0, 0, 1]], "size=5200x5200&layers=count")["layers"]
    assert [len(row) for row in layers["count"]] == [5200] * 5200
    assert sum(map(sum, layers["count"])) == 1


def answer_or_refusal(daemon, request):
    with daemon.connect() as connection:
        with suppress(ConnectionError):
            connection.sendall(request)
        status, body = read_answer(connection)
    assert status in (200, 413, 414, 431)
    return body if status == 200 else None


def test_a_query_of_any_length_is_answered(start_daemon):
    daemon, answered = start_daemon(config=MAP), 0
    for count in [*range(POOL // 4 - 1300, POOL // 4 + 50, 25), POOL]:
        body = answer_or_refusal(daemon, head("GET /v1/maps/m/sample?at=" + ",".join(["0,0"] * count)))
        answered += bool(body and json.loads(body))
    assert answered


@pytest.mark.parametrize(
    ("make", "sizes"),
    [
        (lambda n: head(CELLS, "A: " + "b" * n), range(POOL - 6000, POOL + 100, 100)),
        (lambda n: head(CELLS, "Cookie: a=" + "b" * n), range(POOL // 2 - 3000, POOL // 2 - 200, 50)),
        (lambda n: head(CELLS, *["A: b"] * n), range(7300, 7600, 5)),
        (lambda n: head(CELLS + "&layers=count" * n), [*range(6700, 6900, 5), 20_000]),
    ],
    ids=["header", "cookie", "headers", "options"],
)
def test_a_head_of_any_size_gets_the_same_answer_or_a_refusal(start_daemon, make, sizes):
    daemon = start_daemon(config=MAP)
    _, want = ask(daemon, head(CELLS))
    assert {answer_or_refusal(daemon, make(size)) for size in sizes} == {want, None}
    assert eventually(lambda: metric(daemon, "gridmapd_requests_in_flight") == 1)


def test_blank_lines_that_fill_the_pool_harm_only_their_sender(start_daemon):
    daemon = start_daemon(config=MAP)
    if is_sanitized(daemon):
        pytest.skip("A SANITIZER reports the response that the library cannot free")
    for size in range(POOL - 4000, POOL, 100):
        with daemon.connect() as connection, suppress(ConnectionError):
            connection.sendall(b"\r\n" * (size // 2) + head("GET /v1/maps/m/cells", "Connection: close"))
            while connection.recv(1 << 20):
                pass
    assert_serves(daemon)
