"""A ROS 1 bag, a ROS 2 bag's folder, or an MCAP file of either's messages."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.typesys import Stores, get_typestore

from gridmapd.deskew import Cloud, Deskewer
from gridmapd.frames import NoTransform, seconds_of
from gridmapd.replay.recording import BadRecording, Recording, Sweep, warn
from gridmapd.replay.topics import Reader, connections_of, messages_of
from gridmapd.replay.transforms import Transforms

CLOUD = "sensor_msgs/msg/PointCloud2"


def clouds_of(reader: Reader, connections: list[Any], deskewer: Deskewer) -> Iterator[Cloud]:
    for _, heard, raw, message in messages_of(reader, connections):
        yield deskewer.read(raw, message.header.frame_id, seconds_of(message.header.stamp), heard, reader.is2)


def target_for(source: str, transforms: Transforms, frame: str | None) -> str:
    root = transforms.frames.root(source)
    transforms.refuse_conflicts(frame or root, source)
    if not frame and not transforms.frames.moves(source):
        raise BadRecording(
            f"no odometry or moving transform leads to '{source}', whose tree starts at '{root}'; name a"
            f" topic with --odometry, or for a sensor that stood still give --frame {root}"
        )
    return frame or root


def sweeps_of(clouds: Iterator[Cloud], transforms: Transforms, frame: str | None) -> Iterator[Sweep]:
    targets: dict[str, str] = {}
    extrapolated = 0
    for cloud in clouds:
        if cloud.frame not in targets:
            targets[cloud.frame] = target_for(cloud.frame, transforms, frame)
        try:
            placed = cloud.place(transforms.frames, targets[cloud.frame])
        except NoTransform:
            try:
                placed = cloud.place(transforms.frames, targets[cloud.frame], extrapolate=True)
            except NoTransform as error:
                yield Sweep(cloud.message, cloud.stamp, error)
                continue
            extrapolated += 1
        yield Sweep(cloud.message, cloud.stamp, placed.pose, placed.motion)
    if extrapolated:
        warn(f"extrapolated TF for {extrapolated} sweeps, of which it covers only a part")


def open_reader(path: Path, stack: ExitStack) -> Reader:
    try:
        # Bags from before Iron hold no message definitions.
        return stack.enter_context(AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)))
    except AnyReaderError:
        if path.suffix.lower() != ".mcap" or not path.is_file():
            raise
        from gridmapd.replay.ros1_mcap import open_ros1_mcap

        if reader := open_ros1_mcap(stack.enter_context(path.open("rb"))):
            return reader
        raise


@contextmanager
def open_bag(
    path: Path,
    topic: str | None,
    frame: str | None,
    odometry: str | None,
    tf: Sequence[str] = (),
    deskewer: Deskewer | None = None,
) -> Iterator[Recording]:
    try:
        with ExitStack() as stack:
            reader = open_reader(path, stack)
            connections = connections_of(reader, CLOUD, topic, "--topic")
            clouds = clouds_of(reader, connections, deskewer or Deskewer(False, warn))
            sweeps = sweeps_of(clouds, Transforms(reader, odometry, tf), frame)
            yield Recording(sum(each.msgcount for each in connections), sweeps, {"input": "pointcloud2"})
    except (AnyReaderError, rosbag1.ReaderError, rosbag2.ReaderError) as error:
        raise BadRecording(f"cannot read {path} as a bag: {error}") from error
