"""A grid's coordinate system, in the forms that files need. The daemon makes them, so no PROJ is needed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

GEO_KEYS, GEO_DOUBLES, GEO_ASCII = 34735, 34736, 34737


@dataclass(frozen=True)
class CoordinateSystem:
    code: str | None  # Such as "EPSG:25832+5799", if each part has one.
    wkt: str | None  # None for a code that the daemon's PROJ does not know.
    is_geographic: bool
    tiff_tags: tuple[tuple[int, str, int, Any], ...] = field(repr=False)  # As tifffile takes them.

    @staticmethod
    def of(crs: Mapping[str, Any]) -> "CoordinateSystem":
        keys, doubles, text = (crs["geotiff"][part] for part in ("keys", "doubles", "ascii"))
        tags = (
            (GEO_KEYS, "H", len(keys), tuple(keys)),
            (GEO_DOUBLES, "d", len(doubles), tuple(doubles)),
            (GEO_ASCII, "s", 0, text),
        )
        return CoordinateSystem(
            crs.get("code"), crs.get("wkt"), crs["geographic"], tuple(tag for tag in tags if tag[3])
        )


def axis_attributes(axis: str, system: CoordinateSystem | None, unit: float) -> dict[str, str]:
    """By the CF conventions, without which GDAL does not place a NetCDF file."""
    if system and system.is_geographic:
        name, units = ("longitude", "degrees_east") if axis == "x" else ("latitude", "degrees_north")
    else:
        names = {1: "m", 0.3048: "ft", 1200 / 3937: "US_survey_foot"}
        name, units = f"projection_{axis}_coordinate", names.get(unit, f"{unit!r} m")
    return {"axis": axis.upper(), "standard_name": name, "units": units}
