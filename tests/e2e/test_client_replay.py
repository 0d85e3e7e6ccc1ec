"""gridmapd-replay, on recordings that rosbags writes. SciPy gives the poses to expect."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation, Slerp

from gridmapd import Client
from gridmapd.frames import Frames, NoTransform
from gridmapd.replay.command import main
from harness import model, workloads
from harness.clients import fresh_name

SWEEPS = [workloads.scatter(2000, seed=seed) for seed in range(3)]
MOUNT = np.array([0.3, 0, 0.5]), Rotation.from_euler("xz", [0.1, 2])
# The robot's pose is recorded at whole seconds, and a sweep comes a quarter of a second later.
PLACES = np.array([[0, 0, 0], [1, 0.5, 0], [2, 0, 0.1], [2, -1, 0]])
TURNS = Rotation.from_euler("zy", [[0, 0], [1, 0.1], [3, 0], [-2.5, 0]])
OPTIONS = ["resolution=0.5", "bounds=-10,-10,10,10"]


class Bag:
    def __init__(self, writer, ros):
        self.writer, self.ros, self.connections = writer, ros, {}
        self.store = get_typestore(Stores.ROS1_NOETIC if ros == 1 else Stores.ROS2_HUMBLE)
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            text = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))

    def new(self, kind, *members):
        return self.store.types[kind.replace("/", "/msg/")](*members)

    def header(self, seconds, frame):
        stamp = self.new("builtin_interfaces/Time", 100 + int(seconds), int(seconds % 1 * 1e9))
        return self.new("std_msgs/Header", *[0][: self.ros == 1], stamp, frame)

    def write(self, topic, seconds, message):
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        serialize = self.store.serialize_ros1 if self.ros == 1 else self.store.serialize_cdr
        self.writer.write(self.connections[topic], int((100 + seconds) * 1e9), serialize(message, kind))

    def transform(self, topic, seconds, parent, child, place, turn):
        parts = (
            self.new("geometry_msgs/Vector3", *place),
            self.new("geometry_msgs/Quaternion", *turn.as_quat()),
        )
        pose = self.new("geometry_msgs/Transform", *parts)
        stamped = self.new("geometry_msgs/TransformStamped", self.header(seconds, parent), child, pose)
        self.write(topic, seconds, self.new("tf2_msgs/TFMessage", [stamped]))

    def odometry(self, seconds, place, turn):
        parts = self.new("geometry_msgs/Point", *place), self.new("geometry_msgs/Quaternion", *turn.as_quat())
        pose = self.new(
            "geometry_msgs/PoseWithCovariance", self.new("geometry_msgs/Pose", *parts), np.zeros(36)
        )
        zero = self.new("geometry_msgs/Vector3", 0, 0, 0)
        twist = self.new(
            "geometry_msgs/TwistWithCovariance", self.new("geometry_msgs/Twist", zero, zero), np.zeros(36)
        )
        self.write(
            "/odom", seconds, self.new("nav_msgs/Odometry", self.header(seconds, "odom"), "base", pose, twist)
        )

    def cloud(self, topic, seconds, points):
        points = np.vstack([points, np.zeros((5, 4), np.float32)])  # No returns.
        names = enumerate(["x", "y", "z", "intensity"])
        fields = [self.new("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in names]
        layout = 1, len(points), fields, False, 16, points.nbytes, points.view(np.uint8).ravel(), True
        self.write(
            topic, seconds, self.new("sensor_msgs/PointCloud2", self.header(seconds, "lidar"), *layout)
        )


@contextmanager
def recording(path, kind="sqlite", poses="tf", mounted=True):
    plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    with (
        rosbag1.Writer(path)
        if kind == "ros1"
        else rosbag2.Writer(path, version=8, storage_plugin=plugin) as writer
    ):
        bag = Bag(writer, 1 if kind == "ros1" else 2)
        if mounted:
            bag.transform("/tf_static", 0, "base", "lidar", *MOUNT)
        for second, place in enumerate(PLACES):
            if poses == "tf":
                bag.transform("/tf", second, "/odom", "base", place, TURNS[second])
            elif poses:
                bag.odometry(second, place, TURNS[second])
            if second < len(SWEEPS):
                bag.cloud("/points", second + 0.25, SWEEPS[second])
        yield bag


def placed(index):
    turn = Slerp(range(len(PLACES)), TURNS)(index + 0.25)
    on_robot = MOUNT[1].apply(SWEEPS[index][:, :3].astype(float)) + MOUNT[0]
    return turn.apply(on_robot) + 0.75 * PLACES[index] + 0.25 * PLACES[index + 1]


@pytest.fixture
def replay(daemon):
    name = fresh_name()

    def run(path, *arguments):
        return main([str(path), name, "--url", daemon.url, *OPTIONS, *map(str, arguments)])

    def holds(clouds):
        want = model.rasterize(np.vstack(clouds), resolution=0.5, bounds=(-10, -10, 10, 10)).layers
        grid = Client(daemon.url).map(name).cells(dtype="float64")
        np.testing.assert_array_equal(grid["count"], want["count"])
        np.testing.assert_allclose(grid["max"], want["max"], atol=1e-6)

    run.holds = holds
    return run


@pytest.mark.parametrize("poses", ["tf", "odometry"])
@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap"])
def test_a_bag_s_sweeps_land_where_the_robot_was(replay, tmp_path, capsys, kind, poses):
    path = tmp_path / ("drive.bag" if kind == "ros1" else "drive")
    with recording(path, kind, poses):
        pass
    if kind == "mcap":
        path = next(path.glob("*.mcap")).rename(tmp_path / "alone.mcap")
    assert replay(path, "-o", tmp_path / "map.png") == 0
    replay.holds([placed(i) for i in range(3)])
    assert "3/3" in capsys.readouterr().err
    assert Image.open(tmp_path / "map.png").size == (40, 40)


@pytest.mark.parametrize(("options", "binned"), [([], 3), (["preset=car"], 2), (["min_range=0"], 4)])
def test_the_map_s_min_range_beats_the_default(replay, tmp_path, capsys, options, binned):
    np.array([[x, 0, 0, 0] for x in (0, 1, 2, 4)], "f4").tofile(tmp_path / "000000.bin")
    (tmp_path / "poses.txt").write_text("1 0 0 0 0 1 0 0 0 0 1 0")
    assert replay(tmp_path, *options) == 0
    assert f" {binned} points binned" in capsys.readouterr().out


def test_a_sweep_with_no_pose_is_skipped_with_the_reason(replay, tmp_path, capsys):
    with recording(tmp_path / "drive") as bag:
        bag.cloud("/points", 5, SWEEPS[0])
    assert replay(tmp_path / "drive") == 0
    replay.holds([placed(i) for i in range(3)])
    assert "2.000 s after its newest transform from 'base' to 'odom'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("made", "arguments", "says"),
    [
        ({"mounted": False}, ["--frame", "odom"], "--child-frame-id lidar"),
        ({"poses": None}, [], "--frame base"),
        ({}, ["--frame", "map"], "no transform names 'map'; map in one of the frames base, lidar, odom"),
        ({}, ["--topic", "/scan"], "--topic: /points"),
        ({}, ["resolutoin=1"], "did you mean"),
    ],
)
def test_a_replay_that_cannot_work_says_why(replay, tmp_path, capsys, made, arguments, says):
    with recording(tmp_path / "drive", **made):
        pass
    assert replay(tmp_path / "drive", *arguments) == 1
    assert says in capsys.readouterr().err


@pytest.mark.parametrize("name", ["junk.bag", "junk.mcap", "junk.txt"])
def test_what_is_no_bag(replay, tmp_path, capsys, name):
    (tmp_path / name).write_bytes(bytes(range(256)))
    assert replay(tmp_path / name) == 1
    assert name in capsys.readouterr().err


def test_kitti_s_camera_poses_become_the_lidar_s(replay, tmp_path, capsys):
    sequence = tmp_path / "sequences/04"
    (sequence / "velodyne").mkdir(parents=True)
    for number in (0, 2):
        SWEEPS[number].tofile(sequence / f"velodyne/{number:06}.bin")
    (sequence / "calib.txt").write_text("P0: 1 2 3\nTr: 0 -1 0 0 0 0 -1 0 1 0 0 0\n")
    assert replay(sequence) == 1
    assert "--poses" in capsys.readouterr().err
    # The camera goes ahead along its z, and then has turned right, about its y that points down.
    (tmp_path / "poses").mkdir()
    poses = ["1 0 0 0 0 1 0 0 0 0 1 0", "1 0 0 0 0 1 0 0 0 0 1 1", "0 0 1 0 0 1 0 0 -1 0 0 2"]
    (tmp_path / "poses/04.txt").write_text("\n".join(poses))
    assert replay(sequence) == 0
    x, y, z = SWEEPS[2][:, :3].astype(float).T
    replay.holds([SWEEPS[0][:, :3], np.column_stack([y + 2, -x, z])])


def test_frames_across_branches_and_after_a_jump_back_in_time():
    frames, level = Frames(history=10), [0, 0, 0, 1]
    frames.set("base", "left", np.array([0, 1, 0, 0, 0, 1, 0.0]), None)
    frames.set("base", "front", np.array([2, 0, 0, *level], float), None)
    frames.set("odom", "base", np.array([7, 0, 0, *level], float), 100)
    np.testing.assert_allclose(frames.lookup("left", "front", 0) @ [0, 0, 0, 1], [-2, 1, 0, 1])
    frames.set("odom", "base", np.array([9, 0, 0, *level], float), 111)
    with pytest.raises(NoTransform, match="before its oldest"):
        frames.lookup("odom", "front", 100)
    frames.set("odom", "base", np.array([1, 0, 0, *level], float), 5)
    assert frames.lookup("odom", "front", 5)[0, 3] == 3
