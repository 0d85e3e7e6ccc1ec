"""Flags, the configuration file, starting and stopping."""

import http.client
import json
import signal
import socket
import subprocess
import tempfile

import pytest

from harness import ROOT, model
from harness.checks import assert_serves
from harness.gridmapd import Daemon, document_of, program
from harness.process import StartError
from harness.workloads import scatter

PRESETS = """
# A comment.
[defaults]
resolution = 0.5
size = 12x10
layers = count,max

[preset robot]
fields = xyzi
resolution = 0.25
zmax = 1
exclude = -1,-1,-2,1,1,2

[preset survey]
bounds = auto
"""


def test_defaults_then_preset_then_request(start_daemon):
    daemon, cloud = start_daemon(config=PRESETS), scatter(5000)
    defaults = {"resolution": 0.5, "size": "12x10", "layers": ["count", "max"]}
    robot = {**defaults, "resolution": 0.25, "zmax": 1, "exclude": (-1, -1, -2, 1, 1, 2)}
    for query, options in {
        "fields=xyzi": defaults,
        "fields=xyzi&bounds=0,0,2,3": {**defaults, "bounds": (0, 0, 2, 3)},
        "preset=robot": robot,
        "zmax=0&preset=robot&layers=min": {**robot, "zmax": 0, "layers": ["min"]},
        "preset=survey&fields=xyzi": {**defaults, "bounds": "auto"},
        "preset=survey&fields=xyzi&size=4x4": {**defaults, "size": "4x4"},
    }.items():
        model.assert_document(daemon.rasterize(cloud, query), model.rasterize(cloud, **options))
    assert "robot" in daemon.refusal(cloud, preset="robto")


def test_the_file_sets_listener_and_backend(start_daemon, backend):
    config = f"[server]\nlisten = 127.0.0.1:0\nbackend = {backend}\nthreads = 3\n"
    daemon = start_daemon(config=config, backend=None, listen=None)
    assert daemon.address[1] != 8600
    assert document_of(daemon.get("/healthz"))["backend"] == backend


def test_flags_beat_the_file(start_daemon, backend, tmp_path):
    other = "cpu" if backend == "gpu" else "gpu"
    daemon = start_daemon(config=f"[server]\nlisten = unix:{tmp_path}/unused\nbackend = {other}\n")
    assert document_of(daemon.get("/healthz"))["backend"] == backend


def test_the_shipped_configuration_changes_no_default(start_daemon, daemon):
    configured = start_daemon("--config", ROOT / "config/gridmapd.conf")
    cloud = scatter(1000)
    assert configured.rasterize(cloud, fields="xyzi") == daemon.rasterize(cloud, fields="xyzi")


@pytest.mark.parametrize(
    ("config", "mentions"),
    [
        ("[limits]\n\nmax_ponts = 5\n", ["gridmapd.conf:3", "max_points"]),
        ("[limits]\nmax_body = plenty\n", ["max_body", "plenty"]),
        ("[limtis]\nmax_points = 5\n", ["limtis"]),
        ("[defaults]\nresolution = 0\n", ["resolution"]),
        ("[preset robot]\nlayers = hieght\n", ["hieght"]),
        ("[server]\nnot a setting\n", ["gridmapd.conf", "2"]),
    ],
)
def test_a_bad_configuration_stops_the_start(start_daemon, config, mentions):
    with pytest.raises(StartError) as failure:
        start_daemon(config=config)
    assert failure.value.status > 0
    assert all(mention in failure.value.log for mention in mentions), failure.value.log


@pytest.mark.parametrize(
    "flags",
    [["--config", "missing.conf"], ["--backend", "tpu"], ["--listen", "127.0.0.1:99999"], ["--lisen"]],
)
def test_a_bad_flag_stops_the_start(start_daemon, flags):
    with pytest.raises(StartError) as failure:
        start_daemon(*flags)
    assert failure.value.status > 0
    assert flags[-1].split(":")[-1] in failure.value.log


def test_a_port_in_use_is_named(start_daemon, daemon):
    with pytest.raises(StartError, match="in use"):
        start_daemon(listen="{}:{}".format(*daemon.address))


def test_help():
    text = subprocess.run([program(), "--help"], capture_output=True, text=True, check=True).stdout
    assert all(flag in text for flag in ("--config", "--listen", "--backend"))


def test_without_a_gpu_auto_says_why_and_gpu_refuses(tmp_path):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    daemon = Daemon(tmp_path, env=hidden)
    health = daemon.get("/healthz")
    assert daemon.stop() == 0
    assert document_of(health)["backend"] == "cpu"
    assert "GPU" in daemon.log
    with pytest.raises(StartError, match="GPU"):
        Daemon(tmp_path, backend="gpu", env=hidden).kill()


def test_auto_takes_the_gpu(gpu_daemon, tmp_path):
    daemon = Daemon(tmp_path)
    health = daemon.get("/healthz")
    assert daemon.stop() == 0
    assert document_of(health)["backend"] == "gpu"


def test_a_unix_socket_serves_again_after_a_kill(start_daemon):
    # A socket's path has 107 bytes at most, which pytest's own folders can exceed.
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/socket"
        start_daemon(listen=f"unix:{path}").kill()
        daemon = start_daemon(listen=f"unix:{path}")
        assert daemon.url == f"unix:{path}"
        with socket.socket(socket.AF_UNIX) as line:
            line.connect(path)
            client = http.client.HTTPConnection("test")
            client.sock = line
            client.request("POST", "/v1/rasterize?size=1x1", b"[[0,0,4]]")
            assert json.load(client.getresponse())["layers"]["max"] == [[4]]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_stops_it_cleanly_and_frees_the_port(start_daemon, how):
    daemon = start_daemon()
    with daemon.connect():
        assert_serves(daemon)
        assert daemon.stop(how) == 0, daemon.log
    assert_serves(start_daemon(listen="{}:{}".format(*daemon.address)))


def test_it_stops_cleanly_in_the_middle_of_an_upload(start_daemon):
    daemon = start_daemon()
    with daemon.connect() as connection:
        connection.sendall(b"POST /v1/rasterize?fields=xyzi HTTP/1.1\r\nHost: test\r\n")
        connection.sendall(b"Content-Length: 32000000\r\n\r\n" + scatter(1_000_000).tobytes())
        daemon.process.terminate()
    assert daemon.process.wait(60) == 0, daemon.log
