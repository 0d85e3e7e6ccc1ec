"""The ROS 2 node, built by colcon, on a real graph of rclpy and Fast DDS that keeps to this host."""

import itertools
import json
import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from rosbags.typesys import Stores, get_typestore

from harness import ROOT, cloud_files, depth, model, turning
from harness.clients import free_address
from harness.maps import Map
from harness.operating import eventually

ROS = Path(os.environ.get("GRIDMAPD_ROS") or ROOT / ".deps/ros")
LEVEL, LEFT = [0, 0, 0, 1], [0, 0, 0.5**0.5, 0.5**0.5]
POINT = [[1.1, 0.1, 0]]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The installed package's prefix."""
    if not (ROS / "installed.txt").is_file():
        pytest.skip(f"NO ROS 2: run tests/ros/install.sh {ROS}")
    workspace = tmp_path_factory.mktemp("workspace")
    shutil.copytree(ROOT / "clients/ros", workspace / "src")
    env = {**os.environ, "COLCON_HOME": str(workspace)}
    subprocess.run([ROS / "bin/colcon", "build", "--paths", "src"], cwd=workspace, env=env, check=True)
    return workspace / "install/gridmapd_ros"


class Graph:
    def __init__(self, stack, package, folder):
        self.stack, self.package, self.log_path = stack, package, folder / "node.log"
        modules = [ROOT / "clients/python", *package.glob("lib/python*/site-packages")]
        self.env = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(map(str, modules)),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            "ROS_DOMAIN_ID": str(30 + os.getpid() % 60),
            "ROS_HOME": str(folder),
        }
        command = [ROS / "bin/python", ROOT / "tests/ros/robot.py"]
        self.robot = self.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        stack.callback(self.robot.communicate, timeout=30)  # Killed, it would leave files in /dev/shm.
        self.clock = itertools.count(100)

    def start(self, command, **more):
        process = self.stack.enter_context(subprocess.Popen(command, env=self.env, **more))
        self.stack.callback(process.kill)
        return process

    def launch(self, url, topic="/lidar", **parameters):
        """As the launch file says to."""
        node = ElementTree.parse(self.package / "share/gridmapd_ros/launch/mapper.launch.xml").find("node")
        command = [self.package / "lib" / node.get("pkg") / node.get("exec"), "--ros-args"]
        command += ["-r", f"__node:={node.get('name')}", "-r", f"{node.find('remap').get('from')}:={topic}"]
        (self.log_path.parent / "own.yaml").write_text(
            json.dumps({"/**": {"ros__parameters": {"url": url, **parameters}}})
        )
        for file in (
            self.package / "share/gridmapd_ros/config/mapper.yaml",
            self.log_path.parent / "own.yaml",
        ):
            command += ["--params-file", file]
        self.node = self.start(command, stderr=self.stack.enter_context(self.log_path.open("wb")))
        if topic != "/wrong":
            eventually(lambda: self.call("is_heard"), explain=self.log_path.read_text)

    def call(self, *words):
        print(json.dumps(words), file=self.robot.stdin, flush=True)
        return json.loads(self.robot.stdout.readline())

    def sweep_until(self, look, rows=POINT, frame="odom"):
        """A lidar keeps turning, and best effort may lose a sweep."""
        return eventually(
            lambda: self.call("sweep", rows, next(self.clock), frame) or look(),
            explain=self.log_path.read_text,
        )

    def says(self, text):
        return lambda: text in self.log_path.read_text()

    def stop(self):
        self.node.send_signal(signal.SIGINT)
        assert self.node.wait(30) == 0, self.log_path.read_text()
        assert "Traceback" not in self.log_path.read_text()


@pytest.fixture
def graph(package, tmp_path):
    with ExitStack() as stack:
        yield Graph(stack, package, tmp_path)


def grid_map_at(message, layer, x, y):
    """As grid_map reads it: index 0,0 is the corner of greatest x and y, and the matrix is by columns."""
    info, matrix = message["info"], message["data"][message["layers"].index(layer)]
    columns, rows = matrix["layout"]["dim"]
    assert (columns["label"], rows["label"]) == ("column_index", "row_index")
    row = int((info["pose"]["position"]["x"] + info["length_x"] / 2 - x) / info["resolution"])
    column = int((info["pose"]["position"]["y"] + info["length_y"] / 2 - y) / info["resolution"])
    return np.reshape(matrix["data"], (rows["size"], columns["size"]), order="F")[row, column]


def occupancy_at(message, x, y):
    info, corner = message["info"], message["info"]["origin"]["position"]
    col, row = int((x - corner["x"]) / info["resolution"]), int((y - corner["y"]) / info["resolution"])
    return message["data"][row * info["width"] + col]


