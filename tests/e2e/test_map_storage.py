"""Maps in a state directory."""

import shutil
import sqlite3
import tempfile
from contextlib import closing

import numpy as np
import pytest

from harness import workloads
from harness.disks import read_only
from harness.gridmapd import detail_of, document_of
from harness.maps import EVERYTHING, Map
from harness.operating import eventually, process_status
from harness.process import StartError

HERE, FAR = "-3,-3,3,3", "497,-3,503,3"


@pytest.fixture
def state(tmp_path):
    return tmp_path / "new" / "state ?#%"


@pytest.fixture
def start(start_daemon, state):
    return lambda **settings: start_daemon("--state-dir", state, **settings)


@pytest.mark.parametrize(("persist", "end"), [("sync", "kill"), ("sync", "stop"), ("interval", "stop")])
def test_a_restart_changes_nothing(start, persist, end):
    """The twin is never restarted, so the filter's hidden state and the options must come back too."""
    options = {"size": "80x80", "follow": True, "zmax": 4, "max_age": 50, "persist": persist}
    daemon = start()
    yard = Map.create(daemon, "yard", **options)
    twin = Map.create(daemon, "twin", **options)
    for step in range(6):
        if step == 3:
            described = yard.get()
            for later in range(3, 6):
                twin.add(workloads.scatter(5000, seed=later), pose=[later, 0, 0, 0, 0, 0, 1], stamp=later)
            getattr(daemon, end)()
            daemon = start()
            yard, twin = Map(daemon, "yard"), Map(daemon, "twin")
            assert yard.get() == described
            assert yard.call("PUT", **options).status_code == 200
            assert yard.add(workloads.scatter(5000), "2")["version"] == 3
        for target in (yard, twin)[: 2 if step < 3 else 1]:
            target.add(
                workloads.scatter(5000, seed=step), str(step), pose=[step, 0, 0, 0, 0, 0, 1], stamp=step
            )
    assert described["storage"] == "disk"
    assert yard.content("/state") == twin.content("/state")


def test_interval_stores_by_itself_and_never_does_not(start, state, tmp_path):
    daemon = start(config="[server]\nflush_interval = 0.05")
    Map.create(daemon, "never", persist="never").add([[0, 0, 1]])
    Map.create(daemon, "deleted").call("DELETE")
    Map.create(daemon, "yard", persist="interval").add([[0, 0, 1]])

    def stored_version():
        """From a copy, as the daemon holds the file locked."""
        copy = shutil.copytree(state, tempfile.mkdtemp(dir=tmp_path), dirs_exist_ok=True)
        with closing(sqlite3.connect(f"{copy}/yard.sqlite")) as database:
            return database.execute("SELECT version FROM map").fetchone()[0]

    assert eventually(stored_version) == 1
    daemon.kill()
    assert sorted(path.name for path in state.iterdir()) == ["yard.sqlite", "yard.sqlite-wal"]
    assert Map(start(), "yard").layer("count").sum() == 1


