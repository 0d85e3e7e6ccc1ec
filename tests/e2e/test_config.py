"""The environment, --check-config, several listeners, maps from the file, and reloading."""

import os
import re
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
import requests

from harness import ROOT
from harness.checks import assert_serves
from harness.gridmapd import detail_of, document_of, program
from harness.operating import eventually, metric, reload
from harness.process import StartError

THREE = [[0, 0, 1]] * 3


def check_config(tmp_path, text, *flags, **env):
    (path := tmp_path / "site.conf").write_bytes(text.encode())
    command = [program(), "--config", path, "--check-config", *flags]
    return subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, **env}, timeout=60, check=False
    )


def test_flags_beat_the_environment_which_beats_the_file(start_daemon):
    config, env = (
        "[server]\nthreads = 1\n[limits]\nmax_points = 1\n",
        {"GRIDMAPD_THREADS": "2", "GRIDMAPD_MAX_POINTS": "3"},
    )
    for flags, variables, threads in (
        ((), {}, "1 thread"),
        ((), env, "2 threads"),
        (("--threads", "3"), env, "3 threads"),
    ):
        daemon = start_daemon(*flags, config=config, env=variables, backend="cpu")
        assert document_of(daemon.get("/healthz"))["device"] == threads
        assert daemon.post(THREE, size="1x1").status_code == (200 if variables else 413)


@pytest.mark.parametrize(
    ("text", "mentions"),
    [
        ("[server]\n\n\nlisen = 127.0.0.1:1\n", ["site.conf:4", "'listen'"]),
        ("[server]\nmax_body = 1M\n", ["site.conf:2", "[limits]"]),
        ("[limits]\ntoken_fle = x\n", ["site.conf:2", "token_file", "[security]"]),
        ("threads = 2\n", ["site.conf:1", "no section"]),
        ("[server]\n[secruity]\n", ["site.conf:2", "secruity", "[security]"]),
        ("[server]\nlisten = 8600\n", ["site.conf:2", "HOST:PORT"]),
        ("[server]\nlisten = 0.0.0.0:8600\n", ["allow_anonymous", "token_file"]),
        ("[server]\nlisten = tls:127.0.0.1:8643\n", ["tls_certificate"]),
        ("[server]\ndevice = first\n", ["site.conf:2", "nvidia-smi"]),
        ("[server]\nlog_level = wraning\n", ["site.conf:2", "warning"]),
        ("[limits]\nmax_memory = 512\n", ["site.conf:2", "unit"]),
        ("[security]\nsocket_mode = 999\n", ["site.conf:2", "octal"]),
        ("[security]\ncors_origins = https://a.example/\n", ["site.conf:2", "no path"]),
        ("[security]\ncors_origins = https://*.a.example\n", ["site.conf:2", "list each"]),
        ("[security]\nallowed_hosts = http://a.example\n", ["site.conf:2", "no scheme"]),
        ("[security]\ntoken_file = missing\n", ["token_file", "missing"]),
        ("[security]\ntls_key = key.pem\n", ["tls_certificate"]),
        ("[map a/b]\n", ["site.conf:1", "cannot name a map"]),
        ("[map yard]\nresolutoin = 1\n", ["site.conf:2", "resolution"]),
        ("[map yard]\npreset = kiti\n", ["site.conf:2", "[map yard]", "kitti"]),
        ("[map yard]\nzmin = 1\n\nbounds = auto\nzmax = 2\n", ["site.conf:4", "bounds=auto"]),
        ("[map yard]\nzmin = 3\nfollow = true\nzmax = 2\n", ["site.conf:4", "zmin=3"]),
        ("[map a]\n[map b]\nlayers = max\nfollow = true\n", ["site.conf:3", "[map b]", "layers"]),
        ("[limits]\nmax_maps = 1\n[map a]\n[map b]\n", ["site.conf:4", "max_maps"]),
    ],
)
def test_check_config_names_the_mistake(tmp_path, text, mentions):
    result = check_config(tmp_path, text)
    assert result.returncode == 2
    assert all(mention in result.stderr for mention in mentions), result.stderr


def test_check_config_names_a_bad_variable(tmp_path):
    result = check_config(tmp_path, "", GRIDMAPD_MAX_BODY="plenty")
    assert (result.returncode, "GRIDMAPD_MAX_BODY=plenty" in result.stderr) == (2, True)


def test_check_config_touches_neither_port_nor_state(tmp_path, cpu_daemon):
    text = "\ufeff[Server]\r\n  listen = {}:{}\r\nstate_dir = {}/maps\r\n".format(
        *cpu_daemon.address, tmp_path
    )
    assert check_config(tmp_path, text).returncode == 0
    assert not (tmp_path / "maps").exists()


def test_the_shipped_file_and_the_manual_have_every_key():
    keys = re.findall(r'KEY\("\w+", (\w+)\)', (ROOT / "daemon/config_keys.c").read_text())
    shipped, manual = (
        (ROOT / "config/gridmapd.conf").read_text(),
        (ROOT / "docs/configuration.md").read_text(),
    )
    assert len(keys) > 20
    assert [key for key in keys if not re.search(rf"#.*\n{key} =", shipped) or f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("setting", "status", "says"),
    [
        ("state_dir = {}/file/maps", 2, "file is not a folder"),
        ("state_dir = {}/file", 2, "file is not a folder"),
        ("state_dir = {}/new/maps", 0, ""),
        ("listen = unix:{}/file/socket", 2, "file is not a folder"),
        ("listen = unix:{}/file", 2, "not a socket"),
        ("listen = unix:{}/new/socket", 0, "new is missing"),
        ("listen = unix:{}/socket", 0, ""),
    ],
)
def test_check_config_looks_at_paths_and_makes_none(tmp_path, setting, status, says):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "file").touch()
        result = check_config(tmp_path, f"[server]\n{setting.format(folder)}\n")
        assert (result.returncode, bool(result.stderr)) == (status, bool(says))
        assert says in result.stderr
        assert [path.name for path in Path(folder).iterdir()] == ["file"]


