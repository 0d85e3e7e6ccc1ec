"""Keep-out zones: the cells that they block, and how they last."""

import gzip
import itertools
import json
import shutil
import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
import requests
import shapely
from scipy.ndimage import distance_transform_edt

from harness import ROOT
from harness.disks import Disk
from harness.gridmapd import detail_of
from harness.maps import Map
from harness.operating import eventually, memory_in_use
from harness.planning import level_ground, open_yard, put_zone, squares, star, zone_ids

POND, SHED = shapely.box(1, 1, 2, 2.3), shapely.box(-3, -2, -2.5, -1)
TRIANGLE = [[0, 0], [1, 0], [1, 1], [0, 0]]


def blocked(yard, **options):
    return yard.layer("occupancy", **options) == 100


def polygon(*rings):
    return {"type": "Polygon", "coordinates": rings}


def test_a_zone_blocks_the_cells_that_it_touches_and_no_others(daemon):
    """On a map with no points, and wider than one strip."""
    random = np.random.default_rng(1)
    yard = Map.create(daemon, bounds="500000.03,4000000,500030.03,4000004")
    cells = squares(500000.03, 4e6, (40, 300))
    inner = squares(500000.03, 4e6, (40, 300), inset=1e-6)
    for turn in range(40):
        centre = random.uniform([499999, 3999999], [500031, 4000005])
        stretch, way = [(6, 1), (1, 1), (9, 0.004), (0.01, 0.01)][turn % 4], random.choice([-1, 1], 2)
        rings = [star(random, 1, 2.5, 12)[:: way[0]], star(random, 0.3, 0.8, 5)[:: way[1]]]
        outline, hole = (ring * stretch @ [[1, 0.1], [-0.1, 1]] + centre for ring in rings)
        put_zone(yard, "one", zone := shapely.Polygon(outline, [hole]))
        occupancy = yard.layer("occupancy")
        assert (occupancy[shapely.intersects(zone, inner)] == 100).all()
        assert (occupancy[~shapely.dwithin(zone, cells, 1e-6)] == -1).all()


@pytest.mark.parametrize(
    ("zone", "count"),
    [
        (shapely.box(0.3, 0.7, 1.3, 1.2), 50),
        (shapely.box(0.3, 0.7, 1.3, 1.2, ccw=False), 50),
        (shapely.box(0, 0, 1, 1) - shapely.box(0.3, 0.3, 0.7, 0.7), 84),
        (shapely.box(0.3, 0, 0.3 + 1e-9, 1), 10),
        (shapely.Polygon([[0, 0.3], [0.5, 0.3], [1, 0.3]]), 20),
        (shapely.Polygon([[1, 1], [1, 1], [1, 1], [1, 1]]), 1),
        (shapely.Polygon([[0, 0], [1, 0], [1, 1], [0, 1]] * 2), 100),
        (shapely.box(-1e12, -1e12, 1e12, 1e12), 13000),
    ],
    ids=["box", "clockwise", "hole", "sliver", "line", "point", "wound twice", "everything"],
)
def test_zones_on_the_lines_between_cells(daemon, zone, count):
    put_zone(yard := open_yard(daemon), "one", zone)
    assert blocked(yard).sum() == count


def test_one_zones_hole_does_not_open_another(daemon):
    yard = open_yard(daemon)
    put_zone(yard, "ring", shapely.box(0, 0, 3, 3) - shapely.box(1, 1, 2, 2))
    put_zone(yard, "plug", shapely.box(0.5, 0.5, 2.5, 2.5))
    assert blocked(yard).sum() == 900


