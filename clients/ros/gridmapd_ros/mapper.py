"""The node's work, on a thread of its own so that a slow daemon never holds up ROS's callbacks."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol

from gridmapd import Client, DaemonError, Error, Grid, Map
from gridmapd.deskew import STAMP_PLACES, Cloud, Deskewer, Placement
from gridmapd.frames import Frames, NoTransform, seconds_of
from gridmapd_ros.sweep import Sweep

NO_RETURN = 0.1  # A min_range that drops the 0,0,0 of a beam that hit nothing.
REPEAT_AFTER = 5.0  # Seconds between warnings of one kind.
TF_HISTORY = 10.0


@dataclass
class Settings:
    """The node's parameters."""

    url: str = ""
    map_name: str = "robot"
    map_frame: str = "odom"
    map_options: list[str] = field(
        default_factory=lambda: ["preset=wheeled", "size=400x400", "follow=true", "clear_rays=true"]
    )
    clear_on_start: bool = False
    layers: list[str] = field(default_factory=lambda: ["elevation", "traversability"])
    publish_rate: float = 5.0
    reliable: bool = False
    queue_size: int = 2
    transform_timeout: float = 0.5
    timeout: float = 2.0
    deskew: bool = False
    time_field: str = ""
    stamp_at: str = "start"

    def __post_init__(self) -> None:
        for name in ("publish_rate", "queue_size", "timeout"):
            if getattr(self, name) <= 0:
                raise ValueError(f"the parameter {name} must be above zero")
        if self.stamp_at not in STAMP_PLACES:
            raise ValueError(f"the parameter stamp_at is start or end, not '{self.stamp_at}'")
        if wrong := [option for option in self.map_options if "=" not in option]:
            raise ValueError(f"each of map_options is NAME=VALUE, and '{wrong[0]}' is not")


class Log(Protocol):
    def info(self, message: str, /) -> object: ...
    def warning(self, message: str, /) -> object: ...


class Mapper:
    def __init__(self, settings: Settings, log: Log, publish: Callable[[Grid, Sweep], None]) -> None:
        self.settings, self.frames = settings, Frames(TF_HISTORY)
        self._log, self._publish = log, publish
        self._deskewer = Deskewer(settings.deskew, log.warning, settings.time_field, settings.stamp_at)
        # No retries: by then there is a newer sweep.
        self._client = Client(settings.url, timeout=settings.timeout, retries=0)
        self._map: Map | None = None
        self._must_clear = settings.clear_on_start
        self._filters: dict[str, float] = {}
        self._unpublished: Sweep | None = None
        self._publish_at = 0.0
        self._warned: dict[str, float] = {}
        self._troubles: set[str] = set()

        self._news = threading.Condition()  # Guards what follows.
        self._waiting: deque[Sweep] = deque()
        self._holdup = ""
        self._dropped = 0
        self._stopped = False

    def warn(self, kind: str, text: str) -> None:
        if time.monotonic() >= self._warned.get(kind, -math.inf) + REPEAT_AFTER:
            self._warned[kind] = time.monotonic()
            self._log.warning(text)

    def _drop(self, kind: str, reason: object) -> None:
        with self._news:
            self._dropped += 1
            self.warn(kind, f"dropped a sweep ({self._dropped} so far): {reason}")

    def offer(self, sweep: Sweep) -> None:
        with self._news:
            self._waiting.append(sweep)
            if len(self._waiting) > self.settings.queue_size:
                self._waiting.popleft()
                self._drop("queue", f"newer ones came while waiting for {self._holdup or 'a turn'}")
            self._news.notify()

    def take_transforms(self, message: object, static: bool) -> None:
        with self._news:
            self.frames.take(message, static, time.monotonic())
            self._news.notify()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify()

    def _is_in_the_way(self, cloud: Cloud) -> bool:
        """Whether waiting on would push out a sweep for one that TF has passed over, or nearly reaches."""
        if len(self._waiting) < self.settings.queue_size:
            return False
        newest = self._waiting[-1]
        for each in (cloud, Cloud(newest.message, newest.frame, seconds_of(newest), newest.arrived)):
            with suppress(NoTransform):
                each.place(self.frames, self.settings.map_frame, extrapolate=True)
                return True
        return False

    def _place(self, cloud: Cloud, deadline: float) -> Placement:
        """A sweep often comes a little before its transform."""
        with self._news:
            self._holdup = f"the transform from '{cloud.frame}' to '{self.settings.map_frame}'"
            while True:
                try:
                    return cloud.place(self.frames, self.settings.map_frame)
                except NoTransform as error:
                    patience = deadline - time.monotonic()
                    if patience <= 0 or self._stopped or self._is_in_the_way(cloud):
                        placement = cloud.place(self.frames, self.settings.map_frame, extrapolate=True)
                        self.warn("extrapolated", f"extrapolated TF to a sweep's end, as there was {error}")
                        return placement
                    self._news.wait(patience)

    def _open_map(self) -> Map:
        options = dict(option.split("=", 1) for option in self.settings.map_options)
        opened = self._client.map(self.settings.map_name, **options)
        if self._must_clear:
            opened.clear()
            self._must_clear = False
        self._filters = {} if "min_range" in opened.describe()["options"] else {"min_range": NO_RETURN}
        self._log.info(f"fusing into the map '{opened.name}' at {self._client.url}")
        return opened

    def _fuse(self, sweep: Sweep) -> None:
        cloud = self._deskewer.read(sweep.message, sweep.frame, seconds_of(sweep), sweep.arrived)
        placed = self._place(cloud, sweep.arrived + self.settings.transform_timeout)
        with self._news:
            self._holdup = f"gridmapd at {self._client.url}, which is slow"
        self._map = self._map or self._open_map()
        options = {"input": "pointcloud2", "pose": placed.pose[:3], "stamp": cloud.stamp, **placed.motion}
        summary = self._map.add(cloud.message, layers=None, key=None, **options, **self._filters)
        self._unpublished = sweep
        if not summary.points["binned"]:
            counts = ", ".join(f"{count} {outcome}" for outcome, count in summary.points.items())
            self.warn("empty", f"no point of a sweep reached the map ({counts}); check map_options")
        if summary.warnings:
            self.warn("advice", "; ".join(summary.warnings))

    def _try_to_fuse(self, sweep: Sweep) -> None:
        try:
            self._fuse(sweep)
        except (NoTransform, Error) as error:
            kind = "transform" if isinstance(error, NoTransform) else "daemon"
            self._troubles.add(kind)
            self._drop(kind, error)
            if isinstance(error, DaemonError) and error.status == 404:  # A restart lost the map.
                self._map = None
        else:
            if self._troubles:
                self._log.info(f"fusing again, after {self._dropped} dropped sweeps in all")
                self._troubles.clear()

    def _publish_if_due(self) -> None:
        sweep, now = self._unpublished, time.monotonic()
        if not sweep or now < self._publish_at:
            return
        self._unpublished, self._publish_at = None, now + 1 / self.settings.publish_rate
        layers = list(dict.fromkeys([*self.settings.layers, "occupancy"]))
        try:
            if self._map:
                self._publish(self._map.cells(layers, dtype="float32"), sweep)
        except Error as error:
            self.warn("publish", f"cannot publish the map: {error}")

    def run(self) -> None:
        """Until stop()."""
        while True:
            with self._news:
                wait = self._publish_at - time.monotonic() if self._unpublished else None
                self._news.wait_for(lambda: self._waiting or self._stopped, wait)
                if self._stopped:
                    return
                sweep = self._waiting.popleft() if self._waiting else None
            if sweep:
                self._try_to_fuse(sweep)
            self._publish_if_due()
