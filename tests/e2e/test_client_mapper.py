"""The ROS node's worker without ROS, so that sweeps and transforms come in an exact order."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from gridmapd import Client
from gridmapd.frames import Frames, NoTransform
from harness import ROOT
from harness.bags import Bag
from harness.clients import fresh_name
from harness.operating import eventually
from harness.turning import GRID, OFFSETS, assert_posts, motion_at, sweep

sys.path.append(str(ROOT / "clients/ros"))
from gridmapd_ros.mapper import Mapper, Settings
from gridmapd_ros.sweep import Sweep

pytestmark = pytest.mark.filterwarnings("ignore::gridmapd.CloudWarning")  # As the node does.
TIMES = (OFFSETS * 1e9).astype("u4")


class Robot:
    """Its stamps are `clock` seconds ahead of its motion's time."""

    def __init__(self, url, **parameters):
        self.log, self.clock, self.bag = [], 50_000, Bag(None, 2)
        self.bag.write = lambda topic, seconds, message: self.mapper.take_transforms(message, False)
        options = [f"{name}={value}" for name, value in GRID.items()]
        settings = Settings(url, fresh_name(), map_options=options, timeout=60, **parameters)
        self.site = Client(url).map(settings.map_name, **GRID)
        log = SimpleNamespace(info=lambda _: None, warning=self.log.append)
        self.mapper = Mapper(settings, log, lambda *_: None)
        [self.lidar] = self.mapper.feeds
        self.worker = threading.Thread(target=self.mapper.run)
        self.worker.start()

    def drive(self, first, last):
        for seconds in np.arange(first, last + 0.005, 0.01):
            self.bag.transform("/tf", self.clock + seconds, "odom", "lidar", *motion_at(seconds))

    def sweep(self, start, ahead=0):
        message = self.bag.message(self.clock + start + ahead, sweep(start, t=TIMES))
        self.lidar.offer(Sweep.of(bytes(self.bag.store.serialize_cdr(message, message.__msgtype__))))

    def await_taken(self):
        eventually(lambda: not self.lidar.waiting)

    def fused(self, count):
        eventually(lambda: self.site.describe()["version"] == count, explain=lambda: str(self.log))
        return self.site.cells(["max", "min"], dtype="float64")


@pytest.fixture
def start(daemon):
    robots = []
    yield lambda **parameters: robots.append(Robot(daemon.url, **parameters)) or robots[-1]
    for robot in robots:
        robot.mapper.stop()
        robot.worker.join()


def test_a_sweep_waits_for_the_transform_of_its_end(start):
    robot = start(deskew=True, transform_timeout=60)
    robot.drive(0, 0)
    robot.sweep(0)
    robot.await_taken()
    robot.drive(0.01, 0.1)
    assert_posts(robot.fused(1)["max"])
    assert robot.log == []


@pytest.mark.parametrize(("timeout", "behind"), [(0.05, 0), (60, 2)])
def test_tf_is_extrapolated_once_the_time_or_the_queue_runs_out(start, timeout, behind):
    robot = start(deskew=True, transform_timeout=timeout)
    robot.drive(0, 0.22)
    robot.sweep(0.2)
    robot.await_taken()
    for index in range(behind):
        robot.sweep(0.4 + index / 10)
    assert_posts(robot.fused(1)["max"])
    assert [line.split(",")[0] for line in robot.log] == ["extrapolated TF to a sweep's end"]


def test_without_deskew_there_is_one_hint(start):
    robot = start(queue_size=3)
    robot.drive(0, 0)
    for _ in range(3):
        robot.sweep(0)
    # The lidar rose by 0.2 m in the sweep, and that is not made good.
    assert np.nanmin(robot.fused(3)["min"]) < -3.1
    assert ["deskew=true" in line for line in robot.log] == [True]


@pytest.mark.parametrize("back", [2, 8 * 3600, -8 * 3600])
def test_no_sweep_is_lost_or_misplaced_when_the_clock_jumps(start, back):
    robot = start(deskew=True, transform_timeout=60, queue_size=5)
    robot.drive(-2, 0.1)
    robot.sweep(0)
    robot.clock -= back
    robot.drive(0.11, 0.21)
    robot.fused(1)
    robot.sweep(0.2)
    robot.await_taken()
    robot.drive(0.22, 0.3)
    for layer in robot.fused(2).values():
        assert_posts(layer)
    assert not [line for line in robot.log if "dropped" in line or "extrapolated" in line]


def test_a_sweep_from_the_future_does_not_hold_up_the_rest(start):
    robot = start(deskew=True, transform_timeout=60)
    robot.drive(0, 0.4)
    robot.sweep(0, ahead=1e6)
    robot.await_taken()
    robot.sweep(0.1)
    robot.sweep(0.2)
    assert_posts(robot.fused(2)["max"])


@pytest.mark.parametrize("stray", [0, 995, 1005, 1e6])
@pytest.mark.parametrize("history", [10, np.inf])
def test_one_stray_stamp_on_tf_costs_no_history(stray, history):
    frames = Frames(history)
    for heard, (stamp, x) in enumerate([(1000, 0), (1000.1, 1), (stray, 50), (1000.2, 2)]):
        frames.set("odom", "base", np.array([x, 0, 0, 0, 0, 0, 1.0]), stamp, heard / 10)
    assert frames.lookup("odom", "base", 1000.15, heard=0.3)[0, 3] == pytest.approx(1.5)


def test_after_a_step_back_a_sweep_does_not_get_the_old_pose_of_its_stamp():
    frames = Frames(history=10)
    for heard, stamp in enumerate([100, 101, 102, 103, 104, 101]):
        frames.set("odom", "base", np.array([heard, 0, 0, 0, 0, 0, 1.0]), stamp, heard)
    assert frames.lookup("odom", "base", 103.5, heard=4)[0, 3] == 3.5
    with pytest.raises(NoTransform, match="after its newest"):
        frames.lookup("odom", "base", 101.5, heard=5.5)


def test_two_publishers_of_one_transform_with_clocks_of_their_own():
    frames = Frames()
    for tick in range(100):
        for x, clock in enumerate([37, 0]):
            frames.set("odom", "base", np.array([x, tick, 0, 0, 0, 0, 1.0]), clock + tick / 10, tick / 10)
    for x, clock in enumerate([37, 0]):
        assert frames.lookup("odom", "base", clock + 5.05, heard=5.1)[:2, 3] == pytest.approx([x, 50.5])