@pytest.mark.parametrize("inflation", [0.95, 10.55])
@pytest.mark.parametrize("names", ["cost", "distance,cost", "cost,distance"])
def test_zones_are_inflated_also_from_outside_the_window(daemon, names, inflation):
    yard = open_yard(daemon, persist="never")
    zones = [POND, shapely.box(7.2, -1, 8, 0), shapely.box(-9, -9, -6.1, -5.1), shapely.box(0, 15.2, 9, 16)]
    for number, zone in enumerate(zones):
        put_zone(yard, str(number), zone)
    is_zone = shapely.intersects(shapely.union_all(zones), squares(-10, -10, (300, 200), inset=0.01))
    distance = distance_transform_edt(~is_zone)[50:150, 40:170] * 0.1
    cost = np.where(distance <= inflation, np.floor(252 * np.exp(-0.3 * (distance - 0.25))), 0)
    cost = np.select([distance == 0, distance <= 0.25], [254, 253], cost)
    options = {"robot_radius": 0.25, "inflation_radius": inflation, "cost_scaling_factor": 0.3}
    got = dict(zip(names.split(","), yard.layers(names, **options), strict=True))
    np.testing.assert_array_equal(got["cost"], cost)
    np.testing.assert_allclose(yard.layer("distance"), distance, atol=1e-12)
    np.testing.assert_array_equal(yard.layer("cost", window="2.1,1,7,2", **options), cost[60:70, 81:])
    np.testing.assert_array_equal(yard.layer("traversability"), distance > 0)


def test_a_zone_casts_no_shadow_and_outlasts_rays_and_clears(daemon):
    yard = Map.create(daemon, bounds="-6,-5,7,5", fill=1, clear_rays=True, clear_after=1)
    ground = level_ground(-6, -5, 7, 5)
    ground = ground[(abs(ground[:, 0] - 2.2) > 0.2) | (abs(ground[:, 1] - 2) > 1)]
    yard.add(ground, sensor="0,0,1")
    before = yard.layers("occupancy,floor")
    put_zone(yard, "pond", POND)
    before[0, 60:73, 70:80] = 100
    np.testing.assert_array_equal(yard.layers("occupancy,floor"), before)
    for route, options in (("/clear", {"window": "0,0,3,3"}), ("/clear", {})):
        yard.add(ground, sensor="0,0,1")
        yard.post(route, **options)
        assert blocked(yard).sum() == 130


def test_a_zone_is_in_the_maps_unit(daemon):
    yard = Map.create(daemon, bounds="0,0,40,40", resolution=1, unit="ft")
    put_zone(yard, "far", shapely.box(42, 0, 50, 40))
    np.testing.assert_allclose(yard.layer("distance")[5], 42 - np.arange(40))