def test_only_changed_tiles_are_written(start, state):
    yard = Map.create(start(), "yard")
    yard.add(workloads.scatter(60000, -30, 30))
    log = state / "yard.sqlite-wal"
    whole = log.stat().st_size
    yard.add([[0, 0, 1]])
    assert 0 < log.stat().st_size - whole < whole / 10


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_drive_two_kilometres_and_come_back(start, persist):
    """The timer never fires, as with a disk that lags behind the robot."""
    daemon = start(config="[server]\nflush_interval = 3600", env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
    rover = Map.create(daemon, "rover", resolution=0.25, size="64x64", follow=True, persist=persist)
    patch = workloads.scatter(1500)
    rover.add(patch, pose="0,0,0,0,0,0,1", stamp=0)
    home = rover.content("/cells", layers=EVERYTHING)
    memory = []
    for x in range(20, 2001, 20):
        rover.add(patch, pose=[x, 0, 0, 0, 0, 0, 1], stamp=0)
        memory.append(process_status(daemon, "RssAnon") / 1024)
    # Kept in memory, the tiles of the second half would take 40 MB.
    assert memory[-1] - memory[50] < 20
    assert rover.content("/cells", layers=EVERYTHING, window="-8,-8,8,8") == home
    assert rover.layer("count", window="-1e9,-1e9,1e9,1e9").sum() == 101 * len(patch)
    assert (
        rover.get("/sample", at=[*patch[0, :2], 1000 + patch[0, 0], patch[0, 1]], layers="count")["layers"][
            "count"
        ][1]
        > 0
    )
    rover.post("/move", center="0,0")
    assert rover.content("/cells", layers=EVERYTHING) == home


@pytest.mark.parametrize("seed", range(2))
def test_random_changes_leave_interval_and_sync_maps_alike(start, seed):
    daemon, random = start(config="[server]\nflush_interval = 0.01"), np.random.default_rng(seed)
    options = {"resolution": 1, "size": "96x96", "follow": True, "max_age": 30}
    maps = [Map.create(daemon, persist, persist=persist, **options) for persist in ("sync", "interval")]
    saved = maps[0].content("/state")
    for second in range(60):
        x, y = random.integers(-300, 300, 2)
        points, choice = random.uniform(-48, 48, (200, 3)), random.random()
        for each in maps:
            each.add(points, pose=[x, y, 0, 0, 0, 0, 1], stamp=second)
            if choice < 0.1:
                each.post("/clear", window=[x - 200, y - 200, x + 10, y + 10])
            elif choice < 0.2:
                each.post("/state", saved)
            elif choice < 0.23:
                each.post("/clear")
        if second % 10 == 0:
            saved = maps[0].content("/state")
            assert saved == maps[1].content("/state"), second
    everywhere = {"layers": EVERYTHING, "window": "-999,-999,999,999", "format": "sparse"}
    want = maps[0].content("/cells", **everywhere)
    assert daemon.stop() == 0
    assert Map(start(), "interval").content("/cells", **everywhere) == want


def test_a_drive_that_races_the_timer_loses_nothing(start):
    daemon = start(config="[server]\nflush_interval = 0.05")
    rover = Map.create(daemon, "rover", resolution=0.25, size="64x64", follow=True, persist="interval")
    patch = workloads.scatter(1500)
    for x in [*range(0, 1000, 20), *range(1000, 0, -20)]:
        rover.add(patch, pose=[x, 0, 0, 0, 0, 0, 1])
    daemon.stop()
    assert Map(start(), "rover").layer("count", window="-1e9,-1e9,1e9,1e9").sum() == 100 * len(patch)


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_clearing_and_merging_reach_beyond_the_window(start, persist):
    daemon = start()
    rover = Map.create(daemon, "rover", size="100x100", follow=True, persist=persist)
    patch = workloads.scatter(4000, -3, 3)
    for x in (500, 250, 0):
        rover.add(patch, pose=[x, 0, 0, 0, 0, 0, 1])
    Map.create(daemon, "copy", size="10x10", persist=persist).post("/state", rover.content("/state"))
    rover.post("/clear", window="200,-9,500,9")
    daemon.stop()
    daemon = start()
    rover, copy = Map(daemon, "rover"), Map(daemon, "copy")
    assert rover.layer("count", window="10,-3,503,3").sum() == np.sum(patch[:, 0] >= 0)
    assert copy.layer("count", window=FAR).sum() == rover.layer("count", window=HERE).sum() == 4000
    copy.post("/clear")
    daemon.stop()
    assert Map(start(), "copy").layer("count", window="-9,-9,509,9").sum() == 0


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_since_tells_of_a_whole_clear_across_a_restart(start, persist):
    daemon = start()
    yard = Map.create(daemon, "yard", resolution=1, bounds="0,0,2,1", persist=persist)
    yard.add([[1, 0, 7]])
    yard.post("/clear")
    emptied = {"col": [0, 1], "row": [0, 0], "max": [None, None]}
    assert yard.get("/cells", since=1, layers="max")["cells"] == emptied
    daemon.stop()
    yard = Map(start(), "yard")
    assert yard.get("/cells", since=1, layers="max")["cells"] == emptied
    yard.add([[0, 0, 3]])
    assert yard.get("/cells", since=2, layers="max")["cells"] == {"col": [0], "row": [0], "max": [3]}


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_an_export_leaves_out_what_expired_outside_the_window(start, persist):
    daemon = start(config="[server]\nflush_interval = 3600")
    rover = Map.create(daemon, resolution=1, size="8x8", follow=True, max_age=10, persist=persist)
    # A tile that expires whole, one that does in part, and the window's.
    for x, stamp in ((-100, 1), (1, 2), (2, 9), (100, 15)):
        rover.add([[x, 1, stamp]], center=[x, 0], stamp=stamp)
    copy = Map.create(daemon, resolution=1, bounds="-128,0,128,2")
    copy.post("/state", rover.content("/state"))
    assert copy.get("/cells", format="sparse", layers="max")["cells"]["max"] == [9, 15]


@pytest.mark.parametrize(
    "name", ["%2E%2E", "..%2Fescaped", "a%2Fb", ".hidden", "a%00b", "a%20b", "%C3%A9", "x" * 101]
)
def test_a_name_is_never_a_path(start, state, name):
    with start().connect() as connection:
        connection.sendall(f"PUT /v1/maps/{name} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert b" 400 " in connection.recv(100)
    assert list(state.parent.rglob("*")) == [state]


def test_two_daemons_cannot_share_a_directory(start):
    first = start()
    with pytest.raises(StartError, match="in use by another"):
        start()
    first.kill()
    start()


def edit(sql):
    def change(path):
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(sql)

    return change


DAMAGE = {
    "newer": (edit("PRAGMA user_version = 3"), "newer"),
    "empty": (lambda path: path.write_bytes(b""), "damaged"),
    "foreign": (lambda path: path.write_bytes(b"not a database" * 999), "damaged"),
    "cut": (lambda path: path.write_bytes(path.read_bytes()[:-20000]), "damaged"),
    "head": (edit("UPDATE map SET options = replace(options, '80x80', '80x81')"), "checksum"),
    "tile": (edit("UPDATE tiles SET cells = substr(cells, 1, 99) WHERE x = 0 AND y = 0"), "tile 0,0"),
    "swapped": (edit("UPDATE tiles SET cells = (SELECT cells FROM tiles LIMIT 1)"), "tile"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_or_newer_file_is_reported_and_left(start, state, kind):
    daemon = start()
    for name in ("hurt", "sound"):
        Map.create(daemon, name, size="80x80").add(workloads.scatter(5000))
    daemon.stop()
    spoil, word = DAMAGE[kind]
    spoil(state / "hurt.sqlite")
    before = (state / "hurt.sqlite").read_bytes()

    daemon = start()
    hurt = Map(daemon, "hurt")
    assert word in daemon.log
    assert word in document_of(daemon.get("/v1/maps"))["maps"][0]["error"]
    assert word in detail_of(hurt.send([[0, 0, 0]]), 500)
    assert word in detail_of(hurt.call("PUT"), 409)
    assert word in detail_of(hurt.call("DELETE"), 409)
    assert Map(daemon, "sound").add([[0, 0, 0]])["version"] == 2
    daemon.stop()
    assert (state / "hurt.sqlite").read_bytes() == before


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_a_read_only_disk_serves_reads_and_refuses_batches(start, state, tmp_path, end):
    daemon = start()
    Map.create(daemon, "yard").add([[0, 0, 1]])
    getattr(daemon, end)()
    yard = Map(daemon := start(**read_only(state, tmp_path)), "yard")
    assert "writable" in detail_of(yard.send([[0, 0, 1]]), 507)
    assert "writable" in detail_of(Map(daemon, "other").call("PUT"), 507)
    detail_of(yard.call("DELETE"), 507)
    assert yard.layer("count").sum() == 1
