"""gridmapd.serve(): a private daemon that ends with its block or its parent."""

import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import gridmapd
from harness import ROOT
from harness.gridmapd import program
from harness.operating import eventually

POINTS = [[0.5, 0.5, 3]]


def serve(**options):
    return gridmapd.serve(**{"program": program(), "backend": "cpu", **options})


def works(client):
    return client.rasterize(POINTS, bounds="auto")["max"].item() == 3


def folder_of(url):
    return Path(url.removeprefix("unix:")).parent


def daemon_at(url, parent=None):
    [found] = [child for child in psutil.Process(parent).children() if f"--listen={url}" in child.cmdline()]
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def python(script, path=ROOT / "clients/python", **env):
    command = [sys.executable, "-c", f"import gridmapd, os, sys, time\n{script}", program()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, env={"PYTHONPATH": str(path), **env}, **pipes)


def test_two_are_private_and_leave_nothing():
    with serve() as one, serve() as other:
        daemon, folder = daemon_at(one.url), folder_of(one.url)
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert daemon.net_connections("inet") == []
        assert {link.laddr for link in daemon.net_connections("unix")} <= {"", str(folder / "socket")}
        one.map("yard").add(POINTS)
        one.map("kept", persist="sync")
        assert [path.name for path in folder.glob("maps/*.sqlite")] == ["kept.sqlite"]
        other.map("yard", preset="car")  # Would clash on one daemon.
        assert one.is_shared(one.empty((1 << 20, 3)))
        grid = one.rasterize(POINTS, bounds="auto")
    assert has_ended(daemon)
    assert not folder.exists()
    assert grid["max"].item() == 3


def test_it_stops_when_the_block_raises():
    daemons = []

    def fail():
        with serve() as client:
            daemons.append(daemon_at(client.url))
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert has_ended(daemons[0])


def test_the_machine_s_settings_do_not_reach_it(monkeypatch, tmp_path):
    settings = {"CONFIG": tmp_path / "absent", "TOKEN_FILE": tmp_path / "absent", "MAX_CELLS": "many"}
    for name, value in {**settings, "TOKEN": "for-another-daemon"}.items():
        monkeypatch.setenv(f"GRIDMAPD_{name}", str(value))
    with serve() as client:
        assert works(client)


@pytest.mark.parametrize("name", ["x" * 120, "a, b"], ids=["long", "comma"])
def test_any_temporary_folder_will_do(monkeypatch, tmp_path, name):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    with serve() as client:
        assert works(client)


def test_maps_last_in_a_state_directory(tmp_path):
    with serve(state_dir=tmp_path) as client:
        client.map("yard", size=(10, 10), resolution=1).add(POINTS)
    with serve(state_dir=tmp_path) as client:
        assert client.map("yard").cells(layers=["count"])["count"].sum() == 1


def test_it_takes_a_port_and_a_configuration(tmp_path):
    (tmp_path / "conf").write_text("[server]\nlog_level = error\n[limits]\nmax_cells = 9\n")
    with serve(listen="127.0.0.1:0", config=tmp_path / "conf") as client:
        assert client.url.startswith("http://127.0.0.1:")
        with pytest.raises(gridmapd.DaemonError, match="max_cells"):
            client.rasterize(POINTS, size=(10, 10))


def test_it_outlives_the_thread_that_started_it():
    block = serve()
    with ThreadPoolExecutor() as pool:
        client = pool.submit(block.__enter__).result()
    with pytest.raises(psutil.TimeoutExpired):
        daemon_at(client.url).wait(0.5)
    assert works(client)
    block.__exit__(None, None, None)


def test_it_ends_with_a_killed_parent_whose_fork_lives_on():
    script = """with gridmapd.serve(program=sys.argv[1], backend="cpu") as client:
        if fork := os.fork():
            print(client.url, fork, flush=True)
        time.sleep(60)"""
    with python(script) as parent:
        url, fork = parent.stdout.readline().split()
        daemon = daemon_at(url, parent.pid)
        parent.kill()
        try:
            eventually(lambda: has_ended(daemon) and not folder_of(url).exists())
            assert not has_ended(psutil.Process(int(fork)))
        finally:
            os.kill(int(fork), signal.SIGKILL)


def test_neither_a_fork_s_exit_nor_ctrl_c_stops_it():
    script = """os.setsid()\nwith gridmapd.serve(program=sys.argv[1], backend="cpu") as client:
        if not os.fork():
            sys.exit()
        os.wait()
        import signal
        signal.signal(signal.SIGINT, lambda *_: None)
        os.killpg(0, signal.SIGINT)
        time.sleep(0.3)
        print(client.health()["backend"])"""
    assert python(script).communicate()[0] == "cpu\n"


def test_a_daemon_that_died_is_reported():
    with pytest.raises(gridmapd.Error, match="status -9"), serve() as client:
        daemon_at(client.url).kill()


def test_a_failed_start_says_why_and_leaves_nothing(tmp_path):
    silent = tmp_path / "silent"
    silent.write_text("#!/bin/sh\nexec sleep 60\n")
    silent.chmod(0o755)
    before = psutil.Process().children()
    for options, says in [
        ({"backend": "gpo"}, "backend=gpo"),
        ({"program": tmp_path / "absent"}, "cannot run .*absent"),
        ({"program": silent, "start_timeout": 0.1}, "start_timeout"),
    ]:
        with pytest.raises(gridmapd.Error, match=says), serve(**options):
            pass
    assert psutil.Process().children() == before


@pytest.mark.parametrize("parent", ["0", "me", str(os.getppid())], ids=["zero", "word", "another"])
def test_the_flag_takes_only_the_parent(parent):
    result = subprocess.run(
        [program(), "--parent", parent, "--check-config"], stderr=subprocess.PIPE, text=True
    )
    assert result.returncode == 2
    assert f"--parent {parent}" in result.stderr


@pytest.mark.parametrize("place", ["checkout", "pip from a checkout", "PATH", "nowhere"])
def test_where_the_daemon_is_found(tmp_path, place):
    source, build = tmp_path / "a checkout/clients/python", tmp_path / "a checkout/build"
    shutil.copytree(ROOT / "clients/python", source, ignore=shutil.ignore_patterns("build", "*.egg-info"))
    build.mkdir()
    (build / "gridmapd").symlink_to(program())
    site = source if place == "checkout" else tmp_path / "site"
    if place == "pip from a checkout":
        offline = ["--no-index", "--no-deps", "--no-build-isolation"]
        subprocess.run([sys.executable, "-m", "pip", "install", *offline, "-t", site, source], check=True)
    elif place != "checkout":
        shutil.copytree(source, site)
    script = "with gridmapd.serve(backend='cpu') as client: print(client.health()['backend'])"
    said = python(script, site, PATH=str(build if place == "PATH" else tmp_path)).communicate()[0]
    assert "no gridmapd daemon is installed" in said if place == "nowhere" else said == "cpu\n"