def test_each_change_is_a_version(daemon):
    yard = open_yard(daemon)
    assert not blocked(yard).any()
    tag = yard.call("GET", "/zones").headers["ETag"]
    with daemon.request("GET", yard.path + "/events", stream=True) as events:
        lines = (line for line in events.iter_lines(chunk_size=1) if line.startswith(b"id:"))
        assert next(lines) == b"id: 1"
        made = yard.call("PUT", "/zones/a", shapely.to_geojson(POND), {"Idempotency-Key": "put"})
        assert (made.status_code, made.json()["version"], next(lines)) == (201, 2, b"id: 2")
    assert yard.call("GET", "/zones", headers={"If-None-Match": tag}).status_code == 200
    assert yard.content("/cells", since=1, layers="occupancy", format="csv").count(b",100") == 130
    feature = {"type": "Feature", "geometry": json.loads(shapely.to_geojson(SHED))}
    assert yard.call("PUT", "/zones/a", feature).status_code == 200
    again = yard.call("PUT", "/zones/a", shapely.to_geojson(POND), {"Idempotency-Key": "put"})
    assert (again.headers["Idempotent-Replayed"], blocked(yard).sum()) == ("true", 50)
    assert shapely.from_geojson(yard.content("/zones/a")) == SHED
    for _ in range(2):
        gone = yard.call("DELETE", "/zones/a", headers={"Idempotency-Key": "delete"})
        assert (gone.status_code, gone.headers["Gridmapd-Version"]) == (204, "4")
    assert (zone_ids(yard), blocked(yard).sum()) == ([], 0)
    for verb in ("GET", "DELETE"):
        assert "no zone a" in detail_of(yard.call(verb, "/zones/a"), 404)


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("a", "", "empty"),
        ("a", "{", "not valid JSON"),
        ("a", [TRIANGLE], "GeoJSON Polygon"),
        ("a", {"type": "Feature", "geometry": None}, "GeoJSON Polygon"),
        ("a", {"type": "MultiPolygon", "coordinates": [[TRIANGLE]]}, "not a MultiPolygon"),
        ("a", polygon(), "no ring"),
        ("a", polygon(*TRIANGLE), "list of rings"),
        ("a", polygon(TRIANGLE, TRIANGLE[:3]), "ring 1: it has 3 positions"),
        ("a", polygon([*TRIANGLE[:3], [0, 1]]), "not closed"),
        ("a", polygon([[0, 0], [1, "0"], [1, 1], [0, 0]]), "position 1"),
        ("a", json.dumps(polygon(TRIANGLE)).replace("1, 1", "1e999, 1"), "position 2 must be finite"),
        ("a%22b", polygon(TRIANGLE), "a zone's id"),
        ("a" * 101, polygon(TRIANGLE), "a zone's id"),
        ("a?fill=1", polygon(TRIANGLE), "unknown option 'fill'"),
    ],
)
def test_a_bad_zone_changes_nothing(daemon, name, body, cause):
    yard = Map.create(daemon, size="8x8")
    assert cause in detail_of(yard.call("PUT", f"/zones/{name}", body))
    assert (yard.get()["version"], zone_ids(yard)) == (0, [])


def test_the_limits(daemon):
    yard, other = (Map.create(daemon, size="80x80", persist="never") for _ in range(2))
    put_zone(yard, "disc", shapely.Polygon(star(np.random.default_rng(1), 3, 3, 65535)))
    assert "65536 positions" in detail_of(yard.call("PUT", "/zones/more", polygon(TRIANGLE)), 413)
    assert blocked(yard).sum() == pytest.approx(np.pi * 30**2 + 4 * 30, rel=0.01)
    with requests.Session() as session:
        puts = (
            session.put(f"{daemon.url}{other.path}/zones/{n}", json=polygon(TRIANGLE)) for n in range(1025)
        )
        assert [response.status_code for response in puts] == [201] * 1024 + [413]
    assert "1024 zones" in detail_of(other.call("POST", "/state", yard.content("/state")), 413)
    assert other.get()["version"] == 1024


@pytest.mark.parametrize("persist", ["sync", "interval"])
def test_zones_outlast_the_daemon(start_daemon, tmp_path, persist):
    yard = open_yard(daemon := start_daemon("--state-dir", tmp_path), "yard", persist=persist)
    expected = yard.layer("occupancy")
    changes = [("PUT", "pond", POND, 100), ("PUT", "shed", SHED, 100), ("DELETE", "pond", POND, 0)]
    for verb, name, zone, value in [*changes, ("DELETE", "shed", SHED, 0)]:
        # The map is not in memory after a start, and the change must not lose its cells.
        assert yard.call(verb, f"/zones/{name}", shapely.to_geojson(zone)).ok
        expected[shapely.intersects(zone, squares(-6, -5, (100, 130), inset=0.01))] = value
        np.testing.assert_array_equal(yard.layer("occupancy"), expected)
        listed = yard.content("/zones")
        daemon.kill() if persist == "sync" else daemon.stop()
        yard = Map(daemon := start_daemon("--state-dir", tmp_path), "yard")
        assert yard.content("/zones") == listed


def test_stored_zones_count_against_the_budget(start_daemon, tmp_path):
    yard = Map.create(daemon := start_daemon("--state-dir", tmp_path), "yard")
    put_zone(yard, "disc", shapely.Polygon(star(np.random.default_rng(1), 3, 3, 60000)))
    daemon.stop()
    daemon = start_daemon("--state-dir", tmp_path)
    assert memory_in_use(daemon) > 60000 * 16
    Map(daemon, "yard").call("DELETE")
    assert eventually(lambda: memory_in_use(daemon) < 60000)


