"""gridmapd-replay, on recordings that rosbags writes. SciPy gives the poses to expect."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation, Slerp

from gridmapd import Client
from gridmapd.frames import Frames, NoTransform
from gridmapd.replay.command import main
from harness import model, workloads
from harness.bags import new_bag
from harness.clients import fresh_name

SWEEPS = [workloads.scatter(2000, seed=seed) for seed in range(3)]
MOUNT = np.array([0.3, 0, 0.5]), Rotation.from_euler("xz", [0.1, 2])
# The robot's pose is recorded at whole seconds, and a sweep comes a quarter of a second later.
PLACES = np.array([[0, 0, 0], [1, 0.5, 0], [2, 0, 0.1], [2, -1, 0]])
TURNS = Rotation.from_euler("zy", [[0, 0], [1, 0.1], [3, 0], [-2.5, 0]])
OPTIONS = ["resolution=0.5", "bounds=-10,-10,10,10"]


@contextmanager
def recording(path, kind="sqlite", poses="tf", mounted=True):
    with new_bag(path, kind) as bag:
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
@pytest.mark.parametrize("kind", ["ros1", "sqlite", "mcap", "ros1 mcap", "ros1 mcap with no index"])
def test_a_bag_s_sweeps_land_where_the_robot_was(replay, tmp_path, capsys, kind, poses):
    path = tmp_path / ("drive.bag" if kind == "ros1" else "drive.mcap" if "ros1" in kind else "drive")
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
        ({}, ["--tf", "/r2/tf"], "--tf among them: /tf, /tf_static"),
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


def test_an_mcap_that_was_cut_short(replay, tmp_path, capsys):
    path = tmp_path / "drive.mcap"
    with recording(path, "ros1 mcap"):
        pass
    whole = path.read_bytes()
    for size in (30, len(whole) // 2, len(whole) - 20):
        path.write_bytes(whole[:size])
        assert replay(path) == 1
        assert "mcap recover" in capsys.readouterr().err


def add_robot(bag, topic, child="base", shift=0):
    for second, place in enumerate(PLACES):
        bag.transform(topic, second, "odom", child, np.add(place, shift), TURNS[second])


@pytest.mark.parametrize("mounts", ["/r1/tf_static", "/tf_static"])
def test_two_robots_with_the_same_frames(replay, tmp_path, capsys, mounts):
    with recording(tmp_path / "drive", poses=None, mounted=False) as bag:
        bag.transform(mounts, 0, "base", "lidar", *MOUNT)
        bag.transform("/r2/tf_static", 0, "base", "lidar", [0, 0, 2], MOUNT[1])
        add_robot(bag, "/r1/tf")
        add_robot(bag, "/r2/tf", shift=3)
        add_robot(bag, "/r3/tf", "cart")
    assert replay(tmp_path / "drive") == 1
    said = capsys.readouterr().err
    assert all(text in said for text in (mounts, "'base' and 'lidar'", "--tf /r1/tf or --tf /r2/tf"))
    assert "r3" not in said
    assert replay(tmp_path / "drive", "--tf", "/r1/tf") == 0
    replay.holds([placed(i) for i in range(3)])


def test_topics_that_agree_or_differ_elsewhere_are_mixed(replay, tmp_path):
    with recording(tmp_path / "drive", poses=None) as bag:
        add_robot(bag, "/r1/tf")
        add_robot(bag, "/relay/tf")
        add_robot(bag, "/r2/tf", "cart", 1)
        add_robot(bag, "/r3/tf", "cart", 2)
    assert replay(tmp_path / "drive") == 0
    replay.holds([placed(i) for i in range(3)])


@pytest.mark.parametrize("back", [3, 100])
def test_stamps_that_jump_back_keep_their_own_poses(replay, tmp_path, capsys, back):
    with recording(tmp_path / "drive") as bag:
        bag.logged_late = back + 5  # The recorder's own clock goes on.
        for second in (3, 4):
            bag.transform("/tf", second - back - 0.1, "odom", "base", [1, 2, 0], Rotation.identity())
        bag.cloud("/points", 3.25 - back, SWEEPS[0])
    assert replay(tmp_path / "drive") == 0
    on_robot = MOUNT[1].apply(SWEEPS[0][:, :3].astype(float)) + MOUNT[0]
    replay.holds([*map(placed, range(3)), np.add(on_robot, [1, 2, 0])])


@pytest.mark.parametrize("camera", [False, True])
def test_kitti_without_calibration_warns_of_a_camera_s_poses(replay, tmp_path, capsys, clouds, camera):
    poses = np.loadtxt(clouds / "labelled/kitti-poses.txt").reshape(-1, 3, 4)
    if camera:
        axes = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
        poses = axes[:3, :3] @ poses @ axes.T
    np.savetxt(tmp_path / "poses.txt", poses.reshape(-1, 12))
    SWEEPS[0].tofile(tmp_path / "000009.bin")
    assert replay(tmp_path) == 0
    assert ("move along z" in capsys.readouterr().err) == camera
    replay.holds([SWEEPS[0][:, :3] @ poses[9, :, :3].T + poses[9, :, 3]])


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
