"""What the daemon answers: a grid's place, its summary, and its layers as arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.crs import CoordinateSystem, axis_attributes
from gridmapd.device_array import DeviceArray
from gridmapd.files import write_geotiff, write_npy, write_npz, write_png
from gridmapd.points import FilePath

if TYPE_CHECKING:
    import xarray
    from matplotlib.axes import Axes

UNKNOWN = {"count": 0, "occupancy": -1, "cost": 255}  # In the layers that have no NaN.


@dataclass(frozen=True)
class Geometry:
    """`origin` is the lower left corner of row 0, column 0."""

    origin: tuple[float, float]
    resolution: float
    width: int
    height: int

    @staticmethod
    def of(grid: Mapping[str, Any]) -> "Geometry":
        x, y = map(float, grid["origin"])
        return Geometry((x, y), float(grid["resolution"]), grid["width"], grid["height"])

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        x, y = self.origin
        return x, y, x + self.width * self.resolution, y + self.height * self.resolution

    @property
    def x(self) -> NDArray[np.float64]:
        """The centre of each column."""
        return self.origin[0] + (np.arange(self.width, dtype=np.float64) + 0.5) * self.resolution

    @property
    def y(self) -> NDArray[np.float64]:
        """The centre of each row."""
        return self.origin[1] + (np.arange(self.height, dtype=np.float64) + 0.5) * self.resolution


@dataclass(frozen=True, eq=False)
class Summary(Geometry):
    stats: dict[str, dict[str, Any]]  # By layer: cells, min, max, mean, stddev.
    points: dict[str, int]  # received, binned, outside, filtered, invalid; empty if none were sent.
    warnings: list[str]
    version: int | None  # Of a map.
    # Of a batch that a map aligns: corrected, height, roll, pitch, cells, offset, and if not, the reason.
    alignment: dict[str, Any] | None = field(default=None, kw_only=True)
    system: CoordinateSystem | None = field(default=None, kw_only=True)
    units: tuple[float, float] = field(default=(1.0, 1.0), kw_only=True)  # Of x and y, and of z, in metres.

    # Geometry's would call two answers equal whatever their cells.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def crs(self) -> str | None:
        """The system's code, or else its WKT, as pyproj and rasterio take it."""
        return (self.system.code or self.system.wkt) if self.system else None

    @property
    def geometry(self) -> Geometry:
        return Geometry(self.origin, self.resolution, self.width, self.height)


@dataclass(frozen=True, eq=False, repr=False)
class Grid(Summary, Mapping[str, NDArray[Any]]):
    """`grid["max"][row, column]`. Row 0 is the lowest y, and an empty cell is NaN, or 0 in `count`."""

    layers: tuple[str, ...]
    array: NDArray[Any]  # (layers, height, width). A DeviceArray if a device was asked for.

    def __getitem__(self, layer: str) -> NDArray[Any]:
        if layer not in self.layers:
            raise KeyError(f"{layer!r} is not among {', '.join(self.layers)}; ask for it with layers=")
        values: NDArray[Any] = self.array[self.layers.index(layer)]
        return values

    def __iter__(self) -> Iterator[str]:
        return iter(self.layers)

    def __len__(self) -> int:
        return len(self.layers)

    def __repr__(self) -> str:
        return f"<Grid {self.width}x{self.height} of {self.resolution} at {self.origin}: {', '.join(self)}>"

    @property
    def main_layer(self) -> str:
        """What a picture shows unless told."""
        return next((name for name in ("elevation", "max") if name in self.layers), self.layers[0])

    def to_host(self) -> "Grid":
        """With NumPy arrays: a copy if the layers are on a GPU, and else itself."""
        array: object = self.array
        return replace(self, array=np.asarray(array)) if isinstance(array, DeviceArray) else self

    def masked(self, layer: str) -> "np.ma.MaskedArray[Any, Any]":
        """A layer with its empty and unknown cells masked, as pictures show it."""
        values = np.asarray(self[layer])
        return np.ma.MaskedArray(values, np.isnan(values) | (values == UNKNOWN.get(layer, np.nan)))

    def plot(self, layer: str | None = None, ax: "Axes | None" = None, **imshow: Any) -> "Axes":
        """Draws a layer in map coordinates, with a colour bar. Needs matplotlib."""
        from matplotlib import pyplot

        layer, ax = layer or self.main_layer, ax or pyplot.subplots()[1]
        west, south, east, north = self.bounds
        style = {
            "origin": "lower",
            "extent": (west, east, south, north),
            "interpolation": "nearest",
            **imshow,
        }
        ax.figure.colorbar(ax.imshow(self.masked(layer), **style), ax=ax, label=layer)
        ax.set(xlabel="x", ylabel="y")
        return ax

    def to_xarray(self) -> "xarray.Dataset":
        """A variable for each layer, over the cells' centres. Shares the grid's memory."""
        import xarray

        west, _, _, north = self.bounds
        place = {
            "GeoTransform": " ".join(
                map(repr, map(float, (west, self.resolution, 0, north, 0, -self.resolution)))
            )
        }
        if self.system and self.system.wkt:
            place |= {"crs_wkt": self.system.wkt, "spatial_ref": self.system.wkt}
        axes = {"x": self.x, "y": self.y}
        dataset = xarray.Dataset(
            {
                name: (("y", "x"), values, {"grid_mapping": "spatial_ref"})
                for name, values in self.to_host().items()
            },
            coords={
                **{
                    name: (name, at, axis_attributes(name, self.system, self.units[0]))
                    for name, at in axes.items()
                },
                "spatial_ref": ((), np.int32(0), place),
            },
            attrs={"Conventions": "CF-1.8", "resolution": self.resolution, "origin": list(self.origin)},
        )
        return dataset.assign_attrs(crs=self.crs) if self.crs else dataset

    def save(self, path: FilePath, *, compress: str = "none") -> None:
        """By extension: .npz, .npy, .tif, .nc or .png. A TIFF may have compress="deflate"."""
        file, grid = Path(path), self.to_host()
        if compress != "none" and file.suffix.lower() not in (".tif", ".tiff"):
            raise ValueError(f"compress is for a .tif, not '{path}'")
        match file.suffix.lower():
            case ".npz":
                named = {"crs": self.crs} if self.crs else {}
                write_npz(file, {"origin": self.origin, "resolution": self.resolution, **named, **grid})
            case ".npy":
                write_npy(file, grid.array)
            case ".tif" | ".tiff":
                write_geotiff(
                    file, grid.array, self.layers, self.bounds, self.resolution, self.system, compress
                )
            case ".nc":
                # Gathered first: SciPy cannot write from Dask's workers, which may not share our disk.
                self.to_xarray().compute().to_netcdf(file)
            case ".png":
                write_png(file, self.masked(self.main_layer))
            case _:
                raise ValueError(
                    f"cannot tell a format from '{path}'; end it with one of .npz .npy .tif .tiff .nc .png"
                )
