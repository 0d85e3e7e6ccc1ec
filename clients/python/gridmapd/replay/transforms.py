"""A bag's TF and odometry as one tree of frames."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from gridmapd.frames import Frames, pose_of, seconds_of
from gridmapd.replay.recording import BadRecording
from gridmapd.replay.topics import Reader, connections_of, messages_of

ODOMETRY = "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")


def source_of(topic: str) -> str:
    """A topic and its static twin are one robot's."""
    return "/" + topic.lstrip("/").removesuffix("_static")


class Transforms:
    """All are read first, as a sweep's transform may have been recorded after it."""

    def __init__(self, reader: Reader, odometry: str | None, chosen: Sequence[str]) -> None:
        self.frames = Frames()
        self._by_topic: dict[str, Frames] = defaultdict(Frames)  # Only where there are several sources.
        every = [each for each in reader.connections if each.msgtype in TRANSFORMS]
        sources = {source_of(each.topic) for each in every}
        if absent := [topic for topic in chosen if source_of(topic) not in sources]:
            held = ", ".join(sorted({each.topic for each in every})) or "the bag has none"
            raise BadRecording(f"{absent[0]} is no TF topic; choose with --tf among them: {held}")
        sources = set(map(source_of, chosen)) or sources
        if "/tf" not in sources:  # Robots may share their mounts. What a chosen topic says replaces these.
            self._read_tf(reader, [each for each in every if each.topic.lstrip("/") == "tf_static"], False)
        own = [each for each in every if source_of(each.topic) in sources]
        moves = self._read_tf(reader, own, len(sources) > 1)
        if odometry or (not moves and any(each.msgtype == ODOMETRY for each in reader.connections)):
            self._read_odometry(reader, connections_of(reader, ODOMETRY, odometry, "--odometry"))

    def _read_tf(self, reader: Reader, connections: list[Any], compare: bool) -> bool:
        """Returns whether any of it moves."""
        moves = False
        for topic, heard, _, message in messages_of(reader, connections):
            static = topic.endswith("tf_static")
            moves |= not static
            self.frames.take(message, static, heard)
            if compare:
                self._by_topic[topic].take(message, static, heard)
        return moves

    def _read_odometry(self, reader: Reader, connections: list[Any]) -> None:
        for index, (_, heard, _, message) in enumerate(messages_of(reader, connections)):
            header, child = message.header, message.child_frame_id
            if index == 0:
                for frames in (self.frames, *self._by_topic.values()):
                    frames.forget(child)
            pose = pose_of(message.pose.pose.position, message.pose.pose.orientation)
            self.frames.set(header.frame_id, child, pose, seconds_of(header.stamp), heard)

    def refuse_conflicts(self, target: str, source: str) -> None:
        """Only those between the two frames: no other would move a point."""
        topics: set[str] = set()
        children: set[str] = set()
        for child in self.frames.path(target, source):
            for (one, own), (other, theirs) in combinations(self._by_topic.items(), 2):
                if source_of(one) != source_of(other) and own.contradicts(theirs, child):
                    topics |= {one, other}
                    children.add(f"'{child}'")
        if topics:
            choices = " or ".join(f"--tf {each}" for each in sorted(set(map(source_of, topics))))
            raise BadRecording(
                f"the TF topics {', '.join(sorted(topics))} conflict over where"
                f" {' and '.join(sorted(children))} lie; pick the cloud's robot with {choices}"
            )
