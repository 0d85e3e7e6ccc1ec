"""Writes ROS recordings, with rosbags and mcap. Times are in seconds after a bag's `epoch`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mcap.writer
import numpy as np
from numpy.typing import NDArray
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from harness.cloud_files import ROS_TYPES


class Ros1McapWriter:
    """Takes what rosbags' writers take."""

    def __init__(self, writer: mcap.writer.Writer) -> None:
        self.writer = writer

    def add_connection(self, topic: str, kind: str, typestore: Any) -> int:
        definition = typestore.generate_msgdef(kind)[0].encode()
        schema = self.writer.register_schema(kind.replace("/msg/", "/"), "ros1msg", definition)
        return self.writer.register_channel(topic, "ros1", schema)

    def write(self, channel: int, logged: int, data: memoryview) -> None:
        self.writer.add_message(channel, logged, bytes(data), logged)


class Bag:
    def __init__(self, writer: Any, ros: int) -> None:
        self.writer, self.ros = writer, ros
        self.connections: dict[str, Any] = {}
        self.epoch, self.logged_late = 100, 0.0
        self.store = get_typestore(Stores.ROS1_NOETIC if ros == 1 else Stores.ROS2_HUMBLE)
        if "tf2_msgs/msg/TFMessage" not in self.store.types:
            text = "geometry_msgs/TransformStamped[] transforms"
            self.store.register(get_types_from_msg(text, "tf2_msgs/msg/TFMessage"))

    def new(self, kind: str, *members: Any) -> Any:
        return self.store.types[kind.replace("/", "/msg/")](*members)

    def nanoseconds(self, seconds: float) -> int:
        return self.epoch * 10**9 + round(seconds * 1e9)

    def header(self, seconds: float, frame: str) -> Any:
        stamp = self.new("builtin_interfaces/Time", *divmod(self.nanoseconds(seconds), 10**9))
        return self.new("std_msgs/Header", *[0][: self.ros == 1], stamp, frame)

    def write(self, topic: str, seconds: float, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in self.connections:
            self.connections[topic] = self.writer.add_connection(topic, kind, typestore=self.store)
        data = (self.store.serialize_ros1 if self.ros == 1 else self.store.serialize_cdr)(message, kind)
        self.writer.write(self.connections[topic], self.nanoseconds(seconds + self.logged_late), data)

    def transform(self, topic: str, seconds: float, parent: str, child: str, place: Any, turn: Any) -> None:
        parts = (
            self.new("geometry_msgs/Vector3", *place),
            self.new("geometry_msgs/Quaternion", *turn.as_quat()),
        )
        pose = self.new("geometry_msgs/Transform", *parts)
        stamped = self.new("geometry_msgs/TransformStamped", self.header(seconds, parent), child, pose)
        self.write(topic, seconds, self.new("tf2_msgs/TFMessage", [stamped]))

    def odometry(self, seconds: float, place: Any, turn: Any) -> None:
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

    def message(self, seconds: float, records: NDArray[Any]) -> Any:
        fields = [
            self.new("sensor_msgs/PointField", name, offset, ROS_TYPES.index(dtype.str[1:]), 1)
            for name, (dtype, offset, *_) in (records.dtype.fields or {}).items()
        ]
        layout = (
            1,
            len(records),
            fields,
            False,
            records.itemsize,
            records.nbytes,
            records.view(np.uint8),
            True,
        )
        return self.new("sensor_msgs/PointCloud2", self.header(seconds, "lidar"), *layout)

    def cloud(self, topic: str, seconds: float, points: NDArray[Any]) -> None:
        """Records, or float32 rows of x, y, z and intensity. Five points of all zeros are added."""
        if not points.dtype.names:
            points = points.view([(name, "f4") for name in ("x", "y", "z", "intensity")]).ravel()
        self.write(topic, seconds, self.message(seconds, np.concatenate([points, np.zeros(5, points.dtype)])))


@contextmanager
def new_bag(path: Path, kind: str = "sqlite") -> Iterator[Bag]:
    if kind.startswith("ros1 mcap"):
        bare: dict[str, Any] = {"use_chunking": False, "use_statistics": False, "repeat_channels": False}
        with path.open("wb") as file:
            writer = mcap.writer.Writer(file, **(bare if kind.endswith("no index") else {}))
            writer.start("ros1")
            yield Bag(Ros1McapWriter(writer), 1)
            writer.finish()  # type: ignore[no-untyped-call]
    elif kind == "ros1":
        with rosbag1.Writer(path) as first:
            yield Bag(first, 1)
    else:
        plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
        with rosbag2.Writer(path, version=8, storage_plugin=plugin) as second:
            yield Bag(second, 2)
