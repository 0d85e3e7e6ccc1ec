"""What maps hold in memory, and what still works when they hold all that they may."""

import numpy as np
import pytest

from harness import workloads
from harness.gridmapd import detail_of
from harness.maps import Map
from harness.operating import eventually, memory_in_use

TILE_BYTES = 192 << 10
# These budgets are worked out for tiles and their copies in one memory, which is the tighter case.
in_one_memory = pytest.mark.parametrize("backend", ["cpu"], indirect=True)


@pytest.fixture
def start(start_daemon, tmp_path):
    def start(megabytes=500, flush_interval=3600, memory_wait=10):
        limits = f"max_memory = {megabytes}M\nmemory_wait = {memory_wait}"
        config = f"[server]\nflush_interval = {flush_interval}\n[limits]\n{limits}"
        return start_daemon("--state-dir", tmp_path, config=config)

    return start


def one_in_each_tile(xmin, ymin, xmax, ymax):
    return np.array([[x, y, 1] for x in range(xmin, xmax, 32) for y in range(ymin, ymax, 32)])


def test_an_idle_map_gives_back_what_a_merge_brought(start):
    daemon = start(flush_interval=0.05)
    wide = Map.create(daemon, "wide", resolution=1, bounds="-200,-200,200,200", persist="never")
    wide.add(workloads.scatter(5000, -200, 200))
    state = wide.content("/state")
    wide.call("DELETE")
    small = Map.create(daemon, "small", resolution=1, size="10x10", persist="interval")
    small.post("/state", state)
    # The state's 196 tiles go, and the window's four stay.
    assert eventually(lambda: memory_in_use(daemon) < 10 * TILE_BYTES)
    assert small.layer("count", window="-200,-200,200,200").sum() == 5000


@in_one_memory
def test_a_map_that_fills_its_share_can_be_stored(start):
    """Three windows of 70 tiles wait for the disk, in a share of 210. Noise keeps them large when packed."""
    daemon = start(79)
    rover = Map.create(
        daemon, "rover", resolution=1, bounds="-160,0,160,224", follow=True, persist="interval"
    )
    random = np.random.default_rng(1)
    for x in (0, 640, 1280):
        rover.add(random.uniform([x - 159, 1, 0, 0], [x + 159, 223, 3, 255], (400_000, 4)), center=[x, 112])
    assert daemon.stop() == 0, daemon.log
    assert Map(start(), "rover").layer("count", window="-160,0,1440,224").sum() == 1_200_000


@in_one_memory
def test_a_track_longer_than_the_share_can_be_read(start):
    daemon = start(64)
    rover = Map.create(daemon, resolution=1, size="64x64", follow=True)
    for x in range(0, 3840, 64):
        rover.add(one_in_each_tile(x - 32, -32, x + 32, 32), center=[x, 0])
    counts = rover.layer("count", window="-32,-32,3808,1")
    assert counts.sum() == counts[::32, ::32].sum() == 240
    assert rover.get("/sample", at="0,0,3700,-1,3776,0", layers="count")["layers"]["count"] == [1, 0, 1]
    rover.add([[0, 3000, 1]], center=[0, 3000])
    assert rover.get("/sample", at="0,3000,3776,0", layers="count")["layers"]["count"] == [1, 1]


@in_one_memory
def test_a_long_track_is_cleared_and_exported_within_the_budget(start):
    daemon, random = start(32, memory_wait=2), np.random.default_rng(1)
    rover = Map.create(daemon, resolution=1, size="64x50", follow=True, persist="interval")
    for x in range(0, 9600, 64):
        rover.add(random.uniform([x - 31.9, -24.9, 0, 0], [x + 31.9, 24.9, 3, 255], (9000, 4)), center=[x, 0])
    assert len(rover.content("/state")) > 12e6
    assert rover.content("/state", window="-32,-25,992,25")
    # The track's sides cut through all 500 of these tiles, and the share holds 85.
    rover.post("/clear", window="-32,-25,7968,25")
    assert rover.layer("count", window="7000,-25,9600,25").sum() == 25 * 9000


@in_one_memory
def test_a_clear_frees_memory_when_there_is_none(start):
    daemon = start(64)
    points = one_in_each_tile(0, 0, 320, 256)
    first, second, third = (
        Map.create(daemon, resolution=1, bounds="0,0,320,256", persist="never") for _ in range(3)
    )
    first.add(points)
    second.add(points)
    assert "delete one" in detail_of(third.send(points), 503)
    first.post("/clear")
    third.add(points)
    assert [each.layer("count").sum() for each in (first, second, third)] == [0, 80, 80]


def test_idempotency_keys_count_against_the_budget(start):
    daemon = start()
    yard = Map.create(daemon, size="1x1", persist="never")
    for number in range(400):
        assert yard.call("POST", "/clear", headers={"Idempotency-Key": f"{number:0255}"}).ok
    assert memory_in_use(daemon) > 400 * 255
