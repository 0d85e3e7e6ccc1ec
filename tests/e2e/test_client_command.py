"""The gridmap command."""

import json
import os
import pty
import signal
import subprocess
import time

import numpy as np
import pytest

from harness import cloud_files, model, turning, workloads
from harness.c_client import built
from harness.checks import assert_same
from harness.clients import fresh_name
from harness.relay import Relay

CLOUD = workloads.scatter(100_000)
GRID = ["--resolution", "0.5", "--bounds=-5,-4,5,3"]
WANT = model.rasterize(CLOUD, resolution=0.5, bounds=(-5, -4, 5, 3))


@pytest.fixture
def gridmap(daemon, tmp_path):
    np.save(tmp_path / "scan.npy", CLOUD)

    def run(*arguments, status=0, url=daemon.url, stdout=subprocess.PIPE, **more):
        command = [built("gridmap"), "--url", url, *arguments]
        done = subprocess.run(command, cwd=tmp_path, stdout=stdout, stderr=subprocess.PIPE, **more)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("a.png", "png"),
        ("a.b.TIF", "geotiff"),
        ("a.npy", "npy"),
        ("a.csv", "csv"),
        ("a.txt", "text"),
        ("a.tar", "nav2"),
    ],
)
def test_the_extension_is_the_format(gridmap, daemon, tmp_path, name, format):
    done = gridmap("rasterize", "scan.npy", "-o", name, *GRID)
    want = daemon.answer(tmp_path / "scan.npy", format=format, resolution=0.5, bounds="-5,-4,5,3")
    assert_same((tmp_path / name).read_bytes(), want)
    assert done.stdout == done.stderr == b""


def test_many_files_make_one_grid_with_a_progress_bar(gridmap, tmp_path):
    np.save(tmp_path / '-a "=;.npy', CLOUD[:90_000])
    np.savetxt(tmp_path / "b.csv", CLOUD[90_000:], "%.17g", ",")
    done = gridmap("rasterize", "--progress", *GRID, "b.csv", "--", '-a "=;.npy')
    model.assert_document(json.loads(done.stdout), WANT)
    assert b"#] 100% of 2.2 MB\n" in done.stderr


def test_standard_input_and_a_terminal(gridmap):
    model.assert_document(
        json.loads(gridmap("rasterize", "-", *GRID, input=cloud_files.npy(CLOUD)).stdout), WANT
    )
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal) as output:
        gridmap("rasterize", "scan.npy", *GRID, stdout=output)
        assert shown.read(4) == b"max:"


def test_maps(gridmap, tmp_path):
    name = fresh_name()
    gridmap("create", name, *GRID, "--max-range", "100")
    assert json.loads(gridmap("add", name, "scan.npy").stdout)["points"] == WANT.points
    assert f"{name} 20x14 cells of 0.5, version 1, memory\n" in gridmap("maps").stdout.decode()
    assert json.loads(gridmap("info", name).stdout)["options"]["max_range"] == "100"
    gridmap("get", name, "--layers", "max", "-o", "max.npy")
    model.assert_layer("max", np.load(tmp_path / "max.npy")[0], WANT.layers["max"])
    gridmap("delete", name)
    assert name not in gridmap("maps").stdout.decode()


def test_deskewing_and_alignment(gridmap, tmp_path):
    name, first = fresh_name(), 1_700_000_000.123456
    np.save(tmp_path / "turn.npy", turning.sweep(0, when=first + turning.OFFSETS))
    start, end = (",".join(map(str, turning.pose_at(seconds))) for seconds in (0, 0.2))
    gridmap("create", name, "--resolution=0.5", "--bounds=-10,-10,10,10", "--align", "true")
    times = ["--time", "when", "--span", f"{first},{first + 0.2:.16e}"]
    answer = json.loads(gridmap("add", name, "turn.npy", "--pose", start, "--end-pose", end, *times).stdout)
    assert answer["alignment"]["corrected"] is False
    gridmap("get", name, "--layers", "max", "-o", "max.npy")
    turning.assert_posts(np.load(tmp_path / "max.npy")[0])


@pytest.mark.parametrize(
    ("arguments", "status", "says"),
    [
        (["rasterize", "scan.npy", "--resolutoin", "1", "-o", "old.png"], 1, "did you mean 'resolution'"),
        (["rasterize", "scan.npy", "--layers", "max&size=1x1"], 1, "max&size=1x1"),
        (["rasterize", "absent.pcd", "-o", "old.png"], 1, "absent.pcd: No such file"),
        (["rasterize", "."], 1, "not a regular file"),
        (["rasterize", "scan.npy", "-o", "no/such.png"], 1, "no/such.png: No such file"),
        (["rasterize", "scan.npy", "--format", "png", "-o", "/dev/full"], 1, "No space"),
        (["rasterize", "scan.npy", "--center", "500,500"], 0, "warning: "),
        (["create", "a/clear?"], 1, "name"),
        (["rasterize", "scan.npy", "-o", "a.doc"], 2, "--format"),
        (["rasterize", "scan.npy", "--bounds"], 2, "needs a value"),
        (["create", "r2", "--follow", "--clear-rays", "true"], 2, "--follow needs a value"),
        (["create", "--follow", "r2"], 2, "each flag takes the next"),
        (["info", "a", "b"], 2, "'b' is a word too many"),
        (["rasterize"], 2, "FILE..."),
        (["delete", "a", "b"], 2, "delete MAP"),
        (["health", "--timeout", "0"], 2, "whole number"),
        (["rasterise"], 2, "no command"),
    ],
)
def test_mistakes_are_explained(gridmap, tmp_path, arguments, status, says):
    (tmp_path / "old.png").write_text("old")
    assert says in gridmap(*arguments, status=status).stderr.decode()
    assert (tmp_path / "old.png").read_text() == "old"


def test_a_daemon_that_is_busy_hangs_or_is_away(gridmap, start_daemon, tmp_path):
    daemon = start_daemon()
    with Relay(daemon.address) as relay:
        relay.busy_answers, start = 1, time.monotonic()
        gridmap("health", url=relay.url)
        assert time.monotonic() - start >= 1
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)
    try:
        assert b"silent for 1 s" in gridmap("health", "--timeout=1", url=daemon.url, status=1).stderr
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    daemon.stop()
    assert daemon.url in gridmap("health", "--attempts=2", url=daemon.url, status=1).stderr.decode()


def test_a_unix_socket(gridmap, start_daemon, tmp_path):
    daemon = start_daemon(listen=f"unix:{tmp_path}/socket")
    done = gridmap("rasterize", "scan.npy", *GRID, url=daemon.url)
    model.assert_document(json.loads(done.stdout), WANT)
