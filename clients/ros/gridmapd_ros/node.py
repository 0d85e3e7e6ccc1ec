"""PointCloud2, depth images and TF in; OccupancyGrid and GridMap out."""

import sys
import threading
import warnings
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import rclpy
from grid_map_msgs.msg import GridMap
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import InvalidParameterTypeException, InvalidTopicNameException
from rclpy.executors import ExternalShutdownException
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from gridmapd import CloudWarning, Grid
from gridmapd_ros import messages
from gridmapd_ros.costs import published_costs
from gridmapd_ros.feed import Feed
from gridmapd_ros.mapper import Mapper
from gridmapd_ros.settings import Sensor, Settings
from gridmapd_ros.shared_map import REPEAT_AFTER
from gridmapd_ros.sweep import Sweep

try:
    from rclpy.event_handler import SubscriptionEventCallbacks
except ImportError:  # Its place up to Humble.
    from rclpy.qos_event import SubscriptionEventCallbacks


def latched(depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def declared(node: Any, defaults: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """A number of seconds may be written 2 as well as 2.0."""
    given = {}
    for name, default in defaults.items():
        is_float = isinstance(default, float)
        value = node.declare_parameter(
            prefix + name, default, ParameterDescriptor(dynamic_typing=is_float)
        ).value
        if is_float and type(value) not in (int, float):
            raise ValueError(f"the parameter {name} is a number, not {value!r}")
        given[name] = value
    return given


def declared_sensor(node: Any, standard: Sensor) -> Sensor:
    defaults = {name: value for name, value in asdict(standard).items() if name != "name"}
    sensor = replace(standard, **declared(node, defaults, f"{standard.name}."))
    # As image_transport has it, the CameraInfo is beside the image once that is remapped.
    topic = node.resolve_topic_name(sensor.topic)
    return replace(sensor, camera_info=sensor.camera_info or f"{topic.rpartition('/')[0]}/camera_info")


class Listener:
    """A sensor's subscriptions."""

    def __init__(self, node: Any, feed: Feed) -> None:
        self.node, self.feed, self.heard = node, feed, False
        sensor = feed.sensor
        self.kind = Image if sensor.type == "depth" else PointCloud2
        # Best effort is the default, as it hears both kinds of publisher.
        quality = QoSProfile(depth=5) if sensor.reliable else qos_profile_sensor_data
        events = SubscriptionEventCallbacks(message_lost=self.note_loss)
        self.topic = node.create_subscription(
            self.kind, sensor.topic, self.hear, quality, raw=True, event_callbacks=events
        ).topic_name
        if self.kind is Image:
            node.create_subscription(CameraInfo, sensor.camera_info, self.hear_info, qos_profile_sensor_data)
        node.create_timer(REPEAT_AFTER, self.check_input, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def hear(self, message: bytes) -> None:
        self.heard = True
        self.feed.offer(Sweep.of(message))

    def hear_info(self, info: CameraInfo) -> None:
        self.feed.camera_info = info

    def note_loss(self, event: Any) -> None:
        self.feed.warn(
            "lost",
            f"ROS lost {event.total_count} sweeps on their way here, as best effort does with large messages;"
            " make the driver's topic reliable and set the parameter reliable, or raise the DDS buffer sizes",
        )

    def check_input(self) -> None:
        if not self.heard:
            kind, sensor = self.kind.__name__, self.feed.sensor
            topics = self.node.get_topic_names_and_types()
            alike = [name for name, kinds in topics if f"sensor_msgs/msg/{kind}" in kinds]
            published = ", ".join(filter(self.node.count_publishers, alike)) or "no topic"
            remedy = "points:=TOPIC" if sensor.topic == "points" else f"the parameter {sensor.name}.topic"
            self.node.get_logger().warning(
                f"no {kind} has come on {self.topic} for {REPEAT_AFTER:g} s;"
                f" {'images' if self.kind is Image else 'clouds'} are published on {published};"
                f" choose one with {remedy}"
            )
        self.heard = False


class MapperNode:
    def __init__(self) -> None:
        self.node = node = rclpy.create_node("gridmapd")
        settings = Settings(**declared(node, asdict(Settings())))
        sensors = [declared_sensor(node, settings.sensor(name)) for name in settings.sensors]
        self.mapper = Mapper(settings, node.get_logger(), self.publish, sensors)
        self.failed = False

        self.occupancy = node.create_publisher(OccupancyGrid, "~/occupancy", latched(1))
        self.cost = node.create_publisher(OccupancyGrid, "~/cost", latched(1))
        self.layers = node.create_publisher(GridMap, "~/grid_map", latched(1))
        self.listeners = [Listener(node, feed) for feed in self.mapper.feeds]
        take = self.mapper.take_transforms
        node.create_subscription(TFMessage, "/tf", lambda message: take(message, False), 100)
        node.create_subscription(TFMessage, "/tf_static", lambda message: take(message, True), latched(100))

    def publish(self, grid: Grid, newest: Sweep) -> None:
        header = Header(frame_id=self.mapper.settings.map_frame)
        header.stamp.sec, header.stamp.nanosec = newest.sec, newest.nanosec
        self.occupancy.publish(messages.occupancy_grid(grid, grid["occupancy"], header))
        self.cost.publish(messages.occupancy_grid(grid, published_costs(grid), header))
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
    except (ValueError, InvalidParameterTypeException, InvalidTopicNameException) as error:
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
