"""LAS files with coordinate systems, and what GDAL makes of a raster."""

import io
import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import laspy
import numpy as np
import pyproj
from numpy.typing import ArrayLike

WKT, WKT_2, KEYS, DOUBLES, ASCII = 2112, 4224, 34735, 34736, 34737
FOOT, US_FOOT = 0.3048, 1200 / 3937


def las_with(
    records: Mapping[int, bytes], points: ArrayLike = ((10, 20, 3),), flagged: bool = True, late: bool = False
) -> bytes:
    """`late` puts the records after the points."""
    is_new = late or (flagged and bool({WKT, WKT_2} & records.keys()))
    las = laspy.create(point_format=6 if is_new else 1, file_version="1.4" if is_new else "1.2")
    cloud = np.asarray(points, float)
    las.header.scales, las.header.offsets = [1e-4] * 3, np.floor(cloud.min(axis=0))
    las.x, las.y, las.z = cloud.T
    las.header.global_encoding.wkt = is_new and flagged
    listed = laspy.vlrs.vlrlist.VLRList(
        laspy.VLR("LASF_Projection", *each[:1], "", each[1]) for each in records.items()
    )
    if late:
        las.evlrs = listed
    else:
        las.vlrs.extend(listed)
    file = io.BytesIO()
    las.write(file)
    return file.getvalue()


def key_record(*keys: Sequence[int]) -> bytes:
    """A key is its four numbers, or its id and a value."""
    whole = [key if len(key) == 4 else (key[0], 0, 1, key[1]) for key in keys]
    return np.array([(1, 1, 0, len(keys)), *whole], "<u2").tobytes()


def wkt_of(system: str, version: str = "WKT1_GDAL") -> bytes:
    return pyproj.CRS(system).to_wkt(version).encode()


def gdal_info(path: Path | str) -> dict[str, Any]:
    """GDAL may not complain."""
    result = subprocess.run(["gdalinfo", "-json", path], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return dict(json.loads(result.stdout))


def system_in(path: Path | str) -> pyproj.CRS | None:
    wkt = gdal_info(path).get("coordinateSystem", {}).get("wkt")
    return pyproj.CRS(wkt) if wkt else None


def codes_of(system: pyproj.CRS | None) -> list[int | None]:
    """Those that its parts claim."""
    if system and system.is_compound and (whole := system.to_json_dict().get("id")):
        # Newer GDALs name a known pair by the code of the whole, and then leave out those of its parts.
        system = pyproj.CRS.from_authority(whole["authority"], whole["code"])
    parts = (system.sub_crs_list or [system]) if system else []
    return [part.to_json_dict().get("id", {}).get("code") for part in parts]


def on_earth(system: pyproj.CRS | None, x: float, y: float) -> tuple[float, float]:
    """Longitude and latitude, on the system's own datum."""
    assert system
    return pyproj.Proj(system.to_2d(), preserve_units=True)(x, y, inverse=True)
