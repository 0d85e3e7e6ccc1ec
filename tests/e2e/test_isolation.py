"""What one client does leaves a robot its memory, its turn and its disk."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from harness import workloads
from harness.gridmapd import detail_of
from harness.maps import Map
from harness.operating import eventually, memory_in_use, metric
from harness.wire import head

SWEEP = workloads.scatter(20_000, -9.9, 9.9)


@pytest.fixture
def start(start_daemon, tmp_path):
    def start(megabytes):
        limits = f"max_memory = {megabytes}M\nmax_gpu_memory = {megabytes}M\nmemory_wait = 0.2"
        return start_daemon("--state-dir", tmp_path, config=f"[limits]\n{limits}")

    return start


@contextmanager
def stalled_reader(daemon, request):
    """Takes the first line of its answer and no more."""
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect(daemon.address)
        connection.sendall(request)
        yield int(connection.recv(12, socket.MSG_WAITALL)[9:])


def rasterizing(size):
    return head(f"POST /v1/rasterize?size={size}x{size}", "Content-Length: 9") + b"[[0,0,1]]"


def test_a_slow_reader_holds_only_its_answer(start):
    """The five layers are 250 MB as numbers, and 138 MB as text."""
    daemon = start(1024)
    with stalled_reader(daemon, rasterizing(2500)) as status:
        assert status == 200
        assert memory_in_use(daemon) < 200e6
        assert daemon.rasterize(SWEEP.tolist(), format="summary")["points"]["binned"] == len(SWEEP)


def test_a_robot_keeps_its_room_when_others_take_all_that_they_may(start):
    daemon = start(300)
    robot = Map.create(daemon, size="200x200")
    with ExitStack() as stack:
        for size in (1200, 800, 600):
            while stack.enter_context(stalled_reader(daemon, rasterizing(size))) == 200:
                pass
        assert memory_in_use(daemon) > 150e6
        for _ in range(3):
            robot.add(SWEEP)
            assert robot.layer("cost").shape == (200, 200)


def test_a_stalled_export_delays_no_write_and_keeps_its_version(start):
    daemon, random = start(500), np.random.default_rng(1)
    field = Map.create(daemon, "field", resolution=1, size="640x640", follow=True, persist="interval")
    for x in (0, 640):
        field.add(random.uniform([x - 319, -319, 0, 0], [x + 319, 319, 3, 255], (500_000, 4)), center=[x, 0])
    export = daemon.request("GET", f"{field.path}/state", stream=True)
    field.post("/clear")
    field.add([[640, 0, 1]])
    assert metric(daemon, "gridmapd_map_version") == 4
    copy = Map.create(daemon, resolution=1, size="1x1")
    copy.post("/state", export.content)
    assert copy.layer("count", window="-999,-999,999,999").sum() == 1_000_000
    field.add([[640, 0, 1]])
    time.sleep(2.5)
    daemon.kill()
    assert Map(start(500), "field").layer("count").sum() == 2


def test_a_batch_whose_answer_cannot_be_made_counts_nowhere(start):
    daemon = start(100)
    field = Map.create(daemon, size="1500x1500")
    layers = "count,min,max,mean,variance,elevation,cost"
    assert "max_" in detail_of(field.send(SWEEP[:100], layers=layers), 413)
    assert field.get()["version"] == 0
    assert metric(daemon, "gridmapd_points_total") == 0
    for _ in range(2):
        field.add(SWEEP[:100], key="once")
    assert metric(daemon, "gridmapd_points_total") == 100


@pytest.mark.parametrize("persist", ["sync", "never"])
def test_a_batch_that_can_never_fit_is_a_413(start, persist):
    daemon = start(100)
    field = Map.create(daemon, persist=persist)
    assert "smaller window" in detail_of(field.send(workloads.scatter(9000, -30, 30)), 413)
    assert field.add(SWEEP)["version"] == 1


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_idle_maps_make_room_and_come_back(start, persist):
    """Each fills 77 MB, so five of them fill the maps' half."""
    daemon, points = start(768), workloads.scatter(9000, -29.9, 29.9)
    maps = [Map.create(daemon, f"m{number}", persist=persist) for number in range(12)]
    for _ in range(2):
        for number, each in enumerate(maps):
            each.add(points[number:])
    assert [each.layer("count").sum() for each in maps] == [2 * (9000 - number) for number in range(12)]
    assert daemon.stop() == 0
    daemon = start(768)
    assert memory_in_use(daemon) < 1e6
    assert Map(daemon, "m3").layer("count").sum() == 2 * 8997
    assert eventually(lambda: memory_in_use(daemon) > 60e6)


def test_maps_that_fit_only_in_turn_take_turns(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path, config="[limits]\nmax_memory = 240M\nmemory_wait = 10")
    maps = [Map.create(daemon, size="200x200", persist="interval") for _ in range(12)]
    with ThreadPoolExecutor(len(maps)) as pool:
        list(pool.map(lambda each: [each.add(SWEEP) for _ in range(3)], maps))
    assert {each.layer("count").sum() for each in maps} == {3 * len(SWEEP)}