def test_zones_outlast_leaving_memory(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path, config="[limits]\nmax_memory = 64M")
    yards = []
    for _ in range(20):
        yards.append(open_yard(daemon, persist="interval"))
        put_zone(yards[-1], "pond", POND)
    assert eventually(lambda: memory_in_use(daemon) < 20 * 24 * (160 << 10))
    for yard in yards:
        assert np.unique(yard.layer("occupancy"), return_counts=True)[1].tolist() == [12870, 130]


@pytest.mark.parametrize("kill", [False, True], ids=["full disk", "kill"])
def test_a_zone_is_stored_whole_whichever_call_fails(start_daemon, tmp_path, kill):
    """On a file of format 1, which has no table for it."""
    disk, outcomes = Disk(start_daemon, tmp_path), set()
    for call in itertools.count(1, 3):
        shutil.rmtree(disk.state, ignore_errors=True)
        disk.state.mkdir()
        old = gzip.decompress((ROOT / "tests/fixtures/map-format-1.sqlite.gz").read_bytes())
        (disk.state / "yard.sqlite").write_bytes(old)
        yard, was_answered = Map(daemon := disk.start(), "yard"), False
        disk.fail(call, 1 << 60, kill)
        with suppress(requests.ConnectionError):
            was_answered = yard.call("PUT", "/zones/a", polygon(TRIANGLE)).ok
            assert zone_ids(yard) == ["a"] * was_answered
        daemon.kill()
        is_last = disk.mend() < call
        yard = Map(daemon := disk.start(), "yard")
        outcomes.add(outcome := (yard.get()["version"], *zone_ids(yard)))
        assert outcome == (4, "a") or not was_answered
        assert daemon.stop() == 0
        if is_last:
            break
    assert outcomes == {(3,), (4, "a")}


def test_a_map_whose_zones_are_damaged_is_not_served(start_daemon, tmp_path):
    put_zone(Map.create(daemon := start_daemon("--state-dir", tmp_path), "yard"), "pond", POND)
    daemon.stop()
    with closing(sqlite3.connect(tmp_path / "yard.sqlite")) as file, file:
        file.execute("UPDATE zones SET polygons = NULL")
    assert "zones fail the checksum" in start_daemon("--state-dir", tmp_path).get("/v1/maps/yard/cells").text


def test_a_merge_loses_no_zone(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path)
    one, other = open_yard(daemon), open_yard(daemon, "other")
    put_zone(one, "a", POND)
    put_zone(one, "far", shapely.box(90, 90, 91, 91))
    put_zone(other, "a", SHED)
    assert "another zone a" in other.post("/state", state := one.content("/state"))["warnings"][0]
    assert other.post("/state", state)["warnings"] == []
    daemon.kill()
    other = Map(daemon := start_daemon("--state-dir", tmp_path), "other")
    assert [name[:2] for name in zone_ids(other)] == ["a", "a.", "fa"]
    assert blocked(other).sum() == 180
    part = Map.create(daemon, bounds="-6,-5,7,5", persist="never")
    part.post("/state", other.content("/state", window="-4,-4,-2.9,0"))
    assert (zone_ids(part), blocked(part).sum()) == (["a"], 50)


def test_a_state_whose_zones_are_damaged_is_refused(daemon):
    one, other = Map.create(daemon), Map.create(daemon)
    put_zone(one, "a", POND)
    state = one.content("/state")
    assert "checksum" in detail_of(other.call("POST", "/state", state[:-1] + b"!"))
    assert "cut off" in detail_of(other.call("POST", "/state", state[:-1]))
    other.post("/state", (state[at : at + 7] for at in range(0, len(state), 7)))
    assert (other.get()["version"], other.content("/zones")) == (1, one.content("/zones"))
