"""With persist=sync, a sweep stores only the cells that it changed. A twin in memory is the judge."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from harness import lidar
from harness.gridmapd import detail_of
from harness.maps import EVERYTHING, Map

OPTIONS = {
    "preset": "legged",
    "size": "160x160",
    "follow": True,
    "clear_rays": True,
    "channels": "kind=intensity:vote,brightest=intensity:max",
}


def drive(maps, steps):
    """Past a walker, so that cells are emptied too."""
    for step in steps:
        boxes = [*lidar.TERRAIN, lidar.walker_at(3, step / 2 - 2)]
        points, pose = lidar.sweep(boxes, step / 2, step, beams=16, turn_steps=400)
        for each in maps:
            each.add(np.c_[points, np.arange(len(points)) % 3], pose=pose, stamp=step / 10)


def patched_tiles(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT x, y, count(*) FROM tiles WHERE size < -1 GROUP BY y, x").fetchall()


@pytest.mark.parametrize("sweeps", [5, 12, 23])
def test_a_killed_map_comes_back_from_its_patches(start_daemon, daemon, tmp_path, sweeps):
    first = start_daemon("--state-dir", tmp_path)
    rover, twin = Map.create(first, "rover", persist="sync", **OPTIONS), Map.create(daemon, **OPTIONS)
    drive([rover, twin], range(sweeps))
    state, grid = rover.content("/state"), rover.get()["grid"]
    first.kill()

    patched = patched_tiles(tmp_path / "rover.sqlite")
    assert bool(patched) == (sweeps != 12)
    west, south = (round(corner * 10) for corner in grid["origin"])
    for x, y, patches in patched:
        assert west - 32 < 32 * x < west + 160
        assert south - 32 < 32 * y < south + 160
        assert patches < 12

    rover = Map(start_daemon("--state-dir", tmp_path), "rover")
    assert rover.content("/state") == state
    drive([rover, twin], range(sweeps, sweeps + 3))
    window = twin.get()["grid"]["origin"]
    # Only a stored map remembers what lies behind its window.
    ahead = [window[0] + 4, window[1] + 4, window[0] + 12, window[1] + 12]
    for layers in (EVERYTHING, "upper_bound,kind,brightest"):
        np.testing.assert_array_equal(rover.layers(layers, window=ahead), twin.layers(layers, window=ahead))


@pytest.mark.parametrize("seed", range(2))
def test_small_random_changes_leave_the_bytes_of_whole_tiles(start_daemon, tmp_path, seed):
    """The judge has `interval`, which stores no patch. After a start, an export comes from the file."""
    random, folder = np.random.default_rng(seed), tmp_path / "patched"
    options = {"resolution": 1, "size": "96x96", "follow": True, "max_age": 25, "clear_rays": True}
    daemon = start_daemon("--state-dir", folder)
    rover = Map.create(daemon, "rover", persist="sync", **options)
    judge = Map.create(start_daemon("--state-dir", tmp_path / "whole"), persist="interval", **options)
    at, saved, most_patched = np.zeros(2), judge.content("/state"), 0
    for second in range(70):
        at += random.integers(-20, 21, 2)
        points, choice = random.uniform([-48, -48, -3], [48, 48, 0], (600, 3)), random.random()
        for each in (rover, judge):
            each.add(points, pose=[*at, 0, 0, 0, 0, 1], stamp=second)
            if choice < 0.1:
                each.post("/clear", window=[*at - 200, *at + 5])
            elif choice < 0.2:
                each.post("/state", saved)
            elif choice < 0.3:
                each.post("/move", center=at + 40)
            elif choice < 0.32:
                each.post("/clear")
        if second % 9 == 8:
            daemon.kill()
            most_patched = max(most_patched, len(patched_tiles(folder / "rover.sqlite")))
            daemon = start_daemon("--state-dir", folder)
            rover, saved = Map(daemon, "rover"), judge.content("/state")
            assert rover.content("/state") == saved, second
    assert most_patched > 4


def test_a_damaged_patch_is_told(start_daemon, tmp_path):
    first = start_daemon("--state-dir", tmp_path)
    drive([Map.create(first, "rover", persist="sync", **OPTIONS)], range(4))
    first.stop()
    with closing(sqlite3.connect(tmp_path / "rover.sqlite")) as database, database:
        database.execute("UPDATE tiles SET cells = substr(cells, 1, -size - 9) WHERE size < -1")
    assert "damaged" in detail_of(
        Map(start_daemon("--state-dir", tmp_path), "rover").call("GET", "/cells"), 500
    )
