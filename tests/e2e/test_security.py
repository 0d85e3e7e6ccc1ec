"""Tokens, TLS, and what a web page may do."""

import re
import socket
import ssl

import pytest
import requests

from harness.gridmapd import detail_of, document_of
from harness.operating import eventually, make_certificate, reload
from harness.process import StartError
from harness.workloads import scatter

READER, WRITER, BARE = "reader-0123456789abcdef", "writer-0123456789abcdef", "dGhpcyBpcyBhIHRva2Vu+/=="
POINTS = b"[[0,0,1]]"
READS = [
    ("GET", "/v1/maps"),
    ("GET", "/v1/maps/m"),
    ("GET", "/v1/maps/m/cells"),
    ("GET", "/v1/maps/m/cell?at=0,0"),
    ("GET", "/v1/maps/m/state"),
    ("POST", "/v1/maps/m/sample"),
    ("GET", "/v1/maps/m/zones"),
    ("POST", "/v1/maps/m/check?footprint=0,0,1,0,0,1"),
    ("POST", "/v1/rasterize?size=1x1"),
    ("GET", "/v1/buffers"),
    ("GET", "/metrics"),
]
WRITES = [
    ("POST", "/v1/maps/m/points"),
    ("PUT", "/v1/maps/m/points/file.json"),
    ("POST", "/v1/maps/m/move?center=1,1"),
    ("POST", "/v1/maps/m/clear"),
    ("POST", "/v1/maps/m/state"),
    ("PUT", "/v1/maps/m/zones/a"),
    ("DELETE", "/v1/maps/m/zones/a"),
    ("PUT", "/v1/maps/other"),
    ("DELETE", "/v1/maps/m"),
]
MAP = "[map m]\nsize = 4x4\n"


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def ask(daemon, method, path, headers):
    has_body = re.search("points|sample|rasterize", path)
    body = POINTS if has_body else '{"paths":[]}' if "check" in path else None
    return daemon.request(method, path, headers=headers, data=body)


@pytest.fixture
def tokens(tmp_path):
    path = tmp_path / "tokens"
    path.write_bytes(
        f"\ufeff# Robots.\r\nread {READER}\r\n\r\n  WRITE\t{WRITER} # The truck.\n{BARE}".encode()
    )
    path.chmod(0o600)
    return path


def test_tokens_decide_who_reads_and_who_writes(start_daemon, tokens):
    daemon = start_daemon("--token-file", tokens, config=MAP)
    wrong = [
        {},
        bearer(WRITER[:-1]),
        bearer(WRITER + "0"),
        bearer("x" * 2000),
        bearer(""),
        {"Authorization": WRITER},
    ]
    for method, path in [*READS, *WRITES, ("GET", "/v1/maps/m/events")]:
        for headers in wrong:
            response = ask(daemon, method, path, {name: value.strip() for name, value in headers.items()})
            assert "Authorization: Bearer" in detail_of(response, 401)
            assert response.headers["WWW-Authenticate"].startswith("Bearer")
    for method, path in WRITES:
        assert "only read" in detail_of(ask(daemon, method, path, bearer(READER)), 403)
    assert document_of(ask(daemon, "GET", "/v1/maps/m", bearer(READER)))["version"] == 0
    for method, path in READS:
        assert [ask(daemon, method, path, bearer(token)).status_code for token in (READER, WRITER, BARE)] == [
            200
        ] * 3
    for method, path in WRITES:
        assert ask(daemon, method, path, bearer(BARE)).status_code not in (401, 403)
    assert daemon.get("/healthz").status_code == 200


def test_a_large_upload_without_a_token_still_sees_the_message(start_daemon, tokens):
    assert "token" in start_daemon("--token-file", tokens).refusal(
        scatter(1_000_000), fields="xyzi", status=401
    )


def test_no_token_reaches_the_log(start_daemon, tokens):
    daemon = start_daemon("--token-file", tokens)
    for token in (WRITER, "mistyped-0123456789abcdef"):
        daemon.request("GET", f"/v1/maps?access_token={token}&key={READER}", headers=bearer(token))
    tokens.write_text(f"wirte {WRITER}\n")
    assert "tokens:1" in reload(daemon)
    assert daemon.stop() == 0
    assert daemon.log.count("GET /v1/maps?access_token=...&key=...") == 2
    assert "0123456789abcdef" not in daemon.log


@pytest.mark.parametrize(("text", "mention"), [("# None yet.\n", "no token"), ("\nread short\n", "tokens:2")])
def test_a_useless_token_file_stops_the_start(start_daemon, tokens, text, mention):
    tokens.write_text(text)
    with pytest.raises(StartError, match=mention):
        start_daemon("--token-file", tokens)


def test_sighup_revokes_a_token_but_never_opens_the_network(start_daemon, tokens):
    daemon = start_daemon(config=f"[security]\ntoken_file = {tokens}\n", listen="0.0.0.0:0")
    daemon.url = daemon.url.replace("0.0.0.0", "127.0.0.1")
    tokens.write_text(f"read {READER}\n")
    reload(daemon)
    assert "allow_anonymous" in reload(daemon, "")
    statuses = [
        ask(daemon, "GET", "/v1/maps", headers).status_code
        for headers in (bearer(READER), bearer(WRITER), {})
    ]
    assert statuses == [200, 401, 401]


