"""end_pose, time and span. SciPy's Slerp says where each point belongs."""

import io
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from harness.cloud_files import npy
from harness.gridmapd import query_of
from harness.maps import EVERYTHING, Map
from simulator.runs import Run
from simulator.world import LIDAR64, Box, floor, path

START, END = [1, -2, 0.5, 0.1, 0.05, 0.2, 0.9], [2.5, -1, 0.8, -0.1, 0.1, 0.8, 0.5]
GRID = {"bounds": "-16,-16,16,16", "resolution": 0.5}
SHARES = np.linspace(0, 1, 5001)
XYZ = np.random.default_rng(1).uniform(-6, 6, (len(SHARES), 3))
NANOSECONDS = 1_583_971_570_950_000_000 + np.rint(SHARES * 1e8).astype("i8")
DRIVERS = {
    "ouster": {"t": np.rint(SHARES * 1e8).astype("u4")},
    "velodyne": {"time": (SHARES / 10 - 0.1).astype("f4")},
    "livox": {"timestamp": NANOSECONDS.astype("f8")},
    "livox custom": {"offset_time": np.rint(SHARES * 1e8).astype("u4")},
    "hesai": {"timestamp": NANOSECONDS / 1e9},
    "luminar": {
        "time_sec": (NANOSECONDS // 10**9).astype("u4"),
        "time_nsec": (NANOSECONDS % 10**9).astype("u4"),
    },
}


def placed(xyz, shares):
    turns = Slerp([0, 1], Rotation.from_quat([START[3:], END[3:]]))(shares)
    return turns.apply(xyz) + np.outer(1 - shares, START[:3]) + np.outer(shares, END[:3])


def records(xyz, **more):
    return np.rec.fromarrays([*xyz.T, *more.values()], names=["x", "y", "z", *more])


def send(daemon, body, **options):
    query = query_of({"pose": START, "end_pose": END} | options)
    return daemon.request("POST", "/v1/rasterize", data=body, params=query)


def assert_lands_on(daemon, body, expected, layers="count,max", **options):
    response = send(daemon, body, layers=layers, format="npy", dtype="float64", **GRID, **options)
    assert response.status_code == 200, response.text
    count, highest = np.load(io.BytesIO(response.content))[:2]
    cells = tuple(np.floor((expected[:, 1::-1] + 16) * 2).astype(int).T)
    counts, tops = np.zeros((64, 64)), np.full((64, 64), np.nan)
    np.add.at(counts, cells, 1)
    np.fmax.at(tops, cells, expected[:, 2])
    np.testing.assert_array_equal(count, counts)
    np.testing.assert_allclose(highest, tops, atol=1e-4)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("layers", ["count,max", "count,max,median,filled"])
def test_each_drivers_time_field_is_taken_as_it_comes(daemon, driver, layers):
    assert_lands_on(daemon, npy(records(XYZ, **DRIVERS[driver])), placed(XYZ, SHARES), layers)


def test_text_and_json_have_times_too(daemon):
    rows = np.c_[XYZ, SHARES].tolist()
    text = "x,y,z,when\n" + "".join(",".join(map(repr, row)) + "\n" for row in rows)
    objects = [dict(zip(["x", "y", "z", "time"], row, strict=True)) for row in rows]
    assert_lands_on(daemon, text, placed(XYZ, SHARES), time="when")
    assert_lands_on(daemon, json.dumps(objects), placed(XYZ, SHARES))


def test_span_says_which_times_the_poses_are_of(daemon):
    assert_lands_on(daemon, npy(records(XYZ, t=SHARES)), placed(XYZ, (SHARES + 1) / 4), span="-1,3")
    split = npy(records(XYZ, **DRIVERS["luminar"]))
    for first in (950_000_000, int(NANOSECONDS[0])):
        assert_lands_on(daemon, split, placed(XYZ, SHARES / 2), span=f"{first},{first + 2 * 10**8}")


def test_with_one_time_the_pose_holds(daemon):
    assert_lands_on(daemon, npy(records(XYZ, t=SHARES * 0 + 7)), placed(XYZ, SHARES * 0))


def test_padding_does_not_stretch_the_span(daemon):
    padded = records(np.r_[XYZ, np.zeros((9, 3))], timestamp=np.r_[NANOSECONDS / 1e9, np.zeros(9)])
    assert_lands_on(daemon, npy(padded), placed(XYZ, SHARES))


def test_automatic_bounds_hold_the_deskewed_points(daemon):
    answer = send(daemon, npy(records(XYZ, t=SHARES)), bounds="auto", resolution=0.5, format="summary").json()
    assert answer["points"]["binned"] == len(XYZ)
    assert answer["grid"]["origin"] == list(np.floor(placed(XYZ, SHARES).min(0)[:2] * 2) / 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "from these: x y z ring"),
        ({"time": "stamp"}, "time=stamp names no field of these points; they have: x y z ring"),
        ({"pose": None}, "end_pose needs pose"),
        ({"deskew": "true"}, "pose and end_pose"),
        ({"span": "2,1"}, "ends before it starts"),
        ({"end_pose": [2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0]}, "one scale"),
        ({"pose": [0, 0, 0, 0, 0, 0, 1], "end_pose": [0, 0, 0, 0, 0, 1, 0]}, "half a turn"),
    ],
)
def test_what_cannot_be_deskewed_is_refused_with_its_cause(daemon, options, words):
    response = send(daemon, npy(records(XYZ, ring=SHARES)), **options)
    assert response.status_code == 400
    assert words in response.text


