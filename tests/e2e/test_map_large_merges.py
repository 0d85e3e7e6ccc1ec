"""States that are far larger than the memory of the daemon that takes them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests

from harness.gridmapd import detail_of
from harness.maps import STATISTICS, Map
from harness.operating import eventually

LENGTH = 9600
ROVER = {"resolution": 1, "size": "64x64", "follow": True}
TRACK = {"window": f"0,-32,{LENGTH},32"}
LIMITS = "[limits]\nmax_memory = 80M\nmax_gpu_memory = 80M"


@pytest.fixture(scope="module")
def track(cpu_daemon):
    """Points that fill 600 tiles, which is 115 MB in memory, and their state."""
    points = np.random.default_rng(1).uniform([0.1, -31.9, 0, 0], [LENGTH - 0.1, 31.9, 3, 255], (600_000, 4))
    source = Map.create(cpu_daemon, resolution=1, bounds=TRACK["window"])
    source.add(points, stamp=1)
    found = points.astype("f4"), source.content("/state"), source.layers(STATISTICS)
    source.call("DELETE")
    assert len(found[1]) > 6 << 20
    return found


@pytest.fixture
def start(start_daemon, tmp_path):
    return lambda: start_daemon("--state-dir", tmp_path, config=LIMITS)


def counts_of(points):
    return np.histogram2d(points[:, 1], points[:, 0], (np.arange(-32, 33), np.arange(LENGTH + 1)))[0]


def disk_bytes(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


@pytest.mark.parametrize(("persist", "corner"), [("sync", "0,0,64,64"), ("interval", "5,-9,69,55")])
def test_a_large_state_is_restored_whole(start, track, persist, corner):
    daemon, (_, state, layers) = start(), track
    copy = Map.create(daemon, "copy", resolution=1, bounds=corner, persist=persist)
    for _ in range(2):
        assert copy.call("POST", "/state", state, {"Idempotency-Key": "restore"}).json()["version"] == 1
    daemon.kill()
    copy = Map(start(), "copy")
    for part in range(0, LENGTH, 1200):
        found = copy.layers(STATISTICS, window=(part, -32, part + 1200, 32))
        np.testing.assert_array_equal(found, layers[:, :, part : part + 1200])


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_batches_during_a_merge_all_count(start, track, persist):
    """The robot leaps about the track, so it changes tiles both before and after they are staged."""
    points, state, _ = track
    rover, random, added = Map.create(start(), persist=persist, **ROVER), np.random.default_rng(2), []
    with ThreadPoolExecutor(1) as pool:
        merging = pool.submit(lambda: [rover.post("/state", state) for _ in range(2)])
        while not merging.done() or len(added) < 5:
            added.append([random.integers(LENGTH) + 0.5, random.integers(-32, 32) + 0.5, 1])
            rover.add(added[-1:], center=added[-1][:2])
    merging.result()
    assert rover.get()["version"] == len(added) + 2
    assert np.array_equal(rover.layer("count", **TRACK), 2 * counts_of(points) + counts_of(np.array(added)))


def test_a_clear_during_a_merge_comes_before_it_or_after(start, track, tmp_path):
    points, state, _ = track
    rover = Map.create(start(), **ROVER)
    rover.post("/state", state)
    before = disk_bytes(tmp_path)
    with ThreadPoolExecutor(1) as pool:
        merging = pool.submit(rover.post, "/state", state)
        eventually(lambda: merging.done() or disk_bytes(tmp_path) > before + 1e6)
        cleared = rover.post("/clear")["version"]
    is_merged_after = merging.result()["version"] > cleared
    assert rover.layer("count", **TRACK).sum() == is_merged_after * len(points)


def test_a_state_that_is_damaged_near_its_end_changes_nothing(start, track, tmp_path):
    rover, state = Map.create(start(), **ROVER), bytearray(track[1])
    rover.add([[1, 1, 1]])
    before = rover.get()
    state[-100] ^= 1
    assert "damaged" in detail_of(rover.call("POST", "/state", bytes(state)))
    assert rover.get() == before
    assert rover.layer("count", **TRACK).sum() == 1
    assert eventually(lambda: disk_bytes(tmp_path) < 500e3)


def test_a_kill_during_a_merge_leaves_none_of_it_or_all(start, track, tmp_path):
    daemon, (points, state, _) = start(), track
    rover, has_ended = Map.create(daemon, "rover", **ROVER), threading.Event()

    def kill_once_tiles_are_staged():
        eventually(lambda: has_ended.is_set() or disk_bytes(tmp_path) > 2e6)
        daemon.kill()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(kill_once_tiles_are_staged)
        try:
            rover.post("/state", state)
        except requests.ConnectionError:
            pass
        finally:
            has_ended.set()
    rover = Map(start(), "rover")
    is_merged = rover.get()["version"]
    assert rover.layer("count", **TRACK).sum() == is_merged * len(points)
    assert is_merged or eventually(lambda: disk_bytes(tmp_path) < 500e3)
