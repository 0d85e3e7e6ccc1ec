"""A depth image that a caller has as arrays, as the body of a request."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.points import Body, array_of, column_names, is_encoded, raw_body, records_body, type_name


def is_image(points: Any, options: Mapping[str, object]) -> bool:
    if type(points) is not np.ndarray and isinstance(points, Mapping) and "depth" in points:
        return True
    return options.get("intrinsics") is not None and not is_encoded(points)


def depths_of(values: Any) -> NDArray[Any]:
    """Masked pixels become 0. As NaN, they would turn millimetres into floats, which are metres."""
    return array_of(values.filled(0) if isinstance(values, np.ma.MaskedArray) else values)


def pixels_of(named: Mapping[str, Any]) -> NDArray[Any]:
    """One structured array. An `rgb` or `color` of shape (H, W, 3) becomes red, green and blue."""
    if "depth" not in named:
        raise ValueError(f"an image needs an array called depth, and this has: {', '.join(map(str, named))}")
    planes: dict[str, NDArray[Any]] = {}
    for name, values in named.items():
        plane = depths_of(values) if name == "depth" else array_of(values)
        if name in ("rgb", "color") and plane.shape[2:] == (3,):
            planes |= {"red": plane[..., 0], "green": plane[..., 1], "blue": plane[..., 2]}
        else:
            planes[name] = plane[..., 0] if plane.shape[2:] == (1,) else plane
    shape = planes["depth"].shape
    for name, plane in planes.items():
        if plane.ndim != 2 or plane.shape != shape or not type_name(plane.dtype):
            raise ValueError(
                f"an image's arrays are numbers of one shape (H, W); depth has {shape}, "
                f"and {name} is {plane.dtype} of shape {plane.shape}"
            )
    # Aligned fields are quicker for a GPU to read.
    pixels = np.zeros(shape, np.dtype([(name, plane.dtype) for name, plane in planes.items()], align=True))
    for name, plane in planes.items():
        pixels[name] = plane
    return pixels


def plain_body(array: NDArray[Any], fields: object) -> Body:
    array = np.atleast_3d(array)  # Shared memory would take the rows of a cropped (H, W) for records.
    count = array.shape[2]
    if count > 1 and fields is None:
        raise ValueError(f"name the {count} numbers of a pixel, as in fields=['depth', 'label']")
    array = array.astype(array.dtype.newbyteorder("<"), copy=False)
    names = column_names(count, fields or ["depth"])
    columns = [(name, array.dtype, i * array.itemsize) for i, name in enumerate(names)]
    return raw_body(array, columns, count * array.itemsize)


def image_body(image: Any, fields: object = None) -> Body:
    """Of (H, W) depths, (H, W, C) with `fields`, a structured (H, W) array, or a dict of (H, W) arrays."""
    if isinstance(image, np.ma.MaskedArray) and image.dtype.names:
        image = {name: image[name] for name in image.dtype.names}
    array = pixels_of(image) if isinstance(image, Mapping) else depths_of(image)
    is_plain = array.ndim in (2, 3) and type_name(array.dtype)
    if not array.size or not (is_plain or (array.ndim == 2 and array.dtype.names)):
        raise ValueError(f"a depth image has the shape (H, W), not {array.dtype} of shape {array.shape}")
    if array.ndim == 2 and 3 <= array.shape[1] <= 9 and len(array) > 64 * array.shape[1]:
        raise ValueError(f"the shape {array.shape} is that of points; send them without intrinsics")
    if array.dtype.names and fields is not None:
        raise ValueError("these pixels name their own fields; leave fields out")
    body = records_body(array) if array.dtype.names else plain_body(array, fields)
    return Body(body.parts, {**body.options, "width": array.shape[1]})