def test_a_scene_comes_out_where_it_is_in_both_messages(graph, start_daemon):
    # A floor with a pillar, seen from a lidar 1 m over a robot that stands at 10,20 and faces +y.
    floor = [[x, y, 0] for x in np.arange(8.05, 13, 0.1) for y in np.arange(19.05, 22, 0.1)]
    pillar = [[12.1, 21.1, z] for z in np.arange(0, 0.81, 0.05)]
    seen = [[y - 20, 10 - x, z - 1] for x, y, z in floor + pillar] + [[0, 0, 0]] * 50
    options = ["resolution=0.2", "size=40x30", "follow=true"]
    graph.call("transform", "base", "lidar", [0, 0, 1, *LEVEL])
    graph.launch(start_daemon().url, map_options=options, layers=["elevation", "max"], transform_timeout=5.0)

    def published():
        # The sweep comes first, and halfway between two poses.
        now = next(graph.clock)
        graph.call("sweep", seen, now + 0.25)
        graph.call("transform", "odom", "base", [9, 20, 0, *LEFT], now)
        graph.call("transform", "odom", "base", [11, 20, 0, *LEFT], now + 0.5)
        both = [graph.call("newest", name) for name in ("grid_map", "occupancy")]
        return all(both) and both

    layers, occupancy = eventually(published, explain=graph.log_path.read_text)
    assert layers["header"]["frame_id"] == occupancy["header"]["frame_id"] == "odom"
    assert layers["header"]["stamp"]["nanosec"] == 250_000_000
    assert layers["info"]["pose"]["position"] == pytest.approx({"x": 10, "y": 20, "z": 0})
    assert grid_map_at(layers, "max", 12.1, 21.1) == pytest.approx(0.8, abs=1e-5)
    assert grid_map_at(layers, "elevation", 8.5, 19.5) == pytest.approx(0, abs=1e-5)
    assert np.isnan(grid_map_at(layers, "elevation", 7.5, 18.5))
    assert np.nanmax(layers["data"][1]["data"]) < 0.9, "a no-return point stands where the lidar is"
    places = (12.1, 21.1), (9, 20), (7, 18), (12.1, 19.5)
    assert [occupancy_at(occupancy, *place) for place in places] == [100, 0, -1, 0]
    graph.stop()


def test_a_lidar_and_a_camera_feed_one_map_which_goes_stale_without_either(graph, start_daemon, tmp_path):
    # The camera sees a crate to the east, and the lidar a floor to the west.
    lens = (140, 140, 80, 60)
    np.save(tmp_path / "frame.npy", depth.view(depth.looking_east(down=0), lens, (120, 160)))
    floor = [[x, y, 0] for x in np.arange(-2.95, -1, 0.1) for y in np.arange(-0.95, 1, 0.1)]
    graph.call("transform", "odom", "optical", [0, 0, 1, -0.5, 0.5, -0.5, 0.5])
    front = {"type": "depth", "topic": "/camera/image_rect", "options": ["max_range=3.5"]}
    options = ["size=100x60", "robot_radius=0.25"]
    graph.launch(
        start_daemon().url, sensors=["points", "front"], front=front, map_options=options, stale_after=1
    )

    def look(intrinsics=lens):
        graph.call("look", str(tmp_path / "frame.npy"), next(graph.clock), intrinsics)

    def shown():
        """At the crate, beside it, on the camera's floor, on the lidar's, and past the camera's max_range."""
        places = (2.05, 0.05), (2.05, 0.45), (2.55, 1.25), (-2.05, 0.05), (4.05, 1.55)
        both = [graph.call("newest", name) for name in ("occupancy", "cost")]
        return all(both) and [[occupancy_at(message, *place) for place in places] for message in both]

    fresh, stale = [[100, -1, 0, 0, -1], [100, 99, 0, 0, -1]], [[100, -1, -1, -1, -1], [100, 99, -1, -1, -1]]
    complaint = graph.says("no CameraInfo has come on /camera/camera_info")
    graph.sweep_until(lambda: look(None) or complaint(), floor)
    graph.sweep_until(lambda: look() or shown() == fresh, floor)
    graph.sweep_until(lambda: shown() == stale, floor)
    eventually(graph.says("no sweep of /camera/image_rect has reached the map for 1 s"))
    graph.sweep_until(lambda: look() or shown() == fresh, floor)
    eventually(lambda: shown() == stale)
    layers = graph.call("newest", "grid_map")
    assert grid_map_at(layers, "elevation", -2.05, 0.05) == 0
    assert np.isnan(grid_map_at(layers, "traversability", -2.05, 0.05))
    graph.stop()


