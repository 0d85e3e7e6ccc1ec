"""Writes a grid to a file. Each writer imports its own library, so that only NumPy is required."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import numpy as np

from gridmapd.grid import Grid
from gridmapd.points import FilePath

PIXEL_SCALE, TIE_POINT, GDAL_METADATA, GDAL_NODATA = 33550, 33922, 42112, 42113


def write_npz(grid: Grid, path: Path) -> None:
    arrays: dict[str, Any] = {"origin": grid.origin, "resolution": grid.resolution, **grid}
    with path.open("wb") as file:
        np.savez_compressed(file, **arrays)


def write_npy(grid: Grid, path: Path) -> None:
    with path.open("wb") as file:
        np.save(file, grid.array)


def write_geotiff(grid: Grid, path: Path) -> None:
    import tifffile

    west, _, _, north = grid.bounds
    names = "".join(
        f'<Item name="DESCRIPTION" sample="{band}" role="description">{escape(name)}</Item>'
        for band, name in enumerate(grid)
    )
    tags: list[Any] = [
        (PIXEL_SCALE, "d", 3, (grid.resolution, grid.resolution, 0)),
        (TIE_POINT, "d", 6, (0, 0, 0, west, north, 0)),
        (GDAL_METADATA, "s", 0, f"<GDALMetadata>{names}</GDALMetadata>"),
        (GDAL_NODATA, "s", 0, "nan"),
    ]
    bands, several = np.asarray(grid.array)[:, ::-1], len(grid) > 1
    tifffile.imwrite(
        path,
        bands if several else bands[0],
        photometric="minisblack",
        planarconfig="separate" if several else None,
        metadata=None,
        extratags=tags,
    )


def write_netcdf(grid: Grid, path: Path) -> None:
    # A tiled grid is gathered first: SciPy cannot write from Dask's workers, which may not share our disk.
    grid.to_xarray().compute().to_netcdf(path)


def write_png(grid: Grid, path: Path) -> None:
    from matplotlib import image

    image.imsave(path, grid.masked(grid.main_layer), origin="lower")


WRITERS: dict[str, Callable[[Grid, Path], None]] = {
    ".npz": write_npz,
    ".npy": write_npy,
    ".tif": write_geotiff,
    ".tiff": write_geotiff,
    ".nc": write_netcdf,
    ".png": write_png,
}


def writer_for(path: FilePath) -> Callable[[Grid, Path], None]:
    extension = Path(path).suffix.lower()
    if extension not in WRITERS:
        raise ValueError(f"cannot tell a format from '{path}'; end it with one of {' '.join(WRITERS)}")
    return WRITERS[extension]


def save(grid: Grid, path: FilePath) -> None:
    writer_for(path)(grid, Path(path))
