"""What earlier releases stored. tests/fixtures/README.md tells what went into each file."""

import gzip
import itertools
import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
import requests

from harness import ROOT
from harness.disks import Disk, read_only
from harness.gridmapd import detail_of, program
from harness.maps import EVERYTHING, Map

FIXTURES = ROOT / "tests/fixtures"
TRACK = {"window": "-99,-99,999,99"}


def lay_out(state, fixture, name):
    shutil.rmtree(state, ignore_errors=True)
    state.mkdir()
    path = state / f"{name}.sqlite"
    path.write_bytes(gzip.decompress((FIXTURES / f"{fixture}.sqlite.gz").read_bytes()))
    return path


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def assert_has_the_track(rover, more=0):
    """Batch n put a point of height n at 10n,0, 10n,1 and so on to 10n,4."""
    at = [(10 * n, y) for n in range(8) for y in range(5)]
    found = rover.post("/sample", at, layers="count,max,elevation,age")["layers"]
    assert found["count"] == [1] * 40
    assert found["max"] == found["elevation"] == [x / 10 for x, _ in at]
    assert found["age"] == [7 - x / 10 for x, _ in at]
    assert rover.layer("count", **TRACK).sum() == 40 + more


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_opens_whole(start_daemon, tmp_path, version):
    assert format_of(lay_out(tmp_path / "state", f"map-format-{version}", "yard")) == version
    daemon = start_daemon("--state-dir", tmp_path / "state")
    yard, copy = Map(daemon, "yard"), Map.create(daemon, resolution=0.5, variance_growth=0.001)
    copy.post("/state", (FIXTURES / f"map-format-{version}.state").read_bytes())
    described = yard.get()
    assert (described["version"], described["stamp"], described["grid"]["origin"]) == (3, 30, [98, -2])
    assert (described["options"]["follow"], described["options"]["zmax"]) == (True, "50")
    for stored in (yard, copy):
        cell = stored.get("/cell", at="-0.4,0.6", layers=EVERYTHING + ",color")["layers"]
        assert 0.01 < cell.pop("elevation_variance") < 0.011
        assert cell == {
            "count": 3, "min": 1, "max": 3, "mean": 2.3333, "variance": 0.88888889, "intensity": 20,
            "top_intensity": 30, "elevation": 3, "age": 10, "color": 0x070809,
        }  # fmt: skip
        assert stored.get("/cell", at="100,0", layers="max")["layers"] == {"max": -4}
    assert yard.add([[0, 0, 0]], "first")["version"] == 1
    assert yard.add([[0, 0, 0]])["version"] == 4


@pytest.mark.parametrize("disk", ["writable", "read-only"])
def test_reading_format_1_leaves_it_as_it_is(start_daemon, tmp_path, disk):
    path = lay_out(tmp_path / "state", "track-format-1", "rover")
    before = path.read_bytes()
    settings = read_only(path.parent, tmp_path) if disk == "read-only" else {}
    daemon = start_daemon("--state-dir", path.parent, **settings)
    rover = Map(daemon, "rover")
    assert_has_the_track(rover)
    copy = Map.create(daemon, resolution=0.25, bounds="-5,-5,80,10", persist="never")
    copy.post("/state", rover.content("/state"))
    assert_has_the_track(copy)
    assert daemon.stop() == 0
    assert path.read_bytes() == before


def test_a_migrated_map_mixes_old_and_new_tiles(start_daemon, tmp_path):
    path = lay_out(tmp_path / "state", "track-format-1", "rover")
    daemon = start_daemon("--state-dir", path.parent)
    Map(daemon, "rover").add([[20.5, 0, 1]], center="20,0", stamp=7)
    assert daemon.stop() == 0
    assert format_of(path) == 2
    daemon = start_daemon("--state-dir", path.parent)
    rover, copy = Map(daemon, "rover"), Map.create(daemon, resolution=0.25)
    copy.post("/state", rover.content("/state"))
    for each in (rover, copy):
        assert_has_the_track(each, 1)
    rover.post("/clear", window="-9,-9,35,9")
    assert rover.layer("count", **TRACK).sum() == 20


@pytest.mark.parametrize("kill", [False, True], ids=["full disk", "kill"])
def test_a_migration_loses_nothing_whichever_call_fails(start_daemon, tmp_path, kill):
    disk, formats = Disk(start_daemon, tmp_path), set()
    for call in itertools.count(1):
        path = lay_out(disk.state, "map-format-1", "yard")
        yard = Map(daemon := disk.start(), "yard")
        before = yard.layers(EVERYTHING, window="-2,-2,99,2")
        disk.fail(call, 1 << 60, kill)
        with suppress(requests.ConnectionError):
            if not (response := yard.send([[101, 0, 1]], "next", stamp=30)).ok:
                detail_of(response, 507)
                np.testing.assert_array_equal(yard.layers(EVERYTHING, window="-2,-2,99,2"), before)
        daemon.kill()
        if disk.mend() < call:
            break
        shutil.copytree(disk.state, left := tmp_path / f"left by {call}")
        formats.add(format_of(left / path.name))
        yard = Map(daemon := disk.start(), "yard")
        assert yard.add([[101, 0, 1]], "next", stamp=30)["version"] == 4
        np.testing.assert_array_equal(yard.layers(EVERYTHING, window="-2,-2,99,2"), before)
        assert yard.layer("count").sum() == 2
        assert daemon.stop() == 0
    assert formats == {1, 2}


def test_what_made_a_format_1_map_still_matches_once_its_preset_has_changed(start_daemon, tmp_path):
    """A daemon with one built-in preset patched stands for a later release."""
    image, heading = program().read_bytes(), b"[preset wheeled]\n"
    start = image.index(b"max_slope = 20", image.index(heading, image.index(b"# A small rover")))
    later = tmp_path / "gridmapd"
    later.write_bytes(image[:start] + b"max_slope = 19" + image[start + 14 :])
    later.chmod(0o755)
    lay_out(tmp_path / "state", "track-format-1", "rover")
    options = {"preset": "wheeled", "resolution": 0.25, "size": "40x40", "follow": "true"}
    config = "[map rover]\n" + "".join(f"{name} = {value}\n" for name, value in options.items())
    daemon = start_daemon("--state-dir", tmp_path / "state", binary=later, config=config)
    assert "has no effect" not in daemon.log
    assert Map.create(daemon, **options).get()["options"]["max_slope"] == "19"
    rover = Map(daemon, "rover")
    assert rover.call("PUT", **options).json()["options"]["max_slope"] == "20"
    assert "differs" in detail_of(rover.call("PUT", **options | {"preset": "legged"}), 409)