def test_a_span_in_another_unit_and_a_time_with_no_end_pose_get_warnings(daemon):
    body = npy(records(XYZ, **DRIVERS["ouster"]))
    assert "own unit" in send(daemon, body, span="0,0.1", format="summary").text
    assert "not deskewed" in send(daemon, body, end_pose=None, time="t", format="summary").text


def test_the_real_ouster_sweep_is_spread_over_the_way(daemon, clouds):
    zstandard = pytest.importorskip("zstandard")
    packed = (clouds / "labelled/ouster-ros1.pointcloud2.zst").read_bytes()
    message = zstandard.ZstdDecompressor().decompressobj().decompress(packed)
    layout = {"names": ["xyz", "t"], "formats": ["3f4", "u4"], "offsets": [0, 20], "itemsize": 48}
    points = np.frombuffer(message[-1 - 48 * 131072 : -1], np.dtype(layout))
    real = points[np.linalg.norm(points["xyz"], axis=1) >= 0.1]
    real = real[np.linalg.norm(real["xyz"].astype(float), axis=1) <= 12]
    expected = placed(real["xyz"].astype(float), real["t"] / 99_947_770)
    assert_lands_on(daemon, packed, expected, min_range=0.1, max_range=12)


def test_rays_leave_from_where_the_sensor_then_was(daemon):
    """At 20 m/s past a ditch, which the sensor faces a quarter into its sweep."""
    world, bounds = floor(Box((-9, 9), (-7, -5), (-60, -3))), []
    route = path(x=lambda t: 20 * t, y=lambda t: -20 * t, z=1.7)
    for period, moving in ((0.1, route), (0, path(x=0.5, y=-0.5, z=1.7))):
        run = Run(daemon, world, moving, "preset=car&follow=false")
        run.post(LIDAR64.sweep(world, moving, 0, run.rng), 0, period=period)
        cells = run.read("upper_bound")
        bounds.append(cells.upper_bound[cells.inside([Box((0.2, 0.8), (-6.7, -6.2), None)])])
        run.map.call("DELETE")
    # From the middle of the sweep, they would be 6 cm lower.
    np.testing.assert_allclose(*bounds, atol=0.02, equal_nan=False)


def test_the_order_of_the_points_changes_no_byte(daemon):
    found = []
    for order in (slice(None), np.random.default_rng(2).permutation(len(XYZ))):
        robot = Map.create(daemon, preset="legged", clear_rays=True, **GRID)
        robot.add(npy(records(XYZ, t=SHARES)[order]), pose=START, end_pose=END, stamp=0)
        found.append(robot.layers(EVERYTHING + ",upper_bound,cost").tobytes())
        robot.call("DELETE")
    assert found[0] == found[1]
