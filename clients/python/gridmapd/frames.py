"""A tree of coordinate frames over time, as ROS's TF has it, whose failures say what to do."""

import bisect
import math
import threading
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class NoTransform(LookupError):
    """Names the frames, the cause and the fix."""


def seconds_of(stamp: Any) -> float:
    """Of a builtin_interfaces/Time."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def pose_of(position: Any, rotation: Any) -> Floats:
    """x, y, z, qx, qy, qz, qw from the members of a geometry_msgs/Transform or Pose."""
    return np.array(
        [position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w], float
    )


def matrix_of(pose: Floats) -> Floats:
    x, y, z, w = pose[3:] / np.linalg.norm(pose[3:])
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    matrix = np.eye(4)
    matrix[:3, :3] += 2 * w * cross + 2 * cross @ cross
    matrix[:3, 3] = pose[:3]
    return matrix


def between(before: Floats, after: Floats, share: float) -> Floats:
    """Along the line, and the shorter arc."""
    start, end = (pose[3:] / np.linalg.norm(pose[3:]) for pose in (before, after))
    end = end if start @ end >= 0 else -end
    angle = math.acos(min(1.0, float(start @ end)))
    weights = (math.sin((1 - share) * angle), math.sin(share * angle)) if angle > 1e-6 else (1 - share, share)
    return np.concatenate([before[:3] + share * (after[:3] - before[:3]), weights @ np.array([start, end])])


@dataclass
class Link:
    parent: str
    static: bool
    stamps: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)

    def at(self, stamp: float, child: str) -> Floats:
        if self.static:
            return matrix_of(self.poses[-1])
        first, last = self.stamps[0], self.stamps[-1]
        if not first <= stamp <= last:
            gap = (
                f"{stamp - last:.3f} s after its newest"
                if stamp > last
                else f"{first - stamp:.3f} s before its oldest"
            )
            raise NoTransform(
                f"the stamp {stamp:.3f} is {gap} transform from '{child}' to '{self.parent}'; check that this"
                " transform is published all along, and that the sensor and it use one clock (use_sim_time)"
            )
        index = bisect.bisect_left(self.stamps, stamp)
        if self.stamps[index] == stamp:
            return matrix_of(self.poses[index])
        share = (stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1])
        return matrix_of(between(self.poses[index - 1], self.poses[index], share))


class Frames:
    """Keeps `history` seconds of each transform. Any thread may call."""

    def __init__(self, history: float = math.inf) -> None:
        self._history = history
        self._links: dict[str, Link] = {}
        self._lock = threading.Lock()

    def set(self, parent: str, child: str, pose: Floats, stamp: float | None) -> None:
        """The child's pose in the parent; for all time if `stamp` is None. One that is no pose is ignored."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if parent == child or not np.isfinite(pose).all() or not pose[3:].any():
            return
        with self._lock:
            link = self._links.get(child)
            # Time that jumps far back is a bag or a simulator starting over.
            if (
                not link
                or link.parent != parent
                or link.static
                or stamp is None
                or stamp < link.stamps[-1] - self._history
            ):
                link = self._links[child] = Link(parent, stamp is None)
            index = bisect.bisect_right(link.stamps, stamp or 0.0)
            link.stamps.insert(index, stamp or 0.0)
            link.poses.insert(index, pose)
            expired = bisect.bisect_left(link.stamps, link.stamps[-1] - self._history)
            del link.stamps[:expired], link.poses[:expired]

    def take(self, message: Any, static: bool) -> None:
        """A tf2_msgs/TFMessage."""
        for each in message.transforms:
            pose = pose_of(each.transform.translation, each.transform.rotation)
            stamp = None if static else seconds_of(each.header.stamp)
            self.set(each.header.frame_id, each.child_frame_id, pose, stamp)

    def _ancestry(self, frame: str) -> list[str]:
        chain = [frame.lstrip("/")]
        while chain[-1] in self._links and self._links[chain[-1]].parent not in chain:
            chain.append(self._links[chain[-1]].parent)
        return chain

    def root(self, frame: str) -> str:
        with self._lock:
            return self._ancestry(frame)[-1]

    def moves(self, frame: str) -> bool:
        """Whether any transform between the frame and its root changes with time."""
        with self._lock:
            return any(not self._links[child].static for child in self._ancestry(frame)[:-1])

    def forget(self, child: str) -> None:
        with self._lock:
            self._links.pop(child.lstrip("/"), None)

    def _unconnected(self, target: list[str], source: list[str]) -> str:
        known = sorted({*self._links, *(link.parent for link in self._links.values())})
        if not source[0]:
            return "the cloud's frame_id is empty; set it in the sensor's driver"
        if not known:
            return (
                f"there are no transforms at all; publish odometry on /tf, or map in the frame '{source[0]}'"
            )
        if target[0] not in known:
            return f"no transform names '{target[0]}'; map in one of the frames {', '.join(known)}"
        return (
            f"they are in separate trees, whose roots are '{source[-1]}' and '{target[-1]}'; publish the"
            " missing link, for a fixed sensor with `ros2 run tf2_ros static_transform_publisher"
            f" --frame-id PARENT --child-frame-id {source[-1]}`, where PARENT is one"
            f" of {', '.join(name for name in known if self._ancestry(name)[-1] == target[-1])}"
        )

    def lookup(self, target: str, source: str, stamp: float) -> Floats:
        """The 4x4 matrix that takes points from `source` to `target`."""
        with self._lock:
            chains = self._ancestry(target), self._ancestry(source)
            try:
                shared = next((frame for frame in chains[1] if frame in chains[0]), None)
                if shared is None:
                    raise NoTransform(self._unconnected(*chains))
                matrices = [np.eye(4), np.eye(4)]
                for side, chain in enumerate(chains):
                    for frame in chain[: chain.index(shared)]:
                        matrices[side] = self._links[frame].at(stamp, frame) @ matrices[side]
            except NoTransform as error:
                raise NoTransform(f"no transform from '{source}' to '{target}': {error}") from None
        return np.asarray(np.linalg.solve(*matrices), np.float64)
