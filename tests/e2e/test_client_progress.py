"""Progress of a large file, in Python and in the gridmap command."""

import os
import socket
import subprocess
import sys

import numpy as np
import pytest

from gridmapd import Client, DaemonError, Error
from harness import workloads
from harness.c_client import built

CLOUD = workloads.scatter(1_000_000)
GRID = {"resolution": 0.5, "bounds": (-5, -4, 5, 3)}
CALLS = {
    "rasterize": lambda client, points, **more: client.rasterize(points, **GRID, **more).array.tobytes(),
    "summarize": lambda client, points, **more: client.summarize(points, **GRID, **more).points,
    "encode": lambda client, points, **more: client.encode(points, "geotiff", **GRID, **more),
    "add": lambda client, points, **more: client.map("progress", **GRID).add(points, **more).points,
}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "cloud.npy"
    np.save(path, CLOUD)
    return path


@pytest.fixture
def client(start_daemon):
    with Client(start_daemon().url) as opened:
        yield opened


@pytest.mark.parametrize(
    ("call", "form"), [("rasterize", "path"), ("summarize", "paths"), ("encode", "bytes"), ("add", "path")]
)
def test_an_upload_reports_to_its_end_and_gives_the_same_answer(client, large, call, form):
    points = {"path": large, "paths": [large, large], "bytes": large.read_bytes()}[form]
    heard = []
    answer = CALLS[call](client, points, progress=lambda *told: heard.append(told))
    assert answer == CALLS[call](client, points)
    sent, (total,) = [each[0] for each in heard], {each[1] for each in heard}
    assert total == pytest.approx(large.stat().st_size * (1 + (form == "paths")), abs=1000)
    assert (sent[0], sent[-1]) == (0, total)
    assert 0 < min(np.diff(sent)) <= max(np.diff(sent)) <= 4 << 20


def test_a_piece_is_reported_as_it_goes_and_not_ahead(client, large, tmp_path):
    """The file is cut short at the second report, which would do no harm if it had all been read by then."""
    path = tmp_path / "cloud.npy"
    path.write_bytes(large.read_bytes())
    with pytest.raises(Error, match="shrank"):
        client.rasterize(path, progress=lambda sent, _: sent and os.truncate(path, sent + 1), **GRID)


def test_a_refused_upload_never_reaches_its_end(client, large):
    heard = []
    with pytest.raises(DaemonError, match="nonsense"):
        client.rasterize(large, nonsense=1, progress=lambda sent, total: heard.append(sent / total))
    assert max(heard) < 1


def test_the_bar_is_on_standard_error_and_only_if_asked_for(client, large, capsys, monkeypatch):
    client.rasterize(large, **GRID)
    assert capsys.readouterr() == ("", "")
    client.rasterize(large, progress=True, **GRID)
    shown = capsys.readouterr()
    assert (shown.out, "points: 100%" in shown.err) == ("", True)
    monkeypatch.setitem(sys.modules, "tqdm", None)
    with pytest.raises(ImportError, match="needs tqdm"):
        client.rasterize(large, progress=True, **GRID)


def read_until(stream, words):
    said = b""
    while words not in said:
        more = os.read(stream.fileno(), 4096)
        assert more, said
        said += more


def test_the_command_shows_the_wait_and_the_answer_and_keeps_its_output_clean():
    """A stand-in for the daemon goes on only when the command has shown the stage before."""
    half = bytes(1_000_000)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        command = [built("gridmap"), "--url", url, "--progress", "get", "site"]
        with (
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
            server.accept()[0] as connection,
        ):
            connection.recv(4096)
            read_until(process.stderr, b"\rwaiting for the daemon: ")
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2000000\r\n\r\n" + half)
            read_until(process.stderr, b" 50% of 2.0 MB received")
            connection.sendall(half)
            output, rest = process.communicate()
    assert (process.returncode, output) == (0, 2 * half)
    assert rest.endswith(b"#] 100% of 2.0 MB received\n")