def test_beyond_loopback_needs_tokens_or_an_explicit_setting(start_daemon):
    with pytest.raises(StartError, match="allow_anonymous") as failure:
        start_daemon(listen="0.0.0.0:0")
    assert failure.value.status == 2
    assert start_daemon("--allow-anonymous", listen="0.0.0.0:0").running


def test_tls_serves_and_sighup_renews_the_certificate(start_daemon, daemon, tool, tmp_path):
    tool("openssl")
    old, new = make_certificate(tmp_path, "old"), make_certificate(tmp_path, "new")
    config = "[security]\ntls_certificate = {}\ntls_key = {}\n"
    secure = start_daemon("--listen", "tls:127.0.0.1:0", config=config.format(*old))
    url, cloud = secure.wait_for_log(r"listening on (https://\S+)\n")[1], scatter(300_000)
    with requests.Session() as session:
        answer = session.post(f"{url}/v1/rasterize?fields=xyzi", cloud.tobytes(), verify=old[0], timeout=60)
        assert answer.content == daemon.answer(cloud, fields="xyzi")
        assert "keeping the old" in reload(secure, config.format(new[0], old[1]))
        for _ in range(3):
            assert "reloaded" in reload(secure, config.format(*new))
        assert session.get(f"{url}/healthz", verify=old[0], timeout=60).ok, "the open connection goes on"
    assert requests.get(f"{url}/healthz", verify=new[0], timeout=60).ok
    with pytest.raises(requests.exceptions.SSLError):
        requests.get(f"{url}/healthz", verify=old[0], timeout=60)

    context = ssl.create_default_context(cafile=new[0])
    with (
        socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as plain,
        context.wrap_socket(plain, server_hostname="127.0.0.1") as line,
    ):
        line.sendall(b"POST /v1/rasterize HTTP/1.1\r\nHost: test\r\nContent-Length: 99\r\n\r\n[[")
    eventually(lambda: "cut off after 2 bytes" in secure.log)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.example:8600"},
        {
            "Host": "rebound.example:8600",
            "Origin": "http://rebound.example:8600",
            "Sec-Fetch-Site": "same-origin",
        },
        {"Host": "127.0.0.1.rebound.example", "X-Forwarded-For": "10.0.0.1"},
        {"Host": "localhost.rebound.example"},
    ],
    ids=str,
)
def test_a_foreign_page_can_neither_read_nor_change(daemon, headers):
    for method, path in [*READS, *WRITES]:
        response = ask(daemon, method, path, headers)
        assert re.search("cors_origins|allowed_hosts", detail_of(response, 403))
        assert "Access-Control-Allow-Origin" not in response.headers


def test_own_pages_proxies_and_robots_get_in(start_daemon, tokens):
    daemon = start_daemon(config="[security]\nallowed_hosts = maps.example, *.fleet.example\n")
    for headers in (
        {"Origin": daemon.url},
        {"Sec-Fetch-Site": "none"},
        {"Host": "localhost:9000", "Origin": "http://localhost:9000"},
        {"Host": "[::1]:8600"},
        {"Host": "192.168.1.7:8600"},
        {"Host": "gridmapd:8600"},
        {"Host": f"{socket.gethostname()}.local"},
        {"Host": "Maps.Example.", "Origin": "https://maps.example"},
        {"Host": "truck7.fleet.example"},
        {"Origin": "https://maps.example"},
        {"Origin": "https://proxied.example", "Sec-Fetch-Site": "same-origin"},
    ):
        assert ask(daemon, "GET", "/v1/maps", headers).status_code == 200, headers
    assert ask(daemon, "GET", "/healthz", {"Host": "balancer.example"}).status_code == 200

    guarded = start_daemon("--token-file", tokens)
    assert ask(guarded, "GET", "/v1/maps", {"Host": "any.lan.example", **bearer(READER)}).status_code == 200
    assert (
        ask(guarded, "GET", "/v1/maps", {"Origin": "https://elsewhere.example", **bearer(READER)}).status_code
        == 403
    )


def test_cors_is_for_the_configured_origins_alone(start_daemon, daemon, tokens):
    friendly = start_daemon("--token-file", tokens, config="[security]\ncors_origins = https://app.example\n")
    preflight = {"Origin": "https://app.example", "Access-Control-Request-Method": "PUT"}
    allowed = friendly.request("OPTIONS", "/v1/maps/m", headers=preflight)
    assert (allowed.status_code, allowed.headers["Access-Control-Allow-Origin"]) == (
        204,
        "https://app.example",
    )
    assert "Authorization" in allowed.headers["Access-Control-Allow-Headers"]
    for headers, status in ((bearer(READER), 200), ({}, 401)):
        response = ask(friendly, "GET", "/v1/maps", {"Origin": "https://app.example", **headers})
        assert (response.status_code, response.headers["Access-Control-Allow-Origin"]) == (
            status,
            "https://app.example",
        )
    for server, origin in (
        (friendly, "https://app.example.elsewhere.example"),
        (daemon, "https://app.example"),
    ):
        refused = server.request("OPTIONS", "/v1/maps/m", headers={**preflight, "Origin": origin})
        assert (refused.status_code, "Access-Control-Allow-Origin" in refused.headers) == (403, False)
