"""PointCloud2 and TF in; OccupancyGrid and GridMap out."""

import sys
import threading
import warnings
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import rclpy
from grid_map_msgs.msg import GridMap
from nav_msgs.msg import OccupancyGrid
from rclpy.clock import Clock, ClockType
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from gridmapd import CloudWarning, Grid
from gridmapd_ros import messages
from gridmapd_ros.mapper import REPEAT_AFTER, Mapper, Settings
from gridmapd_ros.sweep import Sweep

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Its place up to Humble.
    from rclpy.qos_event import SubscriptionEventCallbacks


def latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class MapperNode:
    def __init__(self) -> None:
        self.node = node = rclpy.create_node("gridmapd")
        given = {
            name: node.declare_parameter(name, value).value for name, value in asdict(Settings()).items()
        }
        self.mapper = Mapper(Settings(**given), node.get_logger(), self.publish)
        self.heard = self.failed = False

        self.occupancy = node.create_publisher(OccupancyGrid, "~/occupancy", latched(1))
        self.layers = node.create_publisher(GridMap, "~/grid_map", latched(1))
        # Best effort is the default, as it hears both kinds of publisher.
        quality = QoSProfile(depth=5) if self.mapper.settings.reliable else qos_profile_sensor_data
        events = SubscriptionEventCallbacks(message_lost=self.note_loss)
        self.points = node.create_subscription(
            PointCloud2, "points", self.hear, quality, raw=True, event_callbacks=events
        )
        take = self.mapper.take_transforms
        node.create_subscription(TFMessage, "/tf", lambda message: take(message, False), 100)
        node.create_subscription(TFMessage, "/tf_static", lambda message: take(message, True), latched(100))
        node.create_timer(REPEAT_AFTER, self.check_input, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def hear(self, message: bytes) -> None:
        self.heard = True
        self.mapper.offer(Sweep.of(message))

    def note_loss(self, event: Any) -> None:
        self.mapper.warn(
            "lost",
            f"ROS lost {event.total_count} sweeps on their way here, as best effort does with large messages;"
            " make the driver's topic reliable and set the parameter reliable, or raise the DDS buffer sizes",
        )

    def check_input(self) -> None:
        if not self.heard:
            topics = self.node.get_topic_names_and_types()
            clouds = [name for name, kinds in topics if "sensor_msgs/msg/PointCloud2" in kinds]
            published = ", ".join(filter(self.node.count_publishers, clouds)) or "no topic"
            self.node.get_logger().warning(
                f"no PointCloud2 has come on {self.points.topic_name} for {REPEAT_AFTER:g} s; clouds are"
                f" published on {published}; choose one with points:=TOPIC"
            )
        self.heard = False

    def publish(self, grid: Grid, newest: Sweep) -> None:
        header = Header(frame_id=self.mapper.settings.map_frame)
        header.stamp.sec, header.stamp.nanosec = newest.sec, newest.nanosec
        self.occupancy.publish(messages.occupancy_grid(grid, header))
        self.layers.publish(messages.grid_map(grid, self.mapper.settings.layers, header))

    def work(self) -> None:
        """A node whose thread has died must not go on looking well."""
        try:
            self.mapper.run()
        except Exception:
            if rclpy.ok():  # Else it was publishing as ROS shut down.
                self.failed = True
                rclpy.try_shutdown()
                raise


def main() -> int:
    warnings.simplefilter("ignore", CloudWarning)  # The mapper logs them.
    rclpy.init()
    try:
        mapping = MapperNode()
    except ValueError as error:
        print(f"gridmapd_ros: {error}", file=sys.stderr)
        return 2
    worker = threading.Thread(target=mapping.work)
    worker.start()
    try:
        with suppress(KeyboardInterrupt, ExternalShutdownException):
            rclpy.spin(mapping.node)
    finally:
        mapping.mapper.stop()
        worker.join()
        rclpy.try_shutdown()
    return int(mapping.failed)
