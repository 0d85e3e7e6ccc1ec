"""The ROS node's worker without ROS: several sensors, CameraInfo, stale maps, and what Nav2 is given."""

import signal
import sys
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from gridmapd import Client
from harness import ROOT, cloud_files, depth
from harness.clients import fresh_name
from harness.operating import eventually

sys.path.append(str(ROOT / "clients/ros"))
from gridmapd_ros.camera import NoIntrinsics, intrinsics_of
from gridmapd_ros.costs import PUBLISHED
from gridmapd_ros.mapper import Mapper
from gridmapd_ros.settings import Settings
from gridmapd_ros.sweep import Sweep

pytestmark = pytest.mark.filterwarnings("ignore::gridmapd.CloudWarning")  # As the node does.
LENS, SHAPE = (140, 141, 80, 60), (120, 160)
FRAME = depth.view(depth.looking_east(down=0), LENS, SHAPE)
CRATE, FLOOR = (30, 70), (42, 75)  # Rows and columns.


def camera_info(width=160, height=120, binning=0, roi=(0, 0, 0, 0), **matrices):
    region = SimpleNamespace(**dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True)))
    members = {"k": [9, 0, 7, 0, 8, 6, 0, 0, 1], "p": [140, 0, 80, 0, 0, 141, 60, 0, 0, 0, 1, 0], "d": []}
    sizes = {"width": width, "height": height, "binning_x": binning, "binning_y": binning}
    return SimpleNamespace(**members | matrices | sizes, roi=region)


class Robot:
    """It has a camera, and a lidar with no transform."""

    def __init__(self, url, needs_lidar=False, **parameters):
        self.log, self.maps = [], []
        options = ["size=100x60", "layer.go=1-occupancy/100"]
        parameters = {"layers": ["elevation", "traversability", "go"], "timeout": 60, **parameters}
        self.settings = Settings(
            url, fresh_name(), map_options=options, sensors=["eye", "roof"], **parameters
        )
        sensors = [
            replace(self.settings.sensor("eye"), type="depth"),
            replace(self.settings.sensor("roof"), required=needs_lidar),
        ]
        log = SimpleNamespace(info=lambda _: None, warning=self.log.append)
        self.mapper = Mapper(self.settings, log, lambda grid, _: self.maps.append(grid), sensors)
        self.mapper.frames.set("odom", "optical", np.array([0, 0, 1, -0.5, 0.5, -0.5, 0.5]), None)
        self.camera, self.lidar = self.mapper.feeds
        self.camera.camera_info = camera_info()
        self.worker = threading.Thread(target=self.mapper.run)
        self.worker.start()

    def shows(self, floor):
        return self.maps and (self.maps[-1]["occupancy"][CRATE], self.maps[-1]["occupancy"][FLOOR]) == (
            100,
            floor,
        )

    def look_until(self, condition, frame=FRAME):
        def look():
            self.camera.offer(Sweep.of(depth.message(frame, stamp=time.time())))
            return condition()

        eventually(look, explain=lambda: str(self.log))


@pytest.fixture
def start():
    robots = []
    yield lambda *arguments, **parameters: robots.append(Robot(*arguments, **parameters)) or robots[-1]
    for robot in robots:
        robot.mapper.stop()
        robot.worker.join()


@pytest.mark.parametrize(
    ("info", "want"),
    [
        (camera_info(), LENS),
        (camera_info(p=[0] * 12), (9, 8, 7, 6)),
        (camera_info(320, 240, binning=2), (70, 70.5, 40, 30)),
        (camera_info(640, 480, binning=2, roi=(20, 10, 320, 240)), (70, 70.5, 30, 25)),
    ],
)
def test_intrinsics_from_a_camera_info(info, want):
    assert intrinsics_of(info, depth.message(FRAME)) == want


@pytest.mark.parametrize(
    ("info", "words"),
    [(camera_info(640, 480), "describes 640x480"), (camera_info(p=[0] * 12, k=[0] * 9), "calibrate")],
)
def test_a_camera_info_that_does_not_fit(info, words):
    with pytest.raises(NoIntrinsics, match=words):
        intrinsics_of(info, depth.message(FRAME))


