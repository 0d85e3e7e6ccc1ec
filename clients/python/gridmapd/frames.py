"""A tree of coordinate frames over time, as ROS's TF has it, whose failures say what to do."""

import bisect
import math
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

JUMP = 0.5  # Seconds. A stamp further behind the newest is not late, but of a clock that went back.
LIVE_RUNS, SILENCE = 8, 2.5  # The most clocks that a transform has at once, and the seconds that end one.
AGREEMENT = 0.01  # Metres, or radians, within which two sources give the same transform.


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
class Run:
    """A transform's samples between two jumps of its clock, by stamp."""

    stamps: list[float] = field(default_factory=list)
    poses: list[Floats] = field(default_factory=list)
    heard: list[float] = field(default_factory=list)

    def add(self, stamp: float, pose: Floats, heard: float, history: float) -> None:
        index = bisect.bisect_right(self.stamps, stamp)
        self.stamps.insert(index, stamp)
        self.poses.insert(index, pose)
        self.heard.insert(index, heard)
        expired = bisect.bisect_left(self.stamps, self.stamps[-1] - history)
        del self.stamps[:expired], self.poses[:expired], self.heard[:expired]

    def drop_stray(self, stamp: float) -> None:
        """The newest sample, if it leapt ahead and `stamp` goes on from the one before it."""
        if len(self.stamps) > 1 and abs(stamp - self.stamps[-2]) <= JUMP < self.stamps[-1] - stamp:
            del self.stamps[-1], self.poses[-1], self.heard[-1]

    def nearest(self, stamp: float) -> float:
        return min(max(stamp, self.stamps[0]), self.stamps[-1])

    def remoteness(self, stamp: float, heard: float | None) -> float:
        """Seconds from a sweep, by both clocks. A run that does not reach it must be clearly the nearer."""
        index, missed = bisect.bisect_left(self.stamps, stamp), abs(stamp - self.nearest(stamp))
        around = self.heard[max(index - 1, 0) : index + 1]
        apart = 0.0
        if heard is not None:
            # By stamps too, as a bag that is played fast brings the arrivals close together.
            behind = self.stamps[-1] - stamp if heard > self.heard[-1] else 0.0
            apart = max(min(around) - heard, heard - max(around), behind, 0.0)
        return apart + (missed and missed + JUMP / 2)

    def at(self, stamp: float) -> Floats:
        """Beyond an end, the motion goes on as it was over as long a time before that end."""
        edge = self.nearest(stamp)
        if edge != stamp:
            inner = self.nearest(2 * edge - stamp)
            if abs(edge - inner) < abs(stamp - edge) / 4:  # So short a base would give mostly noise.
                return self.at(edge)
            return between(self.at(inner), self.at(edge), (stamp - inner) / (edge - inner))
        index = bisect.bisect_left(self.stamps, stamp)
        if self.stamps[index] == stamp:
            return self.poses[index]
        share = (stamp - self.stamps[index - 1]) / (self.stamps[index] - self.stamps[index - 1])
        return between(self.poses[index - 1], self.poses[index], share)


