"""The poses of a PointCloud2 from TF, for the ROS node and the replay. The daemon moves the points."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from gridmapd.frames import Floats, Frames
from gridmapd.pointcloud2 import Layout
from gridmapd.timing import NoTimes, Timing, timing_of

SECONDS, NANOSECONDS = "timesec", "timensec"  # Luminar splits the time in two.
TIME_NAMES = ("t", "time", "timestamp", "offsettime", NANOSECONDS)
STAMP_PLACES = ("start", "end")


@dataclass
class Placement:
    pose: Floats
    motion: dict[str, object] = field(default_factory=dict)  # end_pose, time and span, if it is deskewed.


@dataclass
class Cloud:
    message: bytes
    frame: str
    stamp: float
    heard: float | None = None  # As Frames takes it.
    time_field: str = ""
    timing: Timing | None = None

    def place(self, frames: Frames, target: str, extrapolate: bool = False) -> Placement:
        """With `extrapolate`, TF need only reach some part of the sweep, or its stamp."""
        if not self.timing:
            return Placement(frames.lookup(target, self.frame, self.stamp, heard=self.heard))
        ends = self.timing.start, self.timing.end
        # The microsecond is for rounding, as seconds since 1970 are no finer than a quarter of it.
        reach = 1e-6 + (max(*ends, self.stamp) - min(*ends, self.stamp) if extrapolate else 0)
        start, end = (frames.lookup(target, self.frame, at, heard=self.heard, reach=reach) for at in ends)
        return Placement(start, {"end_pose": end[:3], "time": self.time_field, "span": self.timing.span})


def field_named(layout: Layout, *names: str) -> str | None:
    """The first that it has. As in the daemon, letter case and punctuation do not count."""
    plain = {re.sub("[^a-z0-9]", "", name.lower()): name for name in reversed(layout.fields)}
    return next((plain[name] for name in names if name in plain), None)


class Deskewer:
    """Finds the times of one topic's clouds, and says each thing that the user should know once."""

    def __init__(
        self, enabled: bool, say: Callable[[str], object], time_field: str = "", stamp_at: str = "start"
    ) -> None:
        self._enabled, self._say = enabled, say
        self._time_field, self._stamp_at = time_field, stamp_at
        self._said: set[str] = set()

    def _say_once(self, kind: str, text: str) -> None:
        if kind not in self._said:
            self._said.add(kind)
            self._say(text)

    def _find_field(self, layout: Layout) -> str | None:
        if self._time_field:
            return self._time_field if self._time_field in layout.fields else None
        return field_named(layout, *TIME_NAMES)

    def _time(self, cloud: Cloud, layout: Layout) -> Timing:
        at_end, seconds = self._stamp_at == "end", field_named(layout, SECONDS)
        times = layout.column(cloud.message, cloud.time_field)
        if seconds and cloud.time_field == field_named(layout, NANOSECONDS):
            times = layout.column(cloud.message, seconds).astype(np.int64) * 10**9 + times.astype(np.int64)
        return timing_of(times, cloud.stamp, at_end)

    def _examine(self, cloud: Cloud, layout: Layout) -> None:
        name = self._find_field(layout)
        if not self._enabled:
            if name:
                self._say_once(
                    "hint",
                    f"the cloud has a time for each point, in '{name}'; unless it is deskewed already,"
                    " set deskew=true to give each point the pose of its own time",
                )
        elif not name:
            wanted = f"field '{self._time_field}'" if self._time_field else "time field that is known by name"
            self._say_once(
                "no field",
                f"not deskewing: the cloud has no {wanted}, only {', '.join(layout.fields)}; turn on"
                " per-point times in the driver, or name the field with time_field",
            )
        else:
            cloud.time_field = name
            cloud.timing = self._time(cloud, layout)
            if cloud.timing.own_clock:
                self._say_once(
                    "own clock",
                    f"the cloud's '{name}' is not on its stamp's clock, so the stamp is taken as the sweep's"
                    f" {self._stamp_at}; stamp_at chooses between start and end",
                )

    def read(self, message: bytes, frame: str, stamp: float, heard: float | None, cdr: bool = True) -> Cloud:
        """A cloud without usable times keeps one pose, that of its stamp."""
        cloud = Cloud(message, frame, stamp, heard)
        try:
            layout = Layout.of(message, cdr)
            if 0 not in layout.shape:
                self._examine(cloud, layout)
        except NoTimes as error:
            self._say_once("no times", f"not deskewing a cloud whose '{cloud.time_field}' {error}")
        except (ValueError, TypeError):
            pass  # The message is broken, and the daemon will say at which byte.
        return cloud
