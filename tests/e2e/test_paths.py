"""Path checks, against Shapely."""

import io
import itertools
import json
import subprocess
from collections import Counter

import numpy as np
import pytest
import requests
import shapely

import gridmapd
from harness.c_client import built
from harness.faulty import Faults
from harness.gridmapd import detail_of
from harness.maps import Map
from harness.planning import (
    BOX,
    FORKS,
    Judge,
    check,
    level_ground,
    npy_of,
    open_yard,
    put_zone,
    star,
    zone_ids,
)

FREE = ("free", None)
FOOTPRINTS = {
    "box": BOX,
    "forks": FORKS,
    "needle": [[1.5, 0.01], [-1.5, 0.01], [-1.5, -0.01], [1.5, -0.01]],
    "trailer": [[-1, 0.2], [-1, -0.2], [-1.6, 0]],
    "speck": [[0.01, 0], [0, 0.01], [0, 0]],
    "star": star(np.random.default_rng(1), 0.1, 0.9, 17),
}


def post_at(x, y):
    return shapely.box(x + 0.04, y + 0.04, x + 0.06, y + 0.06)


def wander(random, count, low, high):
    """Of unequal length, with short steps, long ones, and turns on the spot."""
    for _ in range(count):
        steps = random.normal(size=(random.integers(1, 6), 3))
        steps *= random.choice([[0.1, 0.1, 0.1], [0, 0, 2], [2, 2, 0], [0.7, 0.7, 1]], len(steps))
        steps[:, 2] += random.integers(-2, 3, len(steps)) * 2 * np.pi
        yield steps.cumsum(axis=0) + random.uniform([*low, -4], [*high, 4])


@pytest.mark.parametrize("name", FOOTPRINTS)
def test_nothing_is_missed_and_little_is_added(daemon, name):
    random = np.random.default_rng(2)
    yard, ground = Map.create(daemon, bounds="-6,-5,7,5"), level_ground(-6, -5, 7, 5)
    ground[random.choice(len(ground), 3), 2] = 1
    yard.add(np.delete(ground, random.choice(len(ground), 15), axis=0))
    for number in range(12):
        put_zone(yard, str(number), post_at(*random.integers(-50, 50, 2) / 10))
    judge, paths = Judge(yard.layer("occupancy"), -6, -5), list(wander(random, 400, (-6, -5), (7, 5)))
    verdicts = check(yard, FOOTPRINTS[name], paths)
    for path, verdict in zip(paths, verdicts, strict=True):
        judge.assert_agrees(FOOTPRINTS[name], path, *verdict)
    counts = Counter(verdict for verdict, _ in verdicts)
    assert min(counts[each] for each in ("free", "unknown", "blocked")) >= 5


def test_cases_that_an_outline_at_the_poses_would_miss(daemon):
    put_zone(yard := open_yard(daemon), "post", post_at(0, 0))
    cases = [
        ([[0, 0, 1]], ("blocked", 0)),  # Wholly under the robot.
        ([[-5, 0, 0], [-4, 0, 0], [5, 0, 0]], ("blocked", 1)),
        ([[-5, 0.5, 0], [5, 0.5, 0]], FREE),
        ([], FREE),
        ([[-4, 3, 0], [-4, 4, 0], [-4, 4.8, 0]], ("unknown", 1)),
        ([[-9, 0, 0], [-8, 0, 0], [2, 0, 0]], ("blocked", 1)),
        ([[-1e9, -1e9, 0], [1e9, 1e9, 1]], ("blocked", 0)),
        ([[3, 3, 0], [3, 3, 0], [1e11, 3, 0]], ("unknown", 1)),
        ([[50, 50, 0]], ("unknown", 0)),
        ([], FREE),
    ]
    assert check(yard, BOX, [path for path, _ in cases]) == [verdict for _, verdict in cases]
    assert check(yard, BOX, []) == []
    assert check(yard, FORKS, [[[-3, 0, 0], [-0.1, 0, 0]], [[-3, 0, 0], [0.1, 0, 0]]]) == [
        FREE,
        ("blocked", 0),
    ]


def test_a_turn_goes_the_short_way_and_half_a_turn_both_ways(daemon):
    put_zone(yard := open_yard(daemon), "post", post_at(1, 0))
    turns = [
        (-1, 1),
        (2.5, -2.5),
        (1, 2 * np.pi - 1),
        (1.6, -1.6),
        (1.5, -1.5),
        (1, 1 + np.pi),
        (1, 1 - np.pi),
    ]
    paths = [[[0, 0, a], [0, 0, b]] for a, b in turns]
    verdicts = [verdict for verdict, _ in check(yard, [[1.3, 0], [0, 0.1], [0, -0.1]], paths)]
    assert verdicts == ["blocked", "free", "blocked", "free", "blocked", "blocked", "blocked"]


def test_the_terrain_options_count(daemon):
    yard, ground = Map.create(daemon, bounds="-6,-5,7,5", max_step=0.05), level_ground(-6, -5, 7, 5)
    ground[ground[:, 0] > 1, 2] = 0.08
    yard.add(ground)
    path = [[[-1, 0, 0], [3, 0, 0]]]
    assert check(yard, BOX, path) == [("blocked", 0)]
    assert check(yard, BOX, path, max_step=0.2) == [FREE]
    assert check(yard, BOX, path, max_step=0.2, block="max>0.05") == [("blocked", 0)]


