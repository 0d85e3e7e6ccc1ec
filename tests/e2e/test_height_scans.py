"""Binary samples, codes that are not interpolated, and a walking policy's scan."""

import io
import json
import subprocess

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gridmapd import Client
from harness import depth
from harness.c_client import built
from harness.clients import fresh_name
from harness.cloud_files import npy
from harness.gridmapd import detail_of
from harness.maps import Map

AT = np.array([[0.5, 0.5], [1.5, 0.5], [2.5, 0.5], [90, 0], [0.5, 1.5]])
HEIGHTS = [0.1, 2, np.nan, np.nan, -3]


@pytest.fixture
def small(daemon):
    site = Map.create(daemon, resolution=1, bounds="0,0,4,4")
    site.add([[0.5, 0.5, 0.1], [1.5, 0.5, 2], [0.5, 1.5, -3]])
    return site


def surface(client, height_at, **options):
    """A map with a point in the middle of each cell, but for those whose height is NaN."""
    site = client.map(fresh_name(), resolution=0.02, bounds=(8, 18, 12, 22), **options)
    x, y = np.meshgrid(np.arange(8.01, 12, 0.02), np.arange(18.01, 22, 0.02))
    site.add(np.dstack([x, y, height_at(x, y)]))
    return site


@pytest.fixture
def client(daemon):
    with Client(daemon.url) as opened:
        yield opened


@pytest.mark.parametrize(
    "positions",
    [AT, AT.astype(">f4"), AT.astype("i2"), np.asfortranarray(AT), np.c_[AT, HEIGHTS], AT.reshape(5, 1, 2)],
)
def test_samples_come_and_go_as_npy(small, positions):
    answer = small.call("POST", "/sample", npy(positions), layers="max,count", format="npy", dtype="float64")
    assert answer.headers["Content-Type"] == "application/x-npy"
    np.testing.assert_array_equal(np.load(io.BytesIO(answer.content)), [HEIGHTS, [1, 1, 0, 0, 1]])


def test_each_way_in_goes_with_each_way_out(small):
    assert small.post("/sample", npy(AT), layers="max") == {"layers": {"max": [0.1, 2, None, None, -3]}}
    answer = small.call(
        "GET", "/sample", headers={"Accept": "application/x-npy"}, at=AT.ravel(), layers="max"
    )
    heights = np.load(io.BytesIO(answer.content))
    assert (heights.shape, heights.dtype) == ((1, len(HEIGHTS)), np.float32)
    np.testing.assert_array_equal(heights, np.float32([HEIGHTS]))
    file = io.BytesIO(small.call("POST", "/sample", AT.tolist(), layers="min,age", format="arrays").content)
    assert (np.load(file).shape, json.load(file)) == ((2, 5), {"layers": ["min", "age"]})
    nothing = small.call("POST", "/sample", npy(AT[:0]), layers="max,cost", format="npy")
    assert np.load(io.BytesIO(nothing.content)).shape == (2, 0)


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        (npy(AT.T), {}, "last axis has 5"),
        (npy(np.float64(1)), {}, "last axis has 0"),
        (npy(AT)[:-1], {}, "79 bytes follow"),
        (npy(AT)[:40], {}, "cut off"),
        (npy(np.array([[0, 0], [1, np.inf]])), {}, "position 2"),
        (npy(np.zeros(2, [("x", "f4"), ("y", "f4")])), {}, "plain numbers"),
        (npy(AT), {"format": "png"}, "JSON, npy or arrays"),
    ],
    ids=lambda _: "",
)
def test_bad_positions(small, body, options, words):
    assert words in detail_of(small.call("POST", "/sample", body, **options))


def test_the_command(small, tmp_path):
    np.save(tmp_path / "at.npy", AT)
    command = [built("gridmap"), "--url", small.daemon.url, "sample", small.name, "--layers", "max"]
    subprocess.run([*command, tmp_path / "at.npy", "-o", tmp_path / "out.npy"], check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), np.float32([HEIGHTS]))
    assert json.loads(subprocess.check_output([*command, "-"], input=b"[[1.5,0.5]]")) == {
        "layers": {"max": [2]}
    }


def test_codes_are_those_of_the_position_s_own_cell(client):
    random = np.random.default_rng(1)
    x, y = (each.ravel() for each in np.meshgrid(np.arange(0.05, 3, 0.1), np.arange(0.05, 3, 0.1)))
    z, colors = np.where(np.hypot(x - 1, y - 1) < 0.2, 0.5, 0), random.integers(2, 256, (len(x), 3))
    site = client.map(fresh_name(), bounds=(0, 0, 4, 4), fill=0.3)
    site.add(np.c_[x, y, z, colors][np.hypot(x - 2, y - 2) > 0.08])
    codes, at = ["cost", "occupancy", "color", "seen"], random.uniform(0, 4, (5000, 2))
    grid, found = site.cells(codes, dtype="float64"), site.sample(at, [*codes, "max"], method="bilinear")
    col, row = np.floor(at * 10).astype(int).T
    for name in codes:
        assert len(np.unique(grid[name])) > 2
        np.testing.assert_array_equal(found[name], grid[name][row, col])
    assert np.any((found["max"] > 0.1) & (found["max"] < 0.4))


