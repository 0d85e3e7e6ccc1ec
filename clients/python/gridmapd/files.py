"""Writes arrays to files. Each writer imports its own library, so that only NumPy is required."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np
from numpy.typing import NDArray

from gridmapd.crs import CoordinateSystem

PIXEL_SCALE, TIE_POINT, GDAL_METADATA, GDAL_NODATA = 33550, 33922, 42112, 42113


@contextmanager
def needing_save_extra() -> Iterator[None]:
    """Around the import of a library that the extra `save` brings."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"{error}; install gridmapd[save]", name=error.name) from None


def write_npz(path: Path, arrays: Mapping[str, Any]) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def write_npy(path: Path, array: NDArray[Any]) -> None:
    with path.open("wb") as file:
        np.save(file, array)


def write_geotiff(
    path: Path,
    array: NDArray[Any],
    layers: Sequence[str],
    bounds: Sequence[float],
    resolution: float,
    system: CoordinateSystem | None = None,
    compress: str = "none",
) -> None:
    with needing_save_extra():
        import tifffile

    if compress not in ("none", "deflate"):
        raise ValueError(f"compress is 'none' or 'deflate', not {compress!r}; encode() has the others")
    west, _, _, north = bounds
    names = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">{escape(name)}</Item>'
        for band, name in enumerate(layers)
    )
    tags: list[Any] = [
        (PIXEL_SCALE, "d", 3, (resolution, resolution, 0)),
        (TIE_POINT, "d", 6, (0, 0, 0, west, north, 0)),
        (GDAL_METADATA, "s", 0, f"<GDALMetadata>{names}</GDALMetadata>"),
        (GDAL_NODATA, "s", 0, "nan"),
        *(system.tiff_tags if system else ()),
    ]
    bands, several = np.asarray(array)[:, ::-1], len(layers) > 1
    tifffile.imwrite(
        path,
        bands if several else bands[0],
        photometric="minisblack",
        planarconfig="separate" if several else None,
        compression="zlib" if compress == "deflate" else None,
        tile=(256, 256) if compress == "deflate" else None,
        metadata=None,
        extratags=tags,
    )


def write_png(path: Path, values: NDArray[Any]) -> None:
    with needing_save_extra():
        from matplotlib import image

    image.imsave(path, values, origin="lower")