def test_a_sensor_that_waits_for_its_transform_holds_up_no_other(daemon, start):
    robot = start(daemon.url, transform_timeout=600)
    robot.lidar.offer(Sweep.of(cloud_files.pointcloud2(cloud_files.sample(10))))
    robot.look_until(lambda: robot.shows(0))


def test_a_required_sensor_that_never_came_leaves_nothing_free(daemon, start):
    robot = start(daemon.url, needs_lidar=True)
    reason = "no sweep of roof has reached the map"
    robot.look_until(lambda: len(robot.maps) > 2 and any(reason in line for line in robot.log))
    assert robot.shows(-1)
    assert not any((grid["occupancy"] == 0).any() for grid in robot.maps)


def test_a_daemon_that_hangs_makes_the_map_stale_long_before_the_timeout(start_daemon, start):
    daemon = start_daemon()
    robot = start(daemon.url, stale_after=1, timeout=600)
    robot.look_until(lambda: robot.shows(0))
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        robot.look_until(lambda: robot.shows(-1))
        fresh, stale = robot.maps[-2:]
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    blocked = fresh["occupancy"] == 100
    np.testing.assert_array_equal(stale["occupancy"], np.where(blocked, 100, -1))
    np.testing.assert_array_equal(
        stale["cost"], np.where(np.isin(fresh["cost"], (253, 254)), fresh["cost"], 255)
    )
    for name in ("traversability", "go"):
        np.testing.assert_array_equal(stale[name], np.where(blocked, 0, np.nan))
    np.testing.assert_array_equal(stale["elevation"], fresh["elevation"])
    robot.look_until(lambda: robot.shows(0))


def test_a_covered_lens_makes_the_map_stale(daemon, start):
    robot = start(daemon.url, stale_after=1)
    robot.look_until(lambda: robot.shows(0))
    robot.look_until(lambda: robot.shows(-1), 0 * FRAME)


@pytest.mark.parametrize("parameters", [{"stale_after": 0}, {"stale_after": 1.5, "publish_rate": 0.01}])
def test_neither_never_nor_a_slow_rate_makes_it_stale(daemon, start, parameters):
    robot = start(daemon.url, **parameters)
    robot.look_until(lambda: robot.shows(0))
    site, until = Client(daemon.url).map(robot.settings.map_name), time.monotonic() + 2
    robot.look_until(lambda: time.monotonic() > until and site.describe()["version"] > 3)
    assert all(grid["occupancy"][FLOOR] == 0 for grid in robot.maps)


def test_costs_are_published_on_nav2_s_scale():
    assert PUBLISHED[[0, 1, 3, 4, 128, 251, 252, 253, 254, 255]].tolist() == [
        0,
        1,
        1,
        2,
        50,
        97,
        98,
        99,
        100,
        -1,
    ]


def test_the_parameter_files_fit_the_node_and_keep_nav2_off_unknown_cells(cpu_daemon):
    folder, settings = ROOT / "clients/ros/config", Settings()
    assert yaml.safe_load((folder / "mapper.yaml").read_text())["/**"]["ros__parameters"] == vars(settings)
    nav2 = yaml.safe_load((folder / "nav2.yaml").read_text())
    site = Client(cpu_daemon.url).map(fresh_name(), **dict(each.split("=") for each in settings.map_options))
    grid = site.describe()["grid"]
    for name in ("local_costmap", "global_costmap"):
        costmap = nav2[name][name]["ros__parameters"]
        assert costmap["global_frame"] == settings.map_frame
        assert costmap["resolution"] <= grid["resolution"]
        assert max(costmap["width"], costmap["height"]) < grid["width"] * grid["resolution"]
        assert costmap["rolling_window"] is costmap["track_unknown_space"] is True
        assert costmap["inflation_layer"]["inflate_around_unknown"] is True
    assert nav2["planner_server"]["ros__parameters"]["GridBased"]["allow_unknown"] is False
