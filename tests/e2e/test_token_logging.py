"""A token that strays into a request stays out of the log."""

from urllib.parse import quote, unquote

from harness.wire import ask, head

TOKENS = ["9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", "q7Zk+Wm2/xR9tB+e4Lw/Hs0vNc=="]


def spellings(token):
    escaped = "".join(f"%{ord(letter):02X}" for letter in token)
    typo = token[:5] + "X" + token[6:]
    return [token, quote(token, safe=""), escaped, quote(escaped), typo, token[:12], token[9:], token.upper()]


def strays(text):
    yield f"GET /{text}", "Accept: */*"
    yield f"GET /v1/maps/{text}/cells", "Accept: */*"
    yield f"GET /v1/maps?{text}", "Accept: */*"
    yield f"GET /v1/maps?{'a' * 370}&key={text}", "Accept: */*"
    yield f"POST /v1/rasterize?layers={text}", "Content-Length: 0"
    yield f"GET http://robot:{text}@test/v1/maps", "Accept: */*"
    yield f"GET http://{text}/v1/maps", "Accept: */*"
    yield f"{text} /v1/maps", "Accept: */*"
    yield "GET /v1/maps", f"X-Request-Id: {text}"
    yield "GET /v1/maps", f"Origin: http://{text}"


def test_no_part_of_a_token_is_logged(start_daemon, tmp_path):
    (tmp_path / "tokens").write_text("\n".join(TOKENS))
    daemon = start_daemon("--token-file", tmp_path / "tokens")
    requests = [stray for token in TOKENS for text in spellings(token) for stray in strays(text)]
    for line, header in requests:
        ask(daemon, head(line, header, f"Authorization: Bearer {TOKENS[0]}"))
    ask(daemon, head("GET http://robot:password@test/v1/maps"))
    assert daemon.stop() == 0
    assert daemon.log.count(" bytes in, ") == len(requests) + 1
    assert "GET /v1/maps/.../cells 4" in daemon.log
    log = unquote(unquote(daemon.log)).lower().replace(" ", "+")
    parts = [token[at : at + 8].lower() for token in TOKENS for at in range(len(token) - 7)]
    assert [part for part in [*parts, "password"] if part in log] == []


def test_an_answer_does_not_confirm_a_guess(start_daemon, tmp_path):
    (tmp_path / "tokens").write_text(TOKENS[0])
    daemon, guess = start_daemon("--token-file", tmp_path / "tokens"), TOKENS[0][:10]
    assert daemon.request("GET", "/healthz", headers={"X-Request-Id": guess}).headers["X-Request-Id"] == guess