def test_a_real_lidar_s_message(graph, start_daemon, clouds):
    path, daemon = clouds / "ros2-lidar.cdr", start_daemon()
    message = get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr(
        path.read_bytes(), "sensor_msgs/msg/PointCloud2"
    )
    assert [(field.name, field.offset) for field in message.fields[:3]] == [("x", 0), ("y", 4), ("z", 8)]
    points = message.data.reshape(-1, message.point_step)[:, :12].copy().view("<f4")
    graph.launch(daemon.url, map_frame=message.header.frame_id, map_options=["size=200x100"], layers=["max"])
    layers = eventually(
        lambda: graph.call("play", str(path)) or graph.call("newest", "grid_map"),
        explain=graph.log_path.read_text,
    )
    want = model.rasterize(points, size="200x100", min_range=0.1).layers["max"]
    assert np.isfinite(want).sum() > 1000
    np.testing.assert_array_equal(layers["data"][0]["data"], want.ravel()[::-1])
    graph.stop()


def test_the_node_deskews_when_asked(graph, start_daemon, tmp_path):
    # As Velodyne's driver has it: the stamp, which is 1700000000 here, is the sweep's end.
    points = turning.sweep(-turning.PERIOD, time=(turning.OFFSETS - turning.PERIOD).astype("f4"))
    (tmp_path / "sweep").write_bytes(cloud_files.pointcloud2(points))
    options = [f"{name}={value}" for name, value in turning.GRID.items()]
    graph.launch(
        start_daemon().url,
        "/recorded",
        deskew=True,
        reliable=True,
        map_options=options,
        layers=["max"],
        transform_timeout=60.0,
    )
    graph.call("play", str(tmp_path / "sweep"), True)
    for seconds in (-0.25, 0.25):
        graph.call("transform", "odom", "lidar", turning.pose_at(seconds), 1_700_000_000 + seconds)
    layers = eventually(lambda: graph.call("newest", "grid_map"), explain=graph.log_path.read_text)
    turning.assert_posts(np.reshape(layers["data"][0]["data"][::-1], (40, 40)))
    graph.stop()


def test_large_sweeps_all_arrive_if_reliable(graph, start_daemon, tmp_path):
    daemon, points = start_daemon(), cloud_files.sample(100_000)
    (tmp_path / "large").write_bytes(cloud_files.pointcloud2(points))
    frame = (
        get_typestore(Stores.ROS2_HUMBLE)
        .deserialize_cdr((tmp_path / "large").read_bytes(), "sensor_msgs/msg/PointCloud2")
        .header.frame_id
    )
    graph.launch(daemon.url, "/recorded", reliable=True, queue_size=5, map_frame=frame, timeout=60.0)
    for _ in range(5):
        graph.call("play", str(tmp_path / "large"), True)
    eventually(
        lambda: daemon.get("/v1/maps/robot").json().get("version") == 5, explain=graph.log_path.read_text
    )
    graph.stop()


def test_a_missing_transform_is_named_with_its_fix(graph, start_daemon):
    graph.launch(start_daemon().url, transform_timeout=0.0)
    graph.call("transform", "odom", "base", [0, 0, 0, *LEVEL])
    graph.sweep_until(graph.says("--child-frame-id lidar`, where PARENT is one of base, odom"), frame="lidar")
    assert graph.says("no transform from 'lidar' to 'odom'")()
    graph.call("transform", "base", "lidar", [0, 0, 1, *LEVEL])
    graph.sweep_until(graph.says("fusing again"), frame="lidar")
    graph.sweep_until(graph.says("no point of a sweep reached the map (1 received"), [[900, 0, 0]], "lidar")
    graph.stop()


def test_silence_on_the_topic_is_explained(graph):
    graph.launch("unix:/nonexistent", topic="/wrong")
    eventually(
        graph.says("on /wrong for 5 s; clouds are published on /lidar, /recorded;"),
        explain=graph.log_path.read_text,
    )
    graph.stop()


def test_it_drops_old_sweeps_while_the_daemon_is_slow_or_away_and_recovers(graph, start_daemon):
    address = free_address()
    graph.launch(address, map_options=["size=40x40"], layers=["max"], timeout=30.0)
    graph.sweep_until(graph.says(f"cannot reach gridmapd at {address}"))
    daemon = start_daemon(listen=address)
    graph.sweep_until(graph.says("fusing again"))

    site = Map(daemon, "robot")
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)
    try:
        sent = itertools.count()
        graph.sweep_until(lambda: next(sent) >= 30 and graph.says("which is slow")(), [[-1.05, 0.05, 0]])
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    graph.sweep_until(lambda: np.nanmax(site.layer("max")) == 1, [[0.5, 0.5, 1]])
    # Of over 30: the one in flight, the queue's two, the five that DDS holds, and any on their way to it.
    assert site.get("/cell", at="-1.05,0.05", layers="count")["layers"]["count"] <= 20

    daemon.kill()
    start_daemon(listen=address)
    graph.sweep_until(
        lambda: 2 in (graph.call("newest", "grid_map") or {"data": [{"data": []}]})["data"][0]["data"],
        [[1, 1, 2]],
    )
    graph.stop()
