"""The transport: how uploads arrive, how they are refused, and clients that go away."""

import json
import socket
import struct
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import model, wire
from harness.checks import agree, assert_serves
from harness.wire import read_answer
from harness.workloads import scatter

QUERY = "fields=xyzi&resolution=0.5&size=20x20"
CLOUD = scatter(50_000)
BODY = CLOUD.tobytes()
LARGE = 32_000_000


def assert_right(answer):
    model.assert_document(json.loads(answer), model.rasterize(CLOUD, resolution=0.5, size="20x20"))


def head(query, *headers):
    return wire.head(f"POST /v1/rasterize?{query}", *headers)


@pytest.mark.parametrize("longest", [40, 100_000])
def test_chunks_of_any_size(daemon, longest):
    cuts = np.random.default_rng(1).integers(1, longest, 2000).cumsum()
    chunks = (part.tobytes() for part in np.split(np.frombuffer(BODY, np.uint8), cuts[cuts < len(BODY)]))
    response = daemon.post(chunks, QUERY)
    assert response.request.headers["Transfer-Encoding"] == "chunked"
    assert_right(response.content)
    assert response.content == daemon.post(BODY, QUERY).content


def test_put(daemon):
    assert_right(daemon.request("PUT", f"/v1/rasterize?{QUERY}", data=BODY).content)


def test_expect_is_told_to_continue(daemon):
    with daemon.connect() as connection:
        connection.sendall(head(QUERY, f"Content-Length: {len(BODY)}", "Expect: 100-continue"))
        assert connection.recv(4096).startswith(b"HTTP/1.1 100 ")
        connection.sendall(BODY)
        assert_right(read_answer(connection)[1])


@pytest.mark.parametrize(
    ("query", "length", "status"), [("resolution=0", LARGE, 400), ("fields=xyzi", 2**50, 413)]
)
def test_expect_is_refused_before_the_body(daemon, query, length, status):
    with daemon.connect() as connection:
        connection.sendall(head(query, f"Content-Length: {length}", "Expect: 100-continue"))
        assert connection.recv(4096).startswith(b"HTTP/1.1 %d " % status)


def test_one_connection_outlasts_answers_and_refusals(daemon):
    with daemon.connect() as connection:
        for query, status in [(QUERY, 200), ("resolution=0", 400), ("input=json", 400), (QUERY, 200)]:
            connection.sendall(head(query, f"Content-Length: {len(BODY)}") + BODY)
            got, answer = read_answer(connection)
            assert got == status
        assert_right(answer)
        for _ in range(2):
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: test\r\n\r\n")
            assert read_answer(connection)[0] == 200


def test_clients_at_once_get_their_own_answers(daemon):
    def client(seed):
        for turn in range(3):
            cloud = scatter(30_000 * (1 + seed), seed=seed + 100 * turn)
            agree(daemon, cloud, size=f"{20 + seed}x{30 + turn}", layers=model.ALL_LAYERS[turn:])
            daemon.refusal(cloud.tobytes()[:-1], QUERY)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(client, range(8)))


def test_a_stalled_upload_holds_nobody_up(daemon):
    with daemon.connect() as stalled:
        stalled.sendall(head(QUERY, f"Content-Length: {len(BODY)}") + BODY[:1001])
        assert_serves(daemon)
        stalled.sendall(BODY[1001:])
        assert_right(read_answer(stalled)[1])


@pytest.mark.parametrize(("query", "mention"), [("resolution=0", "resolution"), ("input=json", "json")])
class TestALargeUploadIsRefusedInWords:
    """Both for its options, which are known at once, and for its first bytes."""

    def test_requests(self, daemon, query, mention):
        assert mention in daemon.refusal(bytes(LARGE), query).lower()

    def test_urllib(self, daemon, query, mention):
        with pytest.raises(urllib.error.HTTPError) as refusal:
            urllib.request.urlopen(f"{daemon.url}/v1/rasterize?{query}", bytes(LARGE))
        with refusal.value as answer:
            assert mention in json.load(answer)["detail"].lower()

    @pytest.mark.parametrize("expect", ["Expect: 100-continue", "Expect:"])
    def test_curl(self, daemon, tool, query, mention, expect):
        command = [
            tool("curl"),
            "-sS",
            "-H",
            expect,
            "--data-binary",
            "@-",
            f"{daemon.url}/v1/rasterize?{query}",
        ]
        answer = subprocess.run(command, input=bytes(LARGE), capture_output=True, check=True).stdout
        assert mention in json.loads(answer)["detail"].lower()


@pytest.mark.parametrize(
    "framing", [f"Content-Length: {len(BODY)}", "Transfer-Encoding: chunked"], ids=["length", "chunked"]
)
def test_an_upload_that_stops_short_is_answered(daemon, framing):
    with daemon.connect() as connection:
        connection.sendall(
            head(QUERY, framing) + (b"ffff\r\n" if "chunked" in framing else b"") + BODY[:1600]
        )
        connection.shutdown(socket.SHUT_WR)
        status, answer = read_answer(connection)
    assert (status, json.loads(answer)["status"]) == (400, 400)
    assert_serves(daemon)


@pytest.mark.parametrize("reset", [False, True], ids=["close", "reset"])
@pytest.mark.parametrize("moment", ["head", "body", "answer"])
def test_clients_that_hang_up(daemon, moment, reset):
    request = head("fields=xyzi&size=1000x1000", f"Content-Length: {len(BODY)}") + BODY
    for _ in range(3):
        with daemon.connect() as connection:
            connection.sendall(request[: {"head": 30, "body": 400_001, "answer": None}[moment]])
            if moment == "answer":
                assert connection.recv(100).startswith(b"HTTP/1.1 200 ")
            if reset:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    assert_serves(daemon)