@dataclass
class Link:
    parent: str
    static: bool
    runs: list[Run] = field(default_factory=list)  # The one that grew last is last.

    def _run_for(self, stamp: float, heard: float, history: float) -> Run | None:
        """None after a jump: a clock, a bag or a simulator starts over."""
        if self.runs and abs(stamp - self.runs[-1].stamps[-1]) <= JUMP:
            return self.runs[-1]
        # An earlier run goes on if the jump was one stray stamp, or a second publisher's clock.
        earlier = [run for run in self.runs[-LIVE_RUNS:-1] if heard - run.heard[-1] <= SILENCE]
        fitting = [run for run in earlier + self.runs[-1:] if -JUMP <= stamp - run.stamps[-1] <= 10 * history]
        return min(fitting, key=lambda run: abs(stamp - run.stamps[-1]), default=None)

    def add(self, stamp: float, pose: Floats, heard: float, history: float) -> None:
        if self.runs:
            self.runs[-1].drop_stray(stamp)
        run = self._run_for(stamp, heard, history) or Run()
        run.add(stamp, pose, heard, history)
        self.runs[-LIVE_RUNS:] = [*(each for each in self.runs[-LIVE_RUNS:] if each is not run), run]
        if math.isfinite(history):
            del self.runs[:-LIVE_RUNS]

    def at(self, stamp: float, child: str, heard: float | None = None, reach: float = 0.0) -> Floats:
        if self.static:
            return matrix_of(self.runs[-1].poses[-1])
        run = min(reversed(self.runs), key=lambda each: each.remoteness(stamp, heard))
        beyond = stamp - run.nearest(stamp)
        if abs(beyond) > reach:
            gap = f"{abs(beyond):.3f} s {'after its newest' if beyond > 0 else 'before its oldest'}"
            raise NoTransform(
                f"the stamp {stamp:.3f} is {gap} transform from '{child}' to '{self.parent}'; check that this"
                " transform is published all along, and that the sensor and it use one clock (use_sim_time)"
            )
        return matrix_of(run.at(stamp))

    def contradicts(self, other: "Link") -> bool:
        """At a sample of its own stamps. Two that never hold at the same time do not."""
        stamps = [stamp for run in self.runs for stamp in run.stamps]
        for stamp in stamps[:: len(stamps) // 100 + 1]:
            with suppress(NoTransform):
                gap = np.abs(self.at(stamp, "") - other.at(stamp, "")).max()
                if self.parent != other.parent or gap > AGREEMENT:
                    return True
        return False


class Frames:
    """Keeps `history` seconds of each transform. Any thread may call.

    Once a clock has gone back, one stamp may mean two moments. `heard` tells them apart: it is when a
    transform or a sweep came, in seconds on any clock that is steady.
    """

    def __init__(self, history: float = math.inf) -> None:
        self._history = history
        self._links: dict[str, Link] = {}
        self._lock = threading.Lock()

    def set(self, parent: str, child: str, pose: Floats, stamp: float | None, heard: float = 0.0) -> None:
        """The child's pose in the parent; for all time if `stamp` is None. One that is no pose is ignored."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if parent == child or not np.isfinite(pose).all() or not pose[3:].any():
            return
        with self._lock:
            link = self._links.get(child)
            if not link or link.parent != parent or link.static or stamp is None:
                link = self._links[child] = Link(parent, stamp is None)
            link.add(stamp or 0.0, pose, heard, self._history)

    def take(self, message: Any, static: bool, heard: float = 0.0) -> None:
        """A tf2_msgs/TFMessage."""
        for each in message.transforms:
            pose = pose_of(each.transform.translation, each.transform.rotation)
            stamp = None if static else seconds_of(each.header.stamp)
            self.set(each.header.frame_id, each.child_frame_id, pose, stamp, heard)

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

    def path(self, target: str, source: str) -> list[str]:
        """The frames whose transforms to their parents lie between the two."""
        with self._lock:
            chains = self._ancestry(source), self._ancestry(target)
        return [frame for frame in chains[0] + chains[1] if (frame in chains[0]) != (frame in chains[1])]

    def contradicts(self, other: "Frames", child: str) -> bool:
        """Whether the two put the frame in different places at one time."""
        with self._lock:
            own, theirs = self._links.get(child), other._links.get(child)
            return bool(own and theirs and (own.contradicts(theirs) or theirs.contradicts(own)))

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

    def lookup(
        self, target: str, source: str, stamp: float, *, heard: float | None = None, reach: float = 0.0
    ) -> Floats:
        """The 4x4 matrix that takes points from `source` to `target`, extrapolated by up to `reach` s."""
        with self._lock:
            chains = self._ancestry(target), self._ancestry(source)
            try:
                shared = next((frame for frame in chains[1] if frame in chains[0]), None)
                if shared is None:
                    raise NoTransform(self._unconnected(*chains))
                matrices = [np.eye(4), np.eye(4)]
                for side, chain in enumerate(chains):
                    for frame in chain[: chain.index(shared)]:
                        matrices[side] = self._links[frame].at(stamp, frame, heard, reach) @ matrices[side]
            except NoTransform as error:
                raise NoTransform(f"no transform from '{source}' to '{target}': {error}") from None
        return np.asarray(np.linalg.solve(*matrices), np.float64)
