"""Checks that many tests make."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness import model
from harness.gridmapd import Daemon


def fields_of(cloud: "NDArray[np.floating[Any]]") -> str:
    """The `fields` of packed rows of x, y, z and maybe intensity."""
    names = ("x", "y", "z", "intensity")[: cloud.shape[1]]
    return ",".join(f"{name}:f{8 * cloud.itemsize}" for name in names)


def agree(daemon: Daemon, cloud: "NDArray[np.floating[Any]]", **options: Any) -> Any:
    """Posts the cloud as binary, requires the model's answer, and returns the document."""
    document = daemon.rasterize(cloud, fields=fields_of(cloud), decimals=9, **options)
    model.assert_document(document, model.rasterize(cloud, **options), decimals=9)
    return document


def assert_serves(daemon: Daemon) -> None:
    """The daemon is well, and has kept nothing of earlier requests."""
    document = daemon.rasterize([[0.5, 0.5, 3]], "resolution=1&bounds=0,0,2,1&layers=count,max")
    assert document["layers"] == {"count": [[1, 0]], "max": [[3, None]]}


def assert_same(got: bytes, want: bytes) -> None:
    """Shows the first difference alone, as pytest would take minutes over megabytes."""
    if got != want:
        pairs = enumerate(zip(got, want, strict=False))
        at = next((i for i, (a, b) in pairs if a != b), min(len(got), len(want)))
        around = slice(max(0, at - 40), at + 40)
        raise AssertionError(f"byte {at} differs: {got[around]!r}, not {want[around]!r}")