def test_paths_go_on_outside_the_window_of_a_stored_map(start_daemon, tmp_path):
    random = np.random.default_rng(3)
    yard = Map.create(start_daemon("--state-dir", tmp_path), "road", size="80x60", follow=True)
    for x in range(-32, 33, 8):
        ground = level_ground(x - 4, -3, x + 4, 3)
        yard.add(np.delete(ground, random.choice(len(ground), 3), axis=0), center=[x, 0])
    yard.post("/move", center="0,0")
    for number in range(30):
        put_zone(yard, str(number), post_at(*random.integers([-360, -30], [360, 20]) / 10))
    judge = Judge(yard.layer("occupancy", window="-36,-3,36,3"), -36, -3)
    paths = [*wander(random, 500, (-36, -2), (36, 2)), *([[-35, y, 0], [35, y, 0]] for y in (-2, 0, 2.6))]
    verdicts = check(yard, BOX, paths)
    for path, verdict in zip(paths, verdicts, strict=True):
        judge.assert_agrees(BOX, path, *verdict)
    assert verdicts.count(FREE) > 100
    assert [check(yard, BOX, [path])[0] for path in paths[:10]] == verdicts[:10]
    yard.post("/move", center="1e5,0")
    assert "256 parts" in detail_of(
        yard.call("POST", "/check", {"footprint": BOX, "paths": [[[0, 0, 0], [1e5, 0, 0]]]}), 413
    )


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_array_gives_what_json_does(daemon, dtype):
    put_zone(yard := open_yard(daemon), "pond", shapely.box(1, 1, 2, 2))
    paths = np.random.default_rng(4).normal(0, 0.4, (2000, 50, 3)).cumsum(axis=1).astype(dtype)
    expected, body = check(yard, BOX, paths), npy_of(paths)
    pieces = iter([body[:3], body[3:50], body[50:131], body[131:]])
    answer = yard.call("POST", "/check", pieces, footprint=np.ravel(BOX), format="npy")
    codes = {"free": 0, "unknown": 1, "blocked": 2}
    assert np.load(io.BytesIO(answer.content)).tolist() == [
        [codes[verdict], -1 if at is None else at] for verdict, at in expected
    ]
    assert {verdict for verdict, _ in expected} == codes.keys()
    assert answer.headers["Gridmapd-Version"] == "2"


def with_nan(path, pose):
    paths = np.zeros((4, 5, 3))
    paths[path, pose:, 2] = np.nan
    return npy_of(paths)


