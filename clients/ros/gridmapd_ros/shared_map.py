"""What the node's threads share: the map on the daemon, and a log that does not repeat itself."""

import math
import threading
import time
from typing import Protocol

from gridmapd import Client, Map
from gridmapd_ros.settings import Settings, options_of

REPEAT_AFTER = 5.0  # Seconds between warnings of one kind.


class Log(Protocol):
    def info(self, message: str, /) -> object: ...
    def warning(self, message: str, /) -> object: ...


class SharedMap:
    def __init__(self, settings: Settings, log: Log) -> None:
        self.settings, self.log = settings, log
        # No retries: by then there is a newer sweep.
        self.client = Client(settings.url, timeout=settings.timeout, retries=0)
        self.map: Map | None = None  # None until it is opened, and once a restart has lost it.
        self.has_min_range = False
        self._must_clear = settings.clear_on_start
        self._opening = threading.Lock()
        self._warned: dict[str, float] = {}

    def warn(self, kind: str, text: str) -> None:
        if time.monotonic() >= self._warned.get(kind, -math.inf) + REPEAT_AFTER:
            self._warned[kind] = time.monotonic()
            self.log.warning(text)

    def open(self) -> Map:
        with self._opening:
            if opened := self.map:
                return opened
            options = options_of(self.settings.map_options, "map_options")
            opened = self.client.map(self.settings.map_name, **options)
            if self._must_clear:
                opened.clear()
                self._must_clear = False
            self.has_min_range = "min_range" in opened.describe()["options"]
            self.log.info(f"fusing into the map '{opened.name}' at {self.client.url}")
            self.map = opened
            return opened
