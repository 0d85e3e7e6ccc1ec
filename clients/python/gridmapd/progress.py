"""Progress of long work: a bar on standard error, or calls of the caller's own function."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from gridmapd.errors import Error
from gridmapd.points import Body, Part, Points, body_of, is_encoded

Report = Callable[[int, int], object]  # What is done, and the total.
Progress = bool | Report

PIECE = 4 << 20


class Meter:
    """Its bar is drawn from the first report, and not before."""

    def __init__(self, progress: Progress, title: str, unit: str) -> None:
        self._report = progress if callable(progress) else None
        self._settings: dict[str, Any] = {"desc": title, "unit": unit, "unit_scale": unit == "B"}
        self._bar: Any = None
        if progress and not self._report:
            try:
                from tqdm import tqdm
            except ImportError:
                raise ImportError("progress=True needs tqdm: install it, or pass a function") from None
            self._report, self._bar_type = self._draw, tqdm

    def _draw(self, done: int, total: int) -> None:
        if self._bar is None:
            self._bar = self._bar_type(total=total, **self._settings)
        self._bar.update(done - self._bar.n)

    def report(self, done: int, total: int) -> None:
        if self._report:
            self._report(done, total)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class Pieces(Sequence[Part]):
    """A body's parts, cut small. A sender takes a piece once those before it have gone."""

    def __init__(self, body: Body, meter: Meter) -> None:
        self._meter, self._total = meter, body.size
        self._cuts: list[tuple[Part, int, int]] = []  # With where it starts in the part, and in the body.
        self.sizes: list[int] = []
        before = 0
        for part, size in zip(body.parts, body.sizes, strict=True):
            for start in range(0, size, PIECE):
                self._cuts.append((part, start, before + start))
                self.sizes.append(min(PIECE, size - start))
            before += size

    def __len__(self) -> int:
        return len(self._cuts)

    def __getitem__(self, index: Any) -> Any:
        (part, start, sent), size = self._cuts[index], self.sizes[index]
        self._meter.report(sent, self._total)
        if not isinstance(part, Path):
            return part[start : start + size]
        piece = np.fromfile(part, np.uint8, size, offset=start)
        if len(piece) != size:
            raise Error(f"{part} shrank while it was sent")
        return piece


def tracked(points: Points, progress: Progress) -> AbstractContextManager[Points]:
    """Files and bytes report their upload. The total is reached only when the answer has come."""
    return metered(points, progress) if progress and is_encoded(points) else nullcontext(points)


@contextmanager
def metered(points: Points, progress: Progress) -> Iterator[Points]:
    meter, body = Meter(progress, "points", "B"), body_of(points)
    pieces = Pieces(body, meter)
    body.parts, body.sizes = pieces, pieces.sizes
    try:
        yield body
        meter.report(body.size, body.size)
    finally:
        meter.close()
