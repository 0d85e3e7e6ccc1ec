"""Tokens and TLS, in the Python and C clients."""

import pytest

import gridmapd
from gridmapd import Client
from harness import model, workloads
from harness.c_client import LibraryUser
from harness.clients import assert_grid
from harness.operating import make_certificate

READER, WRITER = "reader-0123456789abcdef", "dGhpcyBpcyBhIHRva2Vu+/=="
CLOUD = workloads.scatter(100_000)
WANT = model.rasterize(CLOUD)


def test_tokens(start_daemon, tmp_path, monkeypatch):
    (tmp_path / "tokens").write_text(f"read {READER}\nwrite {WRITER}\n")
    url = start_daemon("--token-file", tmp_path / "tokens").url
    with pytest.raises(gridmapd.DaemonError, match="needs a token") as raised:
        Client(url).rasterize(CLOUD)
    assert raised.value.request_id
    with pytest.raises(ValueError, match="newline"):
        Client(url, token=f"{WRITER}\n")
    for token, says in (("", "needs a token"), (f"{WRITER}\r\nA: b", "line end"), (READER, "only read")):
        with LibraryUser(url, CLOUD, tmp_path, GRIDMAPD_TOKEN=token) as user:
            assert says in user.call("create")["error"]
    with LibraryUser(url, CLOUD, tmp_path, GRIDMAPD_TOKEN=WRITER) as user:
        assert user.call("alloc")["shared"]
        user.expect("rasterize", WANT)

    Client(url, token=WRITER).map("site").add(CLOUD)
    monkeypatch.setenv("GRIDMAPD_TOKEN", READER)
    reader = Client(url)
    assert reader.is_shared(reader.empty(10))
    assert_grid(next(reader.map("site").watch()), WANT)
    with pytest.raises(gridmapd.DaemonError, match="only read"):
        reader.map("site").add(CLOUD)


def test_tls(start_daemon, tool, tmp_path):
    tool("openssl")
    certificate, key = make_certificate(tmp_path)
    config = (
        f"[security]\ntls_certificate = {certificate}\ntls_key = {key}\n[server]\nshared_memory = false\n"
    )
    url = start_daemon("--listen", "tls:127.0.0.1:0", config=config).wait_for_log(r"on (https://\S+)\n")[1]
    with pytest.raises(gridmapd.Error, match="give ca_file"):
        Client(url).health()
    with pytest.raises(gridmapd.Unreachable, match="use https://"):
        Client(url.replace("https", "http"), retries=0).rasterize(CLOUD)
    with pytest.raises(gridmapd.Unreachable, match="use https://"):
        Client(url.replace("https", "http"), retries=0).health()
    with LibraryUser(url, CLOUD, tmp_path) as user:
        assert "certificate" in user.call("rasterize")["error"]

    with LibraryUser(url, CLOUD, tmp_path, GRIDMAPD_CA_FILE=str(certificate)) as user:
        user.expect("rasterize", WANT)
    with Client(url, ca_file=certificate) as client:
        assert_grid(client.rasterize(CLOUD), WANT)
        assert_grid(client.rasterize(tmp_path / "points", fields="xyzi"), WANT)
