"""Checks that the tests of input formats share."""

from typing import Any

import numpy as np
import pytest

from harness import model
from harness.cloud_files import Records
from harness.gridmapd import Daemon

GRID: dict[str, Any] = {"resolution": 0.5, "bounds": (-4, -4, 4, 4)}


def table_of(cloud: Records, z: str = "z") -> model.Floats:
    return np.stack([cloud[name].astype(float) for name in ("x", "y", z, "intensity")], axis=1)


def top_colors(cloud: Records) -> model.Floats:
    colors = np.full((16, 16), np.nan)
    for x, y, _, _, red, green, blue in np.sort(cloud, order="z").tolist():
        colors[int(2 * y + 8), int(2 * x + 8)] = red << 16 | green << 8 | blue
    return colors


def assert_holds(document: Any, cloud: Records) -> None:
    """The answer has NumPy's cells for the cloud on GRID, in whichever layers it has."""
    if "color" in document["layers"]:
        got = np.array(document["layers"].pop("color"), float)
        del document["stats"]["color"]
        np.testing.assert_array_equal(got, top_colors(cloud))
    model.assert_document(document, model.rasterize(table_of(cloud), layers=list(document["layers"]), **GRID))
    assert document["warnings"] == []


def expect_cloud(
    daemon: Daemon, body: Any, cloud: Records, layers: str = "intensity,color", **options: Any
) -> dict[str, str]:
    """`layers` are those beside the heights. Returns the answer's `input`."""
    document = daemon.rasterize(body, layers=f"count,min,max,mean,{layers}", **GRID, **options)
    assert_holds(document, cloud)
    return dict(document["input"])


def skip_without_laszip(daemon: Daemon, laz: bytes) -> None:
    response = daemon.post(laz[:2000], size="1x1")
    if response.status_code == 415:
        pytest.skip(f"NO LASZIP: {response.json()['detail']}")
