"""One sensor's way into the map. On a thread of its own, it holds up neither ROS nor the others."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gridmapd import DaemonError, Error
from gridmapd.deskew import Cloud, Deskewer, Placement
from gridmapd.frames import Frames, NoTransform, seconds_of
from gridmapd.pointcloud2 import NO_RETURN
from gridmapd_ros.camera import NoIntrinsics, intrinsics_of
from gridmapd_ros.settings import Sensor, options_of
from gridmapd_ros.shared_map import SharedMap
from gridmapd_ros.sweep import Sweep


class Feed:
    def __init__(
        self, sensor: Sensor, site: SharedMap, frames: Frames, fused: Callable[[Sweep], None]
    ) -> None:
        self.sensor, self._site, self._frames, self._fused = sensor, site, frames, fused
        self.camera_info: Any = None  # The newest.
        self.seen_at = -math.inf  # When the newest sweep came that put a point in the map.
        self._settings = site.settings
        self._label = f"{sensor.name}: " if len(site.settings.sensors) > 1 else ""
        self._options = options_of(sensor.options, "options")
        self._deskewer = Deskewer(sensor.deskew, self._say, sensor.time_field, sensor.stamp_at)
        self._is_troubled = self._has_judged_camera = False

        self._news = threading.Condition()  # Guards what follows.
        self.waiting: deque[Sweep] = deque()
        self._holdup = ""
        self._dropped = 0
        self._stopped = False

    def _say(self, text: str) -> None:
        self._site.log.warning(self._label + text)

    def warn(self, kind: str, text: str) -> None:
        self._site.warn(self._label + kind, self._label + text)

    def _drop(self, kind: str, reason: object) -> None:
        with self._news:
            self._dropped += 1
            self.warn(kind, f"dropped a sweep ({self._dropped} so far): {reason}")

    def offer(self, sweep: Sweep) -> None:
        sweep.frame = self.sensor.frame or sweep.frame
        with self._news:
            self.waiting.append(sweep)
            if len(self.waiting) > self._settings.queue_size:
                self.waiting.popleft()
                self._drop("queue", f"newer ones came while waiting for {self._holdup or 'a turn'}")
            self._news.notify()

    def note_transforms(self) -> None:
        with self._news:
            self._news.notify()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify()

    def _is_in_the_way(self, cloud: Cloud) -> bool:
        """Whether waiting on would push out a sweep for one that TF has passed over, or nearly reaches."""
        if len(self.waiting) < self._settings.queue_size:
            return False
        newest = self.waiting[-1]
        for each in (cloud, Cloud(newest.message, newest.frame, seconds_of(newest), newest.arrived)):
            with suppress(NoTransform):
                each.place(self._frames, self._settings.map_frame, extrapolate=True)
                return True
        return False

    def _place(self, cloud: Cloud, deadline: float) -> Placement:
        """A sweep often comes a little before its transform."""
        with self._news:
            self._holdup = f"the transform from '{cloud.frame}' to '{self._settings.map_frame}'"
            while True:
                try:
                    return cloud.place(self._frames, self._settings.map_frame)
                except NoTransform as error:
                    patience = deadline - time.monotonic()
                    if patience <= 0 or self._stopped or self._is_in_the_way(cloud):
                        placement = cloud.place(self._frames, self._settings.map_frame, extrapolate=True)
                        self.warn("extrapolated", f"extrapolated TF to a sweep's end, as there was {error}")
                        return placement
                    self._news.wait(patience)

    def _judge_camera(self, info: Any, frame: str) -> None:
        self._has_judged_camera = True
        if "optical" not in frame:
            self._say(
                f"taking '{frame}' for an optical frame, with z forward, x right and y down; if it is not,"
                f" name the one that is in {self.sensor.name}.frame"
            )
        if any(info.d) and "rect" not in self.sensor.topic:
            self._say(f"the camera's lens distorts, and {self.sensor.topic} must be rectified")

    def _reading_of(self, sweep: Sweep) -> dict[str, object]:
        """The options that tell the daemon what the message is."""
        if self.sensor.type == "points":
            return {"input": "pointcloud2"}
        if "intrinsics" in self._options:
            return {"input": "image"}
        if not (info := self.camera_info):
            raise NoIntrinsics(f"no CameraInfo has come on {self.sensor.camera_info}")
        if not self._has_judged_camera:
            self._judge_camera(info, sweep.frame)
        return {"input": "image", "intrinsics": intrinsics_of(info, sweep.message)}

    def _fuse(self, sweep: Sweep) -> None:
        is_cloud = self.sensor.type == "points"
        read = self._deskewer.read if is_cloud else Cloud
        cloud = read(sweep.message, sweep.frame, seconds_of(sweep), sweep.arrived)
        placed = self._place(cloud, sweep.arrived + self._settings.transform_timeout)
        options = {**self._reading_of(sweep), "pose": placed.pose[:3], "stamp": cloud.stamp, **placed.motion}
        with self._news:
            self._holdup = f"gridmapd at {self._site.client.url}, which is slow"
        opened = self._site.open()
        if is_cloud and not self._site.has_min_range:
            options["min_range"] = NO_RETURN
        summary = opened.add(
            cloud.message, layers=None, key=None, progress=False, **(options | self._options)
        )
        if summary.points["binned"]:
            self.seen_at = sweep.arrived
        else:
            counts = ", ".join(f"{count} {outcome}" for outcome, count in summary.points.items())
            self.warn("empty", f"no point of a sweep reached the map ({counts}); check map_options")
        if summary.warnings:
            self.warn("advice", "; ".join(summary.warnings))
        self._fused(sweep)

    def _try_to_fuse(self, sweep: Sweep) -> None:
        try:
            self._fuse(sweep)
        except (NoTransform, NoIntrinsics, Error) as error:
            self._is_troubled = True
            self._drop("daemon" if isinstance(error, Error) else type(error).__name__, error)
            if isinstance(error, DaemonError) and error.status == 404:  # A restart lost the map.
                self._site.map = None
        else:
            if self._is_troubled:
                self._site.log.info(f"{self._label}fusing again, after {self._dropped} dropped sweeps in all")
                self._is_troubled = False

    def run(self) -> None:
        """Until stop()."""
        while True:
            with self._news:
                self._news.wait_for(lambda: self.waiting or self._stopped)
                if self._stopped:
                    return
                sweep = self.waiting.popleft()
            self._try_to_fuse(sweep)
