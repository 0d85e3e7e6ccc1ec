"""What a stored map gives back to the disk: after a clear, past max_age and past max_disk."""

import time

import numpy as np
import pytest

from harness.gridmapd import detail_of
from harness.maps import Map
from harness.operating import eventually

ROVER = {"resolution": 1, "size": "64x64", "follow": True}
POINTS = 6000
ALL = "-99,-99,9999,99"


@pytest.fixture
def start(start_daemon, tmp_path):
    return lambda: start_daemon("--state-dir", tmp_path, config="[server]\nflush_interval = 0.1")


def disk_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("*.sqlite*"))


def drive(rover, steps):
    """Step n fills four tiles of its own, at the stamp n."""
    random = np.random.default_rng(1)
    for step in steps:
        x = 64 * step
        points = random.uniform([x - 31.9, -31.9, 0, 0], [x + 31.9, 31.9, 3, 255], (POINTS, 4))
        rover.add(points, center=[x, 0], stamp=step)


def counts_by_step(rover, steps):
    at = [(64 * step + x + 0.5, 0.5) for step in range(steps) for x in range(-32, 32)]
    return np.reshape(rover.post("/sample", at, layers="count")["layers"]["count"], (steps, 64)).sum(axis=1)


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_a_clear_gives_the_disk_back_and_shrinks_the_extent(start, tmp_path, persist):
    daemon = start()
    rover = Map.create(daemon, "rover", persist=persist, **ROVER)
    drive(rover, range(40))
    assert eventually(lambda: disk_bytes(tmp_path) > 3e6)
    extent = rover.post("/clear", window=f"-99,-99,{64 * 36 - 32},99")["extent"]
    assert (extent["origin"], extent["width"], extent["height"]) == ([64 * 36 - 32, -32], 4 * 64, 64)
    assert eventually(lambda: disk_bytes(tmp_path) < 1.2e6)
    daemon.kill()
    rover = Map(start(), "rover")
    assert rover.layer("count", window=ALL).sum() == 4 * POINTS
    cleared = rover.post("/clear")
    assert cleared["extent"] == cleared["grid"]
    assert eventually(lambda: disk_bytes(tmp_path) < 300e3)


def test_a_wild_pose_leaves_the_extent_with_its_points(start):
    rover = Map.create(start(), **ROVER)
    before = rover.add([[0, 0, 1]], center=[0, 0])["grid"]
    rover.add([[5e6, 7e6, 1]], center=[5e6, 7e6])
    rover.add([[0, 0, 1]], center=[0, 0])
    assert rover.get()["extent"]["width"] > 5e6
    for _ in range(2):
        assert rover.post("/clear", window="4999999,6999999,5000001,7000001")["extent"] == before
    assert rover.layer("count").sum() == 2


def test_expired_tiles_go_once_the_clock_has_held_for_100_batches(start, tmp_path):
    rover = Map.create(start(), max_age=100, **ROVER)
    drive(rover, range(40))
    for _ in range(99):
        rover.add([[64 * 39, 0, 1]], stamp=135.5)
    time.sleep(1.5)  # The upkeep comes once a second.
    assert disk_bytes(tmp_path) > 3e6
    rover.add([[64 * 39, 0, 1]], stamp=135.5)
    assert eventually(lambda: disk_bytes(tmp_path) < 1.2e6)
    assert rover.layer("count", window=ALL).sum() == 4 * POINTS + 100


@pytest.mark.parametrize("then", [40, None])
def test_one_wrong_stamp_deletes_no_tile(start, tmp_path, then):
    rover = Map.create(start(), max_age=100, **ROVER)
    drive(rover, range(40))
    for batch in range(210):
        rover.add([[64 * 39, 0, 1]], stamp=1e9 if batch == 105 else 40 if batch < 105 else then)
    time.sleep(1.5)
    assert disk_bytes(tmp_path) > 3e6


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_the_oldest_tiles_go_past_max_disk(start, tmp_path, persist):
    daemon = start()
    rover = Map.create(daemon, "rover", max_disk="3M", persist=persist, **ROVER)
    assert rover.get()["options"]["max_disk"] == 3 << 20
    assert "max_disk" not in Map.create(daemon, persist="never").get()["options"]
    drive(rover, range(60))
    assert eventually(lambda: counts_by_step(rover, 60)[10] == 0 and disk_bytes(tmp_path) <= 3 << 20)
    assert daemon.stop() == 0
    rover = Map(start(), "rover")
    is_kept = counts_by_step(rover, 60) > 0
    assert list(is_kept) == sorted(is_kept)
    assert is_kept.sum() >= 8
    assert rover.call("PUT", body=rover.get()).status_code == 200
    assert "max_disk" in detail_of(rover.call("PUT", max_disk="4M", persist=persist, **ROVER), 409)
    assert "unit" in detail_of(rover.call("PUT", max_disk=3))