def test_order_sign_and_scale(client):
    # Facing +y, the robot has a block 0.6 m ahead and 0.2 m to its left, and a pit at its right rear.
    def height_at(x, y):
        block, pit = np.hypot(x - 9.8, y - 20.6) < 0.07, np.hypot(x - 10.5, y - 19.2) < 0.07
        return 7 + 0.3 * block - 2 * pit

    site, pose = surface(client, height_at), [10, 20, 7.6, np.pi / 2]
    isaac, gym = np.full(187, 0.1), np.full(187, 0.5)
    isaac[17 * 7 + 14], isaac[0], gym[11 * 14 + 7], gym[0] = -0.2, 1, -1, 5
    for style, want in (("isaac_lab", isaac), ("legged_gym", gym)):
        scan = site.height_scan(pose, style, layer="elevation")
        assert (scan.values.dtype, scan.known.all()) == (np.float32, True)
        np.testing.assert_allclose(scan.values, want, atol=1e-5)


@pytest.mark.parametrize("style", ["isaac_lab", "legged_gym"])
def test_a_tilted_base_turns_the_scan_by_its_yaw_alone(client, style):
    site = surface(client, lambda x, y: 0.2 * (x - 10) - 0.1 * (y - 20))
    turn = Rotation.from_euler("ZYX", [2.5, 0.4, -0.5])
    yaw = 2.5 if style == "isaac_lab" else Rotation.from_quat(turn.as_quat() * [0, 0, 1, 1]).as_rotvec()[2]
    ahead, left = np.linspace(-0.8, 0.8, 17), np.linspace(-0.5, 0.5, 11)
    places = [(x, y, 0) for y in left for x in ahead]
    if style == "legged_gym":
        places = [(x, y, 0) for x in ahead for y in left]
    x, y, _ = Rotation.from_euler("z", yaw).apply(places).T
    scale = 5 if style == "legged_gym" else 1
    for pose in ([10, 20, 0.5, *turn.as_quat()], np.c_[turn.as_matrix(), [10, 20, 0.5]]):
        scan = site.height_scan(pose, style, method="bilinear")
        np.testing.assert_allclose(scan.values / scale, 0.1 * y - 0.2 * x, atol=0.002)
    # The lowest corner is the western one of the northern two, in the middle of the cell that starts there.
    corner = 0.2 * (np.floor(x * 10 + 0.3) / 10 + 0.01) - 0.1 * (np.floor(y * 10 + 0.3) / 10 + 0.11)
    scan = site.height_scan([10.03, 20.03, 0.5, yaw], style, layer="max", lowest_of_three=True)
    np.testing.assert_allclose(scan.values / scale, -corner, atol=1e-5)


def test_unknown_ground_is_guessed_and_marked(client):
    site = surface(client, lambda x, _: np.select([x < 10.15, x < 10.45], [0, 0.2], np.nan))
    scan = site.height_scan([10, 20, 0.5, 0], layer="max")
    np.testing.assert_array_equal(scan.known, np.tile(np.arange(17) <= 12, 11))
    np.testing.assert_allclose(scan.values, np.tile([0] * 10 + [-0.2] * 7, 11), atol=1e-6)
    marked = site.height_scan([10, 20, 0.5, 0], "legged_gym", layer="max", unknown=1)
    np.testing.assert_array_equal(marked.values == 5, ~marked.known)
    lost = site.height_scan([500, 0, 3, 0])
    assert (lost.known.any(), lost.values.tolist()) == (False, [0] * 187)
    with pytest.raises(ValueError, match="pose is finite"):
        site.height_scan([np.nan, 0, 0, 0])


def test_rays_over_a_drop_lower_the_guess(client):
    # A camera 1 m up sees the floor end at x = 1, and from x = 2 on a floor that is 1 m lower.
    upper, lower = (depth.view(depth.looking_east(height=up, down=0.7), crate=False) for up in (1, 2))
    east = depth.points_of(upper, depth.KINECT) @ depth.looking_east(down=0.7)[0, :3]
    site = client.map(fresh_name(), resolution=0.05, size=(160, 160), clear_rays=True)
    image = np.where(east.reshape(upper.shape) < 1, upper, lower)
    site.add(image, intrinsics=depth.KINECT, pose=depth.looking_east(down=0.7))
    scan = site.height_scan([1.025, 0.025, 0.5, 0])
    assert not scan.known.reshape(11, 17)[5, 9:].any()
    np.testing.assert_allclose(scan.values.reshape(11, 17)[5, 9:], np.arange(0.125, 0.9, 0.1), atol=0.05)
