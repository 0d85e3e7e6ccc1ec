"""The rest of a ROS 2 graph: sensors, TF, and a reader of maps. Runs in the environment of install.sh.

Each line of standard input is a JSON [method, arguments...], and each result a line of JSON.
"""

import array
import json
import sys
import threading
from pathlib import Path

import numpy as np
import rclpy
from geometry_msgs.msg import TransformStamped
from grid_map_msgs.msg import GridMap
from nav_msgs.msg import OccupancyGrid
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from tf2_msgs.msg import TFMessage

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# As Livox's driver has them, at a step that misaligns the floats.
POINT = np.dtype({"names": ["x", "y", "z", "intensity"], "formats": ["<f4"] * 4, "itemsize": 26})


def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    return [plain(each) for each in value] if isinstance(value, list | array.array) else value


def stamp(header, seconds, frame):
    header.stamp.sec, header.stamp.nanosec, header.frame_id = int(seconds), round(seconds % 1 * 1e9), frame


class Robot:
    def __init__(self):
        self.node = node = rclpy.create_node("robot")
        self.lidar = node.create_publisher(PointCloud2, "/lidar", qos_profile_sensor_data)
        self.player = node.create_publisher(PointCloud2, "/recorded", 5)
        self.camera = node.create_publisher(Image, "/camera/image_rect", 5)
        self.camera_info = node.create_publisher(CameraInfo, "/camera/camera_info", 5)
        self.tf = node.create_publisher(TFMessage, "/tf", 100)
        self.tf_static = node.create_publisher(TFMessage, "/tf_static", LATCHED)
        self.latest = {}
        for kind, name in ((OccupancyGrid, "occupancy"), (OccupancyGrid, "cost"), (GridMap, "grid_map")):
            node.create_subscription(
                kind, f"/gridmapd/{name}", lambda m, n=name: self.latest.update({n: m}), LATCHED
            )

    def is_heard(self):
        lidar, player, *transforms = (
            each.get_subscription_count() for each in (self.lidar, self.player, self.tf, self.tf_static)
        )
        return all([lidar or player, *transforms])

    def transform(self, parent, child, pose, seconds=None):
        stamped = TransformStamped(child_frame_id=child)
        stamp(stamped.header, seconds or 0, parent)
        place, turn = stamped.transform.translation, stamped.transform.rotation
        place.x, place.y, place.z, turn.x, turn.y, turn.z, turn.w = map(float, pose)
        (self.tf if seconds else self.tf_static).publish(TFMessage(transforms=[stamped]))

    def sweep(self, rows, seconds, frame="lidar"):
        points = np.zeros(len(rows), POINT)
        points["x"], points["y"], points["z"] = np.transpose(rows)
        message = PointCloud2(height=1, width=len(rows), point_step=26, row_step=points.nbytes, is_dense=True)
        stamp(message.header, seconds, frame)
        message.fields = [
            PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
            for i, name in enumerate(POINT.names)
        ]
        message.data = array.array("B", points.tobytes())
        self.lidar.publish(message)

    def look(self, path, seconds, intrinsics=None):
        """A .npy of millimetres."""
        depth = np.load(path)
        height, width = depth.shape
        image = Image(height=height, width=width, encoding="16UC1", step=2 * width)
        image.data = array.array("B", depth.tobytes())
        stamp(image.header, seconds, "optical")
        if intrinsics:
            fx, fy, cx, cy = intrinsics
            projection = [float(number) for number in (fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0)]
            self.camera_info.publish(
                CameraInfo(header=image.header, height=height, width=width, p=projection)
            )
        self.camera.publish(image)

    def play(self, path, reliable=False):
        """A serialised message."""
        (self.player if reliable else self.lidar).publish(Path(path).read_bytes())

    def newest(self, name):
        return plain(self.latest.get(name))


if __name__ == "__main__":
    rclpy.init()
    robot = Robot()
    executor = SingleThreadedExecutor()
    executor.add_node(robot.node)
    threading.Thread(target=executor.spin).start()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(robot, method)(*arguments)), flush=True)
    executor.shutdown()
    robot.node.destroy_node()
