"""The node's work without ROS: a feed for each sensor, a reader of the map, and a watch on both."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from gridmapd import Error, Grid
from gridmapd.frames import Frames
from gridmapd_ros.costs import without_free
from gridmapd_ros.feed import Feed
from gridmapd_ros.settings import Sensor, Settings, options_of
from gridmapd_ros.shared_map import Log, SharedMap
from gridmapd_ros.sweep import Sweep

TF_HISTORY = 10.0


class Mapper:
    def __init__(
        self,
        settings: Settings,
        log: Log,
        publish: Callable[[Grid, Sweep], None],
        sensors: Sequence[Sensor] = (),
    ) -> None:
        self.settings, self.frames = settings, Frames(TF_HISTORY)
        self._site, self._publish = SharedMap(settings, log), publish
        self.feeds = [
            Feed(sensor, self._site, self.frames, self._note_fused)
            for sensor in sensors or map(settings.sensor, settings.sensors)
        ]
        options = options_of(settings.map_options, "map_options")
        self._formulas = [name.removeprefix("layer.") for name in options if name.startswith("layer.")]

        self._news = threading.Condition()  # Guards what follows.
        self._unread: Sweep | None = None  # The newest that was fused since the map was read.
        self._asked_at = math.inf  # When the map was first asked for, of the times since it last came.
        self._unpublished: tuple[Grid, Sweep] | None = None
        self._stopped = False

    def take_transforms(self, message: object, static: bool) -> None:
        self.frames.take(message, static, time.monotonic())
        for feed in self.feeds:
            feed.note_transforms()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify_all()
        for feed in self.feeds:
            feed.stop()

    def _note_fused(self, sweep: Sweep) -> None:
        with self._news:
            self._unread = sweep
            self._news.notify_all()

    def _read(self) -> None:
        layers = list(dict.fromkeys([*self.settings.layers, "occupancy", "cost"]))
        read_at = 0.0
        while True:
            with self._news:
                self._news.wait_for(lambda: self._stopped, read_at - time.monotonic())
                self._news.wait_for(lambda: self._unread or self._stopped)
                sweep, self._unread = self._unread, None
                if self._stopped or not sweep:
                    return
                read_at = time.monotonic() + 1 / self.settings.publish_rate
                self._asked_at = min(self._asked_at, time.monotonic())
                self._news.notify_all()
            try:
                grid = self._site.open().cells(layers, dtype="float32")
            except Error as error:
                self._site.warn("publish", f"cannot publish the map: {error}")
                continue
            with self._news:
                self._unpublished, self._asked_at = (grid, sweep), math.inf
                self._news.notify_all()

    def _freshness(self) -> tuple[float, str]:
        """The seconds until the map is stale, and what it will then be for want of."""
        required = [feed for feed in self.feeds if feed.sensor.required]
        feeds = required or [max(self.feeds, key=lambda feed: feed.seen_at)]
        since, lack = min(
            [(feed.seen_at, f"no sweep of {feed.sensor.topic} has reached the map") for feed in feeds]
            + [(self._asked_at, "the map could not be read")]
        )
        return (
            since + self.settings.stale_after - time.monotonic() if self.settings.stale_after else math.inf,
            lack,
        )

    def _watch(self) -> None:
        """Publishes each map, and again once it is stale. It never waits for the daemon, which may hang."""
        last: tuple[Grid, Sweep] | None = None
        was_stale = False
        while True:
            with self._news:
                while not self._unpublished and not self._stopped:
                    left = self._freshness()[0] if last and not was_stale else math.inf
                    if left <= 0:
                        break
                    self._news.wait(None if left == math.inf else left)
                last, self._unpublished = self._unpublished or last, None
                if self._stopped or not last:
                    return
                left, lack = self._freshness()
            grid, sweep = last
            self._publish(without_free(grid, self._formulas) if left <= 0 else grid, sweep)
            if left <= 0:
                seconds = self.settings.stale_after
                self._site.warn("stale", f"free cells are published as unknown: {lack} for {seconds:g} s")
            elif was_stale:
                self._site.log.info("free cells are published again")
            was_stale = left <= 0

    def run(self) -> None:
        """Until stop(). If one thread fails, all stop, and its exception is raised here."""
        jobs = [self._watch, self._read, *(feed.run for feed in self.feeds)]
        with ThreadPoolExecutor(len(jobs)) as threads:
            running = [threads.submit(job) for job in jobs]
            for each in running:
                each.add_done_callback(lambda _: self.stop())
        for each in running:
            each.result()
