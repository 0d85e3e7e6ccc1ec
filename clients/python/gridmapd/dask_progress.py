"""Progress of a Dask run. Workers announce each step, so a lazy grid reports when it is computed."""

import threading
import uuid
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import distributed

from gridmapd.progress import Meter, Progress


def announce(topic: str | None, step: str) -> None:
    if topic:
        with suppress(ValueError):  # A lazy grid may be computed outside the cluster.
            distributed.get_worker().log_event(topic, step)


class Tally:
    """Counts each step once, however often Dask runs it."""

    def __init__(self, cluster: "distributed.Client", progress: Progress, title: str, unit: str) -> None:
        self.topic = f"gridmapd-{uuid.uuid4().hex}" if progress else None
        self._cluster, self._meter, self._lock = cluster, Meter(progress, title, unit), threading.Lock()
        self._waiting: set[str] = set()
        self._total = 0

    def expect(self, steps: Iterable[str]) -> None:
        """Call it once, before any of the steps runs."""
        self._waiting = set(steps) if self.topic else set()
        self._total = len(self._waiting)
        if self._waiting:
            self._cluster.subscribe_topic(self.topic, self._hear)

    def _hear(self, event: tuple[float, str]) -> None:
        with self._lock:
            if event[1] in self._waiting:
                self._waiting.remove(event[1])
                self._meter.report(self._total - len(self._waiting), self._total)
                if not self._waiting:
                    self._stop()

    def _stop(self) -> None:
        self._waiting.clear()
        self._meter.close()
        self._cluster.unsubscribe_topic(self.topic)

    def wait_for(self, work: Any) -> Any:
        """The result of delayed work that holds all the steps. It may come before their events do."""
        try:
            if self._waiting:
                self._meter.report(0, self._total)
            result = self._cluster.gather(self._cluster.compute(work))
            with self._lock:
                if self._waiting:
                    self._meter.report(self._total, self._total)
                    self._stop()
            return result
        finally:
            with self._lock:
                if self._waiting:
                    self._stop()
