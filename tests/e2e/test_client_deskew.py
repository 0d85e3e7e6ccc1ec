"""Deskewing from TF, by gridmapd-replay, and from two poses, by the Python client."""

from datetime import timedelta

import numpy as np
import pandas
import pytest
import zstandard
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from gridmapd import Client, DaemonError
from gridmapd.deskew import Deskewer
from gridmapd.replay.command import main
from harness import cloud_files, model
from harness.bags import new_bag
from harness.clients import fresh_name
from harness.turning import GRID, HEIGHTS, OFFSETS, PERIOD, assert_posts, motion_at, pose_at, sweep

EPOCH, START, CLOUD = 1_700_000_000, 0.95, "sensor_msgs/msg/PointCloud2"
WIDE = "resolution=1", "bounds=-260,-260,260,260"
NANOSECONDS = np.rint(OFFSETS * 1e9).astype(np.int64)
ABSOLUTE = NANOSECONDS + EPOCH * 10**9 + round(START * 1e9)
OUSTER = {"t": NANOSECONDS.astype("u4")}
# The fields, and how long after the first point the stamp is.
DRIVERS = {
    "ouster": (OUSTER, 0),
    "velodyne": ({"time": (OFFSETS - 0.0987).astype("f4")}, 0.0987),
    "stamp in the middle": ({"time": (OFFSETS - 0.05).astype("f4")}, 0.05),
    "milliseconds": ({"Time": (OFFSETS * 1e3).astype("f4")}, 0),
    "microseconds": ({"offset_time": (NANOSECONDS // 1000).astype("u4")}, 0),
    "livox": ({"timestamp": ABSOLUTE.astype("f8")}, 0),
    "hesai": ({"timestamp": ABSOLUTE / 1e9}, 0),
    "robosense": ({"timestamp": ABSOLUTE / 1e9}, PERIOD),
    "luminar": (
        {"time_sec": (ABSOLUTE // 10**9).astype("u4"), "time_nsec": (ABSOLUTE % 10**9).astype("u4")},
        PERIOD,
    ),
    "own clock in s": ({"timestamp": OFFSETS + 47}, 0),
    "own clock in ns": ({"timestamp": NANOSECONDS + 5e12}, 0),
    "tai": ({"timestamp": ABSOLUTE / 1e9 + 37}, 0),
}


def drive(bag, first=0.8, last=1.2):
    for seconds in np.arange(first, last + 0.005, 0.01):
        bag.transform("/tf", seconds, "odom", "lidar", *motion_at(seconds))


@pytest.fixture
def replay(daemon, tmp_path):
    def run(*arguments, path=tmp_path / "drive"):
        name, grid = fresh_name(), [f"{key}={value}" for key, value in GRID.items()]
        assert main([str(path), name, "-q", "--url", daemon.url, *grid, *arguments]) == 0
        return Client(daemon.url).map(name).cells(["max", "count"], dtype="float64")

    return run


def record(folder, columns, stamp=0, sweeps=1, epoch=EPOCH, **covered):
    with new_bag(folder / "drive") as bag:
        bag.epoch = epoch
        drive(bag, **covered)
        for _ in range(sweeps):
            bag.cloud("/points", START + stamp, sweep(START, **columns))


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_driver_s_times(replay, tmp_path, capsys, driver):
    record(tmp_path, *DRIVERS[driver])
    assert_posts(replay("deskew=true")["max"])
    said = capsys.readouterr().err
    assert "not on its stamp's clock" in said if driver.startswith(("own", "tai")) else not said


@pytest.mark.parametrize("columns", [OUSTER, {"timestamp": START + OFFSETS}])
def test_a_simulator_s_clock_that_starts_at_zero(replay, tmp_path, columns):
    record(tmp_path, columns, epoch=0)
    assert_posts(replay("deskew=true")["max"])


def test_the_field_and_the_stamp_s_place_can_be_given(replay, tmp_path):
    record(tmp_path, {"t": np.ones(len(OFFSETS), "u4"), "ticks": OFFSETS + 4000}, PERIOD)
    assert_posts(replay("deskew=true", "time_field=ticks", "stamp_at=end")["max"])


@pytest.mark.parametrize("covered", [{"last": 0.97}, {"first": 1.0}])
def test_tf_that_covers_only_a_part_of_the_sweep(replay, tmp_path, capsys, covered):
    record(tmp_path, OUSTER, **covered)
    assert_posts(replay("deskew=true")["max"])
    assert "extrapolated TF for 1 sweeps" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("columns", "arguments", "says"),
    [
        (OUSTER, [], "in 't'; unless it is deskewed already, set deskew=true"),
        ({"ring": np.ones(len(OFFSETS), "u2")}, [], None),
        ({"ring": np.ones(len(OFFSETS), "u2")}, ["deskew=true"], "only x, y, z, ring;"),
        (OUSTER, ["deskew=true", "time_field=when"], "no field 'when', only x, y, z, t;"),
        ({"t": np.zeros(len(OFFSETS), "u4")}, ["deskew=true"], "gives every point one time"),
        (
            {"t": (OFFSETS + 3e6).astype("f4") + (OFFSETS > 0.05) / np.float32(4)},
            ["deskew=true"],
            "too coarse",
        ),
        ({"t": OFFSETS * 1e12}, ["deskew=true"], "in any unit"),
    ],
)
def test_a_cloud_that_is_not_deskewed_has_its_stamp_s_pose(
    replay, tmp_path, capsys, columns, arguments, says
):
    record(tmp_path, columns, sweeps=3)
    grid, (place, turn) = replay(*arguments), motion_at(START)
    seen = np.column_stack([sweep(START)[name] for name in "xyz"]).astype(float)
    want = model.rasterize(turn.apply(seen) + place, resolution=0.5, bounds=(-10, -10, 10, 10)).layers
    np.testing.assert_allclose(grid["max"], want["max"], atol=1e-5)
    said = capsys.readouterr().err.splitlines()
    assert [says in line for line in said] == [True] * bool(says)


def real_message(clouds, lidar):
    """The message, and from its records each point's seconds after the stamp."""
    if lidar == "ouster":
        with zstandard.open(clouds / "labelled/ouster-ros1.pointcloud2.zst") as file:
            message = get_typestore(Stores.ROS1_NOETIC).deserialize_ros1(file.read(), CLOUD)
        return message, lambda points: points["t"] / 1e9
    if lidar == "luminar":  # This sweep crosses a whole second.
        with AnyReader([clouds / "labelled/luminar-ros1.bag"]) as reader:
            raw = next(raw for each, _, raw in reader.messages() if each.msgtype == CLOUD)
            message = reader.deserialize(raw, CLOUD)
        return (
            message,
            lambda points: points["time_sec"] - 1583971570.0 + points["time_nsec"] / 1e9 - 0.015299642,
        )
    message = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr(
        (clouds / "ros2-lidar.cdr").read_bytes(), CLOUD
    )
    return message, lambda points: points["timestamp"] - 1714506077.250967979


@pytest.mark.parametrize("lidar", ["ouster", "luminar", "absolute seconds"])
def test_real_sweeps(replay, tmp_path, clouds, lidar):
    message, times_of = real_message(clouds, lidar)
    stamp, path = message.header.stamp, tmp_path / "drive.mcap"
    with new_bag(path, "ros1 mcap") as bag:
        bag.epoch = stamp.sec
        message.header = bag.header(stamp.nanosec / 1e9, "lidar")
        bag.write("/points", 0, message)
        for seconds in np.arange(-0.2, 0.2, 0.01):
            bag.transform("/tf", stamp.nanosec / 1e9 + seconds, "odom", "lidar", *motion_at(seconds))
    layout = {each.name: (cloud_files.ROS_TYPES[each.datatype], each.offset) for each in message.fields}
    points = np.ndarray(message.height * message.width, layout, message.data, 0, message.point_step)
    seen = np.column_stack([points[name] for name in "xyz"]).astype(float)
    real = np.linalg.norm(seen, axis=1) >= 0.1
    places, turns = motion_at(times_of(points)[real])
    want = model.rasterize(
        turns.apply(seen[real]) + places, resolution=1, bounds=(-260, -260, 260, 260)
    ).layers

    def wrong(grid):
        return (~np.isclose(grid["max"], want["max"], atol=1e-4, equal_nan=True)).sum()

    # A point within microns of a cell's edge may fall on either side.
    assert wrong(replay("deskew=true", *WIDE, path=path)) <= 2 < 20 < wrong(replay(*WIDE, path=path))


def test_the_luminar_bag_as_it_is(replay, clouds, capsys):
    still = {"path": clouds / "labelled/luminar-ros1.bag"}
    plain = replay("--frame", "luminar_lidar", *WIDE, **still)
    assert capsys.readouterr().err.count("deskew=true") == 1
    np.testing.assert_array_equal(
        replay("--frame", "luminar_lidar", "deskew=true", *WIDE, **still).array, plain.array
    )
    assert not capsys.readouterr().err


@pytest.mark.parametrize("form", [{"ros": 1}, {"order": ">"}, {"height": 4, "padding": 7}])
def test_times_are_found_in_any_form_of_message(form):
    message = cloud_files.pointcloud2(sweep(0, time=(OFFSETS - PERIOD).astype("f4")), **form)
    timing = Deskewer(True, pytest.fail).read(message, "lidar", 50, None, cdr="ros" not in form).timing
    assert (timing.start, timing.end) == pytest.approx((49.9, 50))
    for size in (0, 20, 60, len(message) // 2):
        assert (
            not Deskewer(True, pytest.fail).read(message[:size], "lidar", 50, None, "ros" not in form).timing
        )


def matrix_at(seconds):
    place, turn = motion_at(seconds)
    return np.vstack([np.column_stack([turn.as_matrix(), place]), [0, 0, 0, 1]])


POSES = {"pose": pose_at(START), "end_pose": pose_at(START + PERIOD)}
DATES, ENDS = ABSOLUTE.astype("M8[ns]"), ABSOLUTE[[0, -1]]
ROWS = np.column_stack([*(sweep(START)[name] for name in "xyz"), HEIGHTS.ravel(), ABSOLUTE / 1e9])
TABLE = pandas.DataFrame(sweep(START, timestamp=DATES))
ZONED = TABLE.assign(timestamp=TABLE["timestamp"].dt.tz_localize("Etc/GMT-2"))
INPUTS = {
    "4x4": (sweep(START, **OUSTER), {"end_pose": matrix_at(START + PERIOD)}),
    "3x4 lists": (sweep(START, **OUSTER), {"end_pose": matrix_at(START + PERIOD)[:3].tolist()}),
    "text": (sweep(START, **OUSTER), {"end_pose": ",".join(map(str, POSES["end_pose"])), "span": "0,1e8"}),
    "int64 span": (sweep(START, when=ABSOLUTE), {"time": "when", "span": ENDS}),
    "float64 span": (sweep(START, time=ABSOLUTE * 1.0), {"span": tuple(ENDS * 1.0)}),
    "named columns": (ROWS, {"fields": "x,y,z,intensity,t", "span": ENDS / 1e9}),
    "unnamed columns": (ROWS, {"time": "column5"}),
    "masked": (np.ma.array(sweep(START, **OUSTER)), {}),
    "dates": (sweep(START, t=DATES), {"span": DATES[[0, -1]].astype("M8[ms]")}),
    "durations": (
        sweep(START, t=NANOSECONDS.astype("m8[ns]")),
        {"span": (timedelta(0), timedelta(seconds=PERIOD))},
    ),
    "table": (TABLE, {}),
    "table with a time zone": (ZONED, {"span": (ZONED["timestamp"].min(), ZONED["timestamp"].max())}),
}


@pytest.mark.parametrize("form", INPUTS)
def test_the_client_keeps_the_times_of_any_input(daemon, form):
    points, options = INPUTS[form]
    assert_posts(Client(daemon.url).rasterize(points, **GRID, **{**POSES, **options})["max"])


def test_times_through_shared_memory(daemon):
    client, points = Client(daemon.url), np.tile(sweep(START, timestamp=ABSOLUTE), 4)
    lent = client.empty(len(points), points.dtype)
    lent[:] = points
    assert client.is_shared(lent)
    for each in (lent, points):
        assert_posts(client.map(fresh_name(), **GRID).add(each, layers="max", span=ENDS, **POSES)["max"])
    with pytest.raises(DaemonError, match=r"x,? y,? z"):
        client.rasterize(lent[["x", "y", "z"]], **POSES)


def test_a_batch_s_answer_tells_its_alignment(daemon):
    client, level = Client(daemon.url), [0, 0, 0, 1]
    floor = np.column_stack([*np.indices((160, 160)).reshape(2, -1) * 0.05 - 3.975, np.full(160**2, -0.6)])
    site = client.map(fresh_name(), size=(80, 80), align=True)
    first = site.add(floor, pose=[0, 0, 0.6, *level], stamp=0).alignment
    assert not first["corrected"]
    assert first["reason"]
    second = site.add(floor, layers="elevation", pose=[0, 0, 0.62, *level], stamp=0.1).alignment
    assert second["corrected"]
    assert abs(second["height"]) == pytest.approx(0.02, abs=0.005)
    assert site.cells().alignment is None
    assert client.map(fresh_name(), align=False).add(floor, pose=[0, 0, 0.6, *level]).alignment is None
