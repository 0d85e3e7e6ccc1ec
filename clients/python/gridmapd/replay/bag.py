"""A ROS 1 bag, a ROS 2 bag's folder or an MCAP file, through rosbags."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.interfaces import Connection
from rosbags.typesys import Stores, get_typestore

from gridmapd.frames import Floats, Frames, NoTransform, pose_of, seconds_of
from gridmapd.replay.recording import BadRecording, Recording, Sweep

CLOUD, ODOMETRY = "sensor_msgs/msg/PointCloud2", "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


def connections_of(reader: AnyReader, kind: str, topic: str | None, flag: str) -> list[Connection]:
    fitting = [each for each in reader.connections if each.msgtype == kind]
    topics = sorted({each.topic for each in fitting})
    if not topics:
        held = ", ".join(sorted({f"{each.topic} ({each.msgtype})" for each in reader.connections}))
        raise BadRecording(f"the bag has no {kind}, only {held or 'nothing'}")
    if topic not in topics and (topic or len(topics) > 1):
        raise BadRecording(f"choose among the {kind} topics with {flag}: {', '.join(topics)}")
    return [each for each in fitting if each.topic == (topic or topics[0])]


def messages_of(reader: AnyReader, connections: list[Connection]) -> Iterator[tuple[str, bytes, Any]]:
    if connections:  # To rosbags, none means all.
        for connection, _, raw in reader.messages(connections):
            yield connection.topic, raw, reader.deserialize(raw, connection.msgtype)


def read_frames(reader: AnyReader, odometry: str | None) -> Frames:
    """All of them first, as a sweep's transform may have been recorded after it."""
    frames, moves = Frames(), False
    transforms = [each for each in reader.connections if each.msgtype in TRANSFORMS]
    for topic, _, message in messages_of(reader, transforms):
        static = topic.endswith("tf_static")
        moves |= not static
        frames.take(message, static)
    if odometry or (not moves and any(each.msgtype == ODOMETRY for each in reader.connections)):
        chosen = connections_of(reader, ODOMETRY, odometry, "--odometry")
        for index, (_, _, message) in enumerate(messages_of(reader, chosen)):
            if index == 0:
                frames.forget(message.child_frame_id)
            pose = pose_of(message.pose.pose.position, message.pose.pose.orientation)
            frames.set(
                message.header.frame_id, message.child_frame_id, pose, seconds_of(message.header.stamp)
            )
    return frames


def sweeps_of(
    reader: AnyReader, clouds: list[Connection], frames: Frames, frame: str | None
) -> Iterator[Sweep]:
    for _, raw, message in messages_of(reader, clouds):
        source, stamp = message.header.frame_id, seconds_of(message.header.stamp)
        if not frame and not frames.moves(source):
            root = frames.root(source)
            raise BadRecording(
                f"no odometry or moving transform leads to '{source}', whose tree starts at '{root}'; name a"
                f" topic with --odometry, or for a sensor that stood still give --frame {root}"
            )
        pose: Floats | NoTransform
        try:
            pose = frames.lookup(frame or frames.root(source), source, stamp)
        except NoTransform as error:
            pose = error
        yield Sweep(raw, stamp, pose)


@contextmanager
def open_bag(path: Path, topic: str | None, frame: str | None, odometry: str | None) -> Iterator[Recording]:
    try:
        # Bags from before Iron hold no message definitions.
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            clouds = connections_of(reader, CLOUD, topic, "--topic")
            sweeps = sweeps_of(reader, clouds, read_frames(reader, odometry), frame)
            yield Recording(sum(each.msgcount for each in clouds), sweeps, {"input": "pointcloud2"})
    except (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError) as error:
        raise BadRecording(f"cannot read {path} as a bag: {error}") from error