def test_several_listeners_serve_the_same_maps(start_daemon):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "socket")
        daemon = start_daemon(
            "--listen", f"unix:{path}, 127.0.0.1:0", config="[security]\nsocket_mode = 0600\n[map m]\n"
        )
        eventually(lambda: daemon.log.count("listening on") == 3)
        urls = set(re.findall(r"listening on (http\S+)", daemon.log))
        assert [requests.get(f"{url}/v1/maps/m", timeout=60).status_code for url in urls] == [200, 200]
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(str(path))
            line.sendall(b"GET /v1/maps/m HTTP/1.1\r\nHost: any.name.example\r\n\r\n")
            assert line.recv(4096).startswith(b"HTTP/1.1 200 ")
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert daemon.stop() == 0
        assert not path.exists()


def test_ipv6_loopback(start_daemon):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("NO IPv6 on this machine")
    assert_serves(start_daemon(listen="[::1]:0"))


def test_a_device_that_is_not_there_stops_the_start(start_daemon):
    with pytest.raises(StartError, match="GPU"):
        start_daemon("--device", "63", backend="gpu")
    with pytest.raises(StartError, match="has no device 1"):
        start_daemon("--device", "1", backend="gpu", env={"CUDA_VISIBLE_DEVICES": "0"})
    assert_serves(start_daemon("--device", "0"))


def test_configured_maps_exist_and_a_stored_one_is_never_replaced(start_daemon, tmp_path):
    long_name = "Yard." + "n" * 90
    config = (
        f"[server]\nstate_dir = {tmp_path}/maps\n[map {long_name}]\n[map Dock]\npreset = fine\nsize = 10x20\n"
    )
    config += "[preset fine]\nresolution = 0.05\n"
    daemon = start_daemon(config=config)
    maps = document_of(daemon.get("/v1/maps"))["maps"]
    shapes = [(one["name"], one["grid"]["width"], one["grid"]["resolution"]) for one in maps]
    assert shapes == [("Dock", 10, 0.05), (long_name, 600, 0.1)]
    document_of(daemon.request("POST", "/v1/maps/Dock/points", json=THREE))
    assert daemon.stop() == 0

    daemon = start_daemon(config=config.replace("10x20", "30x30"))
    assert "[map Dock] has no effect" in daemon.log
    assert document_of(daemon.get("/v1/maps/Dock/cell", at="0,0"))["layers"]["count"] == 3


def test_sighup_takes_good_settings_and_keeps_the_old_over_bad_ones(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_points = 2\n")
    daemon.refusal(THREE, status=413)
    good = "[limits]\nmax_points = 3\n[preset tiny]\nsize = 1x1\n[map new]\n[server]\nthreads = 5\n"
    assert "threads takes effect at the next start" in reload(daemon, good)
    assert daemon.rasterize(THREE, preset="tiny")["layers"]["count"] == [[3]]
    assert daemon.get("/v1/maps/new").status_code == 200

    assert "gridmapd.conf:3" in reload(daemon, "[limits]\nmax_points = 1\nmax_cels = 1\n")
    assert daemon.rasterize(THREE, preset="tiny")["layers"]["count"] == [[3]]
    assert [metric(daemon, "gridmapd_reloads_total", result=result) for result in ("ok", "failed")] == [1, 1]


def test_a_request_keeps_the_settings_that_it_began_with(start_daemon):
    daemon = start_daemon(config="[preset p]\nsize = 1x1\nlayers = max\n")
    with daemon.connect() as connection:
        connection.sendall(b"POST /v1/rasterize?preset=p HTTP/1.1\r\nHost: test\r\nContent-Length: 17\r\n")
        connection.sendall(b"Expect: 100-continue\r\nConnection: close\r\n\r\n")
        assert connection.recv(4096).startswith(b"HTTP/1.1 100 ")
        reload(daemon, "[limits]\nmax_body = 1\n")
        connection.sendall(b"[[0,0,4],[0,0,5]]")
        assert b'"max":[[5]]' in connection.makefile("rb").read()


def test_log_level_drops_the_lines_of_good_requests(start_daemon):
    daemon = start_daemon(config="[server]\nlog_level = notice\n")
    daemon.get("/healthz")
    daemon.get("/nowhere")
    assert daemon.stop() == 0
    assert ("GET /healthz" in daemon.log, "GET /nowhere" in daemon.log) == (False, True)


def test_no_break_spaces_count_as_spaces(start_daemon):
    daemon = start_daemon(config="[defaults]\n\u00a0resolution\u00a0=\u00a02.5\u00a0# pasted\n")
    assert daemon.rasterize([], format="summary")["grid"]["resolution"] == 2.5


def test_a_clear_refuses_a_preset_whose_window_it_would_pass_over(start_daemon):
    daemon = start_daemon(config="[preset corner]\nwindow = 0,0,1,1\n[map yard]\nsize = 10x10\n")
    assert "preset" in detail_of(daemon.request("POST", "/v1/maps/yard/clear?preset=corner"))
