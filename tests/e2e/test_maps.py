"""The routes of maps that live in memory."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from harness import model, workloads
from harness.gridmapd import detail_of, document_of
from harness.maps import EVERYTHING, STATISTICS, Map

SMALL = {"resolution": 1, "bounds": "0,0,4,4"}


def test_a_map_is_made_described_listed_and_deleted(start_daemon):
    daemon = start_daemon()
    yard = Map.create(daemon, "yard", **SMALL, zmax=2)
    described = yard.get()
    assert described["grid"] == {"origin": [0, 0], "resolution": 1, "width": 4, "height": 4}
    assert (described["version"], described["storage"], described["options"]["persist"]) == (
        0,
        "memory",
        "never",
    )
    alike = {"resolution": 1.0, "size": [4, 4], "center": [2, 2], "zmax": 2.0, "follow": False, "gate": 3}
    assert yard.call("PUT", body=alike).status_code == 200
    assert "zmax" in detail_of(yard.call("PUT", **SMALL), 409)
    assert "follow" in detail_of(yard.call("PUT", **SMALL, zmax=2, follow=True), 409)
    assert "grid" in detail_of(yard.call("PUT", zmax=2), 409)
    Map.create(daemon, "Barn-2.b")
    assert [entry["name"] for entry in document_of(daemon.get("/v1/maps"))["maps"]] == ["Barn-2.b", "yard"]
    assert yard.call("DELETE").status_code == 204
    assert "PUT" in detail_of(yard.call("GET", "/cells"), 404)


@pytest.mark.parametrize(
    ("body", "options", "word"),
    [
        (None, {"bounds": "auto"}, "auto"),
        (None, {"persist": "always"}, "sync"),
        (None, {"folow": 1}, "follow"),
        (None, {"value": "ring"}, "heights"),
        ('{"resolution":1} x', {}, "byte 17"),
        ('{"zmax":1e999}', {}, "finite"),
        ('{"zmax":1,"zmax":2}', {}, "twice"),
        ("[1]", {}, "object"),
    ],
)
def test_bad_options_make_no_map(daemon, body, options, word):
    refused = Map(daemon, "refused")
    assert word in detail_of(refused.call("PUT", body=body, **options))
    assert refused.call("GET").status_code == 404


def test_batches_add_up_as_numpy_says(daemon):
    cloud = workloads.scatter(30000)
    field = Map.create(daemon, bounds="-4,-4,4,4")
    for version, part in enumerate(np.array_split(cloud, 3), 1):
        answer = field.add(part)
        assert (answer["version"], answer["points"]["received"]) == (version, 10000)
        assert "layers" not in answer
    want = model.rasterize(cloud, bounds=(-4, -4, 4, 4), layers=STATISTICS.split(","))
    for name, layer in zip(STATISTICS.split(","), field.layers(STATISTICS), strict=True):
        model.assert_layer(name, layer, want.layers[name])
    assert np.sum(field.add(cloud[:0], layers="count")["layers"]["count"]) == want.layers["count"].sum()


def test_a_batch_that_fails_leaves_nothing(daemon):
    field = Map.create(daemon, bounds="-5,-5,5,5")
    body = workloads.scatter(400000).tobytes()
    assert "inside" in detail_of(field.send(body + b"x", fields="xyzi"))
    assert "window" in detail_of(field.send(body, fields="xyzi", window="90,90,91,91"))
    with daemon.connect() as connection:
        head = f"POST {field.path}/points?fields=xyzi HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Content-Length: {2 * len(body)}\r\n\r\n"
        connection.sendall(head.encode() + body)
        connection.shutdown(socket.SHUT_WR)
        assert b" 400 " in connection.recv(100)
    assert (field.get()["version"], field.layer("count").sum()) == (0, 0)


def test_readers_see_whole_versions_while_sensors_post(daemon):
    field = Map.create(daemon, resolution=1, bounds="0,0,100,100")
    everywhere = np.array([[x + 0.5, y + 0.5, 1] for x in range(100) for y in range(100)])

    def read(_):
        response = field.call("GET", "/cells", layers="count")
        counts = np.array(document_of(response)["layers"]["count"])
        return np.all(counts == int(response.headers["Gridmapd-Version"]))

    with ThreadPoolExecutor(4) as writers, ThreadPoolExecutor(3) as readers:
        versions = writers.map(lambda i: field.add(everywhere, f"key {i // 2}")["version"], range(60))
        assert all(readers.map(read, range(60)))
        assert sorted(versions) == sorted([*range(1, 31)] * 2)
    assert np.all(field.layer("count") == 30)


def test_a_key_counts_once(daemon):
    field = Map.create(daemon, **SMALL)
    first, again = (field.send([[0, 0, 1], [9, 9, 9]], "sweep 1") for _ in range(2))
    assert first.content == again.content
    assert again.headers["Idempotent-Replayed"] == "true"
    assert "its own key" in detail_of(field.send([[0, 0, 1]], "sweep 1"), 409)
    assert (field.get()["version"], field.layer("count").sum()) == (1, 1)


def test_following_slides_by_whole_cells_and_never_drifts(daemon):
    rover = Map.create(daemon, size="40x40", follow=True)
    rover.add([[0.25, 0.35, 1]], stamp=0)
    start = rover.content("/cells", layers=EVERYTHING)
    for x, y in np.random.default_rng(2).uniform(-1.5, 1.5, (50, 2)):
        origin = rover.add([], pose=[x, y, 0, 0, 0, 0, 1], stamp=0)["grid"]["origin"]
        assert origin == pytest.approx([round(x, 1) - 2, round(y, 1) - 2])
        assert rover.get("/cell", at="0.25,0.35")["layers"]["max"] == 1
    rover.add([], pose="9,9,0,0,0,0,1", center="0,0", stamp=0)
    assert rover.content("/cells", layers=EVERYTHING) == start


def test_what_leaves_the_window_is_forgotten(daemon):
    field = Map.create(daemon, **SMALL)
    field.add([[0, 0, 1], [3, 0, 1]])
    assert field.post("/move", center="3,2")["grid"]["origin"] == [1, 0]
    assert field.post("/move", center="2,2")["version"] == 3
    assert field.layer("count")[0].tolist() == [0, 0, 0, 1]
    assert "follow" in detail_of(field.send([], center="1,1"))


def test_clearing_a_region_and_everything(daemon):
    field = Map.create(daemon, **SMALL)
    field.add([[x, 0, 1] for x in range(4)])
    assert "query" in detail_of(field.call("POST", "/clear", {"window": [1, 0, 3, 1]}))
    field.post("/clear", window="1,0,3,1")
    assert field.layer("count")[0].tolist() == [1, 0, 0, 1]
    assert field.post("/clear")["version"] == 3
    assert np.isnan(field.layer("elevation")).all()


def test_one_cell_and_a_window(daemon):
    field = Map.create(daemon, **SMALL)
    field.add([[2.5, 1.5, 7], [2.5, 1.5, 8]])
    assert field.get("/cell", at="2,1", layers="count,mean") == {
        "col": 2,
        "row": 1,
        "layers": {"count": 2, "mean": 7.5},
    }
    assert field.get("/cell", at="0,0", layers="count,mean")["layers"] == {"count": 0, "mean": None}
    assert "0,0,4,4" in detail_of(field.call("GET", "/cell", at="4,0"))
    assert field.get("/cells", window="1.5,1,3,2", layers="max")["layers"]["max"] == [[None, 8]]


def test_positions_nearest_and_bilinear(daemon):
    random = np.random.default_rng(3)
    centres, heights = np.arange(8) / 2 + 0.25, random.uniform(0, 5, (8, 8))
    field = Map.create(daemon, resolution=0.5, bounds="0,0,5,4")
    field.add([[x, y, heights[row, col]] for row, y in enumerate(centres) for col, x in enumerate(centres)])
    positions = random.uniform(0.25, 3.75, (500, 2))
    for method, scipy_name in (("nearest", "nearest"), ("bilinear", "linear")):
        got = field.post("/sample", positions.tolist(), layers="max", method=method, decimals=9)["layers"][
            "max"
        ]
        assert got == pytest.approx(
            RegularGridInterpolator((centres, centres), heights, scipy_name)(positions[:, ::-1])
        )
    edge = field.get(
        "/sample", at="3.9,0.25,4.1,0.25,1e300,0", layers="max,count", method="bilinear", decimals=9
    )
    assert edge["layers"]["max"] == [pytest.approx(heights[0, 7]), None, None]
    assert field.get("/sample", at="-50,0", layers="max,count")["layers"] == {"max": [None], "count": [0]}
    assert field.post("/sample", [], layers="max")["layers"] == {"max": []}
    assert "position 2" in detail_of(field.call("POST", "/sample", [[0, 0], [1]]))


def test_changes_since_a_version_keep_a_copy_true(daemon):
    rover = Map.create(daemon, resolution=1, size="50x50", max_age=6)
    random, copy, version = np.random.default_rng(4), {}, 0

    def by_place(answer):
        (x, y), cells = answer["grid"]["origin"], answer["cells"]
        return {
            (x + col, y + row): z
            for col, row, z in zip(cells["col"], cells["row"], cells["max"], strict=True)
        }

    for second in range(20):
        rover.add(random.uniform(-30, 30, (300, 3)), stamp=second)
        for _ in range(second % 3):
            rover.post("/move", center=random.uniform(-5, 5, 2))
        if second % 5 == 4:
            rover.post("/clear", window="-9,-9,9,0")
        answer = rover.get("/cells", since=version, layers="max")
        assert len(answer["cells"]["col"]) < 1500
        (x, y), version = answer["grid"]["origin"], answer["version"]
        copy = {
            p: z
            for p, z in (copy | by_place(answer)).items()
            if z is not None and 0 <= p[0] - x < 50 and 0 <= p[1] - y < 50
        }
        assert copy == by_place(rover.get("/cells", format="sparse", layers="max"))
    assert rover.get("/cells", since=version)["cells"]["col"] == []
    assert "ahead" in detail_of(rover.call("GET", "/cells", since=version + 1), 409)


def test_etags_tell_versions_and_maps_apart(daemon):
    field = Map.create(daemon, **SMALL)
    known = {"If-None-Match": field.call("GET", "/cells").headers["ETag"]}
    assert field.call("GET", "/cells", headers=known).status_code == 304
    field.call("DELETE")
    Map.create(daemon, field.name, **SMALL)
    response = field.call("GET", "/cells", headers=known)
    assert response.status_code == 200
    field.add([])
    assert field.call("GET", "/cells", headers={"If-None-Match": response.headers["ETag"]}).status_code == 200


def listen(field, **headers):
    response = field.daemon.request("GET", field.path + "/events", stream=True, headers=headers)
    assert response.headers["Content-Type"] == "text/event-stream"
    return (
        json.loads(line[5:])["version"] for line in response.iter_lines(None) if line.startswith(b"data:")
    )


def test_listeners_hear_each_version_and_hold_nobody_up(start_daemon):
    daemon = start_daemon()
    field = Map.create(daemon, **SMALL)
    heard, deaf = listen(field), listen(field)
    for _ in range(200):
        field.add([])
    assert [next(heard) for _ in range(201)] == [*range(201)]
    resumed = listen(field, **{"Last-Event-ID": "198"})
    field.call("DELETE")
    assert (list(resumed), list(heard), next(deaf)) == ([199, 200], [], 0)

    waiting = listen(Map.create(daemon, **SMALL))
    assert daemon.stop() == 0
    assert list(waiting) == [0]
    assert "cutting off" not in daemon.log


def test_split_clouds_merge_to_the_same_bytes(daemon, cpu_daemon):
    cloud = workloads.scatter(40000)
    whole, merged = (Map.create(daemon, bounds="-4.05,-4.05,4.05,4.05") for _ in range(2))
    whole.add(cloud)
    owner = np.random.default_rng(5).integers(0, 3, len(cloud))
    # The second has another anchor on the same lines, and the third a larger window.
    for index, bounds in enumerate(["-4.05,-4.05,4.05,4.05", "-4.35,-4.75,4.05,4.05", "-4.05,-4.05,9,9"]):
        part = Map.create(cpu_daemon, bounds=bounds)
        part.add(cloud[owner == index])
        answer = merged.post("/state", part.content("/state"))
        assert bool(answer["warnings"]) == (index > 0)
    for options in ({}, {"format": "npy", "dtype": "float64"}):
        assert merged.content("/cells", layers=STATISTICS, **options) == whole.content(
            "/cells", layers=STATISTICS, **options
        )


def test_merged_elevation_is_one_more_measurement(daemon):
    ours, theirs = (Map.create(daemon, **SMALL) for _ in range(2))
    ours.add([[0, 0, 1.00]], stamp=0)
    theirs.add([[0, 0, 1.02], [3, 3, 5]], stamp=0)
    (a, p), (b, q) = (side.layers("elevation,elevation_variance")[:, 0, 0] for side in (ours, theirs))
    ours.post("/state", theirs.content("/state", window="0,0,1,1"))
    assert ours.layers("elevation,elevation_variance")[:, 0, 0] == pytest.approx(
        [(a * q + b * p) / (p + q), p * q / (p + q)]
    )
    assert ours.layer("count").sum() == 2


def test_a_bad_state_is_refused_whole(daemon):
    source, target = Map.create(daemon, size="70x70"), Map.create(daemon, size="70x70")
    source.add(workloads.scatter(300, -3, 3))
    state = source.content("/state")
    for other in ({"resolution": 0.2}, {"bounds": "0.05,0,1,1"}):
        assert "line up" in detail_of(Map.create(daemon, **other).call("POST", "/state", state), 409)
    for at in np.random.default_rng(6).integers(0, len(state), 40):
        assert "state" in detail_of(target.call("POST", "/state", state[:at]))
        assert "state" in detail_of(
            target.call("POST", "/state", state[:at] + bytes([state[at] ^ 0x41]) + state[at + 1 :])
        )
    assert target.get()["version"] == 0


def test_any_damaged_byte_of_a_state_is_noticed(cpu_daemon):
    """Some bytes of a zstd frame can change and leave what it unpacks to as it was."""
    source, target = (Map.create(cpu_daemon, bounds="0,0,3,3") for _ in range(2))
    source.add(workloads.scatter(6, 0, 3), stamp=1)
    state = source.content("/state")
    for at in range(len(state)):
        damaged = state[:at] + bytes([state[at] ^ 0x10]) + state[at + 1 :]
        assert target.call("POST", "/state", damaged).status_code == 400, at


def test_rasterize_has_no_map_layers(daemon):
    assert "PUT" in daemon.refusal([[0, 0, 0]], layers="elevation")


def test_the_number_of_maps_is_limited(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_maps = 1")
    Map.create(daemon, **SMALL)
    assert "max_maps" in detail_of(Map(daemon, "second").call("PUT"), 409)


def test_with_no_pose_a_map_follows_the_sensor(daemon):
    site = Map.create(daemon, resolution=1, size="4x4", follow=True)
    answer = site.add([[100.5, 50.5, 0]], sensor=(100, 50, 2))
    assert (answer["points"]["binned"], answer["grid"]["origin"]) == (1, [98, 48])
    assert site.add([], sensor=(9, 9, 0), pose=(10, 20, 0, 0, 0, 0, 1))["grid"]["origin"] == [8, 18]
    assert site.add([], sensor=(9, 9, 0), center=(0, 0))["grid"]["origin"] == [-2, -2]


def test_a_description_tells_where_the_sensor_was_and_how_long_ago(daemon):
    rover = Map.create(daemon, size="8x8")
    fresh = rover.call("GET")
    assert "last_sensor" not in fresh.json()
    assert "Gridmapd-Age" not in fresh.headers
    began = time.time()
    rover.add([[0, 0, -1]], pose=[0.25, -0.125, 1, 0, 0, 0, 1], stamp=5)
    fed = rover.call("GET")
    assert fed.json()["last_sensor"] == [0.25, -0.125, 1]
    assert 0 <= float(fed.headers["Gridmapd-Age"]) <= time.time() - began + 0.001
    assert rover.call("PUT", body=fed.json()).status_code == 200
