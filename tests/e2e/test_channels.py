"""Fields of the points as layers, against NumPy."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness import cloud_files
from harness.maps import Map
from harness.terrain import Square
from simulator.world import LIDAR64, block, floor, path

GRID = Square(2, 0.5)
ALL = "kind=label:vote,grip=friction:mean,least=friction:min,most=friction:max,roof=label:top"
NAMES = "kind,grip,least,most,roof"


def cloud(count, seed=1, classes=32):
    """Its cells have from a few points to a third of them all."""
    random = np.random.default_rng(seed)
    points = np.zeros(count, [(name, "f4") for name in ("x", "y", "z", "friction")] + [("label", "i4")])
    for axis in "xy":
        points[axis] = 1.9 * random.uniform(-1, 1, count) ** 9 + 0.01
    points["z"] = random.integers(0, 50, count) / 16
    points["friction"] = np.where(random.random(count) < 0.1, np.nan, random.normal(0, 0.01, count))
    points["label"] = 100_003 * random.integers(-3, classes - 3, count)
    return points


def expected(points):
    found = np.full((5, *GRID.x.shape), np.nan)
    rows, cols = GRID.cells_of(np.column_stack([points["x"], points["y"]]))
    for row, col in set(zip(rows, cols, strict=True)):
        own = points[(rows == row) & (cols == col)]
        classes, counts = (each[:32] for each in np.unique(own["label"], return_counts=True))
        found[0, row, col] = classes[counts.argmax()]
        found[4, row, col] = own["label"][own["z"] == own["z"].max()].max()
        if len(known := own["friction"][~np.isnan(own["friction"])].astype(float)):
            found[1:4, row, col] = known.mean(), known.min(), known.max()
    return found


def assert_like(found, points):
    assert_allclose(found, expected(points), atol=1e-12, rtol=0)


@pytest.mark.parametrize(("count", "classes"), [(200, 4), (20_000, 32), (600_000, 32), (20_000, 90)])
def test_each_rule_in_any_order(daemon, count, classes):
    points = cloud(count, classes=classes)
    found = [
        GRID.layers(daemon, cloud_files.npy(each), NAMES, channels=ALL) for each in (points, points[::-1])
    ]
    assert_like(found[0], points)
    assert found[0].tobytes() == found[1].tobytes()


def as_json(points):
    return json.dumps({name: points[name].tolist() for name in points.dtype.names}).replace("NaN", "null")


@pytest.mark.parametrize(
    "write", [cloud_files.csv, cloud_files.pcd, cloud_files.ply, cloud_files.pointcloud2, as_json]
)
def test_each_format(daemon, write):
    points = cloud(500)
    assert_allclose(GRID.layers(daemon, write(points), NAMES, channels=ALL), expected(points), atol=1e-7)


def test_sixteen_votes_on_a_stored_map(start_daemon, tmp_path):
    channels, names = [f"k{i}=label:vote" for i in range(16)], ",".join(f"k{i}" for i in range(16))
    target = Map.create(
        start_daemon("--state-dir", str(tmp_path)), channels=",".join(channels), **GRID.options
    )
    target.add(cloud_files.npy(points := cloud(5000)))
    assert_array_equal(target.layers(names), expected(points)[[0] * 16])


def test_a_map_keeps_them_through_a_restart_and_a_merge(start_daemon, tmp_path):
    first, second, flags = cloud(3000), cloud(3000, seed=2), ("--state-dir", str(tmp_path / "state"))
    daemon = start_daemon(*flags)
    one = Map.create(daemon, "one", channels=ALL, **GRID.options)
    one.add(cloud_files.npy(first))
    assert not one.add(np.array([[0.1, 0.1, 9.0]]))["warnings"]
    daemon.stop()
    one.daemon = daemon = start_daemon(*flags)
    assert_like(one.layers(NAMES), first)
    other = Map.create(daemon, channels=",".join(["more=z:max", *ALL.split(",")[::-1]]), **GRID.options)
    other.add(cloud_files.npy(second))
    other.post("/state", one.content("/state"))
    assert_like(other.layers(NAMES), np.concatenate([first, second]))
    plain = Map.create(daemon, **GRID.options)
    refusal = plain.call("POST", "/state", one.content("/state"))
    assert (refusal.status_code, plain.get()["version"]) == (409, 0)
    assert "kind:vote" in refusal.text


@pytest.mark.parametrize("options", [{"max_age": 0.35}, {"clear_rays": True}])
def test_an_emptied_cell_forgets_them(daemon, options):
    grid, crate = Square(5), block(3, 0, 0.4, 0.4, 1)
    target = Map.create(daemon, channels="kind=intensity:vote", sensor="0,0,0.6", **grid.options, **options)

    def add(world, label, stamp):
        points = LIDAR64.sweep(world, path(z=0.6), 0, np.random.default_rng(1), skew=False)[:, :3] + (
            0,
            0,
            0.6,
        )
        target.add(np.c_[points, np.full(len(points), label)], stamp=stamp)

    add([*floor(), crate], 7, 0)
    face = (target.layer("max") > 0.5) & (target.layer("kind") == 7)
    for step in range(1, 6):
        add(floor(), np.nan, step / 2)
    assert face.sum() >= 3
    assert np.isnan(target.layer("kind")[face]).all()


def test_a_map_answers_with_them_in_every_way(daemon):
    target = Map.create(daemon, channels="kind=intensity:vote", **GRID.options)
    assert (
        target.add(np.array([[0.1, 0.1, 0, 4]]), layers="kind", format="summary")["stats"]["kind"]["max"] == 4
    )
    target.add(np.array([[1.1, 0.1, 0, 6]]))
    assert target.get("/cells", layers="kind", format="sparse", since=1)["cells"]["kind"] == [6]
    assert target.get("/sample", layers="kind", at="0.1,0.1")["layers"]["kind"] == [4]
    assert "layer kind is empty" in target.add(np.zeros((1, 3)) + 1, layers="kind")["warnings"][0]
    assert "fixed" in target.call("GET", "/cells", channels="other=z:max").text
    assert np.load(io.BytesIO(target.content("/cells", layers="kind", format="npy"))).shape == (1, 8, 8)


@pytest.mark.parametrize(
    ("channels", "cause"),
    [
        ("label", "[NAME=]FIELD:RULE"),
        ("label:votes", "'vote'"),
        ("intensity:max", "already a layer"),
        ("Slope=label:max", "already a layer"),
        ("p50=label:max", "already a layer"),
        ("a b=label:max", "letters, digits"),
        ("label:min,label:max", "two layers are named"),
        ("label=nothing:max", "they have: x y z friction label"),
        (",".join(f"k{i}=label:max" for i in range(17)), "16 channels"),
    ],
)
def test_mistakes_are_named(daemon, channels, cause):
    query = {"channels": channels, "layers": "label"}
    response = daemon.request("POST", "/v1/rasterize", data=cloud_files.npy(cloud(5)), params=query)
    assert response.status_code == 400
    assert cause in response.json()["detail"]
