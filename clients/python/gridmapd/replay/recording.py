"""What each kind of recording gives the replay."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from gridmapd.frames import Floats, NoTransform
from gridmapd.points import Points


class BadRecording(Exception):
    """Says what is wrong and the way out."""


def warn(text: str) -> None:
    from tqdm import tqdm

    tqdm.write(f"warning: {text}", sys.stderr)


@dataclass
class Sweep:
    points: Points
    stamp: float
    pose: Floats | NoTransform  # Or why it has none.
    motion: Mapping[str, object] = field(default_factory=dict)  # The options that deskew it.


@dataclass
class Recording:
    count: int
    sweeps: Iterable[Sweep]
    options: Mapping[str, object]  # How the daemon reads the points.
