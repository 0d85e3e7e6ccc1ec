"""What each kind of recording gives the replay."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gridmapd.frames import Floats, NoTransform
from gridmapd.points import Points


class BadRecording(Exception):
    """Says what is wrong and the way out."""


@dataclass
class Sweep:
    points: Points
    stamp: float
    pose: Floats | NoTransform  # Or why it has none.


@dataclass
class Recording:
    count: int
    sweeps: Iterable[Sweep]
    options: Mapping[str, object]  # How the daemon reads the points.