@pytest.mark.parametrize(
    ("body", "footprint", "cause"),
    [
        ("", None, "empty"),
        ([[0, 0, 0]], BOX, "JSON such as"),
        ({"footprint": BOX}, None, 'no "paths"'),
        ({"paths": []}, None, "give the footprint once"),
        ({"footprint": BOX, "paths": []}, BOX, "give the footprint once"),
        ({"footprint": BOX, "paths": [], "fill": 1}, None, "fill"),
        ('{"paths":[],"paths":[]}', BOX, "each once"),
        ('{"paths":[[[0,0,0]]', BOX, "cut off"),
        ('{"paths":[]}[]', BOX, "the body's end"),
        ({"paths": [[[0, 0, 0]], [[0, 0, 0], [0, 0]]]}, BOX, "path 1, pose 1: expected [X,Y,YAW]"),
        ({"paths": [[0, 0, 0]]}, BOX, "path 0, pose 0"),
        ({"paths": [[[0, float("nan"), 0]]]}, BOX, "finite"),
        ({"paths": [[], [[0, 0, 0], [1e300, 0, 0]]]}, BOX, "path 1, pose 1"),
        ({"paths": [[[0, 0, 1e7]]]}, BOX, "yaw"),
        ({"footprint": [], "paths": []}, None, "3 corners"),
        ({"footprint": [[0, 0], [1, 1], [2, 2]], "paths": []}, None, "in a line"),
        ({"footprint": [[0, 0], [1, 0], [0, 1], [1, 1]], "paths": []}, None, "in order"),
        ({"footprint": [[0, 0], [101, 0], [0, 1]], "paths": []}, None, "1000 cells"),
        ({"footprint": star(np.random.default_rng(), 1, 1, 257).tolist(), "paths": []}, None, "256 corners"),
        ({"paths": []}, [0, 0, 1, 0, 1], "pairs"),
        (with_nan(2, 3), BOX, "path 2, pose 3"),
        (npy_of(np.zeros((5, 3))), BOX, "(paths, poses, 3)"),
        (npy_of(np.zeros((2, 5, 3), int)), BOX, "float32 or float64"),
        (npy_of(np.zeros((2, 5, 3), order="F")), BOX, "C order"),
        (npy_of(np.zeros((2, 5, 3)))[:-1], BOX, "cut off"),
        (npy_of(np.zeros((2, 5, 3)))[:20], BOX, "cut off"),
        (npy_of(np.zeros((2, 5, 3))) + b"0", BOX, "more bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(daemon, body, footprint, cause):
    flat = None if footprint is None else np.ravel(footprint)
    assert cause in detail_of(Map.create(daemon, size="8x8").call("POST", "/check", body, footprint=flat))


def test_work_is_bounded(daemon):
    yard = Map.create(daemon, size="8x8")
    put_zone(yard, "all", shapely.box(-1, -1, 1, 1))

    def refusal(body, radius):
        return detail_of(yard.call("POST", "/check", body, footprint=np.ravel(BOX) * radius), 413)

    spins = np.zeros((1, 20_000, 3))
    spins[0, ::2, 2] = 3
    assert "path 0, pose 0: the way" in refusal(npy_of(spins), 180)
    assert "send fewer" in refusal(npy_of(spins), 30)
    assert "2097152 poses" in refusal(npy_of(spins).replace(b"(1, 20000, 3), }  ", b"(999, 20000, 3), }"), 1)


def test_a_failed_allocation_changes_nothing(start_daemon, tmp_path, backend):
    faults = Faults(tmp_path, backend)
    daemon = start_daemon("--state-dir", tmp_path / "state", **faults.settings)
    yard, other = Map.create(daemon, size="20x20"), Map.create(daemon, size="20x20")
    yard.post("/move", center="3,0")
    put_zone(other, "a", post_at(0, 0))
    path = [[3, 0, 0], [0, 0, 0]]
    for verb, route, body in [
        ("PUT", "/zones/a", shapely.to_geojson(post_at(0.5, 0.7))),
        ("POST", "/state", other.content("/state")),
        ("GET", "/zones", None),
        ("POST", "/check", {"footprint": BOX, "paths": [path]}),
        ("DELETE", "/zones/a", None),
    ]:
        before = yard.content("/zones")
        for number in itertools.count(1):
            faults.fail_allocation(number)
            try:
                response = yard.call(verb, route, body, {"Idempotency-Key": verb})
            except requests.ConnectionError:  # The change may have been made, and its answer lost.
                faults.fail_allocation(0)
                before = yard.content("/zones")
                continue
            finally:
                faults.fail_allocation(0)
            if response.ok:
                break
            assert response.status_code == 503, (route, number, response.text)
            assert yard.content("/zones") == before
    assert check(yard, BOX, [path]) == [("blocked", 0)]


def test_python(daemon):
    with gridmapd.Client(daemon.url) as client:
        yard = client.map(open_yard(daemon).name)
        assert yard.put_zone("ring", [[0, 0], [3, 0], [3, 3], [0, 3]], holes=[np.array(BOX) * 2 + 1.5]) == 2
        assert yard.put_zone("post", post_at(-3, 0)) == 3
        assert shapely.geometry.shape(yard.zones()["post"]) == post_at(-3, 0)
        paths = [[[1.5, 1.5, 0]], [[-3, 3, 0], [-3, 2, 0], [-3, -2, 0]], [[-3, 3, 0], [-9, 3, 0]]]
        for more in ([], [[]]):
            result = yard.check(BOX, paths + more)
            assert result.verdict.tolist() == ["free", "blocked", "unknown"] + ["free"] * len(more)
            assert (result.at[:3].tolist(), result.free[:2].tolist()) == ([-1, 1, 0], [True, False])
        yard.delete_zone("post")
        disc = shapely.Point(0, 0).buffer(0.4321, quad_segs=64)
        result = yard.check(disc, np.array(paths[1:2] * 2, "float32", order="F"), preset="wheeled")
        assert (result.free.tolist(), result.version) == ([True, True], 4)
        assert len(yard.check(BOX, [])) == len(yard.check(BOX, np.zeros((0, 5, 3)))) == 0
        assert yard.check(BOX, np.zeros((2, 0, 3))).free.tolist() == [True, True]
        with pytest.raises(ValueError, match="lone path"):
            yard.check(BOX, paths[1])


def test_the_command(daemon, tmp_path):
    def gridmap(*words, **more):
        return subprocess.check_output([built("gridmap"), "--url", daemon.url, *words], cwd=tmp_path, **more)

    yard = open_yard(daemon)
    (tmp_path / "post.json").write_text(shapely.to_geojson(post_at(0, 0)))
    np.save(tmp_path / "paths.npy", [[[-2.0, 0, 0], [2, 0, 0]]])
    gridmap("zone", yard.name, "post", "post.json")
    assert json.loads(gridmap("zones", yard.name))["features"][0]["id"] == "post"
    gridmap("check", yard.name, "paths.npy", "--footprint", json.dumps(BOX), "-o", "verdicts.npy")
    assert np.load(tmp_path / "verdicts.npy").tolist() == [[2, 0]]
    gridmap("unzone", yard.name, "post")
    assert zone_ids(yard) == []
    body = json.dumps({"footprint": BOX, "paths": [[[0, 0, 0]]]}, indent=1).encode()
    assert json.loads(gridmap("check", yard.name, "-", input=body))["paths"] == [
        {"verdict": "free", "at": None}
    ]
